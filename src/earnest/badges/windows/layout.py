"""The windows about each award, and about the placebo thresholds.

Gap `i` is the time from a user's `i`-th recorded action to their next. A window about the action
`n` has the gaps below `n` before it, and the gaps from `n` on after it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.traces import Traces
from earnest.badges.windows.lookalikes import LookAlikes
from earnest.badges.windows.rows import Rows

REACH = 5  # windows' worth of actions after the award that serve as placebos
COUNTS_A_SIDE = 50  # of the threshold, over which outcomes by count are taken
MOST_CYCLES = 20  # awards of a repeating badge that are examined per holder

_PLACEBOS_A_SIDE = 6
_MOST_PLACEBO_PEOPLE = 50_000  # beyond this a regular sample says as much


@dataclass(frozen=True, kw_only=True)
class People(Rows):
    """The usable holders, and everyone else whose actions show how pace goes without a badge."""

    user: Ints
    holder: Bools
    anchor: Ints
    """The action that earned the award; for others, where the threshold would fall."""
    skip: Ints
    """1 where the next gap may be long by selection: the award lies inside it, or a sum's large
    action, which may well end a sitting, lies before it."""
    first: Ints
    last: Ints
    """Gaps `first <= i < last` are under observation and clear of other badges."""
    shift: Ints
    """What to add to a recorded count to get the count since the user joined."""
    total: Ints
    """All recorded actions."""
    life: Ints
    """The same, but twice as many for someone whom a wall stopped: they would have gone on."""


@dataclass(frozen=True, kw_only=True)
class Windows(Rows):
    """Gaps `opens <= i < anchor` against gaps `resumes <= i < closes`, in order of `person`."""

    person: Ints
    """A row of `People`."""
    level: Ints
    """0 for an award; for a placebo, its distance in actions from the award."""
    opens: Ints
    anchor: Ints
    resumes: Ints
    closes: Ints

    @property
    def information(self) -> Floats:
        """The precision of a difference between the two sides, in gaps."""
        before, after = self.anchor - self.opens, self.closes - self.resumes
        return before * after / np.maximum(before + after, 1)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where everything lies, for one badge."""

    people: People
    cohort: People
    """Everyone whose distance from the threshold is known, whatever they did later, or a regular
    sample of them. Their actions `first` to `last` lie within `span`."""
    span: tuple[int, int]
    """The offsets from the threshold, as a range, that are clear of other badges and of walls."""
    look_alikes: LookAlikes
    reasons: pl.Series
    """For each of `treatment.holders`, why they are left out; null if they are not."""
    run_up: int
    """The typical number of actions that earn the badge."""
    window: int
    longest: int
    """The largest window that the rule and other badges allow."""
    guard: int
    """Gaps on each side of the award that no placebo may use, as the badge may sway them."""
    lag: int
    """The actions that the median holder does between earning the badge and getting it. They lie
    on neither side. All holders skip as many, since their own number would select a pause."""
    timed: bool
    """Whether the earning actions were inferred from the times of the awards."""
    crossing: Callable[[int], Ints] | None
    """For a sum: each user's action that crosses the sum lying so many typical actions away.
    That action tends to be a large one, as the earning action does."""
    period: int
    """For a repeating badge, the actions between awards; else 0."""

    @cached_property
    def holders(self) -> People:
        return self.people[self.people.holder]

    @property
    def wall(self) -> float:
        """How far above the threshold a wall stands; infinity if none does."""
        above = (wall - self.run_up for wall in self.look_alikes.walls if wall > self.run_up)
        return min(above, default=np.inf)

    @property
    def short_window(self) -> int:
        """A window for a sprint at the very end."""
        return max(1, round(self.window / 3))

    def awards(self, window: int | None = None) -> Windows:
        """The window of each usable holder's award, or awards."""
        return self._cycles([0], window) if self.period else self._about([0], window)

    def placebos(self, window: int | None = None) -> Windows:
        """Windows of the same size at counts where nothing is awarded, for all who reached them."""
        size = window or self.window
        if self.period:
            # A quarter of a cycle away, a sprint for the real reward falls on both sides alike.
            quarter = max(1, round(self.period / 4))
            return self._cycles([-quarter, quarter], window)
        nearest = self.guard + max(1, min(size, self.window) // 2)
        left = np.linspace(nearest, self.run_up - 1 - (nearest - self.guard), _PLACEBOS_A_SIDE)
        right = np.linspace(nearest, (REACH - 1) * self.window, _PLACEBOS_A_SIDE)
        levels = np.concatenate([-left[left >= nearest], right]).round().astype(np.int64)
        return self._about(np.unique(levels).tolist(), window)

    def halves(self, window: int) -> Windows:
        """Each side of each award's window, cut in two: the nearest placebos that there are."""
        awards = self.awards(window)
        awards = awards[:: 1 + len(awards) // _MOST_PLACEBO_PEOPLE]
        opens = np.column_stack([awards.opens, awards.resumes]).ravel()
        closes = np.column_stack([awards.anchor, awards.closes]).ravel()
        middle, level = (opens + closes) // 2, np.tile([-1, 1], len(awards))
        person = np.repeat(awards.person, 2)
        windows = Windows(
            person=person, level=level, opens=opens, anchor=middle, resumes=middle, closes=closes
        )
        return windows[_both_sides(windows)]

    def follow_up(self) -> Windows:
        """Each holder's first window after the award, against their second."""
        people, rows = self.people, np.flatnonzero(self.people.holder)
        opens = (people.anchor + people.skip)[rows]
        anchor = opens + self.window
        closes = np.minimum(people.last[rows], anchor + self.window)
        windows = Windows(
            person=rows, level=0 * rows, opens=opens, anchor=anchor, resumes=anchor, closes=closes
        )
        return windows[_both_sides(windows)]

    def times(self, traces: Traces, windows: Windows) -> tuple[Floats, Floats, Floats]:
        """When each window opens, reaches its anchor, and closes."""
        users = self.people.user[windows.person]
        return (
            traces.time_of(users, windows.opens),
            traces.time_of(users, windows.anchor),
            traces.time_of(users, windows.closes),
        )

    def stretches(self) -> Windows:
        """Each person's placebo actions: one run before the award, and one after it."""
        people, rows = self.people, np.arange(len(self.people))
        guard = self.guard * people.holder
        cut = (
            people.last
            if self.period
            else np.clip(people.anchor - guard, people.first, people.last)
        )
        resumes = np.clip(
            people.anchor + self.lag + np.maximum(guard, people.skip), cut, people.last
        )
        return Windows(
            person=rows,
            level=0 * rows,
            opens=people.first,
            anchor=cut,
            resumes=resumes,
            closes=people.last,
        )

    def _about(self, levels: list[int], window: int | None) -> Windows:
        people, size, runs = self.people, window or self.window, self.stretches()
        person, level = _pairs(len(people), levels, placebo=any(levels))
        anchor, real = people.anchor[person] + level, level == 0
        if self.crossing and any(levels):
            anchor = np.column_stack([self.crossing(each)[people.user] for each in levels])[
                person, np.searchsorted(levels, level)
            ]
        resumes = anchor + (1 if self.crossing else real * (people.skip[person] + self.lag))
        opens = np.where(level > 0, runs.resumes[person], runs.opens[person])
        closes = np.where(level < 0, runs.anchor[person], runs.closes[person])
        windows = Windows(
            person=person,
            level=level,
            opens=np.maximum(opens, anchor - size),
            anchor=anchor,
            resumes=resumes,
            closes=np.minimum(closes, resumes + size),
        )
        return windows[_both_sides(windows) & (people.holder[person] | ~real)]

    def _cycles(self, levels: list[int], window: int | None) -> Windows:
        people, size = self.people, min(window or self.window, self.period // 2)
        steps = [(level, cycle) for level in levels for cycle in range(MOST_CYCLES)]
        person, step = _pairs(len(people), list(range(len(steps))), placebo=any(levels))
        level, cycle = np.array(steps)[step].T
        anchor = people.anchor[person] + level + cycle * self.period
        resumes = anchor + people.skip[person] * ((level == 0) & (cycle == 0))
        windows = Windows(
            person=person,
            level=level,
            opens=np.maximum(people.first[person], anchor - size),
            anchor=anchor,
            resumes=resumes,
            closes=np.minimum(people.last[person], anchor + size),
        )
        return windows[_both_sides(windows) & people.holder[person]]


def _pairs(people: int, steps: list[int], placebo: bool) -> tuple[Ints, Ints]:
    rows = np.arange(0, people, 1 + placebo * (people // _MOST_PLACEBO_PEOPLE))
    return np.repeat(rows, len(steps)), np.tile(steps, len(rows))


def _both_sides(windows: Windows) -> Bools:
    return (windows.opens < windows.anchor) & (windows.resumes < windows.closes)
