"""Parts of a large community: samples drawn by lot, and shards that together hold everyone."""

from collections.abc import Iterator

import numpy as np

from earnest.arrays import Bools
from earnest.badges.events.log import EventLog

LARGE = 500_000
"""With more members than this, a community is analysed in parts."""


def is_large(log: EventLog) -> bool:
    return len(log.whole.roster) > LARGE


def stride_for(size: int, most: int) -> int:
    """The least power of two that brings a size down to the most."""
    return 1 << (max(size - 1, 0) // most).bit_length()


def drawn(log: EventLog, stride: int) -> Bools:
    """One in so many of the whole roster, by the seed alone. Each sample holds the smaller ones."""
    whole, random = log.whole, np.random.default_rng([log.seed, 9])
    lots = whole.once(
        drawn, lambda: random.integers(2**16, size=len(whole.roster), dtype=np.uint16)
    )
    return lots < 2**16 // stride


def typical_stride(log: EventLog) -> int:
    return stride_for(len(log.whole.roster), 2 * LARGE)


def typical_part(log: EventLog) -> EventLog:
    """Enough members to show what is usual: all of them, unless the community is large."""
    if not is_large(log):
        return log
    stride = typical_stride(log)
    return log.among(np.flatnonzero(drawn(log, stride)), stride)


def shards(log: EventLog) -> Iterator[EventLog]:
    if not is_large(log):
        yield log
        return
    for first in range(0, len(log.roster), LARGE):
        yield log.among(np.arange(first, min(first + LARGE, len(log.roster))))
