"""Runs of actions with no long pause between them."""

import numpy as np

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.badges.events.traces import Traces

_PAUSE = 2 / 24
_LONGEST = 64  # sittings of more actions are taken as alike


def longest_gap(traces: Traces) -> float:
    """A longer gap, in days, begins a new sitting."""
    return max(_PAUSE, traces.resolution)


def sitting_end(traces: Traces, users: Ints, nth: Ints) -> Ints:
    """The number of the last action in the sitting that holds each user's `nth`."""
    return _ends(traces.offsets, traces.times, users, nth, longest_gap(traces))


def ending_chances(traces: Traces, users: Ints, first: Ints, last: Ints) -> Floats:
    """Shape (3, lengths): how often first sittings, later ones, and those that fill a daily cap
    end at each length, among the actions from `first` to `last`."""
    reached, ended = _tally(traces.offsets[users], traces.counts[users], first, last, *_log(traces))
    overall = (ended.sum() + 0.5) / (reached.sum() + 1)
    return np.asarray((ended + overall) / (reached + 1))


def foreseen_ends(
    traces: Traces, chances: Floats, users: Ints, opens: Ints, closes: Ints
) -> Floats:
    """The mean chance of ending a sitting, by its length so far, over actions `opens` up to
    `closes`. Where sittings have a usual length, that varies with the count."""
    return _foreseen(traces.offsets[users], opens, closes, *_log(traces), chances)


def ends_by_count(traces: Traces, users: Ints, first: Ints, last: Ints, origin: Ints) -> Floats:
    """How many sittings their lengths so far foretell to end at each count from a user's `origin`,
    among the actions from `first` to `last`."""
    chances, starts = ending_chances(traces, users, first, last), traces.offsets[users]
    ends = np.zeros((last - origin).max(initial=0) + 1)
    _add_chances(starts, first, last, origin, *_log(traces), chances, ends)
    return ends


def _log(traces: Traces) -> tuple[Floats, Bools, float]:
    return traces.times, traces.capped, longest_gap(traces)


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
def _so_far(times: Floats, capped: Bools, start: int, nth: int, longest: float) -> tuple[int, int]:
    """An action's kind of sitting, and the actions of it before this one."""
    before, slot = 0, start + nth - 1
    if capped[slot]:
        return 2, 0
    while before < min(nth, _LONGEST) - 1 and times[slot] - times[slot - 1] <= longest:
        before, slot = before + 1, slot - 1
    return int(before < nth - 1), before


@compiled
def _tally(
    starts: Ints, total: Ints, first: Ints, last: Ints, times: Floats, capped: Bools, longest: float
) -> tuple[Floats, Floats]:
    reached, ended = np.zeros((3, _LONGEST)), np.zeros((3, _LONGEST))
    for row, start in enumerate(starts):
        for nth in range(first[row], last[row] + 1):
            kind = _so_far(times, capped, start, nth, longest)
            reached[kind] += 1
            ended[kind] += (
                nth == total[row] or times[start + nth] - times[start + nth - 1] > longest
            )
    return reached, ended


@compiled
def _foreseen(
    starts: Ints,
    opens: Ints,
    closes: Ints,
    times: Floats,
    capped: Bools,
    longest: float,
    chances: Floats,
) -> Floats:
    found = np.zeros(len(starts))
    for row, start in enumerate(starts):
        for nth in range(opens[row], closes[row]):
            found[row] += chances[_so_far(times, capped, start, nth, longest)] / (
                closes[row] - opens[row]
            )
    return found


@compiled
def _add_chances(
    starts: Ints,
    first: Ints,
    last: Ints,
    origin: Ints,
    times: Floats,
    capped: Bools,
    longest: float,
    chances: Floats,
    ends: Floats,
) -> None:
    for row, start in enumerate(starts):
        for nth in range(first[row], last[row] + 1):
            ends[nth - origin[row]] += chances[_so_far(times, capped, start, nth, longest)]
