"""For a sum: whether actions grow larger as the threshold nears."""

import numpy as np

from earnest.badges.designs.threshold.timing import ZONE
from earnest.badges.events.treatment import Treatment
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.bunching import Comparison, Rates, calibrated_excess
from earnest.badges.inference.effect import Effect
from earnest.badges.windows.layout import Layout

LARGE_ACTIONS = "large_actions"

_LEVELS = 20  # the steps from no points to the threshold
_REACH = 4  # thresholds up to which levels serve as placebos
_MOST_PEOPLE = 100_000


def large_actions(treatment: Treatment, layout: Layout) -> Effect | None:
    """The fraction of actions with more than the median amount, on the approach.

    At each level of the sum it is the action after the one that reaches the level, which is picked
    before its amount is known. Those who get to a threshold have larger actions behind them by
    selection, so this needs the others too.
    """
    traces, goal = treatment.traces, treatment.rule.threshold
    users = np.flatnonzero((treatment.prior != UNKNOWN) & (traces.counts > 0))
    users = users[~traces.roster.held_out[users]]
    if (
        traces.amounts is None
        or not goal
        or np.isnan(treatment.award[users]).sum() < FEWEST_HOLDERS
    ):
        return None
    users = users[:: 1 + len(users) // _MOST_PEOPLE]
    total = np.minimum(traces.counts[users], 2 * _REACH * layout.run_up)
    starts = np.cumsum(total) - total
    slots = np.arange(total.sum()) + np.repeat(traces.offsets[users] - starts, total)
    amounts = traces.amounts[slots]
    # With everyone's points end to end on one axis, one search finds who reaches a level when.
    running = np.append(0, np.cumsum(np.maximum(amounts, 0)))
    room = np.array(layout.span) / layout.run_up + 1
    levels = np.arange(max(1, int(room[0] * _LEVELS)), int(min(room[1], _REACH) * _LEVELS))
    following = np.searchsorted(running, running[starts, None] + goal * levels / _LEVELS)
    seen = following < (starts + total)[:, None]
    following = np.minimum(following, len(amounts) - 1)
    seen &= traces.times[slots[following]] >= treatment.opens[users, None]
    large = np.where(seen, amounts[following] > np.median(amounts), np.nan).astype(np.float32)
    rates, zone = Rates.of(levels, large), round(ZONE * _LEVELS)
    target = (levels >= _LEVELS - zone) & (levels < _LEVELS)
    clear = np.abs(levels - _LEVELS + 0.5) > zone
    comparison = Comparison(target=target / zone, reference=clear & (levels < 3 * _LEVELS))
    found = calibrated_excess(rates, comparison, clear, 1, stride=2)
    if found is None or not 0 < rates.events.sum() < rates.at_risk.sum():
        return None
    people = int(rates.at_risk[target].max())
    return Effect.wald(
        LARGE_ACTIONS, *found[:3], baseline=found.baseline, people=people, placebos=found.placebos
    )
