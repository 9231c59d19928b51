"""Whose count of actions is known, when the data may begin in the middle of a history."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.traces import Traces
from earnest.community import Community
from earnest.community.days import day_of
from earnest.rules import Rule

UNKNOWN = -1


def prior_counts(community: Community, rule: Rule, traces: Traces, award: Floats) -> Ints:
    """Each user's actions before their first recorded one, or `UNKNOWN`.

    `prior_count` settles it, and so does having joined after the data begin. Recorded awards
    speak for the users who have neither: if they come at the threshold, nothing is missing. With
    no such sign, where the start is in doubt, only those who appear well after it are counted.
    """
    roster = traces.roster
    joined = roster.days("joined")
    if community.provenance.whole_history:
        complete = np.ones(len(roster), bool)
    else:
        complete = joined >= np.floor(roster.first_day)
        undated, late = np.isnan(joined), np.ones(len(roster), bool)
        if undated.any() and seems_mid_history(traces):
            late = ~(roster.days("first_seen") <= roster.first_day + _longest_absence(traces))
        early = joined < np.floor(roster.first_day)
        award = np.where(award >= day_of(community.since), award, np.nan)
        for group, presumed in ((early, False), (undated & ~late, False), (undated & late, True)):
            fit = _awards_fit(rule, traces, award, group)
            # A user's own `start` says that observation, not their history, began there.
            windowed = _has_own_start(community, traces)[group].any()
            complete[group] = presumed if fit is None else fit or (presumed and not windowed)
    prior = np.where(complete, 0, UNKNOWN)

    stated = roster.table["prior_count"].fill_null(UNKNOWN).to_numpy()
    if not _prior_count_applies(community, rule, traces):
        return np.where(stated == UNKNOWN, prior, np.where(stated == 0, 0, UNKNOWN))
    return np.where(stated == UNKNOWN, prior, stated)


def seems_mid_history(traces: Traces) -> bool:
    """Whether the data open at full swing, on a crowd of regulars, and newcomers keep coming.

    A community that is recorded from its first day starts quietly or with a launch rush, and gains
    its regulars over time. A closed cohort has no newcomers.
    """
    roster = traces.roster
    span = max(roster.last_day - roster.first_day, 1)
    arrival = (roster.days("first_seen") - roster.first_day) / span
    opening, first_tenth = (
        np.count_nonzero(traces.times <= roster.first_day + part * span) / part
        for part in (0.02, 0.1)
    )
    full_swing = first_tenth > 0.5 * len(traces.times) and opening < 2 * first_tenth
    regulars = traces.counts[arrival <= 0.1].sum() > 0.27 * len(traces.times)
    return bool(full_swing and regulars and np.sum(arrival > 0.5) > 0.1 * np.sum(arrival >= 0))


def _longest_absence(traces: Traces) -> float:
    """The days within which nearly all members who come back after a given day have done so.

    Someone who first appears later than that after the data begin is a newcomer.
    """
    roster = traces.roster
    everyone, middle = np.arange(len(roster)), (roster.first_day + roster.last_day) / 2
    done = traces.count_by(everyone, np.full(len(roster), middle))
    waits = traces.time_of(everyone, done + 1)[done > 0] - middle
    waits = waits[~np.isnan(waits)]
    return float(np.quantile(waits, 0.95)) if len(waits) else 0.0


def _awards_fit(rule: Rule, traces: Traces, award: Floats, group: Bools) -> bool | None:
    """Whether most of a group's awards come no sooner than the recorded count reaches the goal."""
    holders = np.flatnonzero(group & ~np.isnan(award))
    if not (rule.scored and rule.counts_actions) or rule.first_time or len(holders) < 5:
        return None
    done = traces.count_by(holders, award[holders] + max(1.0, traces.resolution))
    return bool(np.mean(done >= 0.9 * rule.goal) >= 0.8)


def _has_own_start(community: Community, traces: Traces) -> Bools:
    start = traces.roster.days("start")
    return ~np.isnan(start) & ~np.isclose(start, day_of(community.since), rtol=0, atol=1e-6)


def _prior_count_applies(community: Community, rule: Rule, traces: Traces) -> bool:
    """One column cannot hold the counts of two actions, nor a sum or a streak."""
    ruled = community.badges.select(pl.col("action").drop_nulls().unique()).collect().to_series()
    only = len(traces.roster.actions) == 1 or ruled.to_list() == [rule.action]
    return only and rule.counts_actions
