"""Whose count of actions is known, when the data may begin in the middle of a history."""

from typing import NamedTuple

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.roster import Roster
from earnest.badges.events.traces import Traces
from earnest.community import Community
from earnest.community.days import day_of
from earnest.rules import Rule

UNKNOWN = -1


class Beginning(NamedTuple):
    """What the start of the record says of whose history is complete."""

    settled: float | None
    """If the data begin mid-history, the day after which those who appear are newcomers."""
    complete: tuple[bool, ...]
    """For each of the `_groups`."""


def prior_counts(
    community: Community,
    rule: Rule,
    traces: Traces,
    award: Floats,
    beginning: Beginning | None = None,
) -> Ints:
    """Each user's actions before their first recorded one, or `UNKNOWN`.

    `prior_count` settles it, and so does having joined after the data begin. Recorded awards
    speak for the users who have neither: if they come at the threshold, nothing is missing. With
    no such sign, where the start is in doubt, only those who appear well after it are counted.
    """
    roster = traces.roster
    if community.provenance.whole_history:
        complete = np.ones(len(roster), bool)
    else:
        complete = roster.days("joined") >= np.floor(roster.first_day)
        settled, wholes = beginning or beginning_of(community, rule, traces, award, traces)
        for group, whole in zip(_groups(roster, settled), wholes, strict=True):
            complete[group] = whole
    prior = np.where(complete, 0, UNKNOWN)

    if not roster.table["prior_count"].count():
        return prior
    stated = roster.table["prior_count"].fill_null(UNKNOWN).to_numpy()
    if not _prior_count_applies(community, rule, traces):
        return np.where(stated == UNKNOWN, prior, np.where(stated == 0, 0, UNKNOWN))
    return np.where(stated == UNKNOWN, prior, stated)


def beginning_of(
    community: Community, rule: Rule, traces: Traces, award: Floats, typical: Traces
) -> Beginning:
    """The awards go with `traces`. Those of `typical` members show how the data open."""
    roster, settled, complete = traces.roster, None, []
    if np.isnan(roster.days("joined")).any() and seems_mid_history(typical):
        settled = roster.first_day + _longest_absence(typical)
    award = np.where(award >= day_of(community.since), award, np.nan)
    for group, presumed in zip(_groups(roster, settled), (False, False, True), strict=True):
        fit = _awards_fit(rule, traces, award, group)
        # A user's own `start` says that observation, not their history, began there.
        windowed = _has_own_start(community, traces)[group].any()
        complete.append(presumed if fit is None else fit or (presumed and not windowed))
    return Beginning(settled, tuple(complete))


def _groups(roster: Roster, settled: float | None) -> tuple[Bools, Bools, Bools]:
    """Who joined before the data begin; and of those with no date, who appears early or late."""
    joined = roster.days("joined")
    late = ~(roster.days("first_seen") <= (-np.inf if settled is None else settled))
    return joined < np.floor(roster.first_day), np.isnan(joined) & ~late, np.isnan(joined) & late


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
    only = len(traces.roster.actions) == 1 or community.names("badges", "action") == [rule.action]
    return only and rule.counts_actions
