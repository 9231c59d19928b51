"""Plain tables: CSV, TSV, JSON Lines, Parquet and spreadsheets."""

from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Self

import polars as pl

from earnest.cleaning.assembly import assemble
from earnest.cleaning.discourse import fields_of
from earnest.community import Community
from earnest.display import listed
from earnest.execution import step
from earnest.options.reading import LoadOptions, ReadOptions
from earnest.sources.base import Source
from earnest.sources.catalogue import Own
from earnest.sources.discourse import SIDE_TABLES, with_audiences, with_builtin_badges
from earnest.sources.plain.files import find_named, find_tables


class Tables(Source):
    @classmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self:
        """Anything at all: reading it says what is wrong."""
        return cls(path, options, own)

    def read(self) -> Community:
        community = self.with_own_rules(read_plain(self.path, self.options.reading))
        community.location = str(self.path)
        return community


def read_plain(path: Path, options: ReadOptions) -> Community:
    """Read a folder of tables, a single table, or a workbook with a table to a sheet."""
    with step("Reading tables"):
        raws, ignored = find_tables(path, options)
        if "posts" in raws and fields_of(raws["posts"]):
            sides = find_named(path, SIDE_TABLES, options)
            raws["posts"] = with_audiences(raws["posts"], sides)
            read = {part.label for side in sides.values() for part in side.parts or [side]}
            ignored = [name for name in ignored if name not in read]
        try:
            tables, provenance = assemble(raws, options)
        except pl.exceptions.PolarsError:
            # Parquet is read lazily, so damage shows inside a query. Reading each file names it.
            for raw in raws.values():
                deque(raw.batches(), maxlen=0)
            raise
    notes = (f"Not read: {listed(ignored)}.",) if ignored else ()
    provenance = replace(provenance, source=path.resolve().name, notes=provenance.notes + notes)
    community = Community.from_clean(tables, provenance)
    return with_builtin_badges(community) if provenance.platform == "discourse" else community
