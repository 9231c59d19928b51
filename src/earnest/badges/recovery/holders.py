"""Each badge's holders, or a sample of them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.assignment import award_grain, first_awards, job_period
from earnest.badges.events.log import EventLog
from earnest.badges.recovery.levels import FEWEST_FITTING
from earnest.community.days import DAY, day_of
from earnest.rules import Rule

_ENOUGH = 2000


@dataclass(frozen=True, kw_only=True)
class Holders:
    """Those among every `stride`-th member of the roster, in the order of their awards."""

    stride: int
    sampled: bool
    """Also where the roster is itself a sample."""
    users: Ints
    award: Floats
    """Their first."""
    awards: Ints
    """How many they have."""
    opens: float
    closes: float
    """The first and the last award that the rule has to explain."""
    grain: float
    job_period: float
    """The days that an award may wait for a job that is rarer than nightly; 0 if none is."""

    @property
    def later(self) -> Bools:
        """Who got it after `opens`."""
        return self.award > self.opens + self.grain


def holders_of(log: EventLog, rules: Collection[Rule]) -> dict[Rule, Holders]:
    """For those of the rules whose awards are enough to go by."""
    found = {}
    for rule in rules:
        users, ticks, times = first_awards(log, rule.version_of or rule.badge)
        order = np.argsort(ticks, kind="stable")
        if rule.retired:
            order = order[ticks[order] / DAY < day_of(rule.retired)]
        if len(order) < FEWEST_FITTING:
            continue
        users, ticks, times = users[order], ticks[order], times[order]
        award, stride = ticks / DAY, 1 + len(users) // _ENOUGH
        kept, gaps = users % stride == 0, np.diff(award)
        found[rule] = Holders(
            stride=stride,
            sampled=stride * log.stride > 1,
            users=users[kept],
            award=award[kept],
            awards=times[kept],
            opens=max(np.min(award), day_of(log.community.since), day_of(rule.introduced)),
            closes=np.max(award),
            grain=award_grain(log.community, ticks),
            job_period=0.0 if ((gaps > 0.5) & (gaps < 2.5)).any() else job_period(award),
        )
    return found
