"""Plain tables: CSV, TSV, JSON Lines, Parquet and spreadsheets."""

from dataclasses import replace
from pathlib import Path

from earnest.community import Community, ReadOptions
from earnest.community.assembly import assemble
from earnest.community.columns import listed
from earnest.execution import step
from earnest.sources.plain.files import find_tables

__all__ = ["read_plain"]


def read_plain(path: Path, options: ReadOptions) -> Community:
    """Read a folder of tables, a single table, or a workbook with a table to a sheet."""
    with step("Reading tables"):
        raws, ignored = find_tables(path, options)
        tables, provenance = assemble(raws, options)
    notes = (f"Not read: {listed(ignored)}.",) if ignored else ()
    provenance = replace(provenance, source=path.resolve().name, notes=provenance.notes + notes)
    return Community.from_clean(tables, provenance)
