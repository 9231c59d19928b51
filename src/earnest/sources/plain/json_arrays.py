"""A JSON array of objects, turned into JSON Lines in bounded memory."""

import json
import re
from collections.abc import Iterator

from earnest.display import quoted
from earnest.errors import InputError
from earnest.sources.plain.streams import BLOCK_BYTES, MAX_LINE_BYTES, TextFile

# Pages of an export that were joined end to end are one array.
_BETWEEN = re.compile(r"[\s,\[\]]*")


def as_lines(file: TextFile) -> Iterator[bytes]:
    """The array's objects, one to a line, some at a time."""
    decode, held, done = json.JSONDecoder().raw_decode, "", 0
    with file.open() as text:
        while len(held) <= MAX_LINE_BYTES and (more := text.read(BLOCK_BYTES)):
            held, end, lines = held + more.replace("\n", " "), 0, []
            while held.startswith("{", start := _skip(held, end)):
                try:
                    end = decode(held, start)[1]
                except (ValueError, RecursionError):
                    break
                lines.append(held[start:end])
            held, done = held[end:], done + len(lines)
            if lines:
                yield "\n".join([*lines, ""]).encode()
    rest = held[_skip(held, 0) :]
    if rest or len(held) > MAX_LINE_BYTES or not held.rstrip().endswith("]"):
        raise InputError(
            f"{file.path.name}, item {done + 1}: {quoted(rest)} is not a whole JSON object of up "
            f"to {MAX_LINE_BYTES >> 20} MB. The array must hold one object for each row. If this "
            "is its end, the file was cut short."
        )


def _skip(text: str, at: int) -> int:
    return between.end() if (between := _BETWEEN.match(text, at)) else at
