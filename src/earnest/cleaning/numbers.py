"""Numbers as people write them."""

from collections.abc import Callable, Iterable

import polars as pl

from earnest.cleaning.cells import SPACES

# 1,234 is a thousand and more in London, and little more than one in Berlin.
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def _pattern(mark: str) -> str:
    group = "[,' ]" if mark == "." else "[.' ]"
    whole = rf"\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}}"
    return rf"^[+-]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.normalize("NFKC").str.strip_chars(SPACES).str.strip_prefix("'")
    return text.str.replace_many(["’", "−"], ["'", "-"])


def _read(text: pl.Series, mark: str) -> pl.Series:
    bare = text.str.replace_all("[,' ]" if mark == "." else "[.' ]", "").str.replace(",", ".")
    return bare.cast(pl.Float64, strict=False).set(~text.str.contains(_pattern(mark)), None)


def parse_numbers(text: pl.Series, decimal_mark: Callable[[int], str]) -> pl.Series:
    """Text as floats, null where it is no number.

    `decimal_mark` is called only if a value reads differently under the two marks, with its place.
    """
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return whole.cast(pl.Float64)
    text = _tidy(text)
    point, comma = _read(text, "."), _read(text, ",")
    if (either := text.str.contains(_EITHER)).any() and decimal_mark(either.arg_true()[0]) == ",":
        return comma.fill_null(point)
    return point.fill_null(comma)


def decimal_marks(cells: Iterable[pl.Series]) -> set[str]:
    """The decimal marks that some value proves, by being a number under that mark alone."""
    marks = set()
    for text in map(_tidy, cells):
        point, comma = (text.str.contains(_pattern(mark)) for mark in ".,")
        marks |= {"."} if (point & ~comma).any() else set()
        marks |= {","} if (comma & ~point).any() else set()
    return marks
