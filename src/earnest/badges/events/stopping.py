"""Who has stopped for good."""

import numpy as np

from earnest.arrays import Bools, Ints
from earnest.badges.events.traces import Traces

_SILENCE = 3.0  # mean gaps without an action, after which a user has stopped


def has_stopped(traces: Traces, users: Ints) -> Bools:
    """Whether each has been silent for long, by their own pace."""
    total = traces.counts[users]
    final = traces.time_of(users, total)
    mean_gap = (final - traces.time_of(users, 1)) / np.maximum(total - 1, 1)
    return np.asarray(traces.end[users] - final > _SILENCE * mean_gap)
