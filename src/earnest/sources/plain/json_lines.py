"""JSON Lines, with one object to a line, and a JSON array of the same objects."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from earnest.cleaning.raw import RawTable
from earnest.cleaning.records import IRREGULAR, keys_in, members_in, members_of
from earnest.cleaning.spill import replayed
from earnest.display import quoted
from earnest.errors import InputError
from earnest.options.reading import ReadOptions
from earnest.sources.plain.json_arrays import as_lines, needs_lines
from earnest.sources.plain.streams import TextFile, count

REPLAYED_BYTES = 4 << 20
"""A smaller file is unpacked again, since a log may have more pages than can be held open."""


class NoObjectsError(InputError):
    """A file of JSON with nothing in it, as a quiet hour of a log leaves."""


def open_json(path: Path, options: ReadOptions) -> RawTable:
    """A file's objects as rows of text, under every key that any of them has."""
    file = TextFile(path, options.encoding)
    with file.open() as text:
        start = text.read(1 << 16).lstrip()
        decode = text.newlines == "\r"
    # The keys take one pass and the rows another, and what is slow to unpack is unpacked once.
    blocks: Callable[[], Iterator[bytes]] = partial(file.blocks, decode=decode)
    if arrayed := needs_lines(start):
        blocks = partial(as_lines, file)
    slow = arrayed or path.suffix.lower() in (".bz2", ".xz", ".zip")
    if slow and path.stat().st_size > REPLAYED_BYTES:
        blocks = replayed(blocks())
    keys: dict[str, None] = {}
    lines = [1]
    for block in blocks():
        try:
            keys |= dict.fromkeys(keys_in(block))
        except IRREGULAR:
            keys |= {name: None for record in _records(file, block, lines[-1]) for name in record}
        lines.append(lines[-1] + count(block, "\n"))
    if not keys:
        raise NoObjectsError(f"{path.name} is empty. Export it again.")

    def pick(names: Sequence[str]) -> Iterator[pl.DataFrame]:
        for block, line in zip(blocks(), lines, strict=False):
            try:
                columns = members_in(block, names)
            except IRREGULAR:
                columns = members_of(list(_records(file, block, line)), names)
            yield pl.DataFrame(columns)

    frame = pl.LazyFrame(schema=dict.fromkeys(keys, pl.String))
    return RawTable(label=path.name, frame=frame, read=partial(pick, list(keys)), pick=pick)


def _records(file: TextFile, block: bytes, first_line: int) -> Iterator[dict[str, Any]]:
    """Read line by line, which bears with NaN, and can name the line that is at fault."""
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
