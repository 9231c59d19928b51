"""The text in which PostgreSQL copies rows out, both from a server and into a dump."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from earnest.schema import TIME

BLOCK_BYTES = 8 << 20

_ESCAPES = {
    f"\\{letter}": meant for letter, meant in zip("\\bfnrtv", "\\\b\f\n\r\t\v", strict=True)
}


def parse(lines: bytes, columns: Sequence[str], wanted: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """The `wanted` columns of some whole lines. Lines that do not fit raise `ValueError`."""
    from pyarrow import BufferReader, csv

    if not lines:
        return pl.DataFrame(schema=wanted)
    written = {name: pl.String() if kind.is_temporal() else kind for name, kind in wanted.items()}
    table = csv.read_csv(
        BufferReader(lines),
        csv.ReadOptions(column_names=columns, use_threads=False, block_size=len(lines) + 1),
        csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(
            include_columns=list(wanted),
            column_types=pl.DataFrame(schema=written).to_arrow().schema,
            null_values=["\\N"],
            strings_can_be_null=True,
            true_values=["t"],
            false_values=["f"],
        ),
    )
    return pl.DataFrame([_value(name, table[name], kind) for name, kind in wanted.items()])


def _value(name: str, cells: Any, kind: pl.DataType) -> pl.Series:
    if kind.is_temporal():
        return moments(cells).cast(kind).alias(name)
    column = pl.Series(name, cells)
    return column.str.replace_many(_ESCAPES) if kind == pl.String else column


def moments(text: Any) -> pl.Series:
    """An Arrow array of ISO times, as UTC where they have no offset. `infinity` is no time."""
    from pyarrow import ArrowInvalid, compute, timestamp

    try:
        return pl.Series(compute.cast(text, timestamp("us"))).cast(TIME)
    except ArrowInvalid:
        forms = ("%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d")
        parsed = (pl.first().str.strptime(TIME, form, strict=False) for form in forms)
        return pl.Series(text).to_frame().select(pl.coalesce(parsed)).to_series()
