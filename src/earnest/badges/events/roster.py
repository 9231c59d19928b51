"""Everyone in a community, numbered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.community import Community
from earnest.community.days import days, wall_clock
from earnest.community.ledger import Ledger
from earnest.schema import TIME, USERS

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

    @cached_property
    def held_out(self) -> Bools:
        """Who could not get the badge."""
        if not self.table["arm"].count():
            return np.zeros(len(self), bool)
        return self.table["arm"].eq_missing(HOLDOUT).to_numpy()

    def __len__(self) -> int:
        return self.table.height

    def days(self, column: str) -> Floats:
        """A time column of `table`, NaN where it is null. The array must not be changed."""
        known = vars(self).setdefault("_days", {})
        if column not in known:
            known[column] = self.table.select(days(column)).to_series().to_numpy(writable=True)
        return np.asarray(known[column])

    @cached_property
    def starts(self) -> Floats:
        """When each came under observation."""
        given = self.days("start")
        return np.where(np.isnan(given), np.fmin(self.days("first_seen"), self.last_day), given)

    def among(self, people: Ints) -> Self:
        """Some of its members, numbered anew. The dates are still the whole community's."""
        return replace(self, table=self.table[people])

    def origin(self, action: str) -> str:
        """The action that a derived one narrows, or the action itself."""
        return action.partition(":")[0] if action in self.derived else action

    def local(self, users: Ints, moments: Floats) -> Floats:
        """Each moment as its user's clock shows it, so that its whole part is their day."""
        if not self.table["timezone"].count():
            return wall_clock(moments, self.zone)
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


def roster_of(community: Community, ledger: Ledger | None = None) -> Roster:
    """Gather the users named anywhere in the actions, awards, users and profiles."""
    ledger = ledger or Ledger(community)
    traceable, derived = ledger.kinds("actions"), community.provenance.derived_actions
    table = ledger.users.select(
        *(
            name if name in ledger.users else pl.lit(None, t).alias(name)
            for name, t in USERS.items()
        ),
        *_seen(ledger, [action for action in traceable if action not in derived]),
    )
    awarded = pl.Series("time", ledger.span("awards", ledger.kinds("awards")) or (), TIME)
    last_award = awarded.to_frame().select(days("time").max()).item()
    first, *lasts = table.select(
        days("first_seen").min(), days("last_seen").max(), days("end").max()
    ).row(0)
    last = max((day for day in (*lasts, last_award) if day is not None), default=0.0)
    return Roster(
        table=table,
        first_day=last if first is None else first,
        last_day=last,
        derived=derived,
        zone=community.zone,
        traceable=traceable,
    )


def _seen(ledger: Ledger, actions: list[str]) -> list[pl.Series]:
    never = np.iinfo(np.int64).max
    first, last = (np.full(len(ledger.ids), sign * never) for sign in (1, -1))
    for rows in ledger.rows("actions", actions):
        np.minimum.at(first, rows.users, rows.ticks)
        np.maximum.at(last, rows.users, rows.ticks)
    unseen = pl.Series(first == never)
    ends = {"first_seen": first, "last_seen": last}
    return [pl.Series(name, ticks).set(unseen, None).cast(TIME) for name, ticks in ends.items()]
