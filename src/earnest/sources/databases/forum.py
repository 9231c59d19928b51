"""A database that is Discourse's own, which is read as its backup would be."""

from collections.abc import Generator
from functools import partial

import polars as pl

from earnest.cleaning.cells import code
from earnest.sources.copy_text import moments
from earnest.sources.databases.connection import Connection, identifier
from earnest.sources.discourse.importer import Batch
from earnest.sources.discourse.layout import TABLES, wanted


def is_forum(database: Connection) -> bool:
    """Whether it holds Discourse's tables as they are, and not an export of them."""
    names = set(database.names())
    columns = set(database.columns("posts") if "posts" in names else ())
    if not {"topic_id", "post_number"} <= columns:
        return False
    own = names & {"post_actions", "user_badges"} and not names & {"actions", "awards"}
    # Discourse's API gives posts most of their columns, but not this one.
    return bool(own) or "last_version_at" in columns


def forum_batches(database: Connection) -> Generator[Batch]:
    """Only the columns that are needed leave the database."""
    for table in sorted(TABLES.keys() & database.names()):
        if schema := wanted(table, database.columns(table)):
            query = f"SELECT {', '.join(map(identifier, schema))} FROM {identifier(table)}"
            for rows in database.batches(query):
                yield table, partial(_typed, rows, schema)


def _typed(rows: pl.DataFrame, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    def typed(cells: pl.Series, kind: pl.DataType) -> pl.Series | pl.Expr:
        if kind == pl.Boolean:
            return code(cells.name).is_in(["true", "t", "1"])
        if kind.is_temporal() and cells.dtype == pl.String:
            return moments(cells)
        return cells.cast(kind, strict=False)

    return rows.select(typed(rows[name], kind) for name, kind in schema.items())
