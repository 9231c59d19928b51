"""Who comes back."""

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.badges.events.log import EventLog
from earnest.badges.events.traces import Traces
from earnest.badges.outcomes.actions import actions_between

RETURN_DAYS = 30.0


def observed_actions(traces: Traces, users: Ints, opens: Floats, closes: Floats) -> Floats:
    """Each user's actions from `opens` up to `closes`; NaN if observation ends before that."""
    counts = actions_between(traces, users, opens, closes)
    return np.where(closes <= traces.end[users], counts, np.nan)


def active_between(log: EventLog, users: Ints, opens: Floats, closes: Floats) -> Floats:
    """Whether they did anything at all then: 1, 0 or NaN."""
    return np.sign(observed_actions(log.activity, users, opens, closes))
