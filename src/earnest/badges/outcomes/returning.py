"""Who comes back."""

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.badges.events.log import EventLog

RETURN_DAYS = 30.0


def active_between(log: EventLog, users: Ints, opens: Floats, closes: Floats) -> Floats:
    """Whether each user does anything after `opens`, up to `closes`: 1, 0, or NaN if observation
    ends before that."""
    active, watched = np.zeros(len(users), bool), np.ones(len(users), bool)
    for action in log.roster.actions:
        traces, idle = log.traces(action), np.flatnonzero(~active)
        before, by = (traces.count_by(users[idle], each[idle]) for each in (opens, closes))
        active[idle] = by > before
        watched &= closes <= traces.end[users]
    return np.where(watched, active, np.nan)
