"""One table that comes in several files or sheets."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from earnest.cleaning.cells import is_simple
from earnest.cleaning.columns import find_columns, key
from earnest.cleaning.discourse import HEADERS
from earnest.cleaning.raw import RawTable, distinct


def joined(table: str | None, parts: Sequence[RawTable], mapping: Mapping[str, str]) -> RawTable:
    """The rows of all the parts, whatever the order and spelling of each one's headers."""
    if len(parts) == 1:
        return parts[0]
    renames = _common_headers(table, parts, mapping)
    types: dict[str, set[pl.DataType]] = {}
    for part, names in zip(parts, renames, strict=True):
        for header, dtype in part.frame.collect_schema().items():
            types.setdefault(names[header], set()).add(dtype)
    schema = {name: each.pop() if len(each) == 1 else pl.String() for name, each in types.items()}
    heights = [0] * len(parts)

    def read() -> Iterator[pl.DataFrame]:
        for number, (part, names) in enumerate(zip(parts, renames, strict=True)):
            rows = 0
            for batch in part.batches():
                rows += batch.height
                heights[number] = max(heights[number], rows)
                batch = batch.rename(names)
                yield pl.DataFrame([_as(batch, name, dtype) for name, dtype in schema.items()])

    return RawTable(
        label=f"{parts[0].label} and {len(parts) - 1:,} more",
        frame=pl.LazyFrame(schema=schema),
        separator=";" if any(part.separator == ";" for part in parts) else None,
        read=read,
        parts=parts,
        heights=heights,
    )


def _common_headers(
    table: str | None, parts: Sequence[RawTable], mapping: Mapping[str, str]
) -> list[dict[str, str]]:
    """What each part's headers become: those that first meant the same."""
    first: dict[object, str] = {}
    renames = []
    for part in parts:
        columns = find_columns(table, part, mapping, HEADERS.get(table, ())) if table else {}
        meanings: dict[str, object] = {header: column for column, header in columns.items()}
        keys = [key(header) for header in part.headers]
        for place, header in enumerate(part.headers):
            meaning = meanings.setdefault(header, (keys[place], keys[:place].count(keys[place])))
            first.setdefault(meaning, distinct([*first.values(), header])[-1])
        renames.append({header: first[meaning] for header, meaning in meanings.items()})
    return renames


def _as(batch: pl.DataFrame, name: str, dtype: pl.DataType) -> pl.Series:
    cells: pl.Series | None = batch.get_column(name, default=None)
    if cells is not None and cells.dtype != dtype and cells.dtype == pl.List(pl.String):
        return cells.list.join("|")
    if cells is not None and (cells.dtype == dtype or is_simple(cells.dtype)):
        return cells.cast(dtype)
    return pl.repeat(None, batch.height, dtype=dtype, eager=True).alias(name)
