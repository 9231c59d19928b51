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


def earlier_activity(traces: Traces, users: Ints, opens: float, closes: float) -> Floats:
    """Shape (users, 3): actions in the last 90 days, actions ever, and days as a member to come."""
    recent, ever = (actions_between(traces, users, since, opens) for since in (opens - 90, 0.0))
    # Only `joined` will do: a member's first action, or their leaving, may be the badge's doing.
    exposure = closes - np.fmax(traces.roster.days("joined")[users], opens)
    return np.column_stack([recent, ever, exposure])


def capped(values: Floats) -> Floats:
    """Cut the largest hundredth of the positive values down to the next, blind to any arms."""
    if values.ndim == 2:
        return np.column_stack([capped(column) for column in values.T])
    positive = values[values > 0]
    return np.minimum(values, np.quantile(positive, _CAPPED)) if len(positive) else values
