"""Write a community as plain tables in each format, and read them back, for timing."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from earnest.community import Community
from earnest.options.reading import INPUT_TABLES, ReadOptions
from earnest.sources.plain import read_plain

FORMATS = ("parquet", "csv", "csv.gz", "tsv", "jsonl", "xlsx")
"""A sheet of xlsx holds about a million rows; the others are written as a stream."""


def write_community(community: Community, folder: Path, form: str) -> Path:
    """Write each table that has rows, without the columns that it leaves empty."""
    tables = {}
    for name in filter(community.has, INPUT_TABLES):
        frame = community.tables[name]
        filled = frame.select(pl.all().count()).collect().row(0, named=True)
        tables[name] = frame.select(col for col in filled if filled[col] or col == "text")
    return write_tables(tables, folder, form)


def write_tables(
    tables: Mapping[str, pl.DataFrame | pl.LazyFrame], folder: Path, form: str
) -> Path:
    """Write frames into a folder, each under its name, in one of `FORMATS`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        frame, path = table.lazy(), folder / f"{name}.{form}"
        flat = frame.with_columns(pl.selectors.list().list.join("|"))
        if form == "parquet":
            frame.sink_parquet(path)
        elif form == "jsonl":
            frame.sink_ndjson(path)
        elif form == "xlsx":
            naive = flat.with_columns(pl.selectors.datetime().dt.replace_time_zone(None))
            naive.collect().write_excel(path)
        else:
            compression = "gzip" if form.endswith(".gz") else "uncompressed"
            flat.sink_csv(path, separator="\t" if form == "tsv" else ",", compression=compression)
    return folder


def read_tables(folder: Path) -> int:
    """Load and check a folder of tables, and count its actions."""
    return read_plain(folder, ReadOptions()).sizes()["actions"]
