"""How long holders take just before the award, just after it, and for good."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.designs.threshold.contrast import DRIFT_DOUBT
from earnest.badges.designs.threshold.counts import ByCount
from earnest.badges.inference.bunching import Excess
from earnest.badges.inference.calibration import Placebos, scaled
from earnest.badges.inference.within import Within
from earnest.badges.outcomes.waits import Waits, waits_by_count
from earnest.badges.windows.layout import People

ZONE = 0.4
"""The part of the threshold, on each side of it, in which a passing change is counted."""
ACCOUNTS = ("passing", "lasting")

_STEP, _ZONES = [0], [1, 2]  # the terms: past the award, on the approach, and in the aftermath
# The step compares two stretches, and each of the others one stretch with all the rest.
_STRETCHES = np.array([2, 1, 1])
_RUNS = 8  # into which as many gaps as the zone's are gathered, at most
_MOST_ROWS = 1_500_000
_LARGEST_STEP = 4.0  # in log pace


@dataclass(frozen=True)
class Terms:
    """The three terms of the regression, and what their covariance is made of."""

    values: Floats
    sampling: Floats
    blocks: Placebos
    drift: Floats
    """The doubted part of each term's correction."""

    @property
    def placebo(self) -> Floats:
        return np.diag(self.blocks.variance * _STRETCHES + self.drift**2)

    def restricted(self, weights: Floats, zero: list[int]) -> Floats:
        """The weights that best estimate a weighted sum of the terms, if some are `zero`."""
        covariance = self.sampling + self.placebo
        gain = covariance[:, zero] @ np.linalg.inv(covariance[np.ix_(zero, zero)])
        return np.asarray(weights - weights @ gain @ np.eye(3)[zero])

    def sum(self, weights: Floats) -> Excess:
        own, shared = (float(np.sqrt(weights @ e @ weights)) for e in (self.sampling, self.placebo))
        blocks = scaled({"blocks": self.blocks}, np.sqrt(weights**2 @ _STRETCHES))
        placebos = {**blocks, "drift": Placebos.bias(*weights * self.drift)}
        return Excess(float(weights @ self.values), own, shared, placebos=placebos)

    @cached_property
    def evidence(self) -> list[Excess]:
        """The step; then the approach, the aftermath and the step, each given those before it."""
        step, approach, aftermath = np.eye(3)
        rest = self.restricted(aftermath, _ZONES[:1]), self.restricted(step, _ZONES)
        return [self.sum(each) for each in (step, approach, *rest)]


def chance_of_lasting(scores: Sequence[float], people: int, against: float = 0.0) -> float:
    """By Schwarz's criterion, from the standard scores of `Terms.evidence`.

    With no change at all, the passing account is the one that is unbiased. Other tests may
    speak `against` that, by twice a log likelihood ratio.
    """
    step, *others = np.log(people) - np.square(scores)
    no_change, passing, lasting = sum(others) - against, step, sum(others[:2])
    return float(softmax(np.array([no_change, passing, lasting]) / 2)[-1])


@dataclass(frozen=True, kw_only=True)
class Timing:
    """Two accounts of the waits: a change within the zone that passes, or a step that lasts."""

    zone: int
    terms: Terms
    offsets: Ints
    marks: Bools
    """Shape (offsets, terms): the gaps of the zone that each term covers."""
    readings: tuple[float, float]
    """What to multiply a passing change by, if actions were added, and if all gaps shrank. Either
    changes the mean that a person's waits are relative to."""
    step: Excess
    """Log pace before the award over after it, if that is all that changes."""
    chances: tuple[float, float]
    """Of the `ACCOUNTS`."""

    @property
    def passing(self) -> list[Excess]:
        """How much longer the waits are on the approach and in the aftermath, if that passes."""
        return [self.terms.sum(self.terms.restricted(np.eye(3)[term], _STEP)) for term in _ZONES]

    def saved(self, gaps: Floats) -> Excess:
        """The time saved by a passing change, in usual gaps, over so many at each offset."""
        return self.terms.sum(self.terms.restricted(-gaps @ self.marks, _STEP))


