"""What cells say when they say nothing, yes or no."""

import polars as pl

NULLS = ["", "NULL", "\\N", "#N/A", "<NA>", "[deleted]"]
"""How databases, spreadsheets, pandas and Reddit write nothing. No one is called by these."""

NULL_WORDS = ["null", "none", "nil", "na", "n/a", "nan", "nat", "-", "–", "—"]
"""Nothing where a number or a time belongs, in any letter case, though each could be a name."""

TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}

SPACES = " \0\t\r\n\u00a0\u202f\u200b\ufeff"


def is_simple(dtype: pl.DataType) -> bool:
    """Whether each value of a type is one that can be written as text."""
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Duration, pl.Object)


def trimmed(text: pl.Expr) -> pl.Expr:
    """Text without surrounding spaces; null where it says nothing."""
    text = text.str.strip_chars(SPACES)
    return pl.when(~text.is_in(NULLS)).then(text)


def is_blank(text: pl.Expr) -> pl.Expr:
    """Whether a cell holds no number and no time. MySQL writes no date as zeros."""
    text = trimmed(text).str.to_lowercase()
    return text.is_null() | text.is_in(NULL_WORDS) | text.str.starts_with("0000-00-00")


def fingerprint(ids: pl.Expr) -> pl.Expr:
    """Eight bytes that stand for a row's id, which is only ever compared; null if it has none."""
    text = ids.cast(pl.String).str.strip_chars().str.strip_suffix(".0")
    return pl.when(~text.is_in([*NULLS, *NULL_WORDS, "None", "NaN", "NA", "N/A"])).then(text.hash())


def code(column: str) -> pl.Expr:
    """A flag or a small number as plain text, however it was typed or written."""
    text = pl.col(column).cast(pl.String).str.strip_chars().str.to_lowercase()
    return text.str.replace(r"[.,]0+$", "")
