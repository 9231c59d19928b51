"""Whom the test uses, which of their actions, and where the placebo thresholds fall.

Gap `i` is the time from a user's `i`-th recorded action to their next. A window about the action
`n` has the gaps below `n` before it, and the gaps from `n` on after it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import Self

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.case import Case
from earnest.badges.history import UNKNOWN
from earnest.badges.progress import meeting
from earnest.badges.rules import Rule, rules_of
from earnest.badges.traces import Traces

_REACH = 5  # windows' worth of actions after the award that serve as placebos
_PLACEBOS_A_SIDE = 6
_MOST_BYSTANDERS = 200_000  # beyond these numbers a regular sample says as much
_MOST_PLACEBO_PEOPLE = 50_000
_MOST_CYCLES = 20  # awards of a repeating badge that are examined per holder


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Arrays of equal length that are selected together."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})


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
    reasons: pl.Series
    """For each of `case.holders`, why they are left out; null if they are not."""
    run_up: int
    """The typical number of actions that earn the badge."""
    window: int
    longest: int
    """The largest window that the rule and other badges allow."""
    guard: int
    """Gaps on each side of the award that no placebo may use, as the badge may sway them."""
    timed: bool
    """Whether the earning actions were inferred from the times of the awards."""
    crossing: Callable[[int], Ints] | None
    """For a sum: each user's action that crosses the sum lying so many typical actions away.
    That action tends to be a large one, as the earning action does."""
    period: int
    """For a repeating badge, the actions between awards; else 0."""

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
        right = np.linspace(nearest, (_REACH - 1) * self.window, _PLACEBOS_A_SIDE)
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

    def sequel(self) -> Windows:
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
        resumes = np.clip(people.anchor + np.maximum(guard, people.skip), cut, people.last)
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
        resumes = anchor + (1 if self.crossing else real * people.skip[person])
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
        steps = [(level, cycle) for level in levels for cycle in range(_MOST_CYCLES)]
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


def default_window(run_up: int) -> int:
    """A third of the threshold, but no fewer than 16 actions where there are that many."""
    return max(1, min(run_up - 1, max(16, run_up // 3)))


def lay_out(case: Case, window: int | None = None) -> Layout:
    """Choose the people and their stretches of actions. `window` is k, the actions a side."""
    traces, rule = case.traces, case.rule
    everyone, awarded = np.arange(len(case.award)), ~np.isnan(case.award)
    earned = case.position[case.position > 0]
    run_up = int(np.ceil(rule.threshold or 1))
    if rule.kind == "sum":
        run_up = int(np.median(earned)) if len(earned) else 1
    period = run_up if rule.kind == "repeating" else 0
    below, above, longest = _room(case, run_up)
    known = case.prior != UNKNOWN
    longest = min(longest, period // 2 if period else max(1, run_up - 1))
    window = min(window or default_window(run_up), longest)

    anchor = np.where(awarded, case.position, run_up - case.prior)
    if rule.kind == "sum":
        anchor = np.where(awarded, anchor, np.maximum(anchor, traces.counts))
    reach = _MOST_CYCLES * period if period else _REACH * window
    unseen = traces.count_by(everyone, np.nextafter(case.opens, -np.inf))
    first = np.maximum(unseen + 1, anchor - min(below, max(run_up, _REACH * window)))
    last = np.minimum(traces.counts, anchor + min(above, reach))

    reasons = _first_that_applies(
        case.holders,
        {
            "met the rule before the badge existed": case.backfilled,
            "awarded outside the time observed": (case.award < case.opens - traces.resolution)
            | (case.award > traces.end + 2),
            "awarded long after meeting the rule": case.overdue,
            "no recorded action shortly before the award": _stranded(case),
            "too few recorded actions before the award": first >= anchor,
        },
    )
    holder = np.zeros(len(anchor), bool)
    holder[case.holders] = reasons.is_null().to_numpy()
    bystander = ~awarded & known & (last - first >= 2)
    bystander &= np.cumsum(bystander) % (1 + bystander.sum() // _MOST_BYSTANDERS) == 0
    people = People(
        user=everyone,
        holder=holder,
        anchor=anchor,
        skip=(case.adrift | (rule.kind == "sum")).astype(np.int64),
        first=first,
        last=last,
        shift=np.where(known, case.prior, np.maximum(run_up - anchor, 0)),
        total=traces.counts,
    )
    return Layout(
        people=people[holder | bystander],
        reasons=reasons,
        run_up=run_up,
        window=window,
        longest=longest,
        guard=0 if period else int(np.clip(min(below, run_up - 1) - window, 0, window)),
        timed=bool(np.mean(~case.by_rule[holder]) > 0.1) if holder.any() else False,
        crossing=cache(partial(_crossing, case, run_up)) if rule.kind == "sum" else None,
        period=period,
    )


def _crossing(case: Case, run_up: int, level: int) -> Ints:
    total = (case.rule.threshold or 0) * (1 + level / run_up)
    return meeting(case.traces, replace(case.rule, threshold=total), case.prior)


def _stranded(case: Case) -> Bools:
    """Awards that came in a long pause, where others follow an action.

    The action that earned them is missing or long past, and the pause is there by selection.
    """
    traces, awarded = case.traces, case.position > 0
    wait = case.award - traces.time_of(np.arange(len(case.award)), case.position)
    usually_prompt = case.adrift[awarded].sum() < awarded.sum() / 2
    return np.asarray(case.adrift & (wait > 2 + traces.resolution) & usually_prompt)


def _room(case: Case, run_up: int) -> tuple[int, int, int]:
    """The actions below and above the threshold that are clear of other badges on the action,
    and the longest window that they allow.

    Another badge may sway the last third of its own run-up, and as many actions after it, up to
    halfway here. Where its last third covers this badge, only a short window can avoid its start.
    """
    below = above = longest = np.iinfo(np.int32).max
    for level in _other_levels(case, run_up):
        distance, third = abs(level - run_up), -(-level // 3)
        if level < run_up:
            below = min(below, distance - min(third, distance // 2))
        elif distance - third >= 2:
            above = min(above, distance - third)
        elif level > run_up:
            above = min(above, max(distance // 2, 1))
            longest = min(longest, max(distance // 3, 1))
    return below, above, longest


def _other_levels(case: Case, run_up: int) -> Iterator[int]:
    """The counts near `run_up` at which another badge is awarded for the same action."""
    rule: Rule = case.rule
    for other in rules_of(case.community):
        if other.badge == rule.badge or other.action != rule.action or (other.threshold or 0) < 2:
            continue
        level = int(np.ceil(other.threshold or 0))
        if other.kind == "count":
            yield level
        elif other.kind == "repeating" and rule.kind != "repeating":
            yield from (level * ((run_up - 1) // level), level * (run_up // level + 1))
        elif other.kind == rule.kind == "sum" and rule.threshold:
            yield round(run_up * level / rule.threshold)


def _first_that_applies(users: Ints, reasons: dict[str, Bools]) -> pl.Series:
    applies = np.stack([mask[users] for mask in reasons.values()])
    chosen = np.where(applies.any(axis=0), applies.argmax(axis=0), len(reasons))
    return pl.Series("reason", [*reasons, None], pl.String).gather(chosen)


def _pairs(people: int, steps: list[int], placebo: bool) -> tuple[Ints, Ints]:
    rows = np.arange(0, people, 1 + placebo * (people // _MOST_PLACEBO_PEOPLE))
    return np.repeat(rows, len(steps)), np.tile(steps, len(rows))


def _both_sides(windows: Windows) -> Bools:
    return (windows.opens < windows.anchor) & (windows.resumes < windows.closes)
