"""DuckDB files."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from earnest.cleaning.raw import distinct
from earnest.errors import InputError
from earnest.sources.databases.connection import (
    BATCH_ROWS,
    Connection,
    cause_of,
    driver,
    identifier,
    subquery,
)

# Left alone, it would keep most of a file in memory, and download extensions that a view names.
_SETTINGS = {"memory_limit": "500MB", "threads": 2, "autoinstall_known_extensions": False}
# How to select a type that Polars lacks, or whose `infinity` it cannot hold.
_CONVERSIONS = {
    **dict.fromkeys(
        ("date", "timestamp", "timestamp with time zone"), "CASE WHEN isfinite({0}) THEN {0} END"
    ),
    **dict.fromkeys(("time", "time with time zone", "interval", "enum", "union"), "{}::VARCHAR"),
    **dict.fromkeys(("hugeint", "uhugeint", "bignum", "bit"), "{}::VARCHAR"),
    "blob": "lower(hex({}))",
}
_ONLY_AS_JSON = re.compile(r"\b(INTERVAL|UNION|MAP|VARIANT)\b")


class Duck(Connection):
    def __init__(self, path: Path) -> None:
        duckdb = driver("duckdb", "DuckDB")
        driver("pyarrow", "DuckDB")
        self.error, self._scratch = duckdb.Error, TemporaryDirectory(prefix="earnest-")
        settings = _SETTINGS | {"temp_directory": self._scratch.name}
        try:
            self._database = duckdb.connect(path.absolute(), read_only=True, config=settings)
        except duckdb.Error as error:
            self._scratch.cleanup()
            raise InputError(
                f"{path.name} cannot be opened: {cause_of(error)}. If a program has it open, close "
                "that first. Otherwise copy or export it again."
            ) from None
        self._database.execute("BEGIN")

    def names(self) -> list[str]:
        return [name for (name,) in self._database.execute("SHOW TABLES").fetchall()]

    def columns(self, name: str) -> list[str]:
        return list(self._database.sql(f"SELECT * FROM {identifier(name)}").columns)

    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        given = self._database.sql(f"SELECT * FROM {subquery(query)}")
        cells = ", ".join(
            _selected(kind).format(f"#{place}") for place, kind in enumerate(given.types, start=1)
        )
        reader, names = given.select(cells).to_arrow_reader(BATCH_ROWS), distinct(given.columns)
        yield pl.DataFrame(reader.schema.empty_table().rename_columns(names))
        try:
            for batch in reader:
                yield pl.DataFrame(batch.rename_columns(names))
        except OSError as error:  # as Arrow passes on a query's failure
            raise self.error(str(error)) from None

    def close(self) -> None:
        self._database.close()
        self._scratch.cleanup()


def _selected(kind: Any) -> str:
    return _CONVERSIONS.get(kind.id, "{}::JSON" if _ONLY_AS_JSON.search(str(kind)) else "{}")
