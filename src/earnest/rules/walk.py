"""Rules whose score is found by walking through each member's actions."""

import numpy as np

from earnest.arrays import Floats, Ints, Ragged, compiled
from earnest.rules.base import Rule


class Walked(Rule):
    scored = final = True

    def running_scores(self, traces: Ragged) -> Floats:
        """The score just after each action."""
        raise NotImplementedError

    def score(self, traces: Ragged, prior: Ints, done: Ints) -> Floats:
        return _climb(traces.offsets, self.running_scores(traces), done, np.inf)[1]

    def earning_action(self, traces: Ragged, prior: Ints) -> Ints:
        goal = self.threshold or 1.0
        steps, best = _climb(traces.offsets, self.running_scores(traces), traces.counts, goal)
        return np.where(best >= goal, steps, 0)


@compiled
def _climb(offsets: Ints, scores: Floats, most: Ints, goal: float) -> tuple[Ints, Floats]:
    """Follow each user for `most` actions or up to `goal`: the actions taken, the best score."""
    steps, best = np.zeros(len(most), np.int64), np.zeros(len(most))
    for user in range(len(most)):
        while steps[user] < most[user] and best[user] < goal:
            best[user] = max(best[user], scores[offsets[user] + steps[user]])
            steps[user] += 1
    return steps, best
