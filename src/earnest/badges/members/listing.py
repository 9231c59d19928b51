"""The `members` table of a large community, made a piece at a time whenever it is asked for."""

from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from typing import Self

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.badges.events import parts
from earnest.badges.events.assignment import is_recorded, recorded_standing
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.roster import Roster
from earnest.badges.events.treatment import Standing, member_rows
from earnest.badges.findings import Exclusion, Finding, Refusal
from earnest.community.days import dates
from earnest.execution import executor

_WORKERS = 2  # each holds a shard


class Listing:
    """What was found on a panel, widened to the whole community."""

    def __init__(self, badge: Badge, found: Finding | Refusal, with_prospects: bool) -> None:
        self._badge, self._tested = badge, pl.DataFrame(found.members)
        self._forecast = found.forecast if isinstance(found, Finding) else None
        self._reason = (Exclusion.UNSAMPLED if isinstance(found, Finding) else found.cause).value
        self._with_prospects = with_prospects
        self._changes: tuple[Callable[[pl.DataFrame], pl.DataFrame], ...] = ()

    @property
    def roster(self) -> Roster:
        return self._badge.log.roster

    def through(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        """The same, with a change made to every piece."""
        twin = copy(self)
        twin._changes += (change,)
        return twin

    def pieces(self, stage: str | None = None) -> Iterator[pl.DataFrame]:
        """The holders and then the prospects, or those of one `stage`, in the roster's order."""
        for piece in self._pieces(stage):
            for change in self._changes:
                piece = change(piece)
            yield piece

    def _pieces(self, stage: str | None) -> Iterator[pl.DataFrame]:
        if stage != "prospect":
            holders = all_holders(self._badge)
            yield from map(self._holders, np.array_split(holders, 1 + len(holders) // parts.LARGE))
        if stage != "holder" and self._with_prospects:
            with executor(_WORKERS) as pool:
                yield from pool.map(self._prospects, parts.shards(self._badge.log))

    def _holders(self, users: Ints) -> pl.DataFrame:
        roster = self.roster.among(users)
        # A design that has no use for the rule's action does not say when its holders were seen.
        seen = dates(roster.days("last_seen")) if self._tested["last_active"].count() else None
        columns = {"stage": "holder", "reason": self._reason, "last_active": seen}
        rows = member_rows(roster, self._badge.rule, np.arange(len(users)), **columns)
        return rows.update(self._tested, on="user", include_nulls=True)

    def _prospects(self, shard: EventLog) -> pl.DataFrame:
        with closing(shard):
            standing = _standing(Badge(shard, self._badge.rule))
            columns = self._forecast(standing) if self._forecast else {}
            return standing.rows(standing.prospects, stage="prospect", **columns)


def all_holders(badge: Badge) -> Ints:
    """In the whole community: by the record if there is one, else by the rule."""
    log, rule = badge.log.whole, badge.rule
    if is_recorded(log, rule) or not badge.traced:
        return log.ledger.histories("awards", [rule.badge]).users[:]

    def held(shard: EventLog) -> Bools:
        with closing(shard):
            return ~np.isnan(Badge(shard, rule).treatment.award)

    def by_rule() -> Ints:
        return np.flatnonzero(np.concatenate([*map(held, parts.shards(log))]))

    return log.once((all_holders, rule), by_rule)


def _standing(badge: Badge) -> Standing:
    recorded = is_recorded(badge.log, badge.rule)
    return recorded_standing(badge.log, badge.rule) if recorded else badge.treatment
