"""Each member's times of something, in order, from which any members can be taken."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.community.days import DAY
from earnest.community.shelf import Kept, Shelf

_BLOCK = 4_000_000  # rows read at once


class Rows(NamedTuple):
    users: Ints
    ticks: Ints
    """Microseconds since 1970."""
    counts: Ints
    amounts: Floats
    """NaN where there is none."""


class Taken(NamedTuple):
    """The members who have any rows, how many each has, and those rows."""

    users: Ints
    counts: Ints
    ticks: Floats
    amounts: Floats
    """Empty if there are none."""


@dataclass(frozen=True, kw_only=True)
class Histories:
    users: Kept
    """Those who have any rows, ascending."""
    offsets: Kept
    ticks: Kept
    """Floats hold centuries of microseconds exactly."""
    amounts: Kept
    grain: int
    """The step that all times are a whole number of."""

    @classmethod
    def of(cls, pieces: Iterable[Rows], totals: Ints, summed: bool, shelf: Shelf) -> Self:
        """A row becomes as many as its count. `totals`, each member's number, is overwritten."""
        users = np.flatnonzero(totals)
        offsets = np.append(0, np.cumsum(totals[users]))
        totals[users] = offsets[:-1]
        ticks, amounts = np.empty(offsets[-1]), np.empty(offsets[-1] * summed)
        for rows in pieces:
            _place(*rows, totals, ticks, amounts)
        put_in_order(offsets, ticks, amounts)
        kept = {"users": users, "offsets": offsets, "ticks": ticks, "amounts": amounts}
        return cls(**{name: shelf.put(each) for name, each in kept.items()}, grain=grain_of(ticks))

    def among(self, people: Ints | None) -> Taken:
        """A copy of the rows of everyone, or of some `people`: ascending, and numbered anew."""
        first, stop = 0, len(self.users)
        if people is not None:
            ends = (people[0], people[-1] + 1) if len(people) else (0, 0)
            first, stop = (bisect_left(range(stop), end, key=self._user) for end in ends)
        users, offsets = self.users[first:stop], self.offsets[first : stop + 1]
        counts, chosen = np.diff(offsets), np.ones(len(users), bool)
        if people is not None:
            places = np.searchsorted(people, users)
            users, chosen = places, people[places] == users
        taken = (_take(each, offsets, chosen) for each in (self.ticks, self.amounts))
        return Taken(users[chosen], counts[chosen], *taken)

    def _user(self, row: int) -> int:
        return int(self.users[row : row + 1][0])


def _take(values: Kept, offsets: Ints, chosen: np.ndarray) -> Floats:
    if not len(values):
        return np.empty(0)
    counts = np.diff(offsets)
    found, filled = np.empty(counts[chosen].sum()), 0
    edges = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], _BLOCK))
    for first, stop in pairwise([*edges, len(counts)]):
        block, own = values[offsets[first] : offsets[stop]], chosen[first:stop]
        block = block if own.all() else block[np.repeat(own, counts[first:stop])]
        found[filled : filled + len(block)] = block
        filled += len(block)
    return found


@compiled
def _place(
    users: Ints, at: Ints, counts: Ints, sums: Floats, free: Ints, ticks: Floats, amounts: Floats
) -> None:
    """Append each row's actions to its user's stretch of `ticks` and `amounts`."""
    for row in range(len(users)):
        for slot in range(free[users[row]], free[users[row]] + counts[row]):
            ticks[slot] = at[row]
            if len(amounts):
                amounts[slot] = sums[row] / counts[row] if sums[row] == sums[row] else 0.0
        free[users[row]] += counts[row]


@compiled
def put_in_order(offsets: Ints, times: Floats, amounts: Floats) -> None:
    """Sort each user's stretch in place by time and then any amount, so that the order of the rows
    cannot matter. Shell's method is quick on the nearly sorted, and Numba's own slow to compile."""
    summed = len(amounts) > 0
    for user in range(len(offsets) - 1):
        start, stop, gap = offsets[user], offsets[user + 1], 1
        while 9 * gap < stop - start:
            gap = 3 * gap + 1
        while gap:
            for slot in range(start + gap, stop):
                time, amount, hole = times[slot], amounts[slot] if summed else 0.0, slot
                while hole - gap >= start and (
                    times[hole - gap] > time
                    or (summed and times[hole - gap] == time and amounts[hole - gap] > amount)
                ):
                    times[hole] = times[hole - gap]
                    if summed:
                        amounts[hole] = amounts[hole - gap]
                    hole -= gap
                times[hole] = time
                if summed:
                    amounts[hole] = amount
            gap //= 3


def grain_of(ticks: Floats) -> int:
    """The step that all times are a whole number of, in microseconds, up to a week."""
    grain, daily, hour = 0, True, DAY // 24
    for first in range(0, len(ticks), _BLOCK):
        steps = np.abs(ticks[first : first + _BLOCK] - ticks[0]).astype(np.int64)
        grain = np.gcd.reduce(steps[:1000], initial=grain)
        if grain != 1:
            rest = steps[steps // grain * grain != steps] if grain else steps
            grain = np.gcd.reduce(rest, initial=grain)
        # Local midnights, which summer time shifts by an hour, are still whole days.
        if daily and (grain % hour or not np.isin(steps % DAY, (0, hour, DAY - hour)).all()):
            daily = False
    if daily and grain:
        return 7 * DAY if grain % (7 * DAY) == 0 else DAY
    return int(np.gcd(grain, DAY))
