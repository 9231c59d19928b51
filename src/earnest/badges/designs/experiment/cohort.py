"""Who is in an experiment, in which arm, from when to when, and who got the award."""

import time
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import bdtrc

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.badge import Badge
from earnest.badges.events.launches import launch_of, rule_met
from earnest.badges.events.log import EventLog
from earnest.badges.events.roster import HOLDOUT, TREATED, Roster
from earnest.badges.outcomes.actions import actions_between
from earnest.community.days import WEEK, day_of, days

_LEAK = 0.25
"""A holdout that gets a badge at this part of an arm's rate was denied some other badge."""
_BY_CHANCE = 0.01


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """Arrays have one entry per member, and times are in days since 1970."""

    users: Ints
    arm: Ints
    """An index into `names`, of which the holdout is the first."""
    names: tuple[str, ...]
    entry: Floats
    opens: float
    closes: float

    @classmethod
    def undealt(cls, users: Ints, entry: Floats, opens: float, closes: float) -> Self:
        arm = np.zeros_like(users)
        return cls(users=users, arm=arm, names=(HOLDOUT,), entry=entry, opens=opens, closes=closes)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def offered(self) -> Bools:
        return self.arm > 0

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.arm, minlength=len(self.names))

    def where(self, kept: Bools) -> Self:
        return replace(self, users=self.users[kept], arm=self.arm[kept], entry=self.entry[kept])

    def with_arms(self, arms: list[int]) -> Self:
        """The holdout and these arms alone."""
        kept = self.where(np.isin(self.arm, [0, *arms]))
        names = tuple(self.names[arm] for arm in (0, *arms))
        return replace(kept, arm=np.searchsorted([0, *arms], kept.arm), names=names)


def cohort_of(badge: Badge, weeks: int | None = None) -> Cohort:
    """Everyone who was dealt an arm, and has entered within the `weeks` planned.

    Without `entered`, a member enters at the launch or on joining. Their first action will not do,
    since it may be the badge's doing.
    """
    roster, arms = badge.log.roster, badge.log.roster.table["arm"]
    if arms.drop_nulls().n_unique() == 1:
        arms = arms.fill_null(TREATED)
    names = (HOLDOUT, *sorted(set(arms.drop_nulls()) - {HOLDOUT}))
    users = np.flatnonzero(arms.is_not_null().to_numpy())
    entered, launch = roster.days("entered")[users], _launch(badge)
    opens = float(np.fmax(np.fmin.reduce(entered), launch))
    opens = roster.first_day if np.isnan(opens) else opens
    entry = np.fmax(np.where(np.isnan(entered), roster.days("joined")[users], entered), opens)
    closes = min(end_of_record(badge.log), opens + WEEK * (weeks or np.inf))
    arm = arms.drop_nulls().cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    dealt = Cohort(users=users, arm=arm, names=names, entry=entry, opens=opens, closes=closes)
    return dealt.where(entry < closes)


def _launch(badge: Badge) -> float:
    """NaN if it has none within the data."""
    if badge.traced:
        return launch_of(badge.treatment) or np.nan
    stated = day_of(badge.rule.introduced)
    believed = badge.rule.rule_source != "catalogue" and stated > badge.log.roster.first_day
    return stated if believed else np.nan


def end_of_record(log: EventLog) -> float:
    """The end of the last day observed. An `end` that is yet to come is a plan, not a record."""
    roster = log.roster
    kinds = [log.traces(action) for action in roster.actions]
    latest = max((each.times.max(initial=0.0) for each in kinds), default=roster.last_day)
    grain = min([1.0, *(each.resolution for each in kinds)])
    last = roster.last_day if roster.last_day <= time.time() / 86_400 else latest
    return float(max(last + grain, np.nextafter(latest, np.inf)))


def arrivals(roster: Roster) -> Floats:
    """When each member joined or was first seen."""
    return np.fmin(roster.days("joined"), roster.days("first_seen"))


def present(log: EventLog, moment: float, within: float | None) -> Bools:
    """Who is still observed at a moment, and joined or acted `within` so many days before it."""
    roster = log.roster
    observed = ~(roster.days("end") < min(moment, roster.last_day) - 1)
    if within is None:
        return observed
    lately = actions_between(log.activity, np.arange(len(roster)), moment - within, moment) > 0
    return observed & (lately | (arrivals(roster) >= moment - within))


def still_to_earn(badge: Badge, cohort: Cohort) -> Bools:
    """Those who had not met the rule for good when they entered."""
    if not badge.traced:
        return np.ones(len(cohort), bool)
    treatment = badge.treatment
    return rule_met(treatment)[cohort.users] >= cohort.entry - treatment.traces.resolution


def reached(badge: Badge, cohort: Cohort) -> Bools:
    """Those whose actions have met the rule for good, whatever their arm."""
    if not badge.traced:
        return np.zeros(len(cohort), bool)
    return rule_met(badge.treatment)[cohort.users] < cohort.closes


def awarded(badge: Badge, cohort: Cohort) -> Bools:
    """Who got the badge during the experiment: by the record if there is one, else by the rule."""
    if badge.traced and not badge.treatment.recorded:
        return badge.treatment.award[cohort.users] < cohort.closes
    own = badge.log.timed("awards", [badge.rule.badge]).filter(days("time") < cohort.closes)
    rows = own.group_by("index").agg(days("time").max())
    latest = np.full(len(badge.log.roster), -np.inf)
    latest[rows["index"].to_numpy()] = rows["time"].to_numpy()
    return latest[cohort.users] > cohort.entry - 1  # an award may bear only its date


def offering_arms(badge: Badge, cohort: Cohort) -> list[int]:
    """The arms that were offered this badge. None, if the holdout was denied some other one.

    Among several badges the awards must show it beyond chance, or a rare badge that no member of
    the holdout happened to get would be credited with another's effect.
    """
    rules = [rule for rule in badge.log.rules if not rule.version_of]
    alone = len([rule for rule in rules if rule.kind] if badge.traced else rules) == 1
    if (doubts := _doubts(badge, cohort)) is None:
        return list(range(1, len(cohort.names))) if alone else []
    return list(np.flatnonzero(doubts < (1 if alone else _BY_CHANCE)) + 1)


def denied_at_first(badge: Badge) -> bool:
    """Whether the holdout plainly went without it for some weeks, whatever came later."""
    early = (_doubts(badge, cohort_of(badge, weeks)) for weeks in (2, 4, 8, 13, 26, 52))
    return any(each is not None and (each < _BY_CHANCE / 10).any() for each in early)


def _doubts(badge: Badge, cohort: Cohort) -> Floats | None:
    """For each other arm, the chance that it would lead the holdout in awards by so much: 1 if the
    lead is no denial. None if no award is on record yet."""
    if badge.traced and not badge.treatment.recorded:
        return None
    sizes = cohort.sizes
    holders = np.bincount(cohort.arm[awarded(badge, cohort)], minlength=len(sizes))
    if not holders.any():
        return None
    denied = holders[0] * sizes[1:] < _LEAK * holders[1:] * sizes[0]
    shares = sizes[1:] / np.maximum(sizes[1:] + sizes[0], 1)
    return np.where(denied, bdtrc(holders[1:] - 1, holders[1:] + holders[0], shares), 1.0)
