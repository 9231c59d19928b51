"""Members' actions in time, and the clock that they run on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earnest.arrays import Bools, Floats, Ints

FIRST_DAY = 18_267  # Monday 6 January 2020, in days since 1970
MEAN_SITTING = 3.0
PAUSE = 5 / 1440  # the mean gap within a sitting
SITTING = 2 / 24  # a longer gap ends a sitting
RETURN_DAYS = 30.0
NEVER = 2**40
"""A count that nobody reaches."""


@dataclass(frozen=True)
class Timelines:
    """Member `u` acts at `times[offsets[u]:offsets[u + 1]]`, ascending."""

    offsets: Ints
    times: Floats

    @classmethod
    def of(cls, owners: Ints, times: Floats, members: int) -> "Timelines":
        """From actions in any order."""
        order = np.lexsort((times, owners))
        return cls(np.searchsorted(owners[order], np.arange(members + 1)), times[order])

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """The member behind each action."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def ranks(self) -> Ints:
        """Each action's place among its member's, counting from 1."""
        return np.arange(1, len(self.times) + 1) - self.offsets[self.owners]

    def keep(self, kept: Bools) -> "Timelines":
        """Only the marked actions."""
        return Timelines(np.searchsorted(np.flatnonzero(kept), self.offsets), self.times[kept])

    def before(self, ends: Floats) -> "Timelines":
        """Only the actions before each member's end."""
        return self.keep(self.times < ends[self.owners])

    def merged(self, other: "Timelines") -> "Timelines":
        """The actions of both."""
        owners, times = np.append(self.owners, other.owners), np.append(self.times, other.times)
        return Timelines.of(owners, times, len(self.counts))

    def count(self, marked: Bools) -> Ints:
        """How many of each member's actions are marked."""
        return self.keep(marked).counts

    def time_of(self, nth: Ints) -> Floats:
        """When each member does their `nth` action, counting from 1; infinity if never."""
        done = (nth >= 1) & (nth <= self.counts)
        found = np.full(len(nth), np.inf)
        found[done] = self.times[(self.offsets[:-1] + nth - 1)[done]]
        return found

    def end_of_sitting(self, nth: Ints) -> Floats:
        """When the sitting ends that holds each member's `nth` action; infinity if none does."""
        ends = (np.diff(self.times, append=np.inf) > SITTING) | (
            self.ranks == self.counts[self.owners]
        )
        later = self.keep(ends & (self.ranks >= nth[self.owners]))
        return later.time_of(np.ones_like(nth))


@dataclass(frozen=True)
class Calendar:
    """The site's own clock, which runs fast on busy days and slowly on quiet ones.

    Members are simulated and hurried on this clock, so weekends and seasons stay where they are.
    """

    dates: Floats
    """In days since 1970."""
    readings: Floats

    def clock(self, dates: Floats) -> Floats:
        return np.interp(dates, self.dates, self.readings)

    def date(self, readings: Floats) -> Floats:
        return np.interp(readings, self.readings, self.dates)
