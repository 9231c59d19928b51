"""Everyone in a community, numbered."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.community import Community
from earnest.community.days import days, wall_clock
from earnest.schema import USERS

HOLDOUT, TREATED = "holdout", "treated"


@dataclass(frozen=True, kw_only=True)
class Roster:
    """Everyone in the community, sorted by id. Other arrays refer to users by this order."""

    table: pl.DataFrame
    """The fixed columns of `users`, and `first_seen` and `last_seen`: any action not derived."""
    first_day: float
    last_day: float
    traceable: list[str]
    """Every kind of action in the data."""
    derived: tuple[str, ...]
    """The platform's actions that only count others again, or what a member received."""
    zone: str
    """The time zone of members who have none of their own."""

    @property
    def users(self) -> pl.Series:
        return self.table["user"]

    @property
    def actions(self) -> list[str]:
        """The kinds of action that people do, without those derived from them."""
        return [action for action in self.traceable if action not in self.derived]

    @property
    def held_out(self) -> Bools:
        """Who could not get the badge."""
        return self.table["arm"].eq_missing(HOLDOUT).to_numpy()

    def __len__(self) -> int:
        return self.table.height

    def days(self, column: str) -> Floats:
        """A time column of `table`, NaN where it is null."""
        return self.table.select(days(column)).to_series().to_numpy(writable=True)

    def origin(self, action: str) -> str:
        """The action that a derived one narrows, or the action itself."""
        return action.partition(":")[0] if action in self.derived else action

    def local(self, users: Ints, moments: Floats) -> Floats:
        """Each moment as its user's clock shows it, so that its whole part is their day."""
        zones = self.table["timezone"].fill_null(self.zone)
        names = zones.unique().sort()
        if len(names) == 1:
            return wall_clock(moments, names[0])
        codes, found = names.search_sorted(zones).to_numpy()[users], moments.copy()
        order = np.argsort(codes, kind="stable")
        bounds = np.searchsorted(codes[order], np.arange(1, len(names)))
        for name, rows in zip(names, np.split(order, bounds), strict=True):
            found[rows] = wall_clock(moments[rows], name)
        return found

    def indexed(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """Add `index`, the place of each row's user in the roster."""
        return frame.join(self.table.lazy().select("user").with_row_index("index"), on="user")


def roster_of(community: Community) -> Roster:
    """Gather the users named anywhere in the actions, awards, users and profiles."""
    own = pl.when(~pl.col("action").is_in(community.provenance.derived_actions)).then("time")
    seen = community.actions.group_by("user").agg(first_seen=own.min(), last_seen=own.max())
    seen = seen.collect().lazy()
    named = [seen, community.awards, community.users, community.profiles]
    table = (
        pl.concat([frame.select("user") for frame in named])
        .unique()
        .join(community.users.select(*USERS), on="user", how="left")
        .join(seen, on="user", how="left")
        .sort("user")
        .collect()
    )
    last_award = community.awards.select(days("time").max()).collect().item()
    first, *lasts = table.select(
        days("first_seen").min(), days("last_seen").max(), days("end").max()
    ).row(0)
    last = max((day for day in (*lasts, last_award) if day is not None), default=0.0)
    return Roster(
        table=table,
        first_day=last if first is None else first,
        last_day=last,
        derived=community.provenance.derived_actions,
        zone=community.zone,
        traceable=community.names("actions", "action"),
    )
