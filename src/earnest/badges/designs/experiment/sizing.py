"""How many members, and how many weeks, an experiment would take to show a change."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.badges.designs.experiment.cohort import (
    Cohort,
    arrivals,
    end_of_record,
    present,
    still_to_earn,
)
from earnest.badges.designs.experiment.measures import CAPPED, REACHED, Measures
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.randomisation import Adjustment
from earnest.badges.inference.sequential import Reading
from earnest.badges.outcomes import ACTIONS, RETENTION, RETURN
from earnest.community.days import WEEK
from earnest.options.experiments import SizeOptions
from earnest.rules import Rule

_DURATIONS = (1, 2, 4, 8, 13, 26, 52)  # weeks
_POWER = 0.8

_SIZES = pl.Schema(
    {
        "outcome": pl.String(),
        "weeks": pl.Int64(),
        "members": pl.Int64(),
        "baseline": pl.Float64(),
        "change": pl.Float64(),
        "members_needed": pl.Int64(),
        "detectable": pl.Float64(),
        "detectable_lift": pl.Float64(),
    }
)


def size_experiment(log: EventLog, rule: Rule, options: SizeOptions) -> pl.DataFrame:
    """What an experiment on any badge would show four times in five, at its planned end.

    There is a row for each `outcome` (`actions`, `return`, `retention`) and length in `weeks`: the
    `members` whose outcome would be known, its `baseline`, the `members_needed` for the `change`
    that the options ask about, and the change that is `detectable` with those at hand, also as a
    `detectable_lift` of the baseline. Each length is sized by replaying the log's last weeks as an
    experiment with no effect, so none is over half of the history.
    """
    badge, closes = Badge(log, rule), end_of_record(log)
    longest = (closes - log.roster.first_day) / 2 / WEEK
    durations = sorted({*_DURATIONS, _retention_weeks(options), options.weeks or 1})
    rows = [
        (outcome, weeks, *size)
        for weeks in durations
        if weeks <= longest
        for outcome, *size in _sizes(badge, _replay(log, closes, weeks, options), options)
    ]
    return pl.DataFrame(rows, _SIZES, orient="row").sort("outcome", "weeks")


def shortest(sizes: pl.DataFrame, by: str = "outcome") -> pl.DataFrame:
    """For each of `by`, the shortest experiment with enough members, else the nearest to it."""
    shortfall = (pl.col("members_needed") / pl.col("members")).clip(1)
    return sizes.sort(shortfall, "weeks").unique(by, keep="first").sort(by)


def planned_weeks(sizes: pl.DataFrame, options: SizeOptions) -> int | None:
    """Long enough for each outcome that can be shown at all, and for retention to be seen."""
    enough = shortest(sizes).filter(pl.col("members") >= pl.col("members_needed"))["weeks"]
    return options.weeks or (max(*enough, _retention_weeks(options)) if len(enough) else None)


def _retention_weeks(options: SizeOptions) -> int:
    return math.ceil(options.retention_days[1] / WEEK)


def _replay(log: EventLog, closes: float, weeks: int, options: SizeOptions) -> Cohort:
    """Those whom an experiment of the last `weeks` would have enrolled."""
    opens, arrived = closes - WEEK * weeks, arrivals(log.roster)
    founders = present(log, opens, options.active_within)
    users = np.flatnonzero(np.where(arrived >= opens, options.newcomers, founders))
    return Cohort.undealt(users, np.fmax(arrived[users], opens), opens, closes)


def _sizes(badge: Badge, enrolled: Cohort, options: SizeOptions) -> Iterator[tuple[Any, ...]]:
    measures = Measures(badge, enrolled.where(still_to_earn(badge, enrolled)))
    if len(measures.cohort) < FEWEST_HOLDERS:
        return
    outcomes, covariates = measures.outcomes(options.retention_days), measures.covariates()
    parts = options.parts or (1, 1)
    holdout, *others = np.array(parts) / sum(parts)
    comparisons = len(others) + (len(others) > 1)
    # A badge for a first action is judged by how many act, not by how much.
    first_time = badge.rule.first_time and REACHED in outcomes
    tests = {ACTIONS: REACHED if first_time else CAPPED, RETURN: RETURN, RETENTION: RETENTION}
    for name, test in tests.items():
        if (outcome := outcomes.get(test)) is None or (outcome.days and not outcome.whole):
            continue
        kept = ~np.isnan(outcome.values)
        values, members = outcome.values[kept], int(kept.sum())
        if np.count_nonzero(values) < FEWEST_HOLDERS:
            continue
        adjustment, baseline = Adjustment(covariates[kept]), float(values.mean())
        variance = max(np.sum(adjustment.residuals(values) ** 2), 1) / adjustment.freedom
        level = LEVEL * outcome.weight / comparisons
        signal = Reading(final=True, information=0).critical(level) + ndtri(_POWER)
        # On the scale of logarithms, which allows for the noise that a rise brings with it.
        cost = signal**2 * variance / baseline**2 * (1 / holdout + 1 / min(others))
        change = options.lift * baseline
        if name != ACTIONS and options.retention_change:
            change = options.retention_change
        if outcome.days and baseline + change > 1:
            continue
        fewest = FEWEST_HOLDERS / min(holdout, *others)
        needed = math.ceil(np.clip(cost / np.log1p(change / baseline) ** 2, fewest, 2**53))
        lift = float(np.expm1(np.sqrt(cost / members)))
        yield name, members, baseline, change, needed, lift * baseline, lift
