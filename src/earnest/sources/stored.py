"""A store, which `earnest import` has read already."""

from pathlib import Path
from typing import Self

from earnest.community import Community
from earnest.community.store import is_store, open_store
from earnest.errors import InputError
from earnest.options.reading import LoadOptions
from earnest.sources.base import Source
from earnest.sources.catalogue import Own


class Store(Source):
    @classmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self | None:
        return cls(path, options, own) if is_store(path) else None

    def read(self) -> Community:
        for name in self.options.reading.given():
            flag = LoadOptions.flag(name)
            raise InputError(
                f"{self.path} is a store, already read: give {flag} to `earnest import`."
            )
        return self.with_own_rules(open_store(self.path))
