"""The text in which PostgreSQL copies rows out, both from a server and into a dump."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from earnest.schema import TIME

BLOCK_BYTES = 8 << 20

_ESCAPES = {
    f"\\{letter}": meant for letter, meant in zip("\\bfnrtv", "\\\b\f\n\r\t\v", strict=True)
}
_NO_MARKS = bytes(range(256)).translate(None, b"\t\n")
_TRUTH = {"t": True, "f": False}
_FORMS = {
    "%Y-%m-%d %H:%M:%S.%6f": (26, 26),
    "%Y-%m-%d": (10, 10),
    "%Y-%m-%d %H:%M:%S": (19, 19),
    "%Y-%m-%d %H:%M:%S%.f%#z": (22, 40),
    "%Y-%m-%d %H:%M:%S%.f": (21, 40),
    "%Y-%m-%dT%H:%M:%S%.f": (19, 40),
    "%Y-%m-%d %H:%M": (16, 16),
    "%Y-%m-%dT%H:%M": (16, 16),
}
"""With their least and greatest lengths. Polars is fast where a fixed width fits, and else slow."""


def parse(lines: bytes, columns: Sequence[str], wanted: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """The `wanted` columns of some whole lines. Lines that do not fit raise `ValueError`."""
    if not _all_have(lines, len(columns)):
        raise ValueError("a line has too few or too many cells")
    places = {str(columns.index(name)): name for name in wanted}
    try:
        cells = pl.read_csv(
            "\t".join(map(str, range(len(columns)))).encode() + b"\n" + lines,
            columns=list(places),
            separator="\t",
            quote_char=None,
            null_values="\\N",
            empty_string_is_null=False,
            infer_schema=False,
        ).rename(places)
        return pl.DataFrame([_value(cells[name], kind) for name, kind in wanted.items()])
    except pl.exceptions.PolarsError as error:
        raise ValueError("a cell does not fit its column") from error


def _all_have(lines: bytes, width: int) -> bool:
    """Whether every line has so many cells. Polars would fill up a short one."""
    ends = np.flatnonzero(np.frombuffer(lines.translate(None, _NO_MARKS), np.uint8) == ord("\n"))
    return bool((np.diff(ends, prepend=-1) == width).all())


def _value(cells: pl.Series, kind: pl.DataType) -> pl.Series:
    if kind.is_temporal():
        return moments(cells).cast(kind)
    if kind == pl.Boolean:
        return cells.replace_strict(_TRUTH, return_dtype=kind)
    return cells.str.replace_many(_ESCAPES) if kind == pl.String else cells.cast(kind)


def moments(text: pl.Series) -> pl.Series:
    """ISO times, as UTC where they have no offset. `infinity` is no time."""
    times = pl.Series(text.name, dtype=TIME).clear(len(text))
    for form, lengths in _FORMS.items():
        if times.null_count() == text.null_count():
            break
        left = text.set(times.is_not_null() | ~text.str.len_bytes().is_between(*lengths), None)
        read = left.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        times = times.fill_null(read.cast(TIME))
    return times
