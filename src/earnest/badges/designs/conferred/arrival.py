"""The arrival design: those whom an award reached, against like members on the same day."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.arrays import Floats
from earnest.badges.designs.conferred.awards import (
    IMBALANCE,
    ConferredFinding,
    as_tests,
    direction_of,
    first_and_repeat,
    members_of,
    sampled_awards,
)
from earnest.badges.designs.conferred.contrast import Contrast, Elsewhere, apart
from earnest.badges.designs.conferred.matching import LEAD, Matched, gap_of, match
from earnest.badges.designs.conferred.other_dates import OtherDates
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.sittings import longest_gap
from earnest.badges.events.traces import Traces
from earnest.badges.findings import Cause, Finding, Refusal, curve
from earnest.badges.inference import LEVEL
from earnest.badges.inference.calibration import Calibration, Placebos, variance_of
from earnest.badges.inference.cells import Cells
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.actions import actions_between
from earnest.badges.outcomes.returning import RETURN_DAYS
from earnest.community.days import WEEK, YEAR
from earnest.options.badges import DesignOptions
from earnest.rules.conferred import Conferred

_WEEKS = np.arange(-4, 8)
_SURELY = -float(ndtri(IMBALANCE / 2))


@dataclass(frozen=True, kw_only=True, eq=False)
class ArrivalFinding(ConferredFinding):
    action: str | None
    """The awards covered are those that came long after any of this action."""
    anniversaries: bool
    """Whether they are those that came on an anniversary of joining."""
    most_each: int | None
    """The awards of one member that were used, if some had more."""


class Arrival:
    name = "arrival"

    def applies(self, badge: Badge) -> bool:
        log, rule = badge.log, badge.rule
        unchosen = rule.unchosen and not rule.by_votes
        return unchosen and bool(log.roster.actions) and len(sampled_awards(log, rule.badge)) > 0

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        log, rule = badge.log, badge.rule
        awards = _punctual(log, sampled_awards(log, rule.badge))
        trigger = log.traces(str(rule.action)) if rule.action in log.roster.traceable else None
        matched = match(log, rule.badge, awards, trigger)
        if not trigger and not _is_flat(matched):
            quiet = match(log, rule.badge, awards, _leading(log, matched))
            # An action that most awards follow may earn them, and the rest be slips of record.
            if not rule.unstated or np.sum(~quiet.control) > len(awards) / 2:
                matched = quiet
        return _study(badge, awards, matched, options)


def _punctual(log: EventLog, awards: pl.DataFrame) -> pl.DataFrame:
    """Where most awards mark an anniversary, those alone: the others waited for their member."""
    age = awards["day"].to_numpy() - log.roster.days("joined")[awards["index"].to_numpy()]
    years = np.round(age / YEAR)
    marked = (years > 0) & (np.abs(age - years * YEAR) < LEAD)
    return awards.filter(marked) if marked.mean() > 0.5 else awards


def _is_flat(matched: Matched) -> bool:
    lead, variance = matched.lead
    return bool(abs(lead) < _SURELY * np.sqrt(variance))


def _leading(log: EventLog, matched: Matched) -> Traces:
    """The action that holders do most, beyond their controls, in the days before the award."""
    users, closes = matched.moments.users, matched.moments.times - matched.blur

    def lead(traces: Traces) -> float:
        did = actions_between(traces, users, closes - LEAD, closes) > 0
        return float(did[~matched.control].mean() - did[matched.control].mean())

    return max(map(log.traces, log.roster.actions), key=lead)


def _outcomes(matched: Matched, options: DesignOptions, rewarded: bool) -> dict[str, Floats]:
    found = matched.moments.outcomes(options.horizon, options.retention_days, LEAD + matched.blur)
    if not rewarded:
        found[ACTIONS] = found.pop(ALL_ACTIONS, found[ACTIONS])
    return first_and_repeat(found, matched.repeat)


def _study(
    badge: Badge, awards: pl.DataFrame, matched: Matched, options: DesignOptions
) -> Finding | Refusal:
    log, rule, moments = badge.log, badge.rule, matched.moments
    covered = moments.users[~matched.control & ~np.isnan(moments.active(0, RETURN_DAYS))]
    if (usable := len(np.unique(covered))) < options.fewest:
        return Refusal(Cause.FEW_UNASKED, {"usable": usable})
    lead = matched.lead[0]
    if not _is_flat(matched):
        return Refusal(Cause.NOT_FLAT, {"lead": 100 * lead})
    if rule.unstated:
        # Nobody has said that members do not earn it by something that the log leaves out.
        there, variance = matched.gap(moments.active(-matched.blur, longest_gap(moments.activity)))
        if there > _SURELY * np.sqrt(variance):
            return Refusal(Cause.PRESENT_AT_AWARD)
        lead = max(lead, there)

    trigger, rewarded = moments.rewarded, bool(rule.action)
    dates = OtherDates(
        lambda shift: match(log, rule.badge, awards, trigger, shift),
        lambda moved: _outcomes(moved, options, rewarded),
        blind=type(rule) is Conferred,
        fewest=options.fewest,
    )
    checks = {"flat": Placebos.at({0: matched.lead}).as_check(IMBALANCE)}
    if not dates.blind:
        earlier = dates.earlier[RETURN]
        checks["earlier"] = Placebos.at(earlier).as_check(IMBALANCE)
        checks["leaning"] = Placebos.at({0: _mean(earlier)} if earlier else {}).as_check(IMBALANCE)
        if variance_of(checks):
            return Refusal(Cause.NOT_FLAT, {"lead": 100 * _mean(earlier)[0]})
    counts = dict.fromkeys((ACTIONS, ALL_ACTIONS), options.horizon)
    lengths, effects = counts | {RETENTION: options.retention_days[1]}, []
    outcomes = _outcomes(matched, options, rewarded)
    for name, cells in matched.each_in_cells(outcomes, options.fewest).items():
        if side := dates.placebos(name, lengths.get(name, RETURN_DAYS)):
            worth = apart(outcomes[name], matched.early > 0) if name in counts else 1
            found = _contrast(cells, side, checks, dates.blind)
            effects.append(found.doubted(max(lead, 0) * worth, "lead").effect(name))
    if not effects or effects[0].outcome != RETURN:
        return Refusal(Cause.FEW_OTHER_DATES)
    tests, every = as_tests(effects, options), sampled_awards(log, rule.badge)
    return ArrivalFinding(
        effects=tests,
        members=members_of(badge, covered),
        direction=direction_of(tests),
        horizon=options.horizon,
        tables={"curve": _curve(matched)},
        awards=len(every),
        covered=len(covered),
        action=trigger.action if trigger else None,
        anniversaries=len(awards) < len(every),
        most_each=matched.most_each,
    )


def _mean(gaps: Elsewhere) -> tuple[float, float]:
    """And its variance. A steady lean shows here long before any one date strays."""
    estimates, variances = np.array([*gaps.values()]).T
    weights = 1 / (variances + 1e-100)
    return float(np.average(estimates, weights=weights)), float(1 / weights.sum())


def _contrast(cells: Cells, side: Elsewhere, checks: Calibration, blind: bool) -> Contrast:
    (estimate, variance), dates = gap_of(cells), Placebos.at(side)
    # Other dates understate what a giver knows. So all that they may lean by counts, up to its own
    # error, and pooling does not make that smaller.
    lean, doubt = _mean(side)
    bias = max(abs(lean) + np.sqrt(doubt), np.sqrt(dates.variance))
    placebos = {"dates": dates} if blind else {"giver": Placebos.bias(bias)}
    return Contrast(
        estimate=estimate,
        variance=variance,
        placebos=placebos,
        checks=checks,
        baseline=cells.raw[0] - estimate,
        people=int(cells.people[0]),
    )


def _curve(matched: Matched) -> pl.DataFrame:
    def point(active: Floats) -> tuple[float, ...]:
        cells = matched.cells(active)
        return (cells.raw[0] if cells.sizes[0] else np.nan), *gap_of(cells)

    weeks = (matched.moments.active(WEEK * week, WEEK * (week + 1)) for week in _WEEKS)
    observed, gaps, variances = np.array([*map(point, weeks)]).T
    usual, margin = 100 * (observed - gaps), -100 * ndtri(LEVEL / 2) * np.sqrt(variances)
    return curve(
        "arrival",
        WEEK * (_WEEKS + 0.5),
        100 * observed,
        usual,
        (usual - margin).clip(0),
        usual + margin,
    )
