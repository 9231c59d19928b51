"""Whether holders come back: `return` and `retention`."""

from dataclasses import replace
from functools import partial

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.badges.designs.threshold.accounts import averaged
from earnest.badges.designs.threshold.counts import AWARD
from earnest.badges.designs.threshold.payoff import Payoff
from earnest.badges.events.sittings import longest_gap
from earnest.badges.inference.averaging import Bounds
from earnest.badges.inference.bunching import Excess
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import RETENTION, RETURN
from earnest.badges.outcomes.returning import RETURN_DAYS, active_between
from earnest.badges.windows.layout import People
from earnest.options.badges import MethodOptions


def comebacks(payoff: Payoff, options: MethodOptions) -> list[Effect]:
    """Those of the two that the data allow."""
    counts, timing = payoff.counts, payoff.timing
    layout, log, traces = counts.layout, counts.treatment.log, counts.treatment.traces
    retention, negligible = options.retention_days, options.negligible_return

    def returns(people: People, nth: Ints, part: float = 1.0) -> Floats:
        ends, unseen = counts.whole_sitting(people, nth)
        rose, pause = traces.time_of(people.user, ends), longest_gap(traces)
        closes = rose + pause + (RETURN_DAYS - pause) * part
        return active_between(log, people.user, rose + pause, closes) + unseen

    def retained(people: People, nth: Ints, part: float = 1.0) -> Floats:
        opens = traces.time_of(people.user, nth) + retention[0]
        return active_between(log, people.user, opens, opens + np.ptp(retention) * part)

    # Near a wall, the days to come are those of whoever has not yet reached it.
    outcomes = {RETURN: returns} | ({RETENTION: retained} if layout.wall == np.inf else {})
    effects = []
    for name, outcome in outcomes.items():
        rates = counts.rates(outcome)
        later = counts.compare(rates, AWARD, short_of=np.inf)
        around = counts.compare(rates, AWARD, short_of=timing.zone)
        # What happens at the threshold is part of the later days of those at earlier counts.
        usual = around if name == RETURN else later
        if usual is None:
            continue
        # A lasting lift raises the curve too. Without it, holders' days would hold as little as a
        # part of them does now.
        part = float(np.exp(min(timing.step.estimate, 0)))
        whole, shorter = (
            outcome(layout.holders, layout.holders.anchor, each) for each in (1, part)
        )
        lifted = _mean(whole - shorter)
        # Nor does the curve show those who are done sooner for having hurried.
        spent = Bounds(least=-payoff.left_sooner * usual.baseline)
        quitters = layout.people[counts.stop_at_award]
        net = partial(_net, counts.carried_on, _mean(outcome(quitters, quitters.anchor)))
        accounts = net(usual) + spent, net(later or usual) + Bounds(most=lifted)
        if name == RETENTION and around:
            # But those whom it brings back briefly swell the later counts, and lower their curve.
            apart = around.estimate - usual.estimate
            between = Bounds.of(Excess(apart, 0.0), 0.0, 1.0)
            accounts = accounts[0] + between, accounts[1] + between
        effect = averaged(name, timing, accounts, people=counts.people, negligible=negligible)
        # Without the badge, no fewer than none and no more than all would have come.
        seen = usual.baseline + usual.estimate
        estimate, low, high = np.clip(effect.interval, seen - 1, seen).tolist()
        effects.append(
            replace(effect, estimate=estimate, low=low, high=high, baseline=seen - estimate)
        )
    return effects


def _net(carried_on: float, of_quitters: float, found: Excess) -> Bounds:
    """Holders who only went on to the threshold would have dropped the action in any case. They
    lower the rate by as much as such people, who may still do other things, fall short of it."""
    gone_anyway = carried_on * max(found.baseline - of_quitters, 0.0)
    return Bounds.of(found._replace(estimate=found.estimate + gone_anyway), 1.0)


def _mean(values: Floats) -> float:
    """Of those that were seen, or else 0."""
    return float(np.nansum(values) / max(np.sum(values == values), 1))
