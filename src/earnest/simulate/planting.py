"""A known effect, planted in a real community's traces."""

from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.community import Community
from earnest.community.days import DAY, dates
from earnest.errors import InputError, unknown
from earnest.simulate.conditions import Conditions
from earnest.simulate.pulls import Add
from earnest.simulate.shapes import SHAPES, Situation, third
from earnest.simulate.timelines import NEVER, Calendar, Timelines
from earnest.simulate.world import PlantedSimulation, World

_EVEN_CALENDAR = Calendar(np.array([0.0, 2.0**17]), np.array([0.0, 2.0**17]))
_TIMES = {
    "actions": ["time"],
    "awards": ["time"],
    "users": ["start", "end", "joined", "entered"],
    "posts": ["time"],
    "comments": ["time"],
}
_PLANTED = ("kind", "shape", "pace", "stretch", "holders", "badge", "seed")


def plant(
    community: Community, action: str, threshold: int, share: float, **options: Any
) -> PlantedSimulation:
    """Add a badge for `threshold` actions, and have it move a random `share` of members.

    A hurried member's last action stays where it was and their earlier life is squeezed toward it,
    so that nobody seems to leave early. Their other actions, awards and posts move in step.
    `holders` keeps a random sample of the members that has this many holders. The other options
    are `kind`, `shape`, `pace`, `stretch`, `badge` and `seed`, as in `Conditions`.
    """
    for name in options.keys() - _PLANTED:
        raise unknown("option", name, _PLANTED)
    options = {"badge": "Planted"} | options
    chosen = Conditions(action=action, threshold=threshold, share=share, **options)
    kind, shape, pace, stretch, holders, badge, seed = (getattr(chosen, name) for name in _PLANTED)
    if kind not in ("count", "repeating") or not SHAPES[shape].plantable:
        names = " or ".join(repr(name) for name in SHAPES if SHAPES[name].plantable)
        raise InputError(f"Real traces take a {names} effect on a 'count' or 'repeating' badge.")
    random = np.random.default_rng(seed)
    users, real = _timelines(community, action)
    sampled = np.ones(len(users), bool)
    if holders is not None:
        place = random.permutation(len(users))
        reached = np.sort(place[real.counts >= threshold])
        if len(reached) < holders:
            raise InputError(f"Only {len(reached)} members reach {threshold}, not {holders}.")
        sampled = place <= reached[holders - 1]
    moved = sampled & (random.random(len(users)) < share)

    earning = np.full(len(users), threshold)
    begins, ends = real.times[real.offsets[:-1]], np.full(len(users), real.times.max() + 1)
    situation = Situation(
        unhurried=real,
        begins=begins,
        ends=ends,
        moved=moved,
        approach=earning - (stretch or third(threshold)),
        earning=earning,
        beyond=earning,
        period=threshold if chosen.rule.repeats else NEVER,
        pace=pace,
        since=-np.inf,
        random=random,
    )
    pull, forever = SHAPES[shape].pull(situation), np.full(len(users), np.inf)
    tables, saved = community.tables, np.zeros(len(users))
    if isinstance(pull, Add):
        pull = Add(pull.added.before(ends - 1))
    else:
        saved = (real.times - pull.apply(real, begins, forever).times)[real.offsets[1:] - 1]
    world = World(
        users=users,
        calendar=_EVEN_CALENDAR,
        unhurried=Timelines(real.offsets, real.times + saved[real.owners]),
        begins=begins + saved,
        ends=ends,
        pull=pull,
    )
    if isinstance(pull, Add):
        added = {"user": users[pull.added.owners], "time": dates(pull.added.times)}
        rows = pl.LazyFrame(added).with_columns(action=pl.lit(action), count=1)
        tables["actions"] = pl.concat([tables["actions"], rows], how="diagonal_relaxed")
    else:
        paces = np.where(pull.covers(real.owners, real.ranks), pace, 1.0)
        knots = _knots(world, real, paces).filter(moved[real.owners])
        for name, columns in _TIMES.items():
            for column in columns:
                ordered = knots.sort("old", maintain_order=True).lazy()
                tables[name] = _squeezed(tables[name], column, ordered)

    history = world.history
    earned = history.time_of(earning)
    rewarded = history.keep((history.ranks - 1) % situation.period + 1 == threshold)
    truth = {"badge": badge, "moved": moved, "holder": earned < np.inf, "earned": dates(earned)}
    rule = {"badge": [badge], "action": action, "threshold": float(threshold), "kind": kind}
    awards = {"user": users[rewarded.owners], "badge": badge, "time": dates(rewarded.times)}
    tables["badges"] = _with_badge(tables["badges"], pl.LazyFrame(rule), badge)
    tables["awards"] = _with_badge(tables["awards"], pl.LazyFrame(awards), badge)
    left_out = users.filter(~sampled).implode()
    for name in _TIMES:
        table = tables[name].filter(~pl.col("user").is_in(left_out).fill_null(False))
        tables[name] = table.collect().lazy() if name in ("actions", "awards", "users") else table
    return PlantedSimulation(
        community=Community.from_clean(tables, community.provenance),
        truth=pl.DataFrame({"user": users, **truth}).filter(sampled),
        world=world,
        earning=earning,
    )


def _timelines(community: Community, action: str) -> tuple[pl.Series, Timelines]:
    """Everyone who did the action, by id, and when."""
    rows = community.actions.filter(action=action).select("user", "time", "count").collect()
    if rows.is_empty():
        raise unknown("action", action, community.actions.unique("action").collect()["action"])
    if (rows["time"].dt.epoch("us") % DAY == 0).all():
        raise InputError("An effect can be planted only in exact times, and these are whole days.")
    rows = rows.sort("user", "time")
    totals = rows.group_by("user", maintain_order=True).agg(pl.col("count").sum())
    offsets = np.concatenate([[0], np.cumsum(totals["count"].to_numpy(), dtype=np.int64)])
    times = np.repeat(rows["time"].dt.epoch("us").to_numpy() / DAY, rows["count"].to_numpy())
    return totals["user"], Timelines(offsets, times)


def _with_badge(table: pl.LazyFrame, rows: pl.LazyFrame, badge: str) -> pl.LazyFrame:
    return pl.concat([table.filter(pl.col("badge") != badge), rows], how="diagonal")


def _knots(world: World, real: Timelines, paces: Floats) -> pl.DataFrame:
    """Each action's `old` and `new` time, and the `pace` of the wait that led to it."""
    return pl.DataFrame(
        {
            "user": world.users[real.owners],
            "old": dates(real.times),
            "new": dates(world.history.times),
            "pace": np.where(real.ranks == 1, 1.0, paces),
        }
    )


def _squeezed(table: pl.LazyFrame, column: str, knots: pl.LazyFrame) -> pl.LazyFrame:
    """Move each time along with its user's next knot."""
    placed = (
        table.select("user", at=column)
        .with_row_index("row")
        .sort("at")
        .join_asof(
            knots,
            left_on="at",
            right_on="old",
            by="user",
            strategy="forward",
            check_sortedness=False,
        )
        .sort("row")
    )
    wait = (pl.col("old") - pl.col("at")) / pl.col("pace")
    moved = placed.select(pl.coalesce(pl.col("new") - wait, "at").alias(column))
    return pl.concat([table.drop(pl.selectors.by_name(column)), moved], how="horizontal")
