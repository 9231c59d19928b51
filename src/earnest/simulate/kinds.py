"""The kinds of rule that a simulated badge can have.

These are the truth that `earnest.rules` is tested against, so they share none of its arithmetic.
"""

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.simulate.timelines import MEAN_SITTING, NEVER, Timelines

_MEAN_AMOUNT = 10.0


class Count:
    """The threshold-th action earns the badge. The other kinds say how they differ."""

    usual_threshold = 80
    description = "{goal} actions of the kind '{action}'"
    repeats = False
    by_days = False
    """Whether progress is made by the day, so that hurrying is no way to chase the badge."""
    actions_per_unit = 1.0
    """For each unit of the threshold, the actions that a good part of the members should do."""

    def usual_rate(self, goal: int) -> float:
        """Actions a day at which a good part of the members, but not most, earn the badge."""
        return max(goal * self.actions_per_unit, MEAN_SITTING) / 500

    def draw_amounts(self, actions: int, random: np.random.Generator) -> Floats | None:
        return None

    def reaching(self, timelines: Timelines, amounts: Floats | None, goal: int, mark: int) -> Ints:
        """The number of the action that takes each member to `mark`, on the way to `goal`."""
        return np.full(len(timelines.counts), mark)


class First(Count):
    usual_threshold = 1
    description = "A first action of the kind '{action}'"


class Repeating(Count):
    usual_threshold = 10
    description = "Every {goal} actions of the kind '{action}'"
    repeats = True
    actions_per_unit = 5.0


class Streak(Count):
    usual_threshold = 7
    description = "An action of the kind '{action}' on {goal} days in a row"
    by_days = True

    def usual_rate(self, goal: int) -> float:
        return goal / 10

    def reaching(self, timelines: Timelines, amounts: Floats | None, goal: int, mark: int) -> Ints:
        day = timelines.times.astype(np.int64)
        fresh = (timelines.ranks == 1) | (np.diff(day, prepend=0) > 1)
        run = day - day[np.flatnonzero(fresh)][np.cumsum(fresh) - 1] + 1
        nth = np.full(len(timelines.counts), NEVER)
        np.minimum.at(nth, timelines.owners[run >= goal], timelines.ranks[run >= goal])
        return np.asarray(nth - goal + mark)


class Sum(Count):
    usual_threshold = 800
    description = "Actions of the kind '{action}' whose amounts add up to {goal}"
    actions_per_unit = 1 / _MEAN_AMOUNT

    def draw_amounts(self, actions: int, random: np.random.Generator) -> Floats:
        return np.ceil(random.exponential(_MEAN_AMOUNT - 0.5, actions))

    def reaching(self, timelines: Timelines, amounts: Floats | None, goal: int, mark: int) -> Ints:
        assert amounts is not None
        running = np.concatenate([[0.0], np.cumsum(amounts)])
        begins = timelines.offsets[:-1]
        nth = np.maximum(np.searchsorted(running, running[begins] + mark) - begins, 0)
        return np.where(nth <= timelines.counts, nth, NEVER)


KINDS = {
    "count": Count(),
    "repeating": Repeating(),
    "first": First(),
    "streak": Streak(),
    "sum": Sum(),
}
