"""How a badge changes the timelines of the members it moves."""

from dataclasses import dataclass

import numpy as np

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.simulate.timelines import NEVER, Calendar, Timelines


@dataclass(frozen=True, kw_only=True)
class Hurry:
    """Member `u` waits `pace` times less for each action numbered above `after[u]`, up to and
    including `through[u]`. A pace of 0 is quitting. The numbering restarts every `period`."""

    after: Ints
    through: Ints
    period: int = NEVER
    pace: float
    since: float
    """The site's clock when the badge appears."""
    shortest: float = 0.0
    """Only longer waits are hurried."""
    repaid: bool = False
    """Whether the lead is given back evenly, over as many actions as gained it."""

    def covers(self, users: Ints, nth: Ints) -> Bools:
        """Whether each of these members hurries toward their `nth` action."""
        place = (nth - 1) % self.period + 1
        return (self.after[users] < place) & (place <= self.through[users])

    def apply(self, timelines: Timelines, begins: Floats, until: Floats) -> Timelines:
        """The same actions at their new times. The pull on each member ends at `until`."""
        hurried = self.covers(timelines.owners, timelines.ranks)
        offsets, times = timelines.offsets, timelines.times
        if self.shortest:
            hurried &= np.diff(times, prepend=-np.inf) > self.shortest
        warped = _hurry(offsets, times, hurried, begins, self.pace, self.since, until)
        if self.repaid:
            since_award = timelines.ranks - self.through[timelines.owners]
            length = np.maximum(self.through - self.after, 1)[timelines.owners]
            warped += (times - warped) * np.clip(since_award / length, 0, 1)
        return Timelines(offsets, warped)


@dataclass(frozen=True)
class Add:
    """Moved members do these actions besides their own."""

    added: Timelines

    def apply(self, timelines: Timelines, begins: Floats, until: Floats) -> Timelines:
        """The same actions, and those added. The pull on each member ends at `until`."""
        return timelines.merged(self.added.keep(self.added.times <= until[self.added.owners]))


@dataclass(frozen=True, kw_only=True)
class KeepStreak:
    """A moved member whose run has lasted `after` days, and who would now miss a day, adds one
    action on it with probability `chance`, until a run has lasted `goal` days."""

    moved: Bools
    after: int
    goal: int
    chance: float
    since: float
    calendar: Calendar
    seed: int

    def apply(self, timelines: Timelines, begins: Floats, until: Floats) -> Timelines:
        """The same actions, and those added. The pull on each member ends at `until`."""
        # Luck is fixed by member and day, so that ending the pull changes nothing before it.
        random = np.random.default_rng(self.seed)
        luck = random.random(len(begins)), random.random(1 << 16)
        offsets, dates = _keep_streaks(
            timelines.offsets,
            self.calendar.date(timelines.times),
            self.calendar.date(np.array([self.since]))[0],
            self.calendar.date(np.where(self.moved, until, -np.inf)),
            (self.after, self.goal),
            self.chance,
            *luck,
        )
        return Timelines(offsets, self.calendar.clock(dates))


@compiled
def _hurry(
    offsets: Ints,
    times: Floats,
    hurried: Bools,
    begins: Floats,
    pace: float,
    since: float,
    until: Floats,
) -> Floats:
    warped = np.empty_like(times)
    for user, previous in enumerate(begins):
        gained = 0.0
        for slot in range(offsets[user], offsets[user + 1]):
            if hurried[slot]:
                pulled_from = max(previous - gained, since)
                wait = times[slot] - gained - pulled_from
                if wait > 0 and until[user] > pulled_from:
                    gained += min(wait / pace, until[user] - pulled_from) * (pace - 1)
            warped[slot] = times[slot] - gained
            previous = times[slot]
    return warped


@compiled
def _keep_streaks(
    offsets: Ints,
    dates: Floats,
    since: float,
    until: Floats,
    runs: tuple[int, int],
    chance: float,
    own_luck: Floats,
    luck: Floats,
) -> tuple[Ints, Floats]:
    after, goal = runs
    kept = np.zeros_like(offsets)
    lived = [0.0 for _ in range(0)]
    for user, stop in enumerate(offsets[1:]):
        slot, run, day, earned = offsets[user], 0, -1, False
        while True:
            date = dates[slot] if slot < stop else np.inf
            draw = luck[(int(own_luck[user] * len(luck)) + day) % len(luck)]
            rescue = day + 1 + draw / chance
            in_danger = run >= after and date >= day + 2 and not earned
            if in_danger and draw < chance and since <= rescue < until[user]:
                date = rescue
            elif slot == stop:
                break
            else:
                slot += 1
            run = run + int(date) - day if int(date) <= day + 1 else 1
            day, earned = int(date), earned or run >= goal
            lived.append(date)
        kept[user + 1] = len(lived)
    return kept, np.array(lived)
