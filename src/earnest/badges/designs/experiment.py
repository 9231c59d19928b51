"""A holdout group: members who could not get the badge, against those who could."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.badge import Badge
from earnest.badges.events.launches import launch_of, rule_met
from earnest.badges.events.roster import Roster
from earnest.badges.events.traces import Traces
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Cause, Exclusion, Finding, Refusal, curve, first_exclusion
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.randomisation import adjusted, p_values
from earnest.badges.outcomes import ACTIONS, LOG_RATE
from earnest.badges.outcomes.actions import actions_between, capped, earlier_activity
from earnest.community.days import day_of
from earnest.options.badges import DesignOptions

CAPPED, PROGRESS, REACHED = "actions_capped", "actions_toward_threshold", "reached_threshold"
_UNBALANCED = 0.001
_CURVE_STEPS = 12


@dataclass(frozen=True, kw_only=True, eq=False)
class ExperimentFinding(Finding):
    treated: int
    held_out: int
    days: float
    crossovers: int
    """Those of the holdout group who got the badge anyway."""


class Experiment:
    """Compares the arms as they were assigned, from the launch or the first day to the last.

    It needs no model of the rule, so it stands even where the records do not bear that out.
    """

    name = "holdout"

    def applies(self, badge: Badge) -> bool:
        possible = badge.traced and not badge.rule.hypothetical and badge.log.roster.held_out.any()
        return bool(possible and _denied(badge.treatment))

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        treatment, roster = badge.treatment, badge.log.roster
        traces, offered = treatment.traces, _offered(roster)
        opens = launch_of(treatment) or roster.first_day
        closes, met = roster.last_day + traces.resolution, rule_met(treatment)
        users = np.flatnonzero((roster.held_out | offered) & (met >= opens))
        treated, actions = offered[users], actions_between(traces, users, opens, closes)
        # A gap may have struck one arm alone, so what was recorded during it counts for neither.
        for fault, _, *ends, _ in badge.log.health.outages(roster.origin(traces.action)).rows():
            if fault == "gap":
                first, last = np.clip(list(map(day_of, ends)), opens, closes)
                actions -= np.minimum(actions_between(traces, users, first, last), actions)
        sizes = {"treated": int(treated.sum()), "held_out": int((~treated).sum())}
        active = actions[treated].any() and actions[~treated].any()
        if min(*sizes.values(), int(np.count_nonzero(actions))) < FEWEST_HOLDERS or not active:
            return Refusal(Cause.SMALL_EXPERIMENT, sizes)

        random = np.random.default_rng(options.seed)
        left_out = {Exclusion.NOT_TREATED: ~offered, Exclusion.PAST_AT_LAUNCH: met < opens}
        holders = treatment.holders
        members = treatment.members(holders, reason=first_exclusion(holders, left_out))
        before = earlier_activity(traces, users, opens, closes)
        if p_values(capped(before), treated, random).min() < _UNBALANCED:
            return Refusal(Cause.UNBALANCED_ARMS, members=members)

        # Chasing is clearest in progress to the threshold, and quitting or a lift in the total.
        outcomes, rule = {ACTIONS: actions, CAPPED: capped(actions)}, badge.rule
        if rule.final and rule.counts_actions and not rule.first_time:
            done = before[:, 1] + treatment.prior[users].clip(0)
            outcomes[PROGRESS] = np.minimum(actions, rule.goal - done)
        if rule.final:
            outcomes[REACHED] = (met[users] < np.inf).astype(float)
        values = adjusted(np.column_stack(list(outcomes.values())), capped(before))
        # The plain count gives the unbiased size, but is too heavy-tailed to be worth a test. The
        # others' p-values already allow for one another.
        tests = [None, *p_values(values[:, 1:], treated, random).tolist()]
        compared = zip(outcomes, values.T, tests, strict=True)
        pairs = [_compare(name, column, treated, test) for name, column, test in compared]
        effects = [difference for difference, _ in pairs]
        clearest = min(effects[1:], key=lambda each: each.p_value or 0)
        return ExperimentFinding(
            effects=(*effects, pairs[0][1]),
            members=members,
            direction="rise" if clearest.estimate > 0 else "fall",
            horizon=float(np.ceil(closes - opens)),
            tables={"curve": _curve(traces, users, treated, opens, closes)},
            details={"outcomes": pl.DataFrame(_row(*pair) for pair in pairs)},
            **sizes,
            days=closes - opens,
            crossovers=int(roster.held_out[holders].sum()) * treatment.recorded,
        )


def _offered(roster: Roster) -> Bools:
    treated = roster.table["arm"].eq_missing("treated").to_numpy()
    return treated if treated.any() else ~roster.held_out


def _denied(treatment: Treatment) -> bool:
    """Whether the holdout group was denied this badge, and not just some other."""
    if not treatment.recorded:
        return sum(rule.kind is not None for rule in treatment.log.rules) <= 1
    holds, roster = ~np.isnan(treatment.award), treatment.log.roster
    offered = _offered(roster)
    return bool(offered.any() and holds[roster.held_out].mean() < holds[offered].mean() / 4)


def _compare(
    outcome: str, values: Floats, treated: Bools, test: float | None
) -> tuple[Effect, Effect]:
    """The difference between the arms' means, and between their logarithms."""
    arms = values[treated], values[~treated]
    means = np.array([arm.mean() for arm in arms])
    # A small arm that happens to hold no very busy member must not look precise.
    variances = np.array([max(arm.var(), values.var()) / len(arm) for arm in arms])
    shared: dict[str, Any] = {"freedom": min(map(len, arms)) - 1, "people": len(values)}
    tested = shared | ({"p_value": test, "weight": 1.0} if test else {})
    error, positive = np.sqrt(variances.sum()), np.where(means > 0, means, np.nan)
    logs, log_error = np.log(positive), np.sqrt((variances / positive**2).sum())
    return (
        Effect.wald(outcome, means[0] - means[1], error, baseline=means[1], **tested),
        Effect.wald(LOG_RATE, logs[0] - logs[1], log_error, baseline=logs[1], **shared),
    )


def _row(difference: Effect, logarithm: Effect) -> dict[str, Any]:
    holdout = difference.baseline or 0.0
    names = "difference", "low", "high", "ratio", "ratio_low", "ratio_high"
    return {
        "outcome": difference.outcome,
        "treated": holdout + difference.estimate,
        "holdout": holdout,
        **dict(zip(names, [*difference.interval, *logarithm.interval.exp()], strict=True)),
        "p_value": difference.p_value if difference.weight else None,
    }


def _curve(
    traces: Traces, users: Ints, treated: Bools, opens: float, closes: float
) -> pl.DataFrame:
    """The treated arm's rate as a multiple of the holdout's, through the experiment."""
    edges = np.linspace(opens, closes, _CURVE_STEPS + 1)
    ratio, error = np.full((2, _CURVE_STEPS), np.nan)
    for step, period in enumerate(pairwise(edges)):
        counts = capped(actions_between(traces, users, *period))
        if counts[~treated].any():
            error[step] = counts.std() / counts.mean() / np.sqrt(len(users) * treated.var())
            ratio[step] = counts[treated].mean() / counts[~treated].mean()
    factor, middles = np.exp(special.ndtri(1 - LEVEL / 2) * error), (edges[1:] + edges[:-1]) / 2
    return curve("launch", middles - opens, ratio, np.ones(_CURVE_STEPS), 1 / factor, factor)
