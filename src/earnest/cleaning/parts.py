"""One table that comes in several files or sheets."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from earnest.cleaning.cells import is_simple
from earnest.cleaning.columns import find_columns, key
from earnest.cleaning.discourse import HEADERS
from earnest.cleaning.raw import RawTable, distinct
from earnest.cleaning.records import as_json, has_text
from earnest.errors import InputError

_FEW_ROWS = 5_000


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

    def pick(wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
        held: list[pl.DataFrame] = []
        waiting = 0
        for number, (part, names) in enumerate(zip(parts, renames, strict=True)):
            rows = 0
            for batch in part.batches(only=[old for old, new in names.items() if new in wanted]):
                rows += batch.height
                heights[number] = max(heights[number], rows)
                cells = {names[each.name]: each for each in batch}
                columns = [_as(cells.get(name), batch.height, schema[name]) for name in wanted]
                held.append(pl.DataFrame(dict(zip(wanted, columns, strict=True))))
                # A log may have a small file for every hour, and each batch has a fixed cost.
                if (waiting := waiting + batch.height) >= _FEW_ROWS:
                    yield pl.concat(held, rechunk=True)
                    held, waiting = [], 0
        if held:
            yield pl.concat(held, rechunk=True)

    return RawTable(
        label=f"{parts[0].label} and {len(parts) - 1:,} more",
        frame=pl.LazyFrame(schema=schema),
        separator=";" if any(part.separator == ";" for part in parts) else None,
        read=partial(pick, list(schema)),
        pick=pick if all(part.pick for part in parts) else None,
        parts=parts,
        heights=heights,
    )


def _common_headers(
    table: str | None, parts: Sequence[RawTable], mapping: Mapping[str, str]
) -> list[dict[str, str]]:
    """What each part's headers become: those that first meant the same."""
    first: dict[object, str] = {}
    renames = []
    for part, columns in zip(parts, _columns_of(table, parts, mapping), strict=True):
        headers = part.headers
        meanings: dict[str, object] = {h: column for column, h in columns.items() if h in headers}
        keys = [key(header) for header in headers]
        for place, header in enumerate(headers):
            meaning = meanings.setdefault(header, (keys[place], keys[:place].count(keys[place])))
            if meaning not in first:
                first[meaning] = distinct([*first.values(), header])[-1]
        renames.append({header: first[meaning] for header, meaning in meanings.items()})
    return renames


def _columns_of(
    table: str | None, parts: Sequence[RawTable], mapping: Mapping[str, str]
) -> list[dict[str, str]]:
    """Each part's columns; none where its headers are to go by their names alone."""
    unmatched: list[dict[str, str]] = [{}] * len(parts)
    if table is None:
        return unmatched
    found, faults = [], []
    for part in parts:
        try:
            found.append(find_columns(table, part, mapping, HEADERS.get(table, ())))
        except InputError as fault:
            faults.append(fault)
    if not all(part.pick for part in parts):
        if faults and found:
            raise faults[0]
        # What no header gives may yet be found among the nested fields of the whole.
        return found or unmatched
    # A file of JSON may lack a key just because none of its rows has a use for it.
    meanings = {(column, header) for columns in found for column, header in columns.items()}
    rivals = (Counter(c for c, header in meanings if header in part.headers) for part in parts)
    return unmatched if faults or any(len(each) < each.total() for each in rivals) else found


def _as(cells: pl.Series | None, height: int, dtype: pl.DataType) -> pl.Series:
    if cells is not None and (cells.dtype == dtype or is_simple(cells.dtype)):
        return cells.cast(dtype)
    if cells is not None and cells.dtype == pl.List(pl.String):
        return cells.list.join("|")
    if cells is not None and cells.dtype.is_nested() and has_text(cells.dtype):
        return as_json(cells)
    return pl.repeat(None, height, dtype=dtype, eager=True)
