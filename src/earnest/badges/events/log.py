"""A community as the designs see it, read once for all of its badges."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import is_dataclass
from threading import Condition
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from earnest.arrays import Floats
from earnest.badges.events.roster import roster_of
from earnest.badges.events.rules import rules_of
from earnest.badges.events.traces import Traces, read_traces
from earnest.community import Community
from earnest.community.days import days
from earnest.community.health import check_health

CACHE_BYTES = 4 << 30
"""Beyond this, what was used longest ago is dropped, and made again if it is needed."""

Made = TypeVar("Made")


class EventLog:
    spreading = 0

    def __init__(self, community: Community, seed: int = 0) -> None:
        self.health, self.seed = check_health(community), seed
        self.community = self.health.mended(community)
        self.roster, self.rules = roster_of(self.community), rules_of(community)
        self.__setstate__({})

    def traces(self, action: str) -> Traces:
        seed = self.seed + (self.spreading << 64)
        return self.once(action, lambda: read_traces(self.community, self.roster, action, seed))

    def respread(self, number: int) -> "EventLog":
        """The same log, with coarse times spread by other random numbers."""
        twin = copy(self)
        twin.spreading = number
        return twin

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
