"""The members whose record, at a given moment, is nearest to a given member's.

A record is the logarithms of: the days since the last action and since the first; and the actions,
ever and of late, of all kinds and of one kind.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events.traces import Traces

_NEAREST = 12
_OF_LATE = 90.0
_FURTHEST = 5000  # actions to look through, on each side of a member's last
_MOST_ACTIONS = 5_000_000  # beyond this, a sample of the members serves


@dataclass(frozen=True)
class Pool:
    """The community's actions in order of time."""

    times: Floats
    nexts: Floats
    """When the same member next acted."""
    users: Ints
    ever: Floats
    """The logarithm of their actions so far."""

    @classmethod
    def of(cls, activity: Traces) -> Self:
        users = np.repeat(np.arange(len(activity.counts)), activity.counts)
        nexts = np.append(activity.times[1:], np.inf)
        nexts[activity.offsets[1:][activity.counts > 0] - 1] = np.inf
        kept = np.flatnonzero(users % (1 + len(users) // _MOST_ACTIONS) == 0)
        kept = kept[np.argsort(activity.times[kept], kind="stable")]
        ever = np.log1p(kept + 1 - activity.offsets[users[kept]])
        return cls(activity.times[kept], nexts[kept], users[kept], ever)

    def nearest(self, activity: Traces, kind: Traces, users: Ints, moments: Floats) -> Ints:
        """A row of other members for each user, the nearest first; -1 for none."""
        traces = (activity.offsets, activity.times), (kind.offsets, kind.times)
        return _nearest(self.times, self.nexts, self.users, self.ever, *traces, users, moments)


@compiled
def _record(traces: tuple[Ints, Floats], user: int, moment: float) -> tuple[float, float, float]:
    own = traces[1][traces[0][user] : traces[0][user + 1]]
    ever = np.searchsorted(own, moment)
    late = ever - np.searchsorted(own, moment - _OF_LATE)
    tenure = moment - own[0] if ever else 0.0
    return np.log1p(ever), np.log1p(late), np.log1p(tenure)


@compiled
def _nearest(
    times: Floats,
    nexts: Floats,
    owners: Ints,
    ever: Floats,
    activity: tuple[Ints, Floats],
    kind: tuple[Ints, Floats],
    users: Ints,
    moments: Floats,
) -> Ints:
    """Walks away from the user's last action, until that alone puts everyone too far off."""
    found, distances = np.full((len(users), _NEAREST), -1), np.empty(_NEAREST)
    for row, user in enumerate(users):
        moment, own = moments[row], activity[1][activity[0][user] : activity[0][user + 1]]
        done = np.searchsorted(own, moment)
        if done == 0:
            continue
        centre, end = np.searchsorted(times, own[done - 1]), np.searchsorted(times, moment)
        wanted = _record(activity, user, moment) + _record(kind, user, moment)
        rest, worst = np.log1p(moment - own[done - 1]), 0
        distances[:] = np.inf
        earlier = centre - 1, max(centre - _FURTHEST, -1), -1
        later = centre, min(centre + _FURTHEST, end), 1
        for first, stop, step in (earlier, later):
            for slot in range(first, stop, step):
                distance = (ever[slot] - wanted[0]) ** 2
                if nexts[slot] < moment or distance >= distances[worst] or owners[slot] == user:
                    continue
                apart = (np.log1p(moment - times[slot]) - rest) ** 2
                if apart >= distances[worst]:
                    break
                has = _record(activity, owners[slot], moment) + _record(kind, owners[slot], moment)
                for each in range(1, 5):
                    distance += (has[each] - wanted[each]) ** 2
                if distance + apart < distances[worst]:
                    found[row, worst], distances[worst] = owners[slot], distance + apart
                    worst = int(np.argmax(distances))
        found[row] = found[row][np.argsort(distances, kind="mergesort")]
    return found
