"""A community as the designs see it, read once for all of its badges."""

from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Condition
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from earnest.badges.events.roster import roster_of
from earnest.badges.events.rules import rules_of
from earnest.badges.events.traces import Traces, read_traces
from earnest.community import Community

CACHE_BYTES = 4 << 30
"""Beyond this, what was used longest ago is dropped, and made again if it is needed."""

Made = TypeVar("Made")


class EventLog:
    def __init__(self, community: Community, seed: int = 0) -> None:
        self.community, self.seed = community, seed
        self.roster, self.rules = roster_of(community), rules_of(community)
        self.__setstate__({})

    def traces(self, action: str) -> Traces:
        return self.once(
            action, lambda: read_traces(self.community, self.roster, action, self.seed)
        )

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
