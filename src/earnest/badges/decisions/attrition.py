"""Where a community loses people, beside where its badges are. It is description, not cause."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.badges.events.assignment import assign
from earnest.badges.events.log import EventLog
from earnest.badges.events.sittings import longest_gap, sitting_end
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.outcomes.returning import RETURN_DAYS, active_between
from earnest.badges.planning import QUIET_DAYS, dropout
from earnest.community.days import YEAR, dates, day_of
from earnest.rules.count import Count

_ACTIONS = 3
_CANDIDATES = (3, 5, 10, 15, 25, 50, 100)
_SHOWN_COUNTS = 30
_APART = 1.6  # times another badge's threshold, within which neither could be tested


@dataclass(frozen=True, kw_only=True, eq=False)
class Attrition:
    counts: pl.DataFrame
    """Per `action`, the rows of `Outlook.dropout`."""
    badges: pl.DataFrame
    """Each `badge` that counts one of those actions, with its `action` and `threshold`."""
    openings: pl.DataFrame
    """Per `action` and free `threshold`: how many a year `reach` it, and how many `stop_short`
    with two thirds of it done. Most of the latter first."""
    cohorts: pl.DataFrame
    """Per `period` of a first action: the `newcomers`, and the share who `returned` within 30
    days of that sitting."""


def attrition_of(log: EventLog) -> Attrition | None:
    """For the actions that most people do."""
    common = log.health.actions.filter(pl.col("action").is_in(log.roster.actions))
    common = common.filter(pl.col("users") >= FEWEST_HOLDERS).sort("users", "action")
    actions = common["action"].reverse().head(_ACTIONS).to_list()
    if not actions or log.roster.last_day - log.roster.first_day < 2 * QUIET_DAYS:
        return None
    offered = [
        (rule.badge, rule.action, rule.goal)
        for rule in log.rules
        if rule.action in actions and rule.counts_actions and rule.scored and not rule.retired
    ]
    schema = {"badge": pl.String, "action": pl.String, "threshold": pl.Int64}
    badges = pl.DataFrame(offered, schema, orient="row").sort("action", "threshold", "badge")
    counts, openings = [], []
    for action in actions:
        treatment = assign(log, Count(badge="", action=action, threshold=1, hypothetical=True))
        table = dropout(treatment.traces, treatment.prior, _SHOWN_COUNTS)
        counts.append(table.select(pl.lit(action).alias("action"), pl.all()))
        taken = badges.filter(action=action)["threshold"].to_numpy()
        free = [at for at in _CANDIDATES if (np.abs(np.log(taken / at)) > np.log(_APART)).all()]
        openings += [(action, at, *_yearly(log, action, treatment.prior, at)) for at in free]
    columns = {"action": pl.String, "threshold": pl.Int64}
    columns |= dict.fromkeys(("reach", "stop_short"), pl.Float64)
    return Attrition(
        counts=pl.concat(counts).filter(pl.col("judged") >= FEWEST_HOLDERS),
        badges=badges,
        openings=pl.DataFrame(openings, columns, orient="row")
        .filter(pl.col("reach") >= FEWEST_HOLDERS, pl.col("stop_short") >= FEWEST_HOLDERS / 2)
        .sort("stop_short", descending=True, maintain_order=True),
        cohorts=_cohorts(log),
    )


def _yearly(log: EventLog, action: str, prior: Ints, threshold: int) -> tuple[float, float]:
    """In the last year whose silences are long enough to count as stopping."""
    traces, closes = log.traces(action), log.roster.last_day - QUIET_DAYS
    opens = max(closes - YEAR, log.roster.first_day)
    users = np.flatnonzero((prior != UNKNOWN) & (traces.counts > 0))
    totals = traces.counts[users] + prior[users]
    near = users[(totals < threshold) & (3 * totals >= 2 * threshold)]
    moments = (
        traces.time_of(users, threshold - prior[users]),
        traces.time_of(near, traces.counts[near]),
    )
    reach, short = (np.sum((opens <= each) & (each < closes)) for each in moments)
    return float(reach * YEAR / (closes - opens)), float(short * YEAR / (closes - opens))


def _cohorts(log: EventLog) -> pl.DataFrame:
    traces, roster = log.activity, log.roster
    users = np.flatnonzero(traces.counts > 0)
    ones = np.ones_like(users)
    first, rose = (
        traces.time_of(users, ones),
        traces.time_of(users, sitting_end(traces, users, ones)),
    )
    returned = active_between(log, users, rose + longest_gap(traces), rose + RETURN_DAYS)
    # Where the data begin mid-history, those who appear early may be no newcomers.
    joined = roster.days("joined")[users]
    settled = roster.first_day + QUIET_DAYS * (not log.community.provenance.whole_history)
    new = np.where(np.isnan(joined), first >= settled, joined >= np.floor(roster.first_day))
    new &= ~np.isnan(returned) & ~(first < day_of(log.community.since))
    span = roster.last_day - roster.first_day
    period = "1y" if span > 4 * YEAR else "1q" if span > YEAR else "1mo"
    return (
        pl.DataFrame({"period": dates(first[new]), "returned": returned[new]})
        .group_by(pl.col("period").dt.truncate(period).dt.date())
        .agg(newcomers=pl.len().cast(pl.Int64), returned=pl.mean("returned"))
        .filter(pl.col("newcomers") >= FEWEST_HOLDERS)
        .sort("period")
    )
