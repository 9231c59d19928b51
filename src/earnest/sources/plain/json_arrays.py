"""JSON objects that are not one to a line, turned into JSON Lines in bounded memory."""

import json
import re
from collections.abc import Iterator

from earnest.display import quoted
from earnest.errors import InputError
from earnest.sources.plain.streams import BLOCK_BYTES, MAX_LINE_BYTES, TextFile

_MEMBER = r'"[^"]+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.-]+)'
# An API wraps each page of a log, as xAPI does in {"statements": [...], "more": "..."}.
_PAGE = r'\{\s*(?:"more"\s*:\s*(?:"[^"]*"|null)\s*,\s*)?"(?:statements|events)"\s*:\s*\['
_END = rf"\](?:(?:\s*,\s*{_MEMBER})*\s*\}})?"
# Pages of an export that were joined end to end are one array.
_BETWEEN = re.compile(rf"(?:[\s,\[]+|{_END}|{_PAGE})*+")


def needs_lines(start: str) -> bool:
    """Whether text that starts so is an array, a wrapped one, or objects that span lines."""
    return bool(re.match(rf"\[|{_PAGE}|\{{ *\n", start))


def as_lines(file: TextFile) -> Iterator[bytes]:
    """The array's objects, one to a line, some at a time."""
    decode, held, done, loose = json.JSONDecoder().raw_decode, "", 0, False
    with file.open() as text:
        while len(held) <= MAX_LINE_BYTES and (more := text.read(BLOCK_BYTES)):
            held, end, lines = held + more.replace("\n", " "), 0, list[str]()
            while held.startswith("{", start := _skip(held, end)):
                try:
                    end = decode(held, start)[1]
                except (ValueError, RecursionError):
                    break
                loose = loose if done or lines else not held[:start].strip()
                lines.append(held[start:end])
            held, done = held[end:], done + len(lines)
            if lines:
                yield "\n".join([*lines, ""]).encode()
    rest = held[_skip(held, 0) :]
    closed = held.rstrip().endswith(("]", "}")) or (loose and not held.strip())
    if rest or len(held) > MAX_LINE_BYTES or not closed:
        raise InputError(
            f"{file.path.name}, item {done + 1}: {quoted(rest)} is not a whole JSON object of up "
            f"to {MAX_LINE_BYTES >> 20} MB. The array must hold one object for each row. If this "
            "is its end, the file was cut short."
        )


def _skip(text: str, at: int) -> int:
    return between.end() if (between := _BETWEEN.match(text, at)) else at
