"""A limit on how much a member may do in a day."""

import numpy as np

from earnest.arrays import Bools, Floats, Ints

_PILE = 10  # times as many days end at a cap as pass it


def filling_a_cap(counts: Ints, dates: Floats) -> Bools:
    """Which actions use up a day's allowance, given each user's `counts` and each action's date.

    There is a cap where days pile up at one number of actions, which next to none pass. A few may,
    since the platform's days need not be the members'.
    """
    opening = np.diff(dates, prepend=np.nan) != 0
    opening[(np.cumsum(counts) - counts)[counts > 0]] = True
    opens = np.flatnonzero(opening)
    sizes = np.diff(opens, append=len(dates))
    days = np.bincount(sizes, minlength=3)
    at, short, total = days[1:], np.cumsum(days)[:-1], days.sum()
    piled = (at > days[:-1]) & (at > _PILE * (total - short - at + 1))
    # A cap that few reach does no harm, and where few stop short of it, it is a fixed batch.
    caps = 1 + np.flatnonzero(piled & (np.minimum(at, short) > total / _PILE))
    filling = np.zeros(len(dates), bool)
    filling[(opens + sizes - 1)[np.isin(sizes, caps)]] = True
    return filling
