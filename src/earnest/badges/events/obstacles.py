"""What stands in the way of testing a badge by its rule."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np

from earnest.arrays import Bools
from earnest.badges.events.treatment import Treatment
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.findings import Cause, Refusal
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.community.days import WEEK, during
from earnest.rules import Rule

_CROWDED = 0.25  # of the awards, within a week of an outage


def of_rule(rule: Rule, actions: list[str]) -> Refusal | None:
    """A rule that cannot be followed in the data at all."""
    if rule.kind is None:
        return Refusal(Cause.NO_RULE)
    if rule.action in actions and rule.threshold is not None and not rule.by_votes:
        reachable = rule.by_amount or (rule.threshold % 1 == 0 and rule.threshold < 2**31)
        return None if reachable else Refusal(Cause.UNREACHABLE_THRESHOLD)
    if not rule.scored:
        return Refusal(Cause.NO_APPROACH)
    return Refusal(Cause.NO_THRESHOLD if rule.action in actions else Cause.NO_ACTION)


def of_approach(rule: Rule) -> Refusal | None:
    """A rule with no stretch of actions before the award to set against placebos."""
    if rule.first_time:
        return Refusal(Cause.FIRST_ACTION)
    if not rule.scored:
        return Refusal(Cause.NO_APPROACH)
    return Refusal(Cause.LOW_THRESHOLD) if rule.goal < 3 and not rule.by_amount else None


def of_records(treatment: Treatment) -> Refusal | None:
    """Records that do not bear out the rule."""
    rule, traces = treatment.rule, treatment.traces
    if rule.by_amount and traces.amounts is None:
        return Refusal(Cause.NO_AMOUNTS)
    if treatment.uncounted and len(treatment.holders) < FEWEST_HOLDERS:
        reaching = rule.earning_action(traces, treatment.prior) > 0
        if reaching.sum() >= FEWEST_HOLDERS or treatment.uncounted == np.count_nonzero(
            traces.counts
        ):
            return Refusal(Cause.MID_HISTORY)
    return of_awards(treatment) if len(treatment.holders) >= FEWEST_HOLDERS else None


def of_awards(treatment: Treatment) -> Refusal | None:
    """Awards that do not fall where the rule says."""
    if treatment.agreement is None:
        return None
    if treatment.level_awarded is not None:
        return Refusal(Cause.AWARDS_ELSEWHERE, {"level": treatment.level_awarded})
    if treatment.agreement < 0.5:
        return Refusal(Cause.AWARDS_OFF_RULE, {"agreement": treatment.agreement})
    missed = int((treatment.overdue & (treatment.prior != UNKNOWN))[treatment.prospects].sum())
    if missed > len(treatment.holders):
        return Refusal(Cause.AWARDS_MISSING, {"missed": missed})
    return Refusal(Cause.AWARDS_IN_PAUSES) if _mostly_in_pauses(treatment) else None


def of_outages(treatment: Treatment) -> Refusal | None:
    """An outage about which many awards crowd. Any other falls on every count alike."""
    awards = treatment.award[treatment.holders[~treatment.backfilled[treatment.holders]]]
    outages = treatment.log.outages(treatment.traces.action)
    near = np.array([during(awards, each[None], WEEK, WEEK).sum() for each in outages])
    return outage_refusal(treatment, near > _CROWDED * len(awards))


def outage_refusal(treatment: Treatment, blocking: Bools) -> Refusal | None:
    """Names one of the action's outages that are `blocking`: a batch, which explains its gap."""
    if not blocking.any():
        return None
    log, zone = treatment.log, ZoneInfo(treatment.log.community.zone)
    outages = log.health.outages(log.roster.origin(treatment.traces.action)).filter(blocking)
    fault, _, start, end, _ = outages.sort("fault", maintain_order=True).row(0)
    facts = {"start": start.astimezone(zone), "end": (end - timedelta(seconds=1)).astimezone(zone)}
    return Refusal(Cause.GAP if fault == "gap" else Cause.BATCH, facts)


def _mostly_in_pauses(treatment: Treatment) -> bool:
    traces = treatment.traces
    seen = np.flatnonzero((treatment.position > 1) & treatment.checkable)
    earned = traces.time_of(seen, treatment.position[seen])
    mean_gap = (earned - traces.time_of(seen, 1)) / (treatment.position[seen] - 1)
    late = treatment.award[seen] - earned > np.maximum(2 + traces.resolution, 3 * mean_gap)
    return bool(np.sum(late & treatment.adrift[seen]) > len(seen) / 2)
