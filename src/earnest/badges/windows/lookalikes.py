"""What looks like a badge and is not one: walls, first sittings and scripted accounts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.badges.events.sittings import longest_gap, sitting_end
from earnest.badges.events.stopping import has_stopped
from earnest.badges.events.traces import Traces
from earnest.badges.inference.distributions import fisher_p_value

SURE = 0.001
"""The false-alarm rate of each search for a flaw in the data."""

_WALL_ODDS = 4.0  # by which a wall multiplies the odds that a sitting is a person's last
_PEAK_ODDS = 2.0  # and a usual length, the odds that a sitting ends
_LOOK_BACK = 10  # the counts that a wall is compared with
_CLOCKWORK = 0.5  # the coefficient of variation of a script's gaps; people's is 1 or more


@dataclass(frozen=True, kw_only=True)
class LookAlikes:
    walls: tuple[int, ...] = ()
    """The nearest count on each side of the threshold at which people are stopped."""
    first_sittings: int = 0
    """Members left out, as their first sitting came near the threshold."""
    scripted: int = 0
    """Accounts left out, as they act like clockwork."""


def unfit(traces: Traces, fresh: Bools, threshold: int) -> tuple[Bools, Bools]:
    """Of the `fresh` users, who are seen from their first action: the scripted, and those with a
    long first sitting."""
    bots, rushed = np.zeros((2, len(fresh)), bool)
    bots[fresh] = _scripted(traces, np.flatnonzero(fresh), threshold)
    rushed[fresh & ~bots] = _long_first_sittings(traces, np.flatnonzero(fresh & ~bots), threshold)
    return bots, rushed


def _scripted(traces: Traces, users: Ints, threshold: int) -> Bools:
    """Who acts like clockwork up to the threshold, if most of those stop at it, unlike others."""
    total = traces.counts[users]
    regular = (
        _variation(traces.offsets[users], np.minimum(total, threshold), traces.times) < _CLOCKWORK
    )
    reach, stop = total >= threshold, total == threshold
    most = np.sum(regular & stop) > np.sum(regular & reach) / 2
    return np.asarray(
        regular & (most and _more_often(stop[reach & regular], stop[reach & ~regular]))
    )


def _long_first_sittings(traces: Traces, users: Ints, threshold: int) -> Bools:
    """Whose first sitting gets halfway to the threshold, if first sittings have a usual length
    near it and go that far more often than second ones."""
    first = sitting_end(traces, users, np.ones_like(users))
    again = first < traces.counts[users]
    second = sitting_end(traces, users[again], first[again] + 1) - first[again]
    half, beyond = halfway(threshold), threshold + halfway(threshold)
    ends = np.bincount(np.minimum(first, beyond + 1), minlength=beyond + 2)[1:]
    reach = np.cumsum(ends[::-1])[::-1]
    peaks = _rises(ends, reach, _usual(ends, reach), _PEAK_ODDS)[half - 1 : beyond].any()
    longer = any(_more_often(first >= mark, second >= mark) for mark in (half, threshold - 1))
    return np.asarray((first >= half) & (peaks and longer))


def halfway(threshold: int) -> int:
    return max(2, threshold // 2)


def walls(traces: Traces, users: Ints, anchor: Ints, offsets: Ints) -> Ints:
    """Those of a run of offsets from the `anchor` at which a sitting is far more often a person's
    last than at the counts before. The anchor itself is never one."""
    starts, total = traces.offsets[users], traces.counts[users]
    bounds = anchor + offsets[0], len(offsets)
    ends = _sittings_ending(starts, total, *bounds, traces.times, longest_gap(traces))
    final = (total - bounds[0])[has_stopped(traces, users)]
    stops = np.bincount(final[(final >= 0) & (final < len(offsets))], minlength=len(offsets))
    usual = _usual(stops, ends)
    # Those who quit at the award may finish their sitting first.
    at_award = stops[offsets == 0].sum() / max(ends[offsets == 0].sum(), 1)
    usual = np.where(offsets > 0, np.maximum(usual, at_award), usual)
    return np.asarray(offsets[_rises(stops, ends, usual, _WALL_ODDS) & (offsets != 0)])


def _usual(events: Ints, trials: Ints) -> Floats:
    """At each count, the rate over the counts before it; 1 where too few were seen there."""
    earlier = np.append(0, np.ones(_LOOK_BACK))
    happened, tried = (np.convolve(each, earlier)[: len(events)] for each in (events, trials))
    return np.where(tried >= trials / 2, (happened + 0.5) / (tried + 1), 1.0)


def _rises(events: Ints, trials: Ints, usual: Floats, odds: float) -> Bools:
    """Where the rate is surely above the usual one, and by at least these odds."""
    sure = bdtrc(np.minimum(events - 1, trials), trials, usual) < SURE / len(events)
    return np.asarray(sure & (events > trials * odds * usual / (1 + (odds - 1) * usual)))


def _more_often(one: Bools, other: Bools) -> bool:
    """By Fisher's exact test."""
    total, marked = len(one) + len(other), one.sum() + other.sum()
    return bool(one.any() and fisher_p_value(one.sum(), total, marked, len(one)) < SURE)


@compiled
def _variation(starts: Ints, actions: Ints, times: Floats) -> Floats:
    """The coefficient of variation of the gaps between each user's first `actions`."""
    found = np.zeros(len(starts))
    for row, start in enumerate(starts):
        gaps, squares = actions[row] - 1, 0.0
        if gaps < 3:
            found[row] = np.inf
            continue
        mean = (times[start + gaps] - times[start]) / gaps
        for slot in range(start, start + gaps):
            squares += (times[slot + 1] - times[slot] - mean) ** 2
        found[row] = np.sqrt(squares / gaps) / (mean + 1e-12)
    return found


@compiled
def _sittings_ending(
    starts: Ints, total: Ints, first: Ints, length: int, times: Floats, longest: float
) -> Ints:
    """How many sittings end at each of `length` counts, from each user's `first`."""
    ends = np.zeros(length, np.int64)
    for row, start in enumerate(starts):
        for nth in range(max(first[row], 1), min(first[row] + length, total[row] + 1)):
            last = nth == total[row]
            ends[nth - first[row]] += last or times[start + nth] - times[start + nth - 1] > longest
    return ends
