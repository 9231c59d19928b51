"""A rate at some counts, against a smooth curve through the neighbouring counts."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.inference.calibration import Calibration, Placebos, scaled
from earnest.badges.inference.regression import fit_hazard

CURVATURE = 0.25
"""The prior deviation of the curve's quadratic term. It matters only where the curve is
extrapolated, and is part of the error there."""

_VAGUE = 5.0  # the prior deviation of the other terms, in log odds
_FEWEST_COUNTS = 4  # for a curve, and for a calibration
_ROUND_DOUBT = 0.01  # that a class of round counts stands out by chance


@dataclass(frozen=True, kw_only=True)
class Rates:
    """How many reach each of a run of counts, and how many of those then have the outcome."""

    counts: Ints
    at_risk: Floats
    events: Floats
    correlation: Floats | None = None
    """Of the rates, with people as the units. None for a hazard, whose rates have none."""
    foreseen: Floats
    """Log odds that are known to vary with the count, and that the curve is added to."""

    @classmethod
    def of(cls, counts: Ints, outcomes: NDArray[np.float32]) -> Self:
        """From outcomes of shape (people, counts): 1, 0, or NaN for someone not at risk."""
        at_risk, events = np.sum(outcomes == outcomes, axis=0), np.nansum(outcomes, axis=0)
        residuals = np.nan_to_num(outcomes - (events / np.maximum(at_risk, 1)).astype(np.float32))
        products = (residuals.T @ residuals).astype(float) + 1e-9 * np.eye(len(counts))
        scale = np.sqrt(np.diag(products))
        return cls(
            counts=counts,
            at_risk=at_risk.astype(float),
            events=events.astype(float),
            foreseen=np.zeros(len(counts)),
            correlation=products / np.outer(scale, scale),
        )

    @cached_property
    def rates(self) -> Floats:
        return self.events / np.maximum(self.at_risk, 1)

    def variance(self, weights: Floats, chances: Floats) -> float:
        """That of a weighted sum of the events, if these are their chances."""
        spread = weights * np.sqrt(self.at_risk * chances * (1 - chances))
        return float(spread @ (spread if self.correlation is None else self.correlation @ spread))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Masks and weights over the counts of some `Rates`."""

    target: Floats
    """The weight of each count's departure from the curve."""
    reference: Bools
    """The counts that the curve is fitted to."""
    shifted: Bools | None = None
    """Counts that may lie on a copy of the curve at another level, which is then no baseline."""

    @property
    def sides(self) -> set[bool]:
        """Whether the curve rests on later counts than the target's (True), and on earlier ones."""
        later = np.flatnonzero(self.reference) > np.argmax(self.target != 0)
        return {side for side in (True, False) if np.sum(later == side) >= _FEWEST_COUNTS / 2}

    def moved(self, by: int) -> "Comparison":
        """The same comparison at higher counts, without those that fall off either end."""
        source = np.arange(len(self.target)) - by
        kept, source = (source >= 0) & (source < len(source)), source % len(source)
        return Comparison(
            target=self.target[source] * kept,
            reference=self.reference[source] & kept,
            shifted=None if self.shifted is None else self.shifted[source] & kept,
        )


class Excess(NamedTuple):
    estimate: float
    sampling_error: float
    placebo_error: float = 0.0
    baseline: float = 0.0
    slope: float = 1.0
    """Of the baseline, by the log odds: the scale on which different counts compare."""
    weight: float = 1.0
    """The sum of the positive weights, which are those in the baseline."""
    placebos: Calibration = {}  # noqa: RUF012 (a Mapping is never changed)

    @property
    def error(self) -> float:
        return float(np.hypot(self.sampling_error, self.placebo_error))

    def times(self, factor: float) -> "Excess":
        """In other units, without the facts about its baseline."""
        errors = factor * self.sampling_error, factor * self.placebo_error
        return Excess(factor * self.estimate, *errors, placebos=scaled(self.placebos, factor))


