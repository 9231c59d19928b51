"""Members' scores at any moment, under one kind of rule on one action."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events.log import EventLog
from earnest.badges.events.traces import Traces
from earnest.badges.events.truncation import prior_counts
from earnest.rules import Rule
from earnest.rules.count import Count
from earnest.rules.streak import Streak
from earnest.rules.sum import Sum
from earnest.rules.walk import Walked


@dataclass(frozen=True, kw_only=True)
class Scores:
    kind: type[Rule]
    traces: Traces
    prior: Ints
    best: Floats | None = None
    """The best score so far at each action, unless the score is just their number."""
    step: float = 1.0
    """What one action usually scores."""

    def at(self, users: Ints, moments: Floats) -> Floats:
        done = self.traces.count_by(users, moments)
        if self.best is None:
            return (done + np.maximum(self.prior[users], 0)).astype(float)
        return np.where(done > 0, self.best[self.traces.offsets[users] + done - 1], 0.0)


def scores_of(log: EventLog, action: str) -> tuple[Scores, ...]:
    """Under each kind of rule that the action allows, the simplest first."""
    traces = log.traces(action)
    if not len(traces.times):
        return ()
    rule, unawarded = Count(badge="", action=action), np.full(len(log.roster), np.nan)
    prior = log.once(
        ("prior counts", action), partial(prior_counts, log.community, rule, traces, unawarded)
    )
    summed = traces.amounts is not None and (traces.amounts > 0).any()
    walked = (
        log.once(("scores", kind, action), partial(_walked, kind, traces, prior))
        for kind in ((Streak, Sum) if summed else (Streak,))
    )
    return Scores(kind=Count, traces=traces, prior=prior), *walked


def _walked(kind: type[Walked], traces: Traces, prior: Ints) -> Scores:
    best = _best_so_far(traces.offsets, kind(badge="").running_scores(traces))
    amounts = traces.amounts if kind.by_amount else None
    step = 1.0 if amounts is None else float(np.median(amounts[amounts > 0]))
    return Scores(kind=kind, traces=traces, prior=prior, best=best, step=step)


@compiled
def _best_so_far(offsets: Ints, scores: Floats) -> Floats:
    for user in range(len(offsets) - 1):
        for slot in range(offsets[user] + 1, offsets[user + 1]):
            scores[slot] = max(scores[slot], scores[slot - 1])
    return scores
