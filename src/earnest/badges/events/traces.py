"""Every user's times of one action, as flat arrays with offsets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earnest.arrays import Bools, Floats, Ints, Ragged, compiled
from earnest.badges.events.caps import filling_a_cap
from earnest.badges.events.roster import Roster
from earnest.community import Community
from earnest.community.days import DAY, wall_clock
from earnest.community.histories import Histories, put_in_order

_SPREAD_FROM = 60_000_000  # microseconds: whole minutes or days are spread over their span


@dataclass(frozen=True, kw_only=True)
class Traces(Ragged):
    """Everyone's times of one kind of action."""

    roster: Roster
    action: str
    """Empty for everything that members do."""
    start: Floats
    """When each user came under observation (s_u); earlier actions count but are not analysed."""
    end: Floats
    """When observation ended (e_u). No action is later."""
    resolution: float
    """The grain of the recorded times in days. Actions are spread at random within a grain."""
    written_in: str
    """The zone whose dates the record holds, if it has no times."""

    @property
    def days(self) -> Floats:
        zoned = self.roster.table["timezone"].count()
        users = np.repeat(np.arange(len(self.counts)), self.counts if zoned else 0)
        return np.floor(self.local(users, self.times))

    @cached_property
    def capped(self) -> Bools:
        """The actions after which a member could do no more that day."""
        return filling_a_cap(self.counts, self.days)

    def local(self, users: Ints, moments: Floats) -> Floats:
        """Moments on the calendar of the users' days. A bare date stays the date that it was."""
        if self.resolution >= 1:
            return wall_clock(moments, self.written_in)
        return self.roster.local(users, moments)

    def time_of(self, users: Ints, nth: Ints | int) -> Floats:
        """When each user did their `nth` recorded action, counting from 1; NaN if they did not."""
        done: Bools = (nth >= 1) & (nth <= self.counts[users])
        found = np.full(len(users), np.nan)
        found[done] = self.times[(self.offsets[users] + nth - 1)[done]]
        return found

    def count_by(self, users: Ints, moments: Floats) -> Ints:
        """How many recorded actions each user had done at their moment, inclusive."""
        # Numba would compile again for an array that is strided or cannot be written to.
        asked = np.require(users, np.int64, ["C", "W"]), np.require(moments, float, ["C", "W"])
        return count_by(self.offsets, self.times, *asked)


def read_traces(
    community: Community,
    roster: Roster,
    action: str,
    histories: Histories,
    people: Ints | None,
    seed: int,
) -> Traces:
    """From the action's `histories`. The roster is that of the `people`, if they are given."""
    users, counts, times, amounts = histories.among(people)
    offsets, resolution = np.append(0, np.cumsum(counts)), histories.grain / DAY
    times /= DAY
    if histories.grain >= _SPREAD_FROM:
        times += np.random.default_rng(seed).random(len(times)) * resolution
        put_in_order(offsets, times, amounts)
    end = np.fmin(roster.days("end"), roster.last_day) + resolution
    if (times[offsets[1:] - 1] > end[users]).any():
        kept = times <= np.repeat(end[users], counts)
        counts = np.add.reduceat(kept, offsets[:-1], dtype=np.int64)
        times, amounts = times[kept], amounts[kept[: len(amounts)]]
    return Traces(
        roster=roster,
        action=action,
        offsets=offsets_of(users, counts, len(roster)),
        times=times,
        amounts=amounts if len(histories.amounts) else None,
        start=roster.starts,
        end=end,
        resolution=resolution,
        written_in=dated_in(community, histories.ticks[:1000] / DAY) or "UTC",
    )


def offsets_of(users: Ints, counts: Ints, people: int) -> Ints:
    """Where the rows of each of so many `people` begin, if only the `users` have any."""
    offsets = np.zeros(people + 1, np.int64)
    offsets[users + 1] = counts
    return np.cumsum(offsets, out=offsets)


def dated_in(community: Community, moments: Floats) -> str | None:
    """The zone at whose midnights all of the moments fall, if they are bare dates."""
    zones = community.provenance.read_in, community.zone, "UTC"
    return next((zone for zone in zones if not (wall_clock(moments, zone) % 1).any()), None)


@compiled
def before(times: Floats, low: int, high: int, moment: float) -> int:
    """Where the moment falls in a stretch of times. Slicing would cost more than the search."""
    while low < high:
        middle = (low + high) // 2
        if times[middle] < moment:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def count_by(offsets: Ints, times: Floats, users: Ints, moments: Floats) -> Ints:
    counts = np.empty(len(users), np.int64)
    for row in range(len(users)):
        low, high = offsets[users[row]], offsets[users[row] + 1]
        while low < high:
            middle = (low + high) // 2
            if moments[row] < times[middle]:
                high = middle
            else:
                low = middle + 1
        counts[row] = low - offsets[users[row]]
    return counts
