"""Rows set aside as they come, since a dump has its posts before the topics that explain them."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO

import polars as pl

from earnest.sources.discourse.layout import TABLES

TEXTS = "texts"
"""The `cooked` column of `posts`, batch for batch, so that the rest can be read without it."""

_TIMES = ("created_at", "granted_at", "visited_at", "given_date")
_FIRST_REAL_TIME = datetime(1971, 1, 1, tzinfo=UTC)  # importers write an unknown time as 0


@dataclass(frozen=True)
class Packed:
    table: str
    columns: list[str]
    read: int
    undated: int
    parts: dict[str, bytes]


def pack(table: str, rows: pl.DataFrame) -> Packed:
    """Narrow and compress a batch. This is the costly half of setting it aside, for any worker."""
    layout, columns, read = TABLES[table], rows.columns, rows.height
    rows = rows.with_columns(
        pl.lit(usual, kind).alias(name)
        for name, (kind, usual) in layout.optional.items()
        if name not in rows
    )
    rows = rows.select(*layout.schema).filter(layout.keep)
    times = pl.selectors.by_name(_TIMES, require_all=False)
    latest = datetime.now(UTC) + timedelta(days=366)
    dated = rows.filter(pl.all_horizontal(True, times.is_between(_FIRST_REAL_TIME, latest)))
    frames = {table: dated.drop("cooked", strict=False)}
    if "cooked" in dated:
        frames[TEXTS] = dated.select("cooked")
    parts = {name: _compressed(frame) for name, frame in frames.items()}
    return Packed(table, columns, read, rows.height - dated.height, parts)


def _compressed(frame: pl.DataFrame) -> bytes:
    part = io.BytesIO()
    frame.write_ipc(part, compression="lz4")
    return part.getvalue()


class Shelf:
    """Give it a file with no name: private text lies there until the topics have been read."""

    def __init__(self, file: IO[bytes]) -> None:
        self.columns: dict[str, list[str]] = {}
        """Those that the source has, for each table that it has."""
        self.read = Counter[str]()
        self.skipped: dict[str, Counter[str]] = defaultdict(Counter)
        self._file = file
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, batch: Packed) -> None:
        self.columns[batch.table] = batch.columns
        self.read[batch.table] += batch.read
        self.skipped[batch.table] += {"no time": batch.undated}
        for name, part in batch.parts.items():
            self._spans[name].append((self._file.tell(), self._file.write(part)))

    def parts(self, table: str) -> Iterator[bytes]:
        for start, size in self._spans[table]:
            self._file.seek(start)
            yield self._file.read(size)

    def batches(self, table: str) -> Iterator[pl.DataFrame]:
        return map(pl.read_ipc, self.parts(table))

    def whole(self, table: str) -> pl.DataFrame:
        """All the rows of a table: none, if the source lacks it."""
        empty = pl.DataFrame(schema=TABLES[table].schema).drop("cooked", strict=False)
        return pl.concat([empty, *self.batches(table)])
