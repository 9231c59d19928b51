"""The launch design from end to end."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.designs.launch.contrasts import (
    Contrasts,
    action_contrasts,
    hazard_contrasts,
)
from earnest.badges.designs.launch.inference import Comparison, compare
from earnest.badges.events.badge import Badge
from earnest.badges.events.launches import launch_of, launched_with, rule_met
from earnest.badges.events.obstacles import outage_refusal
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Cause, Exclusion, Finding, Refusal, curve, first_exclusion
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS
from earnest.badges.outcomes.actions import actions_between
from earnest.community.days import WEEK, dates, during
from earnest.options.badges import DesignOptions
from earnest.rules import Rule

_FEWEST_IN_A_WINDOW = 5
_FEWEST_CONTROLS = 10
_FEWEST_PLACEBOS = 10
"""Counting only those that are a whole window apart."""
_FEWEST_NON_HOLDERS = 0.05


@dataclass(frozen=True, kw_only=True, eq=False)
class LaunchFinding(Finding):
    launched: datetime
    controlled: bool
    """Whether there was a baseline: members past the threshold, or the first actions expected."""
    siblings: tuple[str, ...]
    """The badges on the same action that were launched with it."""


class Launch:
    name = "launch"

    def applies(self, badge: Badge) -> bool:
        """There must be a launch on record, and more in the data than the badge's holders."""
        if badge.rule.hypothetical or badge.obstacle or launch_of(badge.treatment) is None:
            return False
        treatment = badge.treatment
        others = np.count_nonzero(treatment.traces.counts[treatment.prospects])
        return badge.rule.first_time or bool(others >= _FEWEST_NON_HOLDERS * len(treatment.holders))

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        return event_study(badge.treatment, launch_of(badge.treatment) or 0.0, options)


