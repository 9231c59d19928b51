"""Who would reach each threshold, where people stop, and what an experiment would take."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.badges.designs.experiment.sizing import shortest, size_experiment
from earnest.badges.events.assignment import assign
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.events.traces import Traces
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.outcomes import ACTIONS
from earnest.community import Community
from earnest.options.badges import PlanOptions
from earnest.options.experiments import SizeOptions

QUIET_DAYS = 90
"""A member who has not acted for this long has stopped."""

_ROUND_NUMBERS = (1, 3, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)

_REACH = pl.Schema(
    {
        "threshold": pl.Int64(),
        "reached": pl.Int64(),
        "share": pl.Float64(),
        "per_month": pl.Float64(),
        "median_days": pl.Float64(),
        "within_90_days": pl.Float64(),
        "approaching": pl.Int64(),
    }
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Outlook:
    """Past behaviour, set against possible thresholds. It forecasts no effect."""

    action: str
    participants: int
    """Members who have done the action at all."""
    uncounted: int
    """Those of them who may have done it before the data begin."""
    existing: pl.DataFrame
    """Each `badge` already given for the action, with its `threshold` and `holders`."""
    lift: float
    holdout: float
    thresholds: pl.DataFrame
    """Per `threshold`: how many have `reached` it, their `share` of the participants, how many
    more reach it `per_month` of late, the `median_days` they took from their first action, the
    share of participants who reach it `within_90_days`, how many active members are `approaching`
    (two thirds of the way), and the best row of `experiments`."""
    dropout: pl.DataFrame
    """Per `count`: how many `reached` it, how many did so long enough ago to be `judged`, how many
    of those `stopped` there, and that as `stop_share`."""
    experiments: pl.DataFrame
    """Per `threshold` and length in `weeks`: the `members` there would be to enrol, the
    `members_needed` to detect `lift` four times in five, and the `detectable_lift`."""


def look_ahead(log: EventLog, action: str, options: PlanOptions) -> Outlook:
    chosen = sorted(set(options.thresholds or ()))
    treatment = assign(log, choose_rule(log.community, None, action, 1))
    traces, prior = treatment.traces, treatment.prior
    totals = traces.counts + prior.clip(0)
    usual = [each for each in _ROUND_NUMBERS if each == 1 or (totals >= each).sum() >= 5]
    levels = chosen or usual

    experiments = _experiments(log, traces.action, levels, options)
    reach = pl.DataFrame([_reach(traces, prior, level) for level in levels], schema=_REACH)
    return Outlook(
        action=traces.action,
        participants=int(np.count_nonzero(totals)),
        uncounted=int(np.count_nonzero((prior == UNKNOWN) & (totals > 0))),
        existing=_existing(log.community, traces.action),
        lift=options.lift,
        holdout=options.holdout,
        thresholds=reach.join(
            shortest(experiments, "threshold"), on="threshold", how="left", maintain_order="left"
        ),
        dropout=dropout(traces, prior, min(levels[-1], int(totals.max()))),
        experiments=experiments,
    )


def _existing(community: Community, action: str) -> pl.DataFrame:
    holders = community.awards.group_by("badge").agg(holders=pl.col("user").n_unique())
    rules = community.badges.filter(action=action).select("badge", "threshold")
    return rules.join(holders, on="badge", how="left").sort("threshold", "badge").collect()


def _reach(traces: Traces, prior: Ints, threshold: int) -> dict[str, float | None]:
    roster, totals = traces.roster, traces.counts + prior.clip(0)
    counted = np.flatnonzero((prior != UNKNOWN) & (traces.counts > 0))
    reached_on = traces.time_of(counted, threshold - prior[counted])
    begun = np.where(prior[counted] == 0, traces.time_of(counted, 1), np.nan)
    waits = reached_on - begun
    followed = traces.end[counted] - begun >= 90
    lately = min(365.0, max(roster.last_day - roster.first_day, 1) / 2)
    near = np.flatnonzero((totals < threshold) & (3 * totals >= 2 * threshold))
    last = traces.time_of(near, traces.counts[near])
    return {
        "threshold": threshold,
        "reached": int((totals >= threshold).sum()),
        "share": float((totals >= threshold).sum() / max(np.count_nonzero(totals), 1)),
        "per_month": float((reached_on > roster.last_day - lately).sum() * 30.4375 / lately),
        "median_days": None if np.isnan(waits).all() else float(np.nanmedian(waits)),
        "within_90_days": float(np.mean(waits[followed] <= 90)) if followed.any() else None,
        "approaching": int((last > roster.last_day - QUIET_DAYS).sum()),
    }


def dropout(traces: Traces, prior: Ints, highest: int) -> pl.DataFrame:
    """Only actions old enough to have been followed by a long silence are judged."""
    users = np.flatnonzero(prior != UNKNOWN)
    settled = traces.count_by(users, traces.end[users] - QUIET_DAYS)
    gone = (settled > 0) & (settled == traces.counts[users])

    def tally(counts: Ints) -> Ints:
        return np.bincount(np.minimum(counts, highest + 1), minlength=highest + 2)

    totals = traces.counts + prior.clip(0)
    judged = np.cumsum(tally(prior[users]) - tally(prior[users] + settled))[:highest]
    return pl.DataFrame(
        {
            "count": np.arange(1, highest + 1),
            "reached": len(totals) - np.cumsum(tally(totals))[:highest],
            "judged": judged,
            "stopped": tally(totals[users][gone])[1:-1],
        }
    ).with_columns(stop_share=(pl.col("stopped") / pl.col("judged")).fill_nan(None))


def _experiments(
    log: EventLog, action: str, thresholds: list[int], options: PlanOptions
) -> pl.DataFrame:
    held = min(max(round(10_000 * options.holdout), 1), 9999)
    chosen = SizeOptions(lift=options.lift, split=(held, 10_000 - held), active_within=QUIET_DAYS)
    return pl.concat(
        size_experiment(log, choose_rule(log.community, None, action, threshold), chosen)
        .filter(outcome=ACTIONS)
        .select(
            pl.lit(threshold, pl.Int64).alias("threshold"),
            *("weeks", "members", "members_needed", "detectable_lift"),
        )
        for threshold in thresholds
    )
