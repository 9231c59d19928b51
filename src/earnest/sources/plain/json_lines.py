"""JSON Lines, with one object to a line, and a JSON array of the same objects."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from earnest.cleaning.raw import RawTable
from earnest.cleaning.spill import replayed
from earnest.display import quoted
from earnest.errors import InputError
from earnest.options.reading import ReadOptions
from earnest.sources.plain.json_arrays import as_lines
from earnest.sources.plain.streams import TextFile, count


def open_json(path: Path, options: ReadOptions) -> RawTable:
    """A file's objects as rows of text, under every key that any of them has."""
    file = TextFile(path, options.encoding)
    with file.open() as text:
        start = text.read(1 << 16).lstrip()
        decode = text.newlines == "\r"
    # The keys take one pass and the rows another, and what is slow to unpack is unpacked once.
    blocks: Callable[[], Iterator[bytes]] = partial(file.blocks, decode=decode)
    if start.startswith("["):
        blocks = replayed(as_lines(file))
    elif path.suffix.lower() in (".bz2", ".xz", ".zip"):
        blocks = replayed(blocks())
    keys: dict[str, None] = {}
    irregular: dict[int, int] = {}
    line = 1
    for number, block in enumerate(blocks()):
        try:
            names: Iterable[str] = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
        except (pl.exceptions.PolarsError, OSError):
            names = {name: None for record in _records(file, block, line) for name in record}
            irregular[number] = line
        keys |= dict.fromkeys(names)
        line += count(block, "\n")
    if not keys:
        raise InputError(f"{path.name} is empty. Export it again.")
    schema = dict.fromkeys(keys, pl.String)

    def read() -> Iterator[pl.DataFrame]:
        for number, block in enumerate(blocks()):
            if number in irregular:
                records = _records(file, block, irregular[number])
                rows = [[_text(record.get(name)) for name in keys] for record in records]
                yield pl.DataFrame(rows, schema, orient="row")
            else:
                yield pl.read_ndjson(block, schema=schema)

    return RawTable(label=path.name, frame=pl.LazyFrame(schema=schema), read=read)


def _records(file: TextFile, block: bytes, first_line: int) -> Iterator[dict[str, Any]]:
    """Read line by line. Unlike Polars, this can name the line that is at fault."""
    try:
        lines = block.decode().split("\n")
    except UnicodeError as error:
        raise file.wrong_encoding(error) from error
    for number, line in enumerate(lines, first_line):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{file.path.name}, line {number}: {quoted(line.strip())} is not a whole JSON "
                "object. JSON Lines has one object to a line, and nothing round them. If this is "
                "the last line, the file was cut short. If the file is CSV, name it so, as in "
                "actions.csv or actions.csv.gz."
            )
        yield record


def _text(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Text that was cut to length can end in half an emoji.
    return text.encode(errors="replace").decode()
