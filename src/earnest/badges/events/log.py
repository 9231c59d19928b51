"""A community as the designs see it, read once for all of its badges."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import is_dataclass
from datetime import datetime, timedelta
from threading import Condition
from typing import Any, TypeVar, cast

import polars as pl
from cachetools import LRUCache, cached

from earnest.arrays import Floats
from earnest.badges.events.roster import roster_of
from earnest.badges.events.rules import rules_of
from earnest.badges.events.traces import Traces, read_traces
from earnest.community import Community, selection
from earnest.community.days import day_of, days
from earnest.community.health import check_health
from earnest.rules import Rule

CACHE_BYTES = 4 << 30
"""Beyond this, what was used longest ago is dropped, and made again if it is needed."""

Made = TypeVar("Made")


class EventLog:
    spreading = 0

    def __init__(self, community: Community, seed: int = 0) -> None:
        self.health, self.seed = check_health(community), seed
        self.community = self.health.mended(community)
        self.roster, self.rules = roster_of(self.community), rules_of(community)
        self.cut_at: datetime | None = None
        self.nbytes = 0  # what it is reckoned to hold, if another log keeps it
        self.__setstate__({})

    def traces(self, action: str) -> Traces:
        seed = self.seed + (self.spreading << 64)
        return self.once(action, lambda: read_traces(self.community, self.roster, action, seed))

    @property
    def activity(self) -> Traces:
        """Members' own actions, of all kinds."""
        return self.traces("")

    def respread(self, number: int) -> "EventLog":
        """The same log, with coarse times spread by other random numbers."""
        twin = copy(self)
        twin.spreading = number
        return twin

    def while_offered(self, rule: Rule) -> "EventLog":
        """The log up to a badge's retirement, after which there was nothing to work toward."""
        over = rule.retired is not None and day_of(rule.retired) <= self.roster.last_day
        if self.cut_at or not (over or rule.version_of):
            return self
        return self.once(("until", rule.retired, rule.version_of), lambda: self._until(rule))

    def _until(self, rule: Rule) -> "EventLog":
        assert rule.retired is not None
        # What bears the very moment, or the bare date, of a change falls under the new rule.
        tables = selection.up_to(self.community.tables, rule.retired - timedelta(microseconds=1))
        if rule.version_of:
            renamed = pl.col("badge").replace(rule.version_of, rule.badge)
            tables["awards"] = tables["awards"].with_columns(renamed)
        log = EventLog(Community.from_clean(tables, self.community.provenance), self.seed)
        log.rules, log.cut_at, log.nbytes = self.rules, rule.retired, CACHE_BYTES // 4
        return log

    def outages(self, action: str) -> Floats:
        """Shape (outages, 2): the days between which the action's record cannot be trusted."""
        own = self.health.outages(self.roster.origin(action))
        return own.select(days("start"), days("end")).to_numpy().reshape(-1, 2)

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """What `make` gives. Threads that ask for one `key` at once share the work."""
        return cast(Made, self._cached(key, make))

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine reads for itself."""
        return vars(self) | {"_cached": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        remember = cached(LRUCache(CACHE_BYTES, _size), lambda key, _: key, condition=Condition())
        self._cached = remember(lambda _, make: make())


def _size(value: Any) -> int:
    """The bytes of the arrays that a value keeps alive."""
    if is_dataclass(value):
        return sum(map(_size, list(vars(value).values())))
    return int(getattr(value, "nbytes", 0))
