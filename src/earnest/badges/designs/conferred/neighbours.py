"""The members whose record, at a given moment, is nearest to a given member's.

A record is the logarithms of: the days since the last action and since the first; and the actions,
ever and of late, of all kinds and of one kind.
"""

from typing import NamedTuple, Self

import numpy as np

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.badges.events.traces import Traces, before

_NEAREST = 12
_OF_LATE = 90.0
_BAND = 0.25  # in the logarithm of a member's actions so far
_FURTHEST = 5000  # actions to look through in a band, on each side of a member's last
_MOST_ACTIONS = 5_000_000  # beyond this, a sample of the members serves


class Pool(NamedTuple):
    """The community's actions in bands by how many came before, and within those by time."""

    bands: Ints
    """Where each begins."""
    times: Floats
    nexts: Floats
    """When the same member next acted."""
    firsts: Floats
    """When they first did."""
    users: Ints
    ever: Floats
    """The logarithm of their actions so far."""

    @classmethod
    def of(cls, activity: Traces, typical: Bools | None = None) -> Self:
        """Of all members, or of the `typical` ones."""
        counts = activity.counts * (1 if typical is None else typical)
        counts *= np.arange(len(counts)) % (1 + counts.sum() // _MOST_ACTIONS) == 0
        users = np.repeat(np.arange(len(counts)), counts)
        nth = np.arange(1, len(users) + 1) - (np.cumsum(counts) - counts)[users]
        times, ever = activity.time_of(users, nth), np.log1p(nth)
        band = (ever / _BAND).astype(np.int64)
        order = np.lexsort((times, band))
        nexts = np.where(nth < counts[users], np.roll(times, -1), np.inf)
        columns = times, nexts, activity.time_of(users, 1), users, ever
        bands = np.append(0, np.bincount(band).cumsum())
        return cls._make([bands, *(each[order] for each in columns)])

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self)

    def nearest(self, activity: Traces, kind: Traces, users: Ints, moments: Floats) -> Ints:
        """A row of other members for each user, the nearest first; -1 for none."""
        traces = (activity.offsets, activity.times), (kind.offsets, kind.times)
        found, distances = (np.full((len(users), _NEAREST), each) for each in (-1, np.inf))
        order = np.argsort(moments)  # so that one search finds the pool where the last left it
        _nearest(self, *traces, users[order], moments[order], found, distances)
        found[order] = np.take_along_axis(found, np.argsort(distances, kind="stable"), axis=1)
        return found


@compiled
def _counts(times: Floats, low: int, high: int, moment: float) -> tuple[float, float]:
    """The logarithms of a member's actions ever, and of late."""
    now = before(times, low, high, moment)
    return np.log(1 + now - low), np.log(1 + now - before(times, low, now, moment - _OF_LATE))


@compiled
def _gap(band: int, ever: float) -> float:
    """The least that a band adds to the squared distance."""
    return max(abs(_BAND * (band + 0.5) - ever) - _BAND / 2, 0.0) ** 2


@compiled
def _nearest(
    pool: Pool,
    activity: tuple[Ints, Floats],
    kind: tuple[Ints, Floats],
    users: Ints,
    moments: Floats,
    found: Ints,
    distances: Floats,
) -> None:
    """Walks away from the user's band and last action, until those alone put all too far off."""
    bands, times, nexts, firsts, owners, totals = pool
    (starts, acts), (kind_starts, kind_acts) = activity, kind
    for row, user in enumerate(users):
        moment = moments[row]
        ever, late = _counts(acts, starts[user], starts[user + 1], moment)
        if ever == 0:
            continue
        wanted = _counts(kind_acts, kind_starts[user], kind_starts[user + 1], moment)
        last = acts[before(acts, starts[user], starts[user + 1], moment) - 1]
        rest, tenure = 1 + moment - last, 1 + moment - acts[starts[user]]
        worst, bound = 0, np.inf
        below = min(int(ever / _BAND), len(bands) - 2)
        above = below + 1
        while True:
            down = _gap(below, ever) if below >= 0 else np.inf
            up = _gap(above, ever) if above < len(bands) - 1 else np.inf
            band, gap = (below, down) if down <= up else (above, up)
            if gap >= bound:
                break
            below, above = below - (down <= up), above + (down > up)
            low, end = bands[band], before(times, bands[band], bands[band + 1], moment)
            centre = before(times, low, end, last)
            earlier = centre - 1, max(centre - _FURTHEST, low - 1), -1
            later = centre, min(centre + _FURTHEST, end), 1
            for first, stop, step in (earlier, later):
                for slot in range(first, stop, step):
                    if nexts[slot] < moment:
                        continue
                    distance = np.log((1 + moment - times[slot]) / rest) ** 2
                    if distance + gap >= bound:
                        break
                    distance += (totals[slot] - ever) ** 2
                    distance += np.log((1 + moment - firsts[slot]) / tenure) ** 2
                    other = owners[slot]
                    if distance >= bound or other == user:
                        continue
                    has = _counts(kind_acts, kind_starts[other], kind_starts[other + 1], moment)
                    distance += (has[0] - wanted[0]) ** 2 + (has[1] - wanted[1]) ** 2
                    if distance < bound:
                        has = _counts(acts, starts[other], starts[other + 1], moment)
                        distance += (has[1] - late) ** 2
                    if distance < bound:
                        found[row, worst], distances[row, worst] = other, distance
                        worst = 0
                        for place in range(_NEAREST):
                            if distances[row, place] > distances[row, worst]:
                                worst = place
                        bound = distances[row, worst]