def event_study(treatment: Treatment, launch: float, options: DesignOptions) -> Finding | Refusal:
    """Compare the weeks after the day `launch` with the weeks before, against placebo dates."""
    roster, first_time = treatment.traces.roster, treatment.rule.first_time
    launched = dates(np.array([launch])).dt.convert_time_zone(roster.zone).item()
    before, after = (launch - roster.first_day) // WEEK, (roster.last_day - launch) // WEEK
    weeks = int(min(np.clip(round((before + after) / 52), 2, 8), before, after))
    weeks = min(weeks, max(int(options.horizon / WEEK), 1))
    if weeks < 1:
        return Refusal(Cause.LAUNCH_AT_EDGE, {"launched": launched})
    # Those whose action was lost seem to do it for the first time, or to be due, for a while after.
    outages = treatment.log.outages(treatment.traces.action) @ [[1, -1], [0, 2]]
    clear = np.maximum(outages[:, 0] - launch, launch - outages[:, 1])
    if refusal := outage_refusal(treatment, clear < WEEK):
        return refusal
    weeks = int(clear.min(initial=weeks * WEEK) // WEEK)
    edges, index = launch + WEEK * np.arange(-before, after + 1), int(before)
    passed, siblings = rule_met(treatment), launched_with(treatment, launch, weeks * WEEK)
    if first_time and np.sum(
        (_at_risk_from(treatment) < passed)[treatment.holders]
    ) < FEWEST_HOLDERS <= len(treatment.holders):
        return Refusal(Cause.NO_RISK_SET, {"launched": launched})
    entered = _entered(treatment, siblings)
    measure = _measure(treatment, entered, passed, edges, first_time)
    contrasts = measure(weeks)
    controlled = bool(contrasts.people[index, 2:].min() >= _FEWEST_CONTROLS)
    contrasts = contrasts if controlled else contrasts.without_baseline()

    usable = _usable(contrasts, weeks)
    placebos = usable & (np.abs(np.arange(len(edges)) - index) >= weeks)
    placebos &= ~during(edges, outages, weeks * WEEK, weeks * WEEK)
    members = _members(treatment, passed, launch, weeks, first_time)
    if (tested := members.filter(stage="holder")["reason"].null_count()) < options.fewest:
        return Refusal(Cause.LAUNCH_FEW_HOLDERS, {"launched": launched, "usable": tested})
    if not usable[index]:
        return Refusal(Cause.LAUNCH_FEW_ACTIVE, {"launched": launched})
    if placebos.sum() < _FEWEST_PLACEBOS * weeks:
        return Refusal(Cause.LAUNCH_FEW_DATES, {"launched": launched})
    growth = _growth(edges, roster.first_day, passed if controlled else passed[:0], weeks)
    if first_time:
        # Whatever sways those who have done it before, a season or lost rows, is not the badge.
        veterans = action_contrasts(treatment.traces, entered, passed, edges, weeks).totals[:, 2:]
        growth = np.column_stack([growth, np.diff(np.log(veterans + 0.5))])
    found = compare(contrasts.change, contrasts.variance, growth, placebos, index, weeks)

    weekly = measure(1) if controlled else measure(1).without_baseline()
    done = np.ones(int(contrasts.totals[index, 1]))
    if not first_time:
        # With no cap on the busiest.
        racing = np.flatnonzero((entered <= launch) & (launch <= passed))
        opens = np.maximum(treatment.traces.start[racing], launch) - 1e-9
        done = actions_between(treatment.traces, racing, opens, launch + weeks * WEEK)
    rate = replace(found.effect, people=int(np.count_nonzero(done)))
    return LaunchFinding(
        effects=(_as_actions(rate, float(done.sum()) / rate.people), rate),
        members=members,
        direction="rise" if rate.estimate > 0 else "fall",
        horizon=weeks * WEEK,
        tables={"curve": _curve(weekly, found, placebos, index, weeks)},
        details={"dates": _dates(edges, contrasts, found, placebos, index)},
        launched=launched,
        controlled=controlled,
        siblings=tuple(rule.badge for rule in siblings),
    )


def _as_actions(rate: Effect, each: float) -> Effect:
    """The part of the actions of `each` person who acted that would not have been done."""
    without, most, least = (each * np.exp(-np.array(rate.interval))).tolist()
    return replace(
        rate,
        outcome=ACTIONS,
        estimate=each - without,
        sampling_error=without * rate.sampling_error,
        placebo_error=without * rate.placebo_error,
        low=each - most,
        high=each - least,
        baseline=without,
        weight=0.0,
    )


def _entered(treatment: Treatment, siblings: list[Rule]) -> Floats:
    """When this became each user's next badge: someone with a nearer new one says nothing of it."""
    held_out = treatment.traces.roster.held_out
    entered = np.where(held_out, np.inf, -np.inf)
    for rule in siblings:
        lower = (rule.threshold or np.inf) < (treatment.rule.threshold or 0)
        if lower and rule.kind == treatment.rule.kind and rule.final:
            entered = np.maximum(entered, rule_met(replace(treatment, rule=rule)))
    return entered


def _measure(
    treatment: Treatment, entered: Floats, passed: Floats, edges: Floats, first_time: bool
) -> Callable[[int], Contrasts]:
    """The contrasts at every edge, for a window of any number of weeks."""
    traces = treatment.traces
    if not first_time:
        return partial(action_contrasts, traces, entered, passed, edges)
    included = (entered < np.inf) & (passed >= np.fmax(traces.roster.days("start"), edges[0]))
    joined = _at_risk_from(treatment)
    included &= joined < passed
    return partial(hazard_contrasts, passed[included], joined[included], edges)


def _growth(edges: Floats, first_day: float, passed: Floats, weeks: int) -> Floats:
    """How fast the site and its number of veterans were growing as each date came.

    A young site's relative growth falls as one over its age.
    """
    veterans = np.log1p(np.searchsorted(np.sort(passed), [edges - weeks * WEEK, edges]))
    return np.column_stack([1 / np.maximum(edges - first_day, WEEK), veterans[1] - veterans[0]])


def _at_risk_from(treatment: Treatment) -> Floats:
    """From when each member is known to have been there, and could have acted for the first time.

    Joining dates serve if members who never acted have them too. Failing that, only someone who has
    been seen doing something else is known.
    """
    traces, roster = treatment.traces, treatment.traces.roster
    joined, seen = roster.days("joined"), roster.days("first_seen")
    dated = ~np.isnan(joined)
    if dated.mean() > 0.9 and (dated & (traces.counts == 0)).any():
        return np.fmin(joined, traces.start) - 1e-6
    return seen + traces.resolution


def _usable(contrasts: Contrasts, weeks: int) -> Bools:
    """The dates with whole windows, and enough people in them, on both sides."""
    people = contrasts.people
    usable = (people.min(axis=1) >= _FEWEST_IN_A_WINDOW) & (contrasts.variance > 0)
    usable &= people[:, :2].sum(axis=1) >= FEWEST_HOLDERS
    usable[:weeks] = usable[-weeks:] = False
    return np.asarray(usable)


def _curve(
    weekly: Contrasts, found: Comparison, placebos: Bools, launch: int, weeks: int
) -> pl.DataFrame:
    """Each week's rate over the baseline's, as a multiple of its level before the date."""
    offsets = np.arange(-weeks, weeks)
    others = np.flatnonzero(placebos)
    totals = weekly.totals[np.add.outer([launch, *others], offsets)]
    own, baseline = totals[..., 1] + 0.5, totals[..., 3] + 0.5
    level = own[:, :weeks].sum(axis=1) / baseline[:, :weeks].sum(axis=1)
    paths = np.log(own / baseline / level[:, None])
    centre = paths[1:].mean(axis=0)
    wobble = (paths[1:] - centre) * (found.spread[launch] / found.spread[others])[:, None]
    low, high = np.exp(centre + np.quantile(wobble, [LEVEL / 2, 1 - LEVEL / 2], axis=0))
    return curve("launch", (offsets + 0.5) * WEEK, np.exp(paths[0]), np.exp(centre), low, high)


def _dates(
    edges: Floats, contrasts: Contrasts, found: Comparison, placebos: Bools, launch: int
) -> pl.DataFrame:
    names = ["before", "after", "baseline_before", "baseline_after"]
    return pl.DataFrame(
        {
            "date": dates(edges),
            "placebo": placebos,
            **dict(zip(names, contrasts.totals.T, strict=True)),
            "rate_ratio": np.exp(contrasts.change - found.usual),
        }
    ).filter(placebos | (np.arange(len(edges)) == launch))


def _members(
    treatment: Treatment, passed: Floats, launch: float, weeks: int, first_time: bool
) -> pl.DataFrame:
    holders, idle = treatment.holders, np.zeros(len(passed), bool)
    reach = weeks * WEEK
    idle[holders] = actions_between(treatment.traces, holders, launch - reach, launch + reach) == 0
    earlier = Exclusion.DONE_AT_LAUNCH if first_time else Exclusion.PAST_AT_LAUNCH
    reasons = first_exclusion(holders, {earlier: passed < launch, Exclusion.IDLE_AT_LAUNCH: idle})
    return treatment.members(holders, reason=reasons)
