"""A table whose columns are arrays."""

from dataclasses import dataclass, fields, replace
from typing import Self

from earnest.arrays import Bools, Ints


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Arrays of equal length that are selected together."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})
