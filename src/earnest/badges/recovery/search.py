"""Tries every action and kind of rule against a badge's awards."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.badges.events.assignment import TOLERANCE, WIDEST_ZONE, deadline_of
from earnest.badges.events.attribution import clock_error
from earnest.badges.events.log import EventLog
from earnest.badges.events.parts import typical_part
from earnest.badges.events.roster import Roster
from earnest.badges.events.rules import with_caveats
from earnest.badges.events.traces import Traces
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.findings import Cause, Refusal
from earnest.badges.recovery.holders import Holders, holders_of
from earnest.badges.recovery.levels import FEWEST_FITTING, ODDS, Standings, threshold_of
from earnest.badges.recovery.scores import Scores, scores_of
from earnest.rules import Rule
from earnest.rules.count import Count, First
from earnest.rules.repeating import Repeating

_AT_ONCE, _MINUTE, _HOUR, _NIGHT = 5 / 86_400, 1 / 1440, 1 / 24, 1.5
_CONTRADICTIONS = (
    Cause.AWARDS_OFF_RULE,
    Cause.AWARDS_ELSEWHERE,
    Cause.AWARDS_MISSING,
    Cause.AWARDS_IN_PAUSES,
)


def with_inferred_rules(log: EventLog) -> EventLog:
    """The log, with a rule for each badge that has none and whose awards show one."""
    found = infer_rules(log, [rule for rule in log.rules if rule.unstated])
    if not found:
        return log
    completed = copy(log)
    completed.rules = [found.get(rule, rule) for rule in log.rules]
    return completed


def with_fitting_rule(log: EventLog, rule: Rule, refusal: Refusal) -> Refusal:
    """Where the awards contradict a rule, add any other that they fit, as the fact `fits`."""
    if refusal.cause not in _CONTRADICTIONS:
        return refusal
    fits = log.once(("fits", rule), lambda: infer_rules(log, [rule])).get(rule)
    if fits is None or fits.terms == rule.terms:
        return refusal
    return replace(refusal, facts={**refusal.facts, "fits": fits})


def infer_rules(log: EventLog, rules: Collection[Rule]) -> dict[Rule, Rule]:
    """The rule that each badge's awards fit best, where they fit any."""
    if not rules:
        return {}
    log = typical_part(log)
    badges = holders_of(log, rules)
    found: dict[Rule, list[Rule]] = {}
    for action in _common_actions(log) if badges else ():
        for scores in scores_of(log, action):
            for rule, holders in badges.items():
                if fitted := _fit(rule, holders, scores):
                    found.setdefault(rule, []).append(fitted)
    source = log.community.provenance
    return {rule: with_caveats(source, max(fits, key=_merit)) for rule, fits in found.items()}


def _common_actions(log: EventLog) -> list[str]:
    """What people do comes before what is derived from it, and so wins a tie."""
    roster, users = log.roster, dict(log.health.actions.select("action", "users").rows())
    common = (a for a in roster.traceable if users.get(roster.origin(a), 0) >= FEWEST_FITTING)
    return sorted(common, key=lambda action: action in roster.derived)


def _merit(rule: Rule) -> tuple[bool, int]:
    """A first action comes last, since a log may record the award itself as an action."""
    assert rule.evidence is not None
    return rule.threshold != 1, rule.evidence.fitting - rule.evidence.missed


