"""One check of a community's log for faults that could pass for effects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import is_not
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.community import faults, selection
from earnest.community.days import DAY, dates, midnights, wall_clock
from earnest.community.histories import Rows
from earnest.community.ledger import Ledger
from earnest.community.model import Community
from earnest.rules.blend import terms_of
from earnest.schema import ACTIONS, TIME

_FAULTS = pl.Schema(
    {"fault": pl.String(), "action": pl.String(), "start": TIME, "end": TIME, "size": pl.Float64()}
)
_ACTIONS = pl.Schema(
    {"action": pl.String(), "count": pl.Int64(), "users": pl.UInt32(), "first": TIME, "last": TIME}
)
_BOTS = pl.Schema(
    {"user": pl.String(), "action": pl.String(), "count": pl.Int64(), "share": pl.Float64()}
)
_MINUTE = 60_000_000  # in microseconds
# A bot does this many of one action, and so many times more than the keenest people below it.
_BOT_ACTIONS, _BOT_LEAD, _KEENEST = 1000, 10, 20
_MOST_ROWS = 2_000_000  # of one action; beyond this a sample of its members says as much
_MOST_ACTIONS = 30  # looked at one by one, beside those that have a rule


@dataclass(frozen=True, kw_only=True)
class Health:
    actions: pl.DataFrame
    """Each kind of action: `action`, `count`, `users`, `first`, `last`."""
    bots: pl.DataFrame
    """`user`, `action`, `count`, and that as a `share` of the action."""
    faults: pl.DataFrame
    """Each `fault` of an `action` (null for all), from its `start` to its `end`.

    A `gap` lacks about `size` visits. A `batch` has `size` people in the minute before its end,
    and starts as long before as their rows would have taken to come. In `repeats`, each row stands
    `size` times.
    """

    def mended(self, community: Community) -> Community:
        """The community without its bots, and with each repeated row once."""
        if self.bots.is_empty() and "repeats" not in self.faults["fault"]:
            return community
        tables = community.tables
        if len(self.bots):
            tables = selection.without(tables, self.bots["user"].unique().to_list())
        for _, action, start, end, times in self.faults.filter(fault="repeats").rows():
            rows, within = (
                tables["actions"],
                (pl.col("action") == action) & pl.col("time").is_between(start, end),
            )
            kept = rows.filter(within).filter(
                pl.int_range(pl.len()).over(*ACTIONS) % int(times) == 0
            )
            tables["actions"] = pl.concat([rows.filter(~within), kept.collect().lazy()])
        return Community.from_clean(tables, community.provenance)

    def outages(self, action: str) -> pl.DataFrame:
        """The gaps and batches that bear on one action."""
        parts = [term.action for term in terms_of(action, self.actions["action"].to_list())]
        own = pl.col("action").is_in(parts).fill_null(True)
        return self.faults.filter(own, pl.col("fault") != "repeats")


_checked: WeakKeyDictionary[Community, tuple[list[pl.LazyFrame], Health]] = WeakKeyDictionary()


def check_health(community: Community, ledger: Ledger | None = None) -> Health:
    """Made once for each community, from its `ledger` if that is at hand."""
    tables = [*community.tables.values()]
    known = _checked.get(community)
    if known is None or any(map(is_not, known[0], tables)):
        known = _checked[community] = tables, _check(ledger or Ledger(community))
    return known[1]


def _check(ledger: Ledger) -> Health:
    derived, actions, bots = ledger.community.provenance.derived_actions, [], []
    is_bot = np.zeros(len(ledger.ids), bool)
    for action in ledger.kinds("actions"):
        totals = ledger.totals("actions", [action])
        whole, span = int(totals.sum()), ledger.span("actions", [action]) or ()
        actions.append((action, whole, np.count_nonzero(totals), *span))
        for user in [] if action in derived else _bots(totals).tolist():
            bots.append((ledger.ids[user], action, int(totals[user]), totals[user] / whole))
            is_bot[user] = True
    found = pl.DataFrame(list(_faults(ledger, is_bot)), _FAULTS, orient="row")
    return Health(
        actions=pl.DataFrame(actions, _ACTIONS, orient="row").sort(
            "count", "action", descending=[True, False]
        ),
        bots=pl.DataFrame(bots, _BOTS, orient="row").sort(
            "count", "action", "user", descending=[True, False, False]
        ),
        faults=found.sort("start", "fault", "action"),
    )


def _bots(totals: Ints) -> Ints:
    """Everyone above the lowest step in the ranking that no difference of keenness explains."""
    ranked = np.sort(totals[totals > 0])
    below, above = ranked[: -(_KEENEST // 2)], ranked[_KEENEST // 2 :]
    steps = above[(above >= _BOT_ACTIONS) & (above >= _BOT_LEAD * below)]
    return np.flatnonzero(totals >= steps[0]) if len(steps) else steps


def _samples(ledger: Ledger, is_bot: Bools) -> dict[str, Rows]:
    """The rows of each action that is looked at, or those of a sample of its members."""
    community, sizes = ledger.community, {}
    for action in set(ledger.kinds("actions")) - set(community.provenance.derived_actions):
        pieces = ledger.rows("actions", [action]) if is_bot.any() else ()
        of_bots = sum(int(is_bot[rows.users].sum()) for rows in pieces)
        if size := ledger.size("actions", [action]) - of_bots:
            sizes[action] = size
    ranked = sorted(sizes, key=lambda action: (sizes[action], action), reverse=True)
    ruled = community.names("badges", "action") if len(ranked) > _MOST_ACTIONS else ()
    samples = {}
    for action in (a for rank, a in enumerate(ranked) if rank < _MOST_ACTIONS or a in ruled):
        kept = ~is_bot
        if (every := 1 + sizes[action] // _MOST_ROWS) > 1:
            kept &= (ledger.ids.hash() % every == 0).to_numpy()
        samples[action] = _joined(_of(rows, kept) for rows in ledger.rows("actions", [action]))
    return {action: rows for action, rows in samples.items() if len(rows.users)}


def _of(rows: Rows, people: Bools) -> Rows:
    kept = people[rows.users]
    return rows if kept.all() else Rows._make(column[kept] for column in rows)


def _joined(pieces: Iterable[Rows]) -> Rows:
    first, *rest = pieces
    return Rows(*map(np.concatenate, zip(first, *rest, strict=True))) if rest else first


def _faults(ledger: Ledger, is_bot: Bools) -> Iterator[tuple[Any, ...]]:
    if not (samples := _samples(ledger, is_bot)):
        return
    zone = ledger.community.zone
    ends = [end(rows.ticks) for rows in samples.values() for end in (np.min, np.max)]
    local = wall_clock(np.array(ends) / DAY, zone)
    awarded = ledger.span("awards", ledger.kinds("awards")) or (0, -np.inf)
    record = int(local.min()), int(max(local.max(), awarded[1] / DAY))
    # The whole log first. Then its parts, which may have faults of their own: each arm of an
    # experiment, and each action.
    parts: list[tuple[str | None, list[Rows]]] = [(None, [*samples.values()])]
    arms = ledger.users.get_column("arm", default=pl.Series(dtype=pl.String))
    for arm in arms.drop_nulls().unique().sort():
        members = arms.eq_missing(arm).to_numpy()
        parts.append((None, [_of(rows, members) for rows in samples.values()]))
    parts += [(action, [rows]) for action, rows in samples.items() if len(samples) > 1]
    shared: list[tuple[Any, ...]] = []
    for action, kinds in parts:
        for fault, start, end, size in _outages(kinds, *record, zone):
            if not any(
                fault == was and start >= first and end <= final for was, first, final in shared
            ):
                shared += [(fault, start, end)] * (action is None)
                yield fault, action, start, end, size
    for action, rows in samples.items():
        if faults.may_repeat(rows.ticks):
            copies = _distinct(rows)
            order = ledger.ids.gather(copies["users"]).hash()
            ticks, times = copies.sort("ticks", order)["ticks", "len"].to_numpy().T
            for start, end, size in faults.repeats(ticks / DAY, times):
                yield "repeats", action, *dates(np.array([start - 1e-9, end + 1e-9])), size


def _distinct(rows: Rows) -> pl.DataFrame:
    return pl.DataFrame(rows._asdict()).group_by(pl.all()).len()


def _outages(kinds: list[Rows], first: int, last: int, zone: str) -> Iterator[tuple[Any, ...]]:
    """The gaps and batches between two local days."""

    def day_at(minutes: Ints) -> Ints:
        return np.asarray(wall_clock(minutes / 1440, zone) - first, np.int64)

    users = np.concatenate([rows.users for rows in kinds])
    minutes, users = _pairs(np.concatenate([rows.ticks for rows in kinds]) // _MINUTE, users)
    days, length = day_at(minutes), last - first + 1
    people = np.bincount(_pairs(days, users)[0], minlength=length).astype(float)
    if np.count_nonzero(people) < faults.FEWEST_DAYS:
        return
    for start, end, size in faults.gaps(people):
        yield "gap", *midnights(first + np.array([start, end]), zone), size
    opens = np.flatnonzero(np.append(True, minutes[1:] != minutes[:-1]))
    crowds, days, peaks = np.diff(opens, append=len(minutes)), days[opens], np.zeros(length, int)
    np.maximum.at(peaks, days, crowds)
    if not len(batches := faults.batches(peaks.astype(float), people)):
        return
    ticks = np.concatenate([_distinct(rows)["ticks"].to_numpy() for rows in kinds])
    held = np.bincount(day_at(ticks // _MINUTE), minlength=length)
    for today in batches:
        at = minutes[opens[(days == today) & (crowds == peaks[today])][-1]]
        around = held[max(today - faults.FEWEST_DAYS, 0) : today + faults.FEWEST_DAYS]
        worth = held[today] / np.median(around[around > 0])
        yield "batch", *dates(np.array([at / 1440 - worth, (at + 1) / 1440])), float(peaks[today])


def _pairs(moments: Ints, users: Ints) -> tuple[Ints, Ints]:
    """Each moment and user once, in order."""
    keys = moments << 31
    keys |= users
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    return keys >> 31, keys & (2**31 - 1)
