"""A community as the designs see it, read once for all of its badges."""

from collections.abc import Callable, Collection, Hashable
from copy import copy
from dataclasses import is_dataclass
from datetime import datetime, timedelta
from functools import partial
from threading import Condition
from typing import Any, Self, TypeVar, cast

import numpy as np
import polars as pl
from cachetools import LRUCache, cached

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.roster import Roster, roster_of
from earnest.badges.events.rules import rules_of
from earnest.badges.events.traces import Traces, read_traces
from earnest.community import Community, selection
from earnest.community.days import day_of, days
from earnest.community.health import check_health
from earnest.community.histories import Taken
from earnest.community.ledger import Ledger, Table
from earnest.rules import Rule
from earnest.schema import TIME

CACHE_BYTES = 4 << 30
"""Beyond this, what was used longest ago is dropped, and made again if it is needed."""

Made = TypeVar("Made")


class EventLog:
    """The whole community, or a part of it: some of its members, with all of their rows."""

    spreading = 0
    people: Ints | None = None
    """For a part, its members' places in the whole roster."""
    sampled: Bools | None = None
    """Those of a part who were drawn by lot, one in every `stride`, if it has others too."""
    stride = 1
    typical: Bools | None = None
    """Those of a part who are a fair sample of all members, if not all of them are."""
    _whole: "EventLog | None" = None

    def __init__(self, community: Community, seed: int = 0) -> None:
        ledger = Ledger(community)
        self.health, self.seed = check_health(community, ledger), seed
        self.community = self.health.mended(community)
        self._ledger = ledger if self.community is community else None
        del ledger
        self.cut_at: datetime | None = None
        self.nbytes = 0  # what it is reckoned to hold, if another log keeps it
        self.__setstate__({})
        self.roster, self.rules = roster_of(self.community, self.ledger), rules_of(community)

    @property
    def whole(self) -> "EventLog":
        return self._whole or self

    @property
    def ledger(self) -> Ledger:
        if self._ledger is None:
            self._ledger = self.once(Ledger, partial(Ledger, self.community))
        return self._ledger

    def traces(self, action: str) -> Traces:
        def read() -> Traces:
            histories = self.ledger.histories(
                "actions", [action] if action else self.roster.actions
            )
            seed = self.seed + (self.spreading << 64)
            return read_traces(self.community, self.roster, action, histories, self.people, seed)

        return self.once(action, read)

    def total(self, action: str) -> int:
        """How often the whole community did it."""
        return self.once(("totals",), self._totals)[action]

    def _totals(self) -> dict[str, int]:
        return dict(self.health.actions["action", "count"].rows())

    def rows(self, table: Table, kinds: Collection[str]) -> Taken:
        """Its members' rows of some kinds, as they were recorded."""
        return self.ledger.histories(table, kinds).among(self.people)

    def timed(self, table: Table, kinds: Collection[str]) -> pl.DataFrame:
        """The same as a table: each row's `index` of its user and `time`, in order."""
        users, counts, ticks, _ = self.rows(table, kinds)
        time = pl.Series(ticks.astype(np.int64)).cast(TIME)
        return pl.DataFrame({"index": np.repeat(users, counts), "time": time})

    def among(self, people: Ints, stride: int = 1) -> "EventLog":
        """A part of the whole. Each of its members stands for `stride` like them."""
        part = copy(self.whole)
        part._whole, part.people, part.stride = self.whole, people, stride
        part.roster, part.nbytes = self.whole.roster.among(people), CACHE_BYTES // 4
        part._remember(CACHE_BYTES // 2)
        return part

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

    def close(self) -> None:
        """Drop what was made `once`. Some of it refers back here, and would wait for the garbage
        collector, which counts objects and not their size."""
        self._remember(CACHE_BYTES)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__(vars(self) | {"_ledger": self.ledger})
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine reads for itself."""
        return vars(self) | {"_cached": None, "_ledger": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._remember(CACHE_BYTES)

    def _remember(self, most: int) -> None:
        # What is too large for the cache would be made again at every call.
        kept: LRUCache[Any, Any] = LRUCache(most, lambda value: min(_size(value), 0.6 * most))
        self._cached = cached(kept, lambda key, _: key, condition=Condition())(
            lambda _, make: make()
        )


def _size(value: Any) -> int:
    """The bytes of the arrays that a value keeps alive."""
    if isinstance(value, pl.DataFrame):
        return int(value.estimated_size())
    if is_dataclass(value) and not isinstance(value, Roster):
        return sum(map(_size, list(vars(value).values())))
    return int(getattr(value, "nbytes", 0))
