"""Runs of actions with no long pause between them."""

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events.traces import Traces

_PAUSE = 2 / 24
_PILE = 10  # times as many days end at a cap as pass it
_LONGEST = 64  # sittings of more actions are taken as alike


def longest_gap(traces: Traces) -> float:
    """A longer gap, in days, begins a new sitting."""
    return max(_PAUSE, traces.resolution)


def has_daily_cap(traces: Traces) -> bool:
    """Whether members' days pile up at one number of actions, which next to none pass.

    A few may, since the platform's days need not be the members'.
    """
    users = np.repeat(np.arange(len(traces.counts)), traces.counts)
    opens = np.flatnonzero(np.diff(users, prepend=-1) | (np.diff(traces.days, prepend=0) != 0))
    days = np.bincount(np.diff(opens, append=len(users)), minlength=3)
    at, short, total = days[1:], np.cumsum(days)[:-1], days.sum()
    piled = (at > days[:-1]) & (at > _PILE * (total - short - at + 1))
    # A cap that few reach does no harm, and where few stop short of it, it is a fixed batch.
    return bool(np.any(piled & (np.minimum(at, short) > total / _PILE)))


def sitting_end(traces: Traces, users: Ints, nth: Ints) -> Ints:
    """The number of the last action in the sitting that holds each user's `nth`."""
    return _ends(traces.offsets, traces.times, users, nth, longest_gap(traces))


def ending_chances(traces: Traces, users: Ints, first: Ints, last: Ints) -> Floats:
    """Shape (2, lengths): how often first sittings, and later ones, end at each length, among the
    actions from `first` to `last`."""
    starts, longest = traces.offsets[users], longest_gap(traces)
    reached, ended = _tally(starts, traces.counts[users], first, last, traces.times, longest)
    overall = (ended.sum() + 0.5) / (reached.sum() + 1)
    return np.asarray((ended + overall) / (reached + 1))


def foreseen_ends(
    traces: Traces, chances: Floats, users: Ints, opens: Ints, closes: Ints
) -> Floats:
    """The mean chance of ending a sitting, by its length so far, over actions `opens` up to
    `closes`. Where sittings have a usual length, that varies with the count."""
    starts = traces.offsets[users]
    return _foreseen(starts, opens, closes, traces.times, longest_gap(traces), chances)


def ends_by_count(traces: Traces, users: Ints, first: Ints, last: Ints, origin: Ints) -> Floats:
    """How many sittings their lengths so far foretell to end at each count from a user's `origin`,
    among the actions from `first` to `last`."""
    chances, starts = ending_chances(traces, users, first, last), traces.offsets[users]
    ends = np.zeros((last - origin).max(initial=0) + 1)
    _add_chances(starts, first, last, origin, traces.times, longest_gap(traces), chances, ends)
    return ends


@compiled
def _ends(offsets: Ints, times: Floats, users: Ints, nth: Ints, longest: float) -> Ints:
    ends = np.empty(len(users), np.int64)
    for row, user in enumerate(users):
        slot = offsets[user] + nth[row]
        while slot < offsets[user + 1] and times[slot] - times[slot - 1] <= longest:
            slot += 1
        ends[row] = slot - offsets[user]
    return ends


@compiled
def _so_far(times: Floats, start: int, nth: int, longest: float) -> tuple[int, int]:
    """Whether an action's sitting is not the user's first, and its actions before this one."""
    before, slot = 0, start + nth - 1
    while before < min(nth, _LONGEST) - 1 and times[slot] - times[slot - 1] <= longest:
        before, slot = before + 1, slot - 1
    return int(before < nth - 1), before


@compiled
def _tally(
    starts: Ints, total: Ints, first: Ints, last: Ints, times: Floats, longest: float
) -> tuple[Floats, Floats]:
    reached, ended = np.zeros((2, _LONGEST)), np.zeros((2, _LONGEST))
    for row, start in enumerate(starts):
        for nth in range(first[row], last[row] + 1):
            kind = _so_far(times, start, nth, longest)
            reached[kind] += 1
            ended[kind] += (
                nth == total[row] or times[start + nth] - times[start + nth - 1] > longest
            )
    return reached, ended


@compiled
def _foreseen(
    starts: Ints, opens: Ints, closes: Ints, times: Floats, longest: float, chances: Floats
) -> Floats:
    found = np.zeros(len(starts))
    for row, start in enumerate(starts):
        for nth in range(opens[row], closes[row]):
            found[row] += chances[_so_far(times, start, nth, longest)] / (closes[row] - opens[row])
    return found


@compiled
def _add_chances(
    starts: Ints,
    first: Ints,
    last: Ints,
    origin: Ints,
    times: Floats,
    longest: float,
    chances: Floats,
    ends: Floats,
) -> None:
    for row, start in enumerate(starts):
        for nth in range(first[row], last[row] + 1):
            ends[nth - origin[row]] += chances[_so_far(times, start, nth, longest)]
