"""The windows in which a method can only raise false alarms, and the award's own to match.

There are two placebo thresholds, k actions below the award and k above it. Their mean cancels any
steady drift in how people behave as their count grows.
"""

from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.treatment import Treatment
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.paper.methods import Sample
from earnest.badges.paper.windows import Windows, windows_around
from earnest.badges.windows.layout import Layout, People

BELOW, AWARD, ABOVE = -1, 0, 1

_MOST_PEOPLE = 20_000  # more would add time, and only measure the placebos' own imperfections
_FEWEST_IN_CELL = 10
_FEWEST_LEAVERS = 0.75  # below the award, as a fraction of those above it


class NoPlacebo(Enum):
    NOT_COUNTED = auto()
    SHORT_SIDE = auto()
    FEW_HOLDERS = auto()
    FEW_GO_ON = auto()
    FEW_OBSERVED = auto()
    TOO_FEW_TO_FIT = auto()


class NoPlaceboError(Exception):
    """The data allow no placebo, for the `NoPlacebo` reason that is its argument."""


class Cell(NamedTuple):
    """Some rows of a sample, and how much their rate counts in a mean."""

    weight: float
    rows: Bools


@dataclass(frozen=True)
class Control:
    """Windows, and how to average those at the award and those at the placebos."""

    sample: Sample
    award: list[Cell]
    placebos: list[Cell]


@dataclass(frozen=True, kw_only=True)
class Controls:
    step: int
    """k"""
    matched: Control
    """All three thresholds with k actions a side, so that none has another inside its window."""
    whole: Control
    """The placebos with the award's own rule for windows, which therefore span the award."""
    clear: Control
    """The same, but stopping at the award."""


def controls_for(
    treatment: Treatment, layout: Layout, sample: Sample, usable: Bools, window: int | None
) -> Controls:
    """Placebos for the awards in `sample`, from the `usable` users of the roster."""
    rule = treatment.rule
    if rule.first_time or not (rule.scored and rule.cumulative):
        raise NoPlaceboError(NoPlacebo.NOT_COUNTED)
    people = layout.people[usable[layout.people.user]]
    step = _step(people[people.holder], layout.run_up, window)
    people = people[
        (people.first <= people.anchor - 2 * step) & (people.total >= people.anchor - step)
    ]
    if len(people) > _MOST_PEOPLE:
        people = people[np.random.default_rng(sample.seed).permutation(len(people))[:_MOST_PEOPLE]]
    return Controls(
        step=step,
        matched=_matched(treatment, people, step, sample),
        whole=_long(treatment, people, step, sample, stop_at_award=False),
        clear=_long(treatment, people, step, sample, stop_at_award=True),
    )


