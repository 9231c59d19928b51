"""The approach to the award against what follows it, less the same about placebo thresholds.

Each window compares a person with themselves, so who writes well does not matter. Writing also
drifts with experience, fast at first and slowly later. The placebos measure that drift, and the
award is judged by what is left.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from earnest.arrays import Floats, Ints
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.windows.layout import Windows

_RESAMPLES = 600
_AT_ONCE = 100


class Change(NamedTuple):
    holders: int
    approach: float
    """The mean on the approach to the award."""
    change: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Series:
    """One measure of everyone's texts, as running totals so that any window costs the same."""

    keys: Ints
    """Person × `stride` + the number of the action, ascending."""
    stride: int
    totals: Floats
    """Shape (texts + 1, 3): the measure, then the two terms of drift."""

    @classmethod
    def of(cls, person: Ints, nth: Ints, experience: Ints, values: Floats) -> "Series":
        known, stride = np.flatnonzero(~np.isnan(values)), int(nth.max(initial=0)) + 1
        keys = (person * stride + nth)[known]
        order = np.argsort(keys)
        terms = np.column_stack([values, np.log(experience), experience / stride])[known[order]]
        return cls(keys[order], stride, np.vstack([np.zeros(3), np.cumsum(terms, axis=0)]))

    def means(self, person: Ints, first: Ints, last: Ints) -> tuple[Floats, Floats]:
        """How many texts are among the actions `first < n <= last`, and their means."""
        start, stop = (
            np.searchsorted(self.keys, person * self.stride + n.clip(max=self.stride - 1), "right")
            for n in (first, last)
        )
        count = (stop - start).astype(float)
        return count, (self.totals[stop] - self.totals[start]) / np.maximum(count, 1)[:, None]


class _Sides(NamedTuple):
    person: Ints
    weight: Floats
    before: Floats
    difference: Floats


def change_at_award(
    series: Series, awards: Windows, placebos: Windows, random: np.random.Generator
) -> Change | None:
    """None if too few people have the measure on both sides of a window, or it never varies."""
    real, usual = _sides(series, awards), _sides(series, placebos)
    holders = len(np.unique(real.person))
    if holders < FEWEST_HOLDERS or len(np.unique(usual.person)) < FEWEST_HOLDERS / 2:
        return None
    if np.abs(real.difference[:, 0]).max() < 1e-9:
        return None

    # Everything that the estimate needs is a sum over people, so resampling them is one product.
    products = usual.difference[:, 1:, None] * usual.difference[:, None, :]
    people, index = np.unique(np.concatenate([real.person, usual.person]), return_inverse=True)
    sums = np.zeros((len(people), 10))
    at_award = np.column_stack([np.ones(len(real.person)), real.difference])
    np.add.at(sums[:, :4], index[: len(real.person)], real.weight[:, None] * at_award)
    np.add.at(
        sums[:, 4:], index[len(real.person) :], usual.weight[:, None] * products.reshape(-1, 6)
    )
    resampled = [
        np.einsum("dp,ps->ds", random.poisson(1.0, (_AT_ONCE, len(people))).astype(float), sums)
        for _ in range(_RESAMPLES // _AT_ONCE)
    ]
    change = float(_excess(sums.sum(axis=0, keepdims=True))[0])
    # The drift comes from other counts along an assumed curve, so it is only half trusted.
    drift = sums[:, 1].sum() / sums[:, 0].sum() - change
    error = float(np.hypot(np.std(_excess(np.vstack(resampled)), ddof=1), drift / 2))

    # Where a handful of people carry a measure, as with pasted text, the error is itself unsure.
    pull = (sums[:, 1] - sums[:, 0] * sums[:, 1].sum() / sums[:, 0].sum()) ** 2
    freedom = min(holders - 1, 3 * pull.sum() ** 2 / max((pull**2).sum(), 1e-300))
    margin = float(stdtrit(max(freedom, 1), 1 - LEVEL / 2)) * error
    return Change(
        holders=holders,
        approach=float(np.average(real.before, weights=real.weight)),
        change=change,
        low=change - margin,
        high=change + margin,
        p_value=2 * float(stdtr(max(freedom, 1), -abs(change) / max(error, 1e-12))),
    )


def _sides(series: Series, windows: Windows) -> _Sides:
    few, before = series.means(windows.person, windows.opens, windows.anchor)
    many, after = series.means(windows.person, windows.resumes, windows.closes)
    weight = few * many / np.maximum(few + many, 1)
    both = weight > 0
    return _Sides(windows.person[both], weight[both], before[both, 0], (before - after)[both])


def _excess(sums: Floats) -> Floats:
    """The mean difference at the awards, less what the placebos' drift foretells there."""
    at_award = sums[:, 1:4] / np.maximum(sums[:, :1], 1e-12)
    products = sums[:, 4:].reshape(-1, 2, 3)
    slopes = np.linalg.pinv(products[:, :, 1:], rcond=1e-10) @ products[:, :, :1]
    return np.asarray(at_award[:, 0] - (at_award[:, 1:] * slopes[:, :, 0]).sum(axis=1))
