"""A rate at some counts, against a smooth curve through the neighbouring counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.inference.calibration import Calibration, Placebos, scaled
from earnest.badges.inference.regression import fit_hazard

CURVATURE = 0.25
"""The prior deviation of the curve's quadratic term. It matters only where the curve is
extrapolated, and is part of the error there."""

_VAGUE = 5.0  # the prior deviation of the other terms, in log odds
_FEWEST_COUNTS = 4  # for a curve, and for a calibration
_AT_ONCE = 100_000  # placebos times counts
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

    def variance(self, weights: Floats, chances: Floats) -> Floats:
        """That of a weighted sum of the events for each row, if these are their chances."""
        spread = weights * np.sqrt(self.at_risk * chances * (1 - chances))
        linked = spread if self.correlation is None else spread @ self.correlation
        return np.asarray(np.vecdot(spread, linked))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Masks and weights over the counts of some `Rates`. With a first axis, several comparisons."""

    target: Floats
    """The weight of each count's departure from the curve."""
    reference: Bools
    """The counts that the curve is fitted to."""
    shifted: Bools | None = None
    """Counts that may lie on a copy of the curve at another level, which is then no baseline."""

    def __getitem__(self, rows: Bools | None) -> "Comparison":
        shifted = None if self.shifted is None else self.shifted[rows]
        return Comparison(target=self.target[rows], reference=self.reference[rows], shifted=shifted)

    @property
    def sides(self) -> Bools:
        """On a last axis: whether the curve rests on counts after the target's, and before."""
        later = np.arange(self.target.shape[-1]) > np.argmax(self.target != 0, -1, keepdims=True)
        sizes = [np.sum(self.reference & side, -1) for side in (later, ~later)]
        return np.stack(sizes, -1) >= _FEWEST_COUNTS / 2

    def moved(self, shifts: Ints) -> "Comparison":
        """One comparison at each of several higher counts, without those that fall off an end."""
        size = len(self.target)
        source = np.arange(size) - shifts[:, None]
        kept, source = (source >= 0) & (source < size), source % size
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
    found = _excesses(rates, comparison[None], np.zeros(1))
    if not len(found):
        return None
    _, estimate, error, slope, baseline, curvature = found[0].tolist()
    return Excess(
        estimate=estimate,
        sampling_error=error,
        baseline=baseline,
        slope=slope,
        weight=float(comparison.target.clip(0).sum()),
        # The prior is part of the sampling error, but misleads every community the same way.
        placebos={"curvature": Placebos.bias(curvature)},
    )


def _excesses(rates: Rates, several: Comparison, places: Floats | Ints) -> Floats:
    """For each that can be made: its place, estimate, error, slope, baseline and prior's pull."""
    seen, weighed = rates.at_risk > 0, several.target != 0
    fit_for = weighed.any(1) & ~(weighed & ~seen).any(1)
    fit_for &= np.sum(several.reference & seen, 1) >= _FEWEST_COUNTS
    several, known, logs = several[fit_for], rates.foreseen, np.log(rates.counts)
    target, reference = several.target, several.reference & seen
    position = logs - (np.abs(target) @ logs / np.abs(target).sum(1))[:, None]
    plain = np.stack([position**0, position, position**2, 0 * position], -1)
    design, width = plain.copy(), np.array([_VAGUE, _VAGUE, CURVATURE, _VAGUE])
    design[..., -1] = 0 if several.shifted is None else several.shifted
    coefficients, covariance = np.empty((len(design), 4)), np.empty((len(design), 4, 4))
    for row, own in enumerate(reference):
        given = design[row, own], rates.events[own], rates.at_risk[own]
        fit = fit_hazard(*given, centre=0, width=width, offset=known[own])
        coefficients[row], covariance[row] = fit.coefficients, fit.covariance
    expected, fitted = (expit(np.matvec(each, coefficients) + known) for each in (plain, design))
    slopes = target * expected * (1 - expected)
    pull = np.matvec(covariance, np.vecmat(slopes, plain))
    weights = target / np.maximum(rates.at_risk, 1) - reference * np.matvec(design, pull)
    # Taking the variance halfway to the observed rate does what a square root does for a count.
    chances = np.where(target != 0, (rates.rates + expected) / 2, fitted)
    variance = rates.variance(weights, chances) + np.sum((pull / width) ** 2, 1)
    estimate = np.vecdot(target, rates.rates - expected)
    baseline = np.vecdot(target.clip(0), expected)
    figures = estimate, np.sqrt(variance), np.abs(slopes).sum(1), baseline, pull[:, 2] / CURVATURE
    return np.column_stack([places[fit_for], *figures])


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

    def moved(shifts: Ints) -> Floats:
        several = comparison.moved(shifts)
        several = replace(several, reference=several.reference & clear)
        alike = np.count_nonzero(several.target * clear, 1) == size
        alike &= (several.sides >= comparison.sides).all(1)
        return _excesses(rates, several[alike], shifts[alike])

    def alone(columns: Ints) -> Floats:
        own = np.arange(len(clear)) == columns[:, None]
        several = Comparison(target=1.0 * own, reference=comparison.reference & ~own)
        return _excesses(rates, several, rates.counts[columns] - threshold)

    def each(work: Callable[[Ints], Floats], places: Ints) -> Floats:
        parts = np.array_split(places, 1 + len(places) * len(clear) // _AT_ONCE)
        return np.vstack([*map(work, parts)])

    placebos = each(moved, stride * np.arange(-len(clear) // stride, len(clear) // stride + 1))
    if len(placebos) < _FEWEST_COUNTS:
        # With no room to move, each count of the reference is set against the others.
        singles = each(alone, np.flatnonzero(comparison.reference))
        placebos = np.vstack([placebos[~np.isin(placebos[:, 0], singles[:, 0])], singles])
    if len(placebos) < _FEWEST_COUNTS:
        return None
    shifts, estimates, errors, slopes = placebos.T[:4]
    rule = partial(_worst_class, [each for each in range(2, len(clear)) if threshold % each == 0])
    strays = Placebos(shifts, estimates, errors**2, rule, slopes, found.slope)
    return found._replace(
        placebo_error=float(np.sqrt(strays.variance)),
        placebos={**found.placebos, "counts" if size == 1 else "runs of counts": strays},
    )


def _worst_class(divisors: list[int], placebos: Placebos) -> float:
    strays = (placebos.excess(placebos.places % each == 0, _ROUND_DOUBT) for each in divisors)
    return max([placebos.excess(), *strays])
