"""Every user's times of one action, as flat arrays with offsets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints, Ragged, compiled
from earnest.badges.events.caps import filling_a_cap
from earnest.badges.events.roster import Roster
from earnest.community import Community
from earnest.community.days import DAY, wall_clock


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
        return np.floor(self.local(np.repeat(np.arange(len(self.counts)), self.counts), self.times))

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
        return _count_by(self.offsets, self.times, users, moments)


def read_traces(community: Community, roster: Roster, action: str, seed: int) -> Traces:
    """Memory is a word or two per action, however long the ids."""
    kind = pl.col("action")
    rows = community.actions.filter(kind == action if action else kind.is_in(roster.actions))
    summed = rows.select(pl.col("amount").is_not_null().any()).collect().item()
    totals = roster.indexed(rows.group_by("user").agg(pl.col("count").cast(pl.Int64).sum()))
    totals_frame = totals.collect()
    offsets = np.zeros(len(roster) + 1, np.int64)
    offsets[totals_frame["index"].to_numpy() + 1] = totals_frame["count"].to_numpy()
    np.cumsum(offsets, out=offsets)

    ticks = np.empty(offsets[-1], np.int64)
    amounts = np.empty(offsets[-1] if summed else 0)
    free = offsets[:-1].copy()
    columns = roster.indexed(rows).select(
        "index", pl.col("time").dt.epoch("us"), "count", pl.col("amount").fill_null(0.0)
    )
    for batch in columns.collect_batches(chunk_size=1_000_000, maintain_order=False):
        users, at, counts, sums = (column.to_numpy(writable=True) for column in batch)
        _place(users, at, counts, sums, free, ticks, amounts)

    grain = grain_of(ticks)
    zone = dated_in(community, ticks[:1000] / DAY) or "UTC"
    times = _order_and_spread(offsets, ticks, amounts, grain, np.random.default_rng(seed))
    resolution = grain / DAY
    start = np.fmin(roster.days("first_seen"), roster.last_day)
    start = np.where(np.isnan(given := roster.days("start")), start, given)
    end = np.fmin(roster.days("end"), roster.last_day) + resolution
    offsets = _cut_after(offsets, times, amounts, end)
    return Traces(
        roster=roster,
        action=action,
        offsets=offsets,
        times=times[: offsets[-1]],
        amounts=amounts[: offsets[-1]] if summed else None,
        start=start,
        end=end,
        resolution=resolution,
        written_in=zone,
    )


def dated_in(community: Community, moments: Floats) -> str | None:
    """The zone at whose midnights all of the moments fall, if they are bare dates."""
    zones = community.provenance.read_in, community.zone, "UTC"
    return next((zone for zone in zones if not (wall_clock(moments, zone) % 1).any()), None)


@compiled
def _place(
    users: Ints, at: Ints, counts: Ints, sums: Floats, free: Ints, ticks: Ints, amounts: Floats
) -> None:
    """Append each row's actions to its user's stretch of `ticks` and `amounts`."""
    for row, user in enumerate(users):
        for slot in range(free[user], free[user] + counts[row]):
            ticks[slot] = at[row]
            if len(amounts):
                amounts[slot] = sums[row] / counts[row]
        free[user] += counts[row]


@compiled
def grain_of(ticks: Ints) -> int:
    """The step that all times are a whole number of, in microseconds, up to a week."""
    hour = DAY // 24
    grain, daily = 0, True
    for tick in ticks:
        step = abs(tick - ticks[0])
        if grain == 0 or step % grain:
            grain = np.gcd(grain, step)
        # Local midnights, which summer time shifts by an hour, are still whole days.
        daily = daily and step % DAY in (0, hour, DAY - hour)
    if daily and grain:
        return 7 * DAY if grain % (7 * DAY) == 0 else DAY
    return max(1, np.gcd(grain, DAY))


@compiled
def _order_and_spread(
    offsets: Ints, ticks: Ints, amounts: Floats, grain: int, random: np.random.Generator
) -> Floats:
    """Turn `ticks` into sorted days, in place, spreading whole minutes or days over their span."""
    times = ticks.view(np.float64)
    spread = grain / DAY if grain >= 60_000_000 else 0.0
    for slot, tick in enumerate(ticks):
        times[slot] = tick  # exact, for centuries of microseconds
    for user in range(len(offsets) - 1):
        start, stop = offsets[user], offsets[user + 1]
        own, sums = times[start:stop], amounts[start:stop]
        # Sorting on both keys keeps the result free of the order of the rows.
        _sort_by(sums, own)
        _sort_by(own, sums)
        for slot in range(len(own)):
            own[slot] = own[slot] / DAY + (random.random() * spread if spread else 0.0)
        _sort_by(own, sums)
    return times


@compiled
def _sort_by(keys: Floats, others: Floats) -> None:
    """Sort the keys in place, stably, and any `others` with them. Every kind of sort that Numba
    meets adds a second to the first run, so this one serves all."""
    unsorted = False
    for slot in range(1, len(keys)):
        unsorted |= keys[slot] < keys[slot - 1]
    if unsorted:
        order = np.argsort(keys, kind="mergesort")
        for values in (keys, others):
            before = values.copy()
            for slot in range(len(values)):
                values[slot] = before[order[slot]]


@compiled
def _cut_after(offsets: Ints, times: Floats, amounts: Floats, end: Floats) -> Ints:
    """Drop the actions after each user's `end`, in place, and give the new offsets."""
    kept = np.zeros_like(offsets)
    slot = 0
    for user in range(len(end)):
        for source in range(offsets[user], offsets[user + 1]):
            if times[source] <= end[user]:
                times[slot] = times[source]
                if len(amounts):
                    amounts[slot] = amounts[source]
                slot += 1
        kept[user + 1] = slot
    return kept


@compiled
def _count_by(offsets: Ints, times: Floats, users: Ints, moments: Floats) -> Ints:
    counts = np.empty(len(users), np.int64)
    for row, user in enumerate(users):
        own = times[offsets[user] : offsets[user + 1]]
        counts[row] = np.searchsorted(own, moments[row], side="right")
    return counts
