"""The shapes that a badge's effect can take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.simulate.kinds import KINDS
from earnest.simulate.pulls import Add, Hurry
from earnest.simulate.timelines import NEVER, PAUSE, RETURN_DAYS, SITTING, Timelines

_MOST_ADDED = 5
_WEEK = 7.0


@dataclass(frozen=True, kw_only=True)
class Situation:
    """What a pull is made from. Arrays have one entry per member."""

    unhurried: Timelines
    begins: Floats
    ends: Floats
    moved: Bools
    approach: Ints
    """The number of the action after which a sprint starts."""
    earning: Ints
    beyond: Ints
    """The number of the last action of a lift."""
    period: int = NEVER
    """The actions between the awards of a repeating badge."""
    pace: float
    since: float
    random: np.random.Generator

    @cached_property
    def lived(self) -> Timelines:
        """What each member would do before leaving, with no badge."""
        return self.unhurried.before(self.ends)

    def hurry(self, after: Ints, through: Ints) -> Hurry:
        return Hurry(after=after, through=through * self.moved, pace=self.pace, since=self.since)

    def add(self, counts: Ints, start: Floats, waits: Callable[[Ints], Floats]) -> Add:
        """`counts` more actions for each moved member, which follow `start` after the `waits`
        that are drawn for their member."""
        offsets = np.concatenate([[0], np.cumsum(counts * (self.moved & (start < np.inf)))])
        added = Timelines(offsets, np.empty(offsets[-1]))
        elapsed = np.concatenate([[0.0], np.cumsum(waits(added.owners))])
        times = start[added.owners] + elapsed[1:] - elapsed[offsets[added.owners]]
        return Add(Timelines(offsets, times).keep(times >= self.since))

    def own_waits(self, members: Ints) -> Floats:
        """Waits drawn from each member's own, of a week at most."""
        nth = self.random.integers(np.maximum(self.lived.counts[members] - 1, 1))
        slot = self.lived.offsets[members] + nth
        later = np.minimum(slot + 1, self.lived.offsets[members + 1] - 1)
        waits: Floats = self.lived.times[later] - self.lived.times[slot]
        return waits.clip(PAUSE / 10, _WEEK)

    def few(self) -> Ints:
        """Two to five actions for each member, but fewer than earn the badge."""
        drawn = self.random.integers(2, _MOST_ADDED + 1, len(self.moved))
        return np.minimum(drawn, self.earning - 1)


def third(threshold: int) -> int:
    """The usual length of a sprint."""
    return max(1, round(threshold / 3))


def _faster(at: Situation) -> Hurry:
    return replace(at.hurry(np.zeros_like(at.earning), at.earning), period=at.period)


def _sprint(at: Situation) -> Hurry:
    return replace(at.hurry(at.approach, at.earning), period=at.period)


def _borrow(at: Situation) -> Hurry:
    return replace(_sprint(at), repaid=True)


def _lift(at: Situation) -> Hurry:
    return at.hurry(at.earning, at.beyond)


def _sooner(at: Situation) -> Hurry:
    return replace(_lift(at), shortest=SITTING)


def _quit(at: Situation) -> Hurry:
    return replace(at.hurry(at.earning, np.full_like(at.earning, NEVER)), pace=0.0)


def _unhurried(at: Situation) -> Hurry:
    return at.hurry(at.earning, at.earning)


def _top_up(at: Situation) -> Add:
    few = at.few()
    start = at.lived.time_of(at.earning - few)
    return at.add(few, start, lambda members: at.random.exponential(PAUSE, len(members)))


def _last_week(at: Situation) -> Add:
    few = at.few()
    earned = at.lived.time_of(at.earning - few)
    counts = few * (at.moved & (earned < np.inf))
    owners = np.repeat(np.arange(len(few)), counts)
    times = at.random.uniform(np.clip(at.begins, earned - _WEEK, earned)[owners], earned[owners])
    added = Timelines.of(owners, times, len(few))
    return Add(added.keep(added.times >= at.since))


def _carry_on(at: Situation) -> Add:
    short = at.earning - at.lived.counts
    near = (short > 0) & (short <= _MOST_ADDED)
    return at.add(short * near, at.lived.time_of(at.lived.counts), at.own_waits)


def _return(at: Situation) -> Add:
    last = at.lived.time_of(at.lived.counts)
    gone = at.lived.end_of_sitting(at.earning) == last
    away = at.random.uniform(1, RETURN_DAYS - _WEEK, len(last))
    return at.add((at.earning - at.approach) * gone, last + away, at.own_waits)


@dataclass(frozen=True)
class Shape:
    pull: Callable[[Situation], Hurry | Add]
    kinds: tuple[str, ...] = ("count",)
    """The kinds of rule that it can go with."""
    chases: bool = False
    """Whether it is a hurry toward the award."""
    plantable: bool = False
    """Whether real traces can take it."""
    borrows: bool = False
    """Whether members do no more in the end, however they hurry."""
    enlarges: bool = False
    """Whether amounts on the approach grow by the pace."""


SHAPES = {
    "faster": Shape(_faster, tuple(KINDS), chases=True, plantable=True),
    "sprint": Shape(_sprint, tuple(KINDS), chases=True, plantable=True),
    "quit": Shape(_quit, tuple(KINDS)),
    "lift": Shape(_lift, tuple(KINDS)),
    "top-up": Shape(_top_up, plantable=True),
    "last-week": Shape(_last_week, plantable=True),
    "carry-on": Shape(_carry_on, plantable=True),
    "return": Shape(_return, plantable=True),
    "sooner": Shape(_sooner),
    "borrow": Shape(_borrow, borrows=True),
    "larger": Shape(_unhurried, ("sum",), enlarges=True),
}
