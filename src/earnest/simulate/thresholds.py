"""Which of each member's actions meets a rule."""

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.simulate.pulls import NEVER
from earnest.simulate.timelines import Timelines


def nth_to_sum(timelines: Timelines, amounts: Floats, total: float) -> Ints:
    """The number of the action that brings each member's amounts to `total`."""
    running = np.concatenate([[0.0], np.cumsum(amounts)])
    begins = timelines.offsets[:-1]
    nth = np.maximum(np.searchsorted(running, running[begins] + total) - begins, 0)
    return np.where(nth <= timelines.counts, nth, NEVER)


def nth_to_streak(timelines: Timelines, length: int) -> Ints:
    """The number of the action that first completes `length` consecutive UTC days."""
    day = timelines.times.astype(np.int64)
    fresh = (timelines.ranks == 1) | (np.diff(day, prepend=0) > 1)
    run = day - day[np.flatnonzero(fresh)][np.cumsum(fresh) - 1] + 1
    nth = np.full(len(timelines.counts), NEVER)
    np.minimum.at(nth, timelines.owners[run >= length], timelines.ranks[run >= length])
    return nth
