"""Dotted paths into nested cells, whether those are typed records or JSON text.

A path is never split in advance, since keys hold dots too: each object is asked for every
beginning of what is left of the path. `a|b` is `a`, or `b` in the rows that lack it.
"""

import json
import re
from ast import literal_eval
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from earnest.cleaning.cells import is_simple, trimmed
from earnest.cleaning.records import IRREGULAR, as_json, as_text, has_text, members_in, members_of

NESTED = r"""^\s*(\{\s*["']|\[\s*[\[{"'])"""
"""How the text of a list or a record begins."""

_LANGUAGE = re.compile(r"(?!id$)([a-z]{2}|und)([-_][A-Za-z0-9]{2,8})*")
_TYPED_VALUE = re.compile(r"(string|int|float|double|bool)_?value|set_timestamp_micros", re.I)
_DEEPEST = 8


def roots(path: str, headers: Iterable[str]) -> list[str]:
    """The headers of the columns that a path leads into."""
    starts = {start for each in _choices(path) for start in _beginnings(each)}
    return [header for header in headers if header.strip() in starts]


def extract(rows: pl.DataFrame, paths: Collection[str]) -> list[pl.Series]:
    """What each path leads to, as text; null in the rows where it leads nowhere."""
    found = defaultdict(list)
    outermost = (cells.alias(cells.name.strip()) for cells in rows)
    for choice, cells in _reach(outermost, {each for path in paths for each in _choices(path)}):
        found[choice].append(cells)
    columns = []
    for path in paths:
        values = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
        for cells in (cells for each in _choices(path) for cells in found[each]):
            if values.count():
                said = values.to_frame("v").select(trimmed(pl.col("v")).is_not_null()).to_series()
                cells = values.zip_with(said, cells)
            values = cells
        columns.append(values.alias(path))
    return columns


def fields_in(rows: pl.DataFrame) -> dict[str, list[str]]:
    """The path of every plain value in a few rows, with the values that it has."""
    fields: dict[str, list[str]] = defaultdict(list)

    def walk(path: str, value: Any, depth: int) -> None:
        nested = isinstance(value, str) and re.match(NESTED, value)
        value = _unwrapped(_decoded(value) or value if nested else value)
        if not isinstance(value, dict | list):
            if text := as_text(value):
                fields[path].append(text)
        elif depth < _DEEPEST:
            for name, member in _keyed(value).items():
                walk(f"{path}.{name}", member, depth + 1)

    for column in (each for each in rows if has_text(each.dtype)):
        for cell in _text(column.alias("cells")):
            walk(column.name.strip(), cell, 0)
    return dict(fields)


def _choices(path: str) -> list[str]:
    return [each.strip() for each in path.split("|")]


def _beginnings(path: str) -> list[str]:
    return [path[: dot.start()] for dot in re.finditer(r"\.", path)] + [path]


def _reach(members: Iterable[pl.Series], paths: Collection[str]) -> Iterator[tuple[str, pl.Series]]:
    for member in members:
        # Polars would take a key such as ^a$ for a pattern.
        cells, start = member.alias("cells"), f"{member.name}."
        if member.name in paths and has_text(cells.dtype):
            yield member.name, _plain(_text(cells))
        rests = {path.removeprefix(start) for path in paths if path.startswith(start)}
        if rests and cells.count():
            keys = sorted({key for rest in rests for key in _beginnings(rest)})
            yield from ((start + rest, found) for rest, found in _reach(_open(cells, keys), rests))


def _open(cells: pl.Series, keys: list[str]) -> Iterable[pl.Series]:
    """The members of each cell that have these keys."""
    if cells.dtype == pl.Struct:
        return cells.struct.unnest()
    if not has_text(cells.dtype):
        return []
    text = _text(cells).str.strip_chars().fill_null("")
    if not text.str.starts_with("[").any():
        whole = text.str.starts_with("{") & text.str.ends_with("}")
        with suppress(*IRREGULAR):
            objects = text.set(~whole, "{}").str.join("\n").cast(pl.Binary).item()
            if len((members := members_in(objects, keys))[0]) == len(cells):
                return members
    return members_of([_keyed(_decoded(cell)) for cell in text], keys)


def _text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String) if is_simple(cells.dtype) else as_json(cells)


def _plain(text: pl.Series) -> pl.Series:
    """The one value of each record that only wraps one. Any other record stays as it is."""
    records = text.filter(text.str.starts_with("{")).unique()
    if records.is_empty():
        return text
    values = [_unwrapped(_decoded(each) or each) for each in records]
    plain = [r if isinstance(v, dict) else as_text(v) for r, v in zip(records, values, strict=True)]
    return text.replace(records, pl.Series(plain, dtype=pl.String))


def _decoded(text: str | None) -> Any:
    """A list or a record, in JSON or as pandas writes one into a CSV file; else None."""
    if text and text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_float=str, parse_constant=lambda _: None)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return literal_eval(text.strip())
    return None


def _keyed(value: Any) -> dict[str, Any]:
    """A list of keys with values goes by those keys, and any other list by place, from 0."""
    if not isinstance(value, list):
        return value if isinstance(value, dict) else {}
    pairs = [each for each in value if isinstance(each, dict) and "value" in each]
    named = {str(n): each["value"] for each in pairs if (n := each.get("key") or each.get("name"))}
    return named or {str(place): each for place, each in enumerate(value)}


def _unwrapped(value: Any) -> Any:
    """Of a value with a slot for each type, the filled one. Of a language map, the English."""
    if not isinstance(value, dict) or not value:
        return value
    filled = {str(key): each for key, each in value.items() if each is not None}
    if all(map(_TYPED_VALUE.fullmatch, filled)):
        return next((each for key, each in filled.items() if key.lower().endswith("value")), None)
    if all(_LANGUAGE.fullmatch(key) and isinstance(each, str) for key, each in filled.items()):
        return filled[min(filled, key=lambda tag: (tag != "en-US", not tag.startswith("en"), tag))]
    return value
