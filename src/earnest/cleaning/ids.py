"""Ids are opaque text, which must survive what spreadsheets and data frames do to them."""

from collections.abc import Sequence

import polars as pl

from earnest.cleaning.cells import NULL_WORDS, NULLS, trimmed
from earnest.cleaning.sieve import Sieve
from earnest.display import counted
from earnest.provenance import Plain

_PLAIN = r"^[0-9A-Za-z_-]+$"  # with none of the marks that a program leaves on an id
_FLOAT = r"^(-?\d+)[.,]0+$"
_GUARDED = r"""^(?:="(\d+)"|'(-?\d+))$"""  # how exports ask a spreadsheet to leave digits alone
_INERT = r"^'('*[-+=@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}])"  # and to run no formula, as Earnest's do
_ROUND = r"^\d(\.\d)?e\+(0\d|1[0-4])$"  # how R writes 100000, with nothing lost
_PADDED = r"^0\d+$"
_ROUNDED = (
    "is an id that lost its last digits when a program took it for a number. "
    "Export the column again, as text."
)
_NO_IDS = {
    r"^\d([.,]\d+)?[eE]\+\d+$": _ROUNDED,
    r"\n": "runs over several lines, and is no id. Is a quotation mark left open?",
}


def tidy_ids(sieve: Sieve, column: str) -> bool:
    """Make a column of ids text, with 12.0 as 12. Tells whether any has a leading zero."""
    ids, dtype = pl.col(column), sieve.dtype(column)
    if dtype.is_float():
        sieve.set(**{column: ids.fill_nan(None)})
        exact = 2**53 if dtype == pl.Float64 else 2**24
        sieve.refuse(column, ids.abs() > exact, _ROUNDED)
    sieve.as_text(column)
    if dtype.is_integer():
        return False
    # Each step is tried on the distinct ids, and reaches the rows only if it finds something.
    distinct = sieve.rows.select(ids.unique()).collect()
    _refuse_rounded(sieve, column, distinct.to_series())

    def found(condition: pl.Expr) -> bool:
        return bool(distinct.select(condition.any()).item())

    def rewrite(spelling: pl.Expr) -> None:
        nonlocal distinct
        if found(spelling.ne_missing(ids)):
            sieve.set(**{column: spelling})
            distinct = distinct.select(spelling.alias(column))

    if not found(~ids.str.contains(r"^(0|-?[1-9][0-9]*)$")):
        return False
    if found(~ids.str.contains(_PLAIN) | ids.is_in(NULLS)):
        rewrite(trimmed(ids).str.replace(_GUARDED, "$1$2").str.replace(_FLOAT, "$1"))
        rewrite(ids.str.replace(_INERT, "$1"))
        digits = ids.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False).cast(pl.String)
        rewrite(pl.when(ids.str.contains(_ROUND)).then(digits).otherwise(ids))
        sieve.refuse_nested(column, distinct.to_series())
        for pattern, problem in _NO_IDS.items():
            if found(ids.str.contains(pattern)):
                sieve.refuse(column, ids.str.contains(pattern), problem)
                distinct = distinct.filter(~ids.str.contains(pattern))
    if not found(number := ids.str.contains(r"^-?\d+$")):
        return False
    # Among numbers "nan" is a missing id; among names it is somebody.
    nothing = ids.str.to_lowercase().is_in(NULL_WORDS)
    if not found(~nothing & ~number):
        rewrite(pl.when(~nothing).then(ids))
    return found(ids.str.contains(_PADDED))


def _refuse_rounded(sieve: Sieve, column: str, distinct: pl.Series) -> None:
    """Long ids that a float could all hold exactly have been through one, as in a spreadsheet."""
    long = distinct.filter(distinct.str.contains(r"^[0-9]{18,39}$"))
    numbers = set(map(int, long.bottom_k(1000)))
    if len(numbers) >= 5 and all(float(number) == number for number in numbers):
        sieve.refuse(column, pl.col(column).str.contains(r"^\d{18,}$"), _ROUNDED)


def restore_zeros(columns: Sequence[tuple[Sieve, str]]) -> list[str]:
    """Give 7 back its zeros where another table has 007, unless some table has both."""
    spellings = [
        sieve.rows.select(id=pl.col(column).unique())
        .filter(pl.col("id").str.contains(r"^\d+$"))
        .with_columns(bare=pl.col("id").str.strip_chars_start("0"))
        .collect()
        for sieve, column in columns
    ]
    for (sieve, _), ids in zip(columns, spellings, strict=True):
        if twins := ids["bare"].is_duplicated().sum():
            note = f"In the table of {sieve.table}, {twins:,} ids differ only in leading zeros."
            return [Plain(f"{note} They are taken to be different.")]
    longest = pl.col("id").sort_by(pl.col("id").str.len_bytes()).last().over("bare")
    changes = pl.concat(spellings).unique().with_columns(full=longest)
    changes = changes.filter(pl.col("id") != pl.col("full")).sort("id")
    if changes.is_empty():
        return []
    for sieve, column in columns:
        sieve.set(**{column: pl.col(column).replace(changes["id"], changes["full"])})
    restored = counted(len(changes), "id")
    return [Plain(f"One table had lost the leading zeros of {restored}, which are restored.")]
