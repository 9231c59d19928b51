"""CSV files in which users' text stays text."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

from earnest.schema import CSV_TIME

# Text that already has apostrophes in front gets one more, so that the change can be undone.
_FORMULA = r"^'*(?:[\t\r]|\s*[-+=@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}])"
_NUMBER = r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$"


Table = pl.DataFrame | pl.LazyFrame | Iterable[pl.DataFrame | pl.LazyFrame]
"""A frame, or its pieces in order."""


def pieces_of(table: Table) -> Iterator[pl.LazyFrame]:
    pieces = [table] if isinstance(table, pl.DataFrame | pl.LazyFrame) else table
    return (piece.lazy() for piece in pieces)


def write_csv(table: Table, path: Path) -> None:
    """Write a table, with an apostrophe before any text that a spreadsheet would run as a formula.

    All other text is written as it is, including ids such as `-1` that are plain numbers.
    """
    with path.open("wb", buffering=0) as file:
        for number, piece in enumerate(pieces_of(table)):
            _append(piece, file, with_header=not number)


def _append(frame: pl.LazyFrame, file: IO[bytes], with_header: bool) -> None:
    names = pl.Series(frame.collect_schema().names(), dtype=pl.String)
    headers = pl.select(_inert(pl.lit(names))).to_series()
    (
        frame.with_columns(
            (cs.categorical() | cs.enum()).cast(pl.String),
            cs.float().fill_nan(None),
            cs.datetime(time_zone="*").dt.convert_time_zone("UTC"),
        )
        .with_columns(_inert(cs.string()).name.keep())
        .rename(dict(zip(names, headers, strict=True)))
        .sink_csv(file, include_header=with_header, datetime_format=CSV_TIME)
    )


def _inert(text: pl.Expr) -> pl.Expr:
    formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(formula).then("'" + text).otherwise(text)
