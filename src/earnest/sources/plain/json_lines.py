"""JSON Lines: one object to a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from earnest.cleaning.raw import RawTable
from earnest.display import quoted
from earnest.errors import InputError
from earnest.options.reading import ReadOptions
from earnest.sources.plain.streams import TextFile


def open_json_lines(path: Path, options: ReadOptions) -> RawTable:
    """A file's objects as rows of text, under every key that any of them has."""
    file = TextFile(path, options.encoding)
    source = file.for_polars(copy=file.encoding == "utf-8-sig")
    try:
        keys = pl.scan_ndjson(source, infer_schema_length=None).collect_schema().names()
        irregular = False
    except (pl.exceptions.PolarsError, OSError):
        keys = list({name: None for record in _records(file) for name in record})
        irregular = True
    if not keys:
        raise InputError(f"{path.name} is empty. Export it again.")
    schema = dict.fromkeys(keys, pl.String)

    def rows() -> Iterator[list[str | None]]:
        return ([_text(record.get(name)) for name in keys] for record in _records(file))

    frame = pl.LazyFrame(schema=schema) if irregular else pl.scan_ndjson(source, schema=schema)
    return RawTable(label=path.name, frame=frame, careful_rows=rows, irregular=irregular)


def _records(file: TextFile) -> Iterator[dict[str, Any]]:
    """Read line by line. Unlike Polars, this can name the line that is at fault."""
    with file.open() as text:
        for number, line in enumerate(text, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(
                    f"{file.path.name}, line {number}: {quoted(line.strip())} is not a whole "
                    "JSON object. JSON Lines has one object to a line, and nothing round them. "
                    "If this is the last line, the file was cut short."
                )
            yield record


def _text(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Text that was cut to length can end in half an emoji.
    return text.encode(errors="replace").decode()
