"""What every kind of source can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from earnest.community import Community
from earnest.community.store import write_store
from earnest.options.reading import LoadOptions
from earnest.sources.catalogue import Own


@dataclass(frozen=True)
class Source(ABC):
    path: Path
    """Its file or folder. A database server has none, and goes by its name."""
    options: LoadOptions
    own: Own | None
    """The user's own catalogue of rules."""

    @classmethod
    @abstractmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self | None:
        """The source at `path`, if it is of this kind."""

    @abstractmethod
    def read(self) -> Community: ...

    def write(self, folder: Path) -> None:
        """Fill an empty folder with a store. A source too large to `read` streams into it."""
        write_store(self.read(), folder)

    def with_own_rules(self, community: Community) -> Community:
        if self.own is None:
            return community
        actions, awarded = community.names("actions", "action"), community.names("awards", "badge")
        rules = self.own.over(community.badges.collect(), actions=actions, awarded=awarded)
        options = {**community.provenance.options, "catalogue": self.own.file}
        provenance = replace(community.provenance, options=options)
        return Community.from_clean({**community.tables, "badges": rules}, provenance)
