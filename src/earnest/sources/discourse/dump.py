"""The rows in the plain SQL that `pg_dump` writes."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import polars as pl

from earnest.errors import InputError
from earnest.sources import copy_text
from earnest.sources.discourse.importer import Batch
from earnest.sources.discourse.layout import wanted

_COPY = re.compile(rb"\nCOPY ([^\n(]+) \(([^\n]*)\) FROM stdin;\r?(?=\n)")
_END_OF_ROWS = b"\n\\."  # a backslash in a value is doubled, so no row starts like this
_END_OF_DUMP = b"\n-- PostgreSQL database dump complete"
_LONGEST_ROW = 256 << 20


class Unfinished(Exception):  # noqa: N818 (it reads as the state of the dump)
    """The dump stops before its last line."""


def batches_in(sql: IO[bytes], name: str) -> Iterator[Batch]:
    """The rows of the tables that are wanted. The other tables are only stepped over."""
    seen: set[str] = set()
    for table, columns, lines, first in _sections(sql):
        if not (schema := wanted(table, columns)):
            continue
        if first and table in seen:
            raise InputError(
                f"{name} holds two tables of {table}, so perhaps several forums. Make a backup of "
                "one, under Admin > Backups."
            )
        seen.add(table)
        yield table, partial(_rows, f"{name}, table {table}", bytes(lines), columns, schema)


def _rows(
    label: str, lines: bytes, columns: list[str], schema: dict[str, pl.DataType]
) -> pl.DataFrame:
    try:
        return copy_text.parse(lines, columns, schema)
    except ValueError:
        # The parser would quote the row, which may be private.
        raise InputError(
            f"{label} has a row that does not fit its columns. The file is damaged or was edited: "
            "download the backup again, and give it as it is."
        ) from None


def _sections(sql: IO[bytes]) -> Iterator[tuple[str, list[str], memoryview, bool]]:
    """A table, its columns, some whole lines of it, and whether they are its first."""
    table, columns, first, complete = None, list[str](), False, False
    while start := sql.read(copy_text.BLOCK_BYTES):
        # Every block starts with a line feed, so that a mark is found on its first line too.
        block, at = b"".join((b"\n", start, sql.readline(_LONGEST_ROW))), 0
        while True:
            if table is None:
                if not (copy := _COPY.search(block, at)):
                    complete |= block.find(_END_OF_DUMP, at) >= 0
                    break
                heading, listing = (each.decode(errors="replace") for each in copy.groups())
                table = heading.replace('"', "").removeprefix("public.")
                columns, first, complete = listing.replace('"', "").split(", "), True, False
                at = copy.end()
            end = block.find(_END_OF_ROWS, at)
            if end < 0 and not block.endswith(b"\n"):
                raise Unfinished
            yield table, columns, memoryview(block)[at + 1 : end + 1 if end >= 0 else None], first
            first = False
            if end < 0:
                break
            table, at = None, end + 1
    if not complete:
        raise Unfinished
