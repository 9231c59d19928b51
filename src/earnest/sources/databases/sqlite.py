"""SQLite files."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from earnest.cleaning.raw import distinct
from earnest.sources.databases.connection import BATCH_ROWS, Connection, identifier, subquery


class Sqlite(Connection):
    error = sqlite3.Error

    def __init__(self, path: Path) -> None:
        path = path.resolve()
        # A reader of a database in WAL mode makes files beside it, unless it is immutable.
        frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        self._database = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={frozen:d}", uri=True)
        self._database.execute("BEGIN")

    def names(self) -> list[str]:
        listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        return [
            name for (name,) in self._database.execute(f"{listing} AND name NOT GLOB 'sqlite_*'")
        ]

    def columns(self, name: str) -> list[str]:
        return self._headers(f"SELECT * FROM {identifier(name)}")

    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        """All as text, since any cell may have any type."""
        headers = self._headers(query)
        cells = ", ".join(
            f"CASE typeof({cell}) WHEN 'blob' THEN lower(hex({cell})) ELSE {cell} END"
            for cell in map(identifier, headers)
        )
        names = distinct(headers)
        yield pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        cursor = self._database.execute(f"SELECT {cells} FROM {subquery(query)}")
        while rows := cursor.fetchmany(BATCH_ROWS):
            columns = zip(names, zip(*rows, strict=True), strict=True)
            yield pl.DataFrame([pl.Series(*column, pl.String, strict=False) for column in columns])

    def _headers(self, query: str) -> list[str]:
        cursor = self._database.execute(f"SELECT * FROM {subquery(query)} LIMIT 0")
        return [column[0] for column in cursor.description]

    def close(self) -> None:
        self._database.close()
