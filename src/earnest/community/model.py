"""A community: its tables, and where they came from."""

from collections.abc import Mapping
from typing import Self

import polars as pl

from earnest.community.provenance import Provenance
from earnest.community.schema import TABLES, conform


class Community:
    """The actions, awards, badges, users and text of one online community.

    Each table is a Polars `LazyFrame` with the columns of `earnest.community.schema`, so an
    analysis reads only what it needs. A table that the source lacks is empty.
    """

    actions: pl.LazyFrame
    awards: pl.LazyFrame
    badges: pl.LazyFrame
    users: pl.LazyFrame
    profiles: pl.LazyFrame
    posts: pl.LazyFrame
    comments: pl.LazyFrame
    provenance: Provenance

    @classmethod
    def from_clean(
        cls, tables: Mapping[str, pl.DataFrame | pl.LazyFrame], provenance: Provenance
    ) -> Self:
        """Wrap tables whose values a reader or a simulator has already checked."""
        community = cls.__new__(cls)
        for name, schema in TABLES.items():
            frame = tables[name].lazy() if name in tables else pl.LazyFrame(schema=schema)
            setattr(community, name, conform(name, frame))
        community.provenance = provenance
        return community

    @property
    def tables(self) -> dict[str, pl.LazyFrame]:
        """Every table, by name."""
        return {name: getattr(self, name) for name in TABLES}

    def has(self, table: str) -> bool:
        """Whether the named table has any row."""
        return not self.tables[table].head(1).collect().is_empty()