def excess(rates: Rates, comparison: Comparison) -> Excess | None:
    """The weighted excess of the rates over a logistic curve, quadratic in the log count."""
    target, reference = comparison.target, comparison.reference & (rates.at_risk > 0)
    if reference.sum() < _FEWEST_COUNTS or not target.any() or not rates.at_risk[target != 0].all():
        return None
    position = np.log(rates.counts) - np.average(np.log(rates.counts), weights=np.abs(target))
    plain = np.column_stack([position**0, position, position**2, 0 * position])
    design, width = plain.copy(), np.array([_VAGUE, _VAGUE, CURVATURE, _VAGUE])
    design[:, -1] = 0 if comparison.shifted is None else comparison.shifted
    known = rates.foreseen
    fit = fit_hazard(
        design[reference],
        rates.events[reference],
        rates.at_risk[reference],
        centre=0,
        width=width,
        offset=known[reference],
    )
    expected = fit.chance(plain, known)
    slopes = target * expected * (1 - expected)
    pull = fit.covariance @ (slopes @ plain)
    weights = target / np.maximum(rates.at_risk, 1) - reference * (design @ pull)
    # Taking the variance halfway to the observed rate does what a square root does for a count.
    chances = np.where(target != 0, (rates.rates + expected) / 2, fit.chance(design, known))
    variance = rates.variance(weights, chances) + np.sum((pull / width) ** 2)
    return Excess(
        estimate=float(target @ (rates.rates - expected)),
        sampling_error=float(np.sqrt(variance)),
        baseline=float(target.clip(0) @ expected),
        slope=float(np.abs(slopes).sum()),
        weight=float(target.clip(0).sum()),
        # The prior is part of the sampling error, but misleads every community the same way.
        placebos={"curvature": Placebos.bias(pull[2] / CURVATURE)},
    )


def calibrated_excess(
    rates: Rates, comparison: Comparison, clear: Bools, threshold: int, stride: int = 1
) -> Excess | None:
    """The same, with the error that the comparison shows when it is moved among `clear` counts.

    Placebos that share a divisor with the `threshold` also form classes of their own, as people
    stop at round numbers and act in batches. The class that strays most sets the error.
    """
    found, size = excess(rates, comparison), np.count_nonzero(comparison.target)
    if found is None:
        return None
    placebos: dict[int, Excess] = {}
    for by in stride * np.arange(-len(clear) // stride, len(clear) // stride + 1):
        moved = comparison.moved(int(by))
        if np.count_nonzero(moved.target * clear) == size:
            moved = Comparison(
                target=moved.target, reference=moved.reference & clear, shifted=moved.shifted
            )
            if moved.sides >= comparison.sides and (placebo := excess(rates, moved)):
                placebos[int(by)] = placebo
    if len(placebos) < _FEWEST_COUNTS:
        # With no room to move, each count of the reference is set against the others.
        for column in np.flatnonzero(comparison.reference):
            alone = np.arange(len(clear)) == column
            rest = Comparison(target=1.0 * alone, reference=comparison.reference & ~alone)
            if placebo := excess(rates, rest):
                placebos[int(rates.counts[column]) - threshold] = placebo
    if len(placebos) < _FEWEST_COUNTS:
        return None
    shifts, estimates, errors, slopes = np.array(
        [(by, each.estimate, each.sampling_error, each.slope) for by, each in placebos.items()]
    ).T
    rule = partial(_worst_class, [each for each in range(2, len(clear)) if threshold % each == 0])
    strays = Placebos(shifts, estimates, errors**2, rule, slopes, found.slope)
    return found._replace(
        placebo_error=float(np.sqrt(strays.variance)),
        placebos={**found.placebos, "counts" if size == 1 else "runs of counts": strays},
    )


def _worst_class(divisors: list[int], placebos: Placebos) -> float:
    strays = (placebos.excess(placebos.places % each == 0, _ROUND_DOUBT) for each in divisors)
    return max([placebos.excess(), *strays])
