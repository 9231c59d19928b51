"""When a badge appeared, and who had met its rule by then."""

import numpy as np

from earnest.arrays import Floats
from earnest.badges.events.treatment import Treatment
from earnest.community.days import DAY, day_of
from earnest.rules import Rule

_GRACE = 7.0
"""Days by which an ordinary award may trail its rule, and a community predate its first badges."""
_BACKFILL_DAYS = 2.0
_FEWEST_BACKFILLED = 3


def launch_of(treatment: Treatment) -> float | None:
    """The day, since 1970, on which the badge appeared in a community that was already running.

    A date in the community's own tables is believed. A platform's catalogue gives only the
    earliest possible date, so there, as where no date is given, the awards must show it.
    A change of rule is no launch: the time before it had a badge too.
    """
    if treatment.rule.revised:
        return None
    stated = day_of(treatment.rule.introduced)
    if stated > -np.inf and treatment.rule.rule_source != "catalogue":
        launch: float | None = stated
    else:
        launch = _from_awards(treatment, stated)
    roster = treatment.traces.roster
    running = launch is not None and roster.first_day + _GRACE < launch <= roster.last_day
    return launch if running else None


def rule_met(treatment: Treatment) -> Floats:
    """When each user's recorded actions met the rule for good, whatever was awarded.

    Infinity if they never did, or the rule is not of a kind that one is done with. Minus infinity
    if they had before the record begins.
    """
    traces, rule = treatment.traces, treatment.rule
    if not rule.final:
        return np.full(len(treatment.award), np.inf)
    met = traces.time_of(
        np.arange(len(treatment.award)), rule.earning_action(traces, treatment.prior)
    )
    met[np.isnan(met)] = np.inf
    if rule.counts_actions:
        met[treatment.prior >= rule.goal] = -np.inf
    return met


def launched_with(treatment: Treatment, launch: float, within: float) -> list[Rule]:
    """The other badges on the same action that appeared `within` so many days of the launch."""
    ledger, rule = treatment.log.ledger, treatment.rule
    others = [e for e in treatment.log.rules if e.action == rule.action and e.badge != rule.badge]
    spans = {each.badge: ledger.span("awards", [each.badge]) for each in others}
    first = {badge: span[0] / DAY for badge, span in spans.items() if span}
    return [
        each
        for each in others
        for dated in [(day_of(each.introduced), first.get(each.badge, np.inf))]
        if min(abs(day - launch) for day in dated) <= within
    ]


def _from_awards(treatment: Treatment, earliest: float) -> float | None:
    """The first award, if it came on the stated date or in a batch for rules met long before."""
    if not treatment.recorded or not len(treatment.holders):
        return None
    first = float(np.nanmin(treatment.award))
    if treatment.traces.resolution >= 1:
        first -= float(treatment.traces.local(np.zeros(1, int), np.array([first]))[0] % 1)
    if earliest <= first <= earliest + _BACKFILL_DAYS:
        return first
    waiting = rule_met(treatment) < first - _GRACE
    backfilled = np.count_nonzero(waiting & (treatment.award <= first + _BACKFILL_DAYS))
    # If most of those who were waiting got nothing, it is the awards table that starts late.
    return first if backfilled >= max(_FEWEST_BACKFILLED, waiting.sum() / 2) else None
