"""CSV files in which users' text stays text."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from earnest.schema import CSV_TIME

# Text that already has apostrophes in front gets one more, so that the change can be undone.
_FORMULA = r"^'*(?:[\t\r]|\s*[-+=@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}])"
_NUMBER = r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$"


def write_csv(frame: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    """Write a table, with an apostrophe before any text that a spreadsheet would run as a formula.

    All other text is written as it is, including ids such as `-1` that are plain numbers.
    """
    frame = frame.lazy()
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
        .sink_csv(path, datetime_format=CSV_TIME)
    )


def _inert(text: pl.Expr) -> pl.Expr:
    formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(formula).then("'" + text).otherwise(text)
