"""JSON objects into columns of text, without decoding the members that nobody wants."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any

import polars as pl
from msgspec import Raw, defstruct
from msgspec.json import Decoder

IRREGULAR = (ValueError, RecursionError, pl.exceptions.PolarsError)
"""What these functions raise at anything but strict JSON objects."""

_OBJECTS = Decoder(dict[str, Raw])
_FEW = 2000
"""Up to so many rows, all columns are decoded together, to pay a query's fixed cost once."""

_CELL = pl.col("cells")
_STRING, _OTHER = (
    pl.when(_CELL.str.starts_with('"')).then(_CELL),
    pl.when(_CELL != "null").then(_CELL),
)
_UNESCAPED = _STRING.str.json_decode(pl.String).fill_null(_OTHER)
_UNQUOTED = _STRING.str.strip_prefix('"').str.strip_suffix('"').fill_null(_OTHER)


def keys_in(objects: bytes) -> list[str]:
    """Every key of some JSON objects, in order of appearance."""
    merged: dict[str, Raw] = {}
    for each in _OBJECTS.decode_lines(objects):
        merged |= each
    return list(merged)


def members_in(objects: bytes, keys: Sequence[str]) -> list[pl.Series]:
    """A column for each key, and a row for each object. What is nested stays JSON text.

    Polars' own reader would not do: it leaves the backslashes in nested text unescaped.
    """
    records = _decoder(tuple(keys)).decode_lines(objects)
    members = [map(attrgetter(f"m{place}"), records) for place in range(len(keys))]
    if (rows := len(records)) > _FEW:
        return [_texts(values).alias(key) for key, values in zip(keys, members, strict=True)]
    cells = _texts(chain.from_iterable(members))
    return [cells.slice(place * rows, rows).alias(key) for place, key in enumerate(keys)]


def members_of(records: Sequence[dict[str, Any]], keys: Sequence[str]) -> list[pl.Series]:
    """The same, from objects that are decoded already."""
    return [pl.Series(key, [as_text(each.get(key)) for each in records], pl.String) for key in keys]


def as_text(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    # Text that was cut to length can end in half an emoji.
    return text.encode(errors="replace").decode()


def has_text(dtype: pl.DataType) -> bool:
    """Whether a type can be written as text or JSON, as bytes at any depth cannot."""
    return not re.search(r"(?<!')\b(Binary|Duration|Object)\b", str(dtype))


def as_json(cells: pl.Series) -> pl.Series:
    """Typed lists and records as JSON text."""
    wrapped = cells.to_frame("v").select(pl.struct("v").struct.json_encode()).to_series()
    text = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    return text.set(cells.is_null(), None).alias(cells.name)


@lru_cache(64)
def _decoder(keys: tuple[str, ...]) -> Decoder[Any]:
    names = {f"m{n}": key for n, key in enumerate(keys)}
    fields = [(name, Raw, Raw(b"null")) for name in names]
    return Decoder(defstruct("Record", fields, rename=names, gc=False))


def _texts(values: Iterable[Any]) -> pl.Series:
    """Strings without their quotation marks, and other JSON as it is written."""
    # No JSON holds a bare zero byte.
    cells = pl.Series("cells", [b"\0".join(values).decode()]).str.split("\0").explode()
    escaped = cells.str.contains(r'^".*\\').any()
    return cells.to_frame().select(_UNESCAPED if escaped else _UNQUOTED).to_series()
