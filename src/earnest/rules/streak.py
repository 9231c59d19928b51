"""A badge for an action on T days running."""

import numpy as np

from earnest.arrays import Floats, Ints, Ragged, compiled
from earnest.rules.walk import Walked


class Streak(Walked):
    kind = "streak"
    cumulative = False

    def running_scores(self, traces: Ragged) -> Floats:
        return _runs(traces.offsets, traces.days)


@compiled
def _runs(offsets: Ints, days: Floats) -> Floats:
    runs = np.ones(len(days))
    for user in range(len(offsets) - 1):
        for slot in range(offsets[user] + 1, offsets[user + 1]):
            step = days[slot] - days[slot - 1]
            if step <= 1:
                runs[slot] = runs[slot - 1] + step
    return runs