def _fit(rule: Rule, holders: Holders, scores: Scores) -> Rule | None:
    traces = scores.traces
    # Two cheap checks turn most actions away, before anyone but the holders is looked at.
    if np.sum(traces.counts[holders.users[holders.later]] == 0) > TOLERANCE * len(holders.users):
        return None
    grain = max(holders.grain, traces.resolution)
    deadline = deadline_of(holders.award, grain)
    widest = max(_NIGHT, holders.job_period) + grain + WIDEST_ZONE
    if _standings(holders, scores, deadline + WIDEST_ZONE, widest).best_level() is None:
        return None

    deadline += clock_error(traces, holders.users, deadline) if grain < _MINUTE else 0
    others = _others(holders, scores)
    tried = (
        threshold_of(_standings(holders, scores, deadline, delay, others), scores.step, delay)
        for delay in _delays(holders, traces, deadline, grain)
    )
    if not (found := [each for each in tried if each]):
        return None
    # A longer delay blurs the threshold, so it is believed only if it explains every award.
    threshold, evidence = min(found, key=lambda each: bool(each[1].early or each[1].missed))
    if _anniversaries(holders, traces.roster, evidence.delay) > evidence.fitting:
        return None
    kind = _kind(holders, scores, threshold, evidence.delay)
    if kind is None:
        return None
    return rule.restated(
        kind,
        action=traces.action,
        threshold=threshold,
        description=rule.description if rule.unstated else None,
        rule_source="inferred",
        evidence=replace(evidence, sampled=holders.sampled),
    )


def _delays(holders: Holders, traces: Traces, deadline: Floats, grain: float) -> list[float]:
    """The days that awards may have taken, to judge by how long after an action they come."""
    users, deadline = holders.users[holders.later], deadline[holders.later]
    idle = deadline - traces.time_of(users, traces.count_by(users, deadline))
    usual = np.median(np.nan_to_num(idle, nan=np.inf)) - grain
    if usual <= _AT_ONCE and grain < _MINUTE:
        return [_MINUTE + grain]
    # A job that runs so often finds half of the members within half of that time.
    delays = [delay for delay in (_MINUTE, _HOUR) if usual <= delay / 2]
    return [delay + grain for delay in (*delays, _NIGHT, holders.job_period) if delay]


def _anniversaries(holders: Holders, roster: Roster, delay: float) -> int:
    """The most awards that a fixed time since members arrived would explain instead."""
    most = 0
    for arrival in ("joined", "first_seen"):
        tenure = (holders.award - roster.days(arrival)[holders.users])[holders.later]
        tenure = np.sort(tenure[tenure > delay])
        alike = np.searchsorted(tenure, tenure + delay) - np.arange(len(tenure))
        most = max(most, alike.max(initial=0))
    return most


def _others(holders: Holders, scores: Scores) -> Ints:
    """Members who act and could have got the badge, and cannot have had it before the record."""
    free = (scores.traces.counts > 0) & (scores.prior != UNKNOWN) & ~scores.traces.roster.held_out
    free[holders.users] = False
    return np.flatnonzero(free[:: holders.stride]) * holders.stride


def _standings(
    holders: Holders, scores: Scores, deadline: Floats, delay: float, others: Ints | None = None
) -> Standings:
    rest = np.zeros(0, np.int64) if others is None else others
    users = np.append(holders.users, rest)
    until = np.append(deadline, np.full(len(rest), holders.closes))
    reached = np.where(holders.later, scores.at(holders.users, deadline), np.nan)
    return Standings(
        opened=scores.at(users, np.full(len(users), holders.opens)),
        waited=scores.at(users, until - delay),
        reached=np.append(reached, np.full(len(rest), np.nan)),
    )


def _kind(holders: Holders, scores: Scores, threshold: float, delay: float) -> type[Rule] | None:
    """Only first awards have been fitted so far. If there are later ones, they must fit too."""
    if scores.kind is not Count:
        return scores.kind if threshold > scores.step else None
    before, by = (
        scores.at(holders.users, np.full(len(holders.users), moment)) // threshold
        for moment in (holders.opens, holders.closes - delay)
    )
    due, awards = (by - before)[by - before >= 2], holders.awards[by - before >= 2]
    if not len(due) or np.median(awards) == 1:
        return First if threshold == 1 else Count
    paid = np.sum(awards >= due) >= ODDS * np.sum(awards < due)
    return Repeating if paid and np.median(awards / due) <= 1 + TOLERANCE else None