def fit_timing(counts: ByCount) -> Timing:
    """Least squares within each person, with drift as in the test of pace and errors by person."""
    layout = counts.layout
    zone = min(layout.window, max(1, round(ZONE * layout.run_up)))
    people, waits = _waits(counts, zone)
    holder, marks = people.holder[waits.person], _marks(waits.offset, zone, layout.period)
    # Those who fell short may have hurried too, which must not pass for drift.
    design = np.column_stack([marks & holder[:, None], marks[:, 1] & ~holder, waits.place])
    fit, (after, approach, aftermath) = Within(waits.person, waits.gaps, design), marks.T & holder
    clear = holder & ~approach & ~aftermath

    # Where sittings have a usual length, pauses fall at some counts more than at others.
    foreseen = waits.pauses / fit.own_mean(waits.pauses)
    residuals = fit.residuals(waits.wait - foreseen)
    blocks, sums = waits.offset[clear] // zone, (waits.gaps * residuals)[clear]
    straying = _straying(blocks, waits.person[clear], sums, waits.gaps[clear])
    drift = DRIFT_DOUBT * fit.slopes(foreseen)[:3]
    values = fit.slopes(waits.wait - foreseen)[:3]
    terms = Terms(values, fit.covariance(residuals)[:3, :3], straying, drift)

    def shortened(mix: Floats, rows: Bools, by: float) -> float:
        """A weighted sum of the terms, had the waits of these rows been shorter by a log factor."""
        wait = waits.wait * np.where(rows, np.exp(-by), 1)
        return float(mix @ fit.slopes(wait / fit.own_mean(wait) - foreseen)[:3])

    def level(rows: Bools) -> float:
        weights = rows * waits.gaps / fit.totals + 1e-12
        return float(np.average(waits.wait, weights=weights))

    shrinking = _slope(partial(shortened, terms.restricted(np.eye(3)[1], _STEP), approach), 0.0)
    mix = terms.restricted(np.eye(3)[0], _ZONES)
    step = _undoing(partial(shortened, mix, after), terms.sum(mix))
    scores = [each.estimate / each.error for each in terms.evidence]
    lasting = chance_of_lasting(scores, int(people.holder.sum())) if step else 0.0
    offsets = np.arange(-layout.window, layout.span[1] if layout.period else zone)
    return Timing(
        zone=zone,
        terms=terms,
        offsets=offsets,
        marks=_marks(offsets, zone, layout.period),
        readings=(1 / level(clear), level(approach) / shrinking),
        step=step or Excess(0.0, 0.0),
        chances=(1 - lasting, lasting),
    )


def _waits(counts: ByCount, zone: int) -> tuple[People, Waits]:
    """Each side of the zone is one run, so that the shape of a change cannot pass for drift."""
    people, period = counts.layout.people, counts.layout.period
    if counts.stopping and counts.stopping.estimate > counts.stopping.baseline:
        # People slow down before they leave, but most who leave here would have gone on.
        life = np.where(counts.stop_at_award, 2 * people.total, people.life)
        people = replace(people, life=life)
    width = -(-zone // _RUNS)
    offsets = np.arange((people.first - people.anchor).min(), (people.last - people.anchor).max())
    marks = _marks(offsets, zone, period)
    begins = np.diff(marks, axis=0, prepend=~marks[:1]).any(axis=1)
    edges = offsets[
        begins | (offsets == 0) | (offsets % width == 0) & ~marks[:, _ZONES].any(axis=1)
    ]
    people = people[:: 1 + int(np.sum(people.last - people.first)) // width // _MOST_ROWS]
    return people, waits_by_count(counts.treatment.traces, people, edges)


def _marks(offsets: Ints, zone: int, period: int) -> Bools:
    """The gaps that each term covers. Repeating awards leave room only for approaches."""
    after = (offsets >= 0) & (not period)
    near = (offsets % period >= period - zone) if period else offsets < 0
    return np.column_stack([after, near & (offsets >= -zone), after & (offsets < zone)])


def _undoing(left: Callable[[float], float], step: Excess) -> Excess | None:
    """A person's mean takes in part of any step, so its size is the one that leaves none."""
    from scipy.optimize import brentq  # slow to import, and not every design needs it

    if not left(-_LARGEST_STEP) > 0 > left(_LARGEST_STEP):
        return None
    size = float(brentq(left, -_LARGEST_STEP, _LARGEST_STEP, xtol=1e-4))
    return step.times(1 / _slope(left, size))._replace(estimate=size)


def _slope(falling: Callable[[float], float], at: float) -> float:
    return max((falling(at - 0.01) - falling(at + 0.01)) / 0.02, 1e-9)


def _straying(blocks: Ints, person: Ints, residuals: Floats, gaps: Floats) -> Placebos:
    """The mean residuals of placebo blocks. Rows are in order of person and block."""
    if not len(blocks):
        return Placebos.at({})
    starts = np.flatnonzero((np.diff(person, prepend=-1) != 0) | (np.diff(blocks, prepend=0) != 0))
    sums, block = np.add.reduceat(residuals, starts), blocks[starts] - blocks.min()
    size = np.bincount(blocks - blocks.min(), gaps)
    total, squares = np.bincount(block, sums), np.bincount(block, sums**2)
    seen = np.flatnonzero(squares > 0)
    means, variances = total[seen] / size[seen], squares[seen] / size[seen] ** 2
    return Placebos(1.0 * seen + blocks.min(), means, variances, Placebos.excess)
