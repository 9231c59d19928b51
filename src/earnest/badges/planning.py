"""Who would reach each threshold, where people stop, and what an experiment would take."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from earnest.arrays import Floats, Ints
from earnest.badges.events.assignment import assign
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.events.traces import Traces
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.randomisation import adjusted
from earnest.badges.outcomes.actions import actions_between, capped, earlier_activity
from earnest.community import Community
from earnest.options.badges import PlanOptions

QUIET_DAYS = 90
"""A member who has not acted for this long has stopped."""

_ROUND_NUMBERS = (1, 3, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)
_DURATIONS = (1, 2, 4, 8, 13, 26, 52)  # weeks
_POWER = 0.8
_OUTCOMES = 3
"""The holdout design spreads its false-alarm rate over at most this many."""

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
_EXPERIMENTS = pl.Schema(
    {
        "threshold": pl.Int64(),
        "weeks": pl.Int64(),
        "members": pl.Int64(),
        "members_needed": pl.Int64(),
        "detectable_lift": pl.Float64(),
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
    lift, holdout, chosen = options.lift, options.holdout, sorted(set(options.thresholds or ()))
    treatment = assign(log, choose_rule(log.community, None, action, 1))
    traces, prior = treatment.traces, treatment.prior
    totals = traces.counts + prior.clip(0)
    usual = [each for each in _ROUND_NUMBERS if each == 1 or (totals >= each).sum() >= 5]
    levels = chosen or usual

    experiments = _experiments(traces, prior, levels, lift, holdout)
    reach = pl.DataFrame([_reach(traces, prior, level) for level in levels], schema=_REACH)
    return Outlook(
        action=traces.action,
        participants=int(np.count_nonzero(totals)),
        uncounted=int(np.count_nonzero((prior == UNKNOWN) & (totals > 0))),
        existing=_existing(log.community, traces.action),
        lift=lift,
        holdout=holdout,
        thresholds=reach.join(
            _best(experiments), on="threshold", how="left", maintain_order="left"
        ),
        dropout=_dropout(traces, prior, min(levels[-1], int(totals.max()))),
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


def _dropout(traces: Traces, prior: Ints, highest: int) -> pl.DataFrame:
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
    traces: Traces, prior: Ints, thresholds: list[int], lift: float, holdout: float
) -> pl.DataFrame:
    """Replay the data's last weeks as an experiment with no effect, to measure its noise."""
    roster, rows = traces.roster, []
    arrived = np.fmin(roster.days("joined"), roster.days("first_seen"))
    closes = roster.last_day + traces.resolution
    signal = (special.ndtri(1 - LEVEL / 2 / _OUTCOMES) + special.ndtri(_POWER)) ** 2
    for weeks in _DURATIONS:
        opens = closes - 7 * weeks
        if 7 * weeks > (closes - roster.first_day) / 2:
            break
        around = np.flatnonzero(np.fmax(arrived, roster.days("last_seen")) > opens - QUIET_DAYS)
        done = actions_between(traces, around, opens, closes)
        before = earlier_activity(traces, around, opens, closes)
        recent, earlier, _ = before.T
        present = (recent > 0) | (arrived[around] > opens - QUIET_DAYS)
        for threshold in thresholds:
            enrolled = present & (earlier + prior[around].clip(0) < threshold)
            if np.count_nonzero(done[enrolled]) < FEWEST_HOLDERS:
                continue
            # A badge for a first action is judged by how many act, not by how much.
            actions = done[enrolled].clip(max=1 if threshold == 1 else None)
            noise = _noise(actions, before[enrolled])
            cost = signal * noise / (holdout * (1 - holdout))
            needed = max(cost / np.log1p(lift) ** 2, FEWEST_HOLDERS / min(holdout, 1 - holdout))
            members = int(enrolled.sum())
            detectable = float(np.expm1(np.sqrt(cost / members)))
            rows.append((threshold, weeks, members, int(min(np.ceil(needed), 2**53)), detectable))
    return pl.DataFrame(rows, schema=_EXPERIMENTS, orient="row").sort("threshold", "weeks")


def _best(experiments: pl.DataFrame) -> pl.DataFrame:
    """For each threshold the shortest experiment with enough members, else the nearest to it."""
    shortfall = (pl.col("members_needed") / pl.col("members")).clip(1)
    return experiments.sort(shortfall, "weeks").unique("threshold", keep="first")


def _noise(actions: Floats, covariates: Floats) -> float:
    """The squared coefficient of variation of what the holdout design would compare."""
    outcome = adjusted(capped(actions), capped(covariates))
    return float(outcome.var() / outcome.mean() ** 2)