def _step(holders: People, run_up: int, window: int | None) -> int:
    """A third of the threshold, or as much as most holders' records and other badges allow."""
    below = np.median(holders.anchor - holders.first)
    above = np.max(holders.last - holders.anchor - holders.skip)
    step = int(min(window or max(run_up // 3, 2), below // 2, above // 2))
    if step < 1:
        raise NoPlaceboError(NoPlacebo.SHORT_SIDE)
    return step


def _has_leavers(people: People, step: int) -> bool:
    """Whether those who stop short of the award are in the data."""
    beyond = people.total - people.anchor
    above = beyond[beyond >= step] < 2 * step
    return bool(len(above) and (beyond < 0).mean() >= _FEWEST_LEAVERS * above.mean())


def _matched(treatment: Treatment, people: People, step: int, sample: Sample) -> Control:
    leavers = not treatment.rule.by_amount and _has_leavers(people, step)
    people = people if leavers else people[people.holder]
    times, end = _spliced(treatment, people, step)
    parts = {
        side: _short(times, end, people, side, step, sample.options.window_days)
        for side in (BELOW, AWARD, ABOVE)
    }
    sample, sides = _joined(replace(sample, times=times.ravel()), parts)
    if np.bincount(sides - BELOW, minlength=3).min() < FEWEST_HOLDERS:
        raise NoPlaceboError(NoPlacebo.FEW_HOLDERS)
    if leavers:
        return Control(sample, [Cell(1.0, sides == AWARD)], _placebo_cells(sides))
    return _among_holders(sample, sides, np.isnan(sample.times[sample.windows.split + step - 1]))


def _among_holders(sample: Sample, sides: Ints, trails_off: Bools) -> Control:
    """No holder stops below the threshold, so that placebo alone would be too quiet.

    Windows whose user stops within them are therefore set against their like above the award,
    and the drift from there to the award is read off the full windows.
    """
    below, award, above = (sides == side for side in (BELOW, AWARD, ABOVE))
    full, trailing = above & ~trails_off, above & trails_off
    if full.sum() < _FEWEST_IN_CELL:
        raise NoPlaceboError(NoPlacebo.FEW_GO_ON)
    if trailing.sum() < _FEWEST_IN_CELL:
        return Control(
            sample, [Cell(1.0, award & ~trails_off)], [Cell(0.5, below), Cell(0.5, full)]
        )
    stopping = float(trails_off[award].mean())
    placebos = [Cell(0.5, below), Cell(0.5 - stopping, full), Cell(stopping, trailing)]
    return Control(sample, [Cell(1.0, award)], placebos)


def _placebo_cells(sides: Ints) -> list[Cell]:
    """The two placebos, weighted equally; or the one that has enough windows."""
    cells = [rows for rows in (sides == BELOW, sides == ABOVE) if rows.sum() >= _FEWEST_IN_CELL]
    if not cells:
        raise NoPlaceboError(NoPlacebo.FEW_OBSERVED)
    return [Cell(1 / len(cells), rows) for rows in cells]


def _short(
    times: Floats, end: Floats, people: People, side: int, step: int, days: float
) -> Windows:
    """Windows of `step` gaps a side in `_spliced` times, for all who reached that threshold."""
    centre = (2 + side) * step
    rows = np.flatnonzero(~np.isnan(times[:, centre]) & (people.holder | (side == BELOW)))
    own, anchor = times[rows, centre - step : centre + step + 1], times[rows, centre]
    opens = np.maximum(own[:, 0], anchor - days)
    closes = np.fmin(own[:, -1], np.minimum(end[rows], anchor + days))
    split = rows * times.shape[1] + centre + 1
    return Windows(
        users=people.user[rows],
        opens=opens,
        anchor=anchor,
        closes=closes,
        first=split - (own[:, 1 : step + 1] >= opens[:, None]).sum(axis=1),
        split=split,
        last=split + (own[:, step + 1 :] <= closes[:, None]).sum(axis=1),
    )


def _spliced(treatment: Treatment, people: People, step: int) -> tuple[Floats, Floats]:
    """The 4k + 1 actions about each person's threshold, NaN past their last; and their end.

    An award that follows no action closely has fallen into a gap, and more likely a long one. No
    placebo has such a gap, so it is cut out.
    """
    traces, offsets = treatment.traces, np.arange(-2 * step, 2 * step + 1)
    nth = people.anchor[:, None] + offsets + people.skip[:, None] * (offsets > 0)
    times = traces.time_of(people.user.repeat(len(offsets)), nth.ravel()).reshape(nth.shape)
    resumes = traces.time_of(people.user, people.anchor + people.skip)
    cut = np.where(people.skip, resumes - times[:, 2 * step], 0)
    times[:, offsets > 0] -= cut[:, None]
    # Where the gap never ends, nothing is left after it.
    return times, np.where(np.isnan(cut), times[:, 2 * step], traces.end[people.user] - cut)


def _long(
    treatment: Treatment, people: People, step: int, sample: Sample, stop_at_award: bool
) -> Control:
    traces, parts = treatment.traces, {}
    for side in (BELOW, ABOVE):
        reached = people[people.total >= people.anchor + side * step]
        users, anchor = reached.user, traces.time_of(reached.user, reached.anchor + side * step)
        earliest, latest = treatment.opens[users], traces.end[users]
        if stop_at_award and side == BELOW:
            latest = np.fmin(latest, treatment.award[users])
        elif stop_at_award:
            earliest = np.fmax(earliest, np.nextafter(treatment.award[users], np.inf))
        days = sample.options.window_days
        parts[side] = windows_around(traces, users, anchor, earliest, latest, days)
    sample, sides = _joined(sample, parts)
    return Control(sample, [], _placebo_cells(sides))


def _joined(sample: Sample, parts: dict[int, Windows]) -> tuple[Sample, Ints]:
    """One sample of all the windows that have two sides, and the threshold that each is about."""
    names = [each.name for each in fields(Windows)]
    windows = Windows(
        **{name: np.concatenate([getattr(part, name) for part in parts.values()]) for name in names}
    )
    sides = np.repeat(list(parts), [len(part) for part in parts.values()])
    return replace(sample, windows=windows[windows.two_sided]), sides[windows.two_sided]
