"""How much people do."""

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.badges.events.traces import Traces

_CAPPED = 0.99


def actions_between(
    traces: Traces, users: Ints, opens: Floats | float, closes: Floats | float
) -> Floats:
    """Each user's actions from `opens` up to, and not including, `closes`."""
    first, last = (
        traces.count_by(users, np.nextafter(np.zeros(len(users)) + moment, -np.inf))
        for moment in (opens, closes)
    )
    return np.asarray(np.maximum(last - first, 0), float)


def capped(values: Floats) -> Floats:
    """Cut the largest hundredth of the positive values down to the next, blind to any arms."""
    positive = values[values > 0]
    return np.minimum(values, np.quantile(positive, _CAPPED)) if len(positive) else values
