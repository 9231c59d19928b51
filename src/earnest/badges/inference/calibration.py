"""Errors from placebos: what the same contrast shows where nothing is awarded."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.special import chdtri

from earnest.arrays import Bools, Floats, Ints


def excess_variance(estimates: Floats, variances: Floats, doubt: float | None = None) -> float:
    """The variance of placebo estimates about zero, beyond their sampling `variances`.

    This is DerSimonian and Laird's moment estimator. With `doubt`, only what lies beyond the upper
    `doubt` quantile of chance counts, so that the largest of several is not large by luck.
    """
    if not len(estimates):
        return 0.0
    by_chance = len(estimates) if doubt is None else chdtri(len(estimates), doubt)
    return max(0.0, float((np.sum(estimates**2 / variances) - by_chance) / np.sum(1 / variances)))


@dataclass(frozen=True, eq=False)
class Placebos:
    """Contrasts that would be zero if a comparison were sound.

    They keep their signs, so that over many communities their noise cancels and a shared bias
    stays. The design's own `rule` is then put to their averages.
    """

    places: Floats
    """Where each was taken, in terms that mean the same in any community."""
    estimates: Floats
    variances: Floats
    rule: Callable[["Placebos"], float]
    """From them to the variance that they add to the effect's."""
    slopes: Floats | float = 1.0
    slope: float = 1.0
    """How large one and the same bias would be at each place, and at the award. Each is averaged
    before their ratio is taken, which in a small community is wild."""

    @classmethod
    def at(
        cls,
        found: Mapping[int, tuple[float, float]] | Mapping[float, tuple[float, float]],
        rule: Callable[["Placebos"], float] | None = None,
    ) -> Self:
        """From an estimate and its variance by place. The usual rule is `excess`."""
        estimates, variances = np.array([*found.values()], float).reshape(-1, 2).T
        return cls(np.array([*found], float), estimates, variances, rule or cls.excess)

    @classmethod
    def by_place(cls, places: Ints, values: Floats, weights: Floats) -> Self:
        """The weighted mean at each place, of values that should be zero on average."""
        places, codes = np.unique(places, return_inverse=True)
        total = np.bincount(codes, weights)
        means = np.bincount(codes, weights * values) / total
        variances = np.bincount(codes, (weights * values) ** 2) / total**2 + 1e-18
        return cls(places.astype(float), means, variances, cls.excess)

    @classmethod
    def bias(cls, *sizes: float) -> Self:
        """Signed errors that no placebo can measure, and that count in full."""
        return cls.at({place: (size, 0.0) for place, size in enumerate(sizes)}, _in_full)

    def as_check(self, level: float) -> Self:
        """The same as a test of balance: it adds nothing, or rules the comparison out."""
        return replace(self, rule=partial(_ruled_out, level))

    @property
    def variance(self) -> float:
        return self.rule(self)

    def excess(self, among: Bools | slice = slice(None), doubt: float | None = None) -> float:
        estimates, variances = self.estimates / self.slopes, self.variances / self.slopes**2
        return excess_variance(estimates[among], variances[among] + 1e-100, doubt) * self.slope**2


def _in_full(placebos: Placebos) -> float:
    return float(np.sum(placebos.estimates**2))


def _ruled_out(level: float, placebos: Placebos) -> float:
    return np.inf if placebos.excess(doubt=level) else 0.0


Calibration = Mapping[str, Placebos]
"""All that a placebo error is made of, by source. The sources' variances add up."""


def calibration_of(known: Calibration, placebo_error: float) -> Calibration:
    """An error that comes with no placebos has to be taken as a bias, all of it."""
    return known or {"unmeasured": Placebos.bias(placebo_error)}


def variance_of(calibration: Calibration) -> float:
    return sum(placebos.variance for placebos in calibration.values())


def scaled(calibration: Calibration, factor: float) -> Calibration:
    return {
        name: replace(each, estimates=factor * each.estimates, variances=factor**2 * each.variances)
        for name, each in calibration.items()
    }


def blend(
    calibrations: Iterable[Calibration], weights: Iterable[float], *, independent: bool = False
) -> Calibration:
    """That of a sum of effects with positive weights: of the same people, unless `independent`."""
    sources: dict[str, list[tuple[Placebos, float]]] = {}
    for calibration, weight in zip(calibrations, weights, strict=True):
        for name, placebos in calibration.items() if weight else ():
            sources.setdefault(name, []).append((placebos, weight))
    return {name: _summed(terms, independent) for name, terms in sources.items()}


def _summed(terms: list[tuple[Placebos, float]], independent: bool) -> Placebos:
    """Where some lack a place, those that have it stand for them, unless they are far the fewer."""
    parts, sizes = [placebos for placebos, _ in terms], np.array([size for _, size in terms])
    places, estimates, variances, slopes = np.hstack(
        [(p.places, p.estimates, p.variances, p.slopes + 0 * p.places) for p in parts]
    )
    places, slot = np.unique(places, return_inverse=True)
    shares = np.repeat(sizes, [len(each.places) for each in parts])
    held = np.bincount(slot, shares)
    shares, kept = shares / held[slot], held >= held.max(initial=0) / 2

    def mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(slot, shares * values)[kept], float)

    errors = np.sqrt(mean(shares * variances)) if independent else mean(np.sqrt(variances))
    return Placebos(
        places=places[kept],
        estimates=mean(estimates) * sizes.sum(),
        variances=(errors * sizes.sum()) ** 2,
        rule=parts[np.argmax(sizes)].rule,
        slopes=mean(slopes),
        slope=float(np.average([each.slope for each in parts], weights=sizes)),
    )
