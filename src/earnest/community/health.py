"""One check of a community's log for faults that could pass for effects."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from earnest.community import faults, selection
from earnest.community.days import dates, day_of, days, midnights, wall_clock
from earnest.community.model import Community
from earnest.rules.blend import terms_of
from earnest.schema import ACTIONS, TIME

_FAULTS = pl.Schema(
    {"fault": pl.String(), "action": pl.String(), "start": TIME, "end": TIME, "size": pl.Float64()}
)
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


def check_health(community: Community) -> Health:
    count = pl.col("count")
    each = (
        community.actions.group_by("action", "user")
        .agg(count.cast(pl.Int64).sum(), rows=pl.len(), first=pl.min("time"), last=pl.max("time"))
        .collect()
    )
    totals = each.group_by("action").agg(
        count.sum(), users=pl.len(), first=pl.min("first"), last=pl.max("last")
    )
    bots = _bots(each.filter(~pl.col("action").is_in(community.provenance.derived_actions)))
    people = each.join(bots, on="user", how="anti").group_by("action").agg(pl.sum("rows"))
    found = pl.DataFrame(list(_faults(community, people, bots["user"])), _FAULTS, orient="row")
    return Health(
        actions=totals.sort("count", "action", descending=[True, False]),
        bots=bots,
        faults=found.sort("start", "fault", "action"),
    )


def _bots(each: pl.DataFrame) -> pl.DataFrame:
    """Everyone above the lowest step in the ranking that no difference of keenness explains."""
    count = pl.col("count")
    below = count.shift(-(_KEENEST // 2))
    step = count.filter(count >= _BOT_ACTIONS, count >= _BOT_LEAD * below).min()
    return (
        each.filter(count.max().over("action") >= _BOT_ACTIONS)
        .sort("count", "action", "user", descending=[True, False, False])
        .with_columns(share=count / count.sum().over("action"))
        .filter(count >= step.over("action"))
        .select("user", "action", "count", "share")
    )


def _faults(
    community: Community, sizes: pl.DataFrame, bots: pl.Series
) -> Iterator[tuple[Any, ...]]:
    sizes = sizes.filter(~pl.col("action").is_in(community.provenance.derived_actions))
    ruled = pl.col("action").is_in(community.names("badges", "action"))
    sizes = sizes.sort("rows", "action", descending=True)
    sizes = sizes.filter(ruled | (pl.int_range(pl.len()) < _MOST_ACTIONS))
    if sizes.is_empty():
        return
    every = pl.col("action").replace_strict(
        sizes["action"], 1 + sizes["rows"] // _MOST_ROWS, default=None
    )
    sample = (
        community.actions.filter(
            pl.col("user").hash() % every == 0, ~pl.col("user").is_in(bots.implode())
        )
        .group_by("action", "time", pl.col("user").hash(), "count", "amount")
        .agg(copies=pl.len())
        .select("action", "user", "copies", day=days("time"))
        .sort("day", "user")
        .collect()
    )
    sample = sample.with_columns(local=wall_clock(sample["day"].to_numpy(), community.zone))
    last = community.awards.select(pl.max("time")).collect().item()
    record = int(sample["local"][0]), int(max(sample["local"][-1], day_of(last)))
    # The whole log first. Then its parts, which may have faults of their own: each arm of an
    # experiment, and each action.
    arms = community.users.drop_nulls("arm").select(pl.col("user").hash(), "arm").collect()
    by_action = sample.partition_by("action", as_dict=True)
    parts = [
        (None, rows)
        for rows in (sample, *sample.join(arms, on="user").sort("arm").partition_by("arm"))
    ]
    parts += [(action, rows) for (action,), rows in by_action.items() if len(by_action) > 1]
    shared: list[tuple[Any, ...]] = []
    for action, rows in parts:
        for fault, start, end, size in _outages(rows, *record, community.zone):
            if not any(
                fault == was and start >= first and end <= final for was, first, final in shared
            ):
                shared += [(fault, start, end)] * (action is None)
                yield fault, action, start, end, size
    for (action,), rows in by_action.items():
        for start, end, times in faults.repeats(rows["day"].to_numpy(), rows["copies"].to_numpy()):
            yield "repeats", action, *dates(np.array([start - 1e-9, end + 1e-9])), times


def _outages(rows: pl.DataFrame, first: int, last: int, zone: str) -> Iterator[tuple[Any, ...]]:
    """The gaps and batches between two local days."""
    day, minute = (pl.col("local") - first).cast(pl.Int64), (pl.col("day") * 1440 + 1e-5).floor()
    users = pl.col("user").n_unique()
    daily = rows.group_by(day).agg(users, rows=pl.len())
    if len(daily) < faults.FEWEST_DAYS:
        return
    crowds = rows.group_by(day, minute).agg(users).sort("user", "day").unique("local", keep="last")
    people, peaks, held = np.zeros((3, last - first + 1))
    people[daily["local"]], peaks[crowds["local"]] = daily["user"], crowds["user"]
    held[daily["local"]] = daily["rows"]

    for start, end, size in faults.gaps(people):
        yield "gap", *midnights(first + np.array([start, end]), zone), size
    for today, at, size in crowds.filter(
        pl.col("local").is_in(faults.batches(peaks, people))
    ).rows():
        around = held[max(today - faults.FEWEST_DAYS, 0) : today + faults.FEWEST_DAYS]
        worth = held[today] / np.median(around[around > 0])
        yield "batch", *dates(np.array([at / 1440 - worth, (at + 1) / 1440])), size
