"""Reads a chunk of rows with a real XML parser: the judge of whatever the scanner declines."""

import re
from collections.abc import Iterable, Sequence
from xml.parsers import expat

import polars as pl

from earnest.sources.stackexchange.faults import RowError

# Line ends are nearly all the references that there are, and need no look.
_REFERENCE = re.compile(rb"&#(?!x[AD];)(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,10}));")
_SURROGATE_PAIR = re.compile(rb"&#x(D[89AB][0-9A-F]{2});&#x(D[C-F][0-9A-F]{2});", re.IGNORECASE)
# Not NUL: a run of those is the hole that a failed download leaves.
_CONTROLS = bytes(code for code in range(1, 32) if code not in b"\t\n\r")
_CONTROLS_TO_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


def parse(chunk: bytes, columns: Sequence[str]) -> pl.DataFrame:
    """The named attributes of each `<row>` as text, null where absent or empty."""
    rows: list[dict[str, str]] = []

    def stranger(found: str) -> RowError:
        return RowError(
            len(rows),
            f': found {found} where a dump has <row Id="1" ... />. Use the files of a Stack '
            "Exchange dump as they were published, or give the data as plain tables.",
        )

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag != "row":
            raise stranger(f"<{tag}>")
        rows.append(attributes)

    def between(text: str) -> None:
        if not text.isspace():
            raise stranger(f"the text {text.strip()[:40]!r}")

    # Inside a root of our own no DOCTYPE can follow, so no entity can ever be declared.
    names: dict[str, str] = {}
    parser = expat.ParserCreate("utf-8", intern=names)
    parser.Parse(b"<rows>", False)
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, between
    legal = _without_forbidden_characters(chunk)
    try:
        parser.Parse(legal + b"</rows>", True)
    except expat.ExpatError as error:
        at = max(parser.ErrorByteIndex - len(b"<rows>"), 0)
        near = legal[max(at - 20, 0) : at + 30].decode(errors="replace")
        raise RowError(
            len(rows),
            f": the XML is damaged ({expat.ErrorString(error.code)}) near {near!r}. "
            "Mend that row, or download the dump again.",
        ) from None
    return pl.DataFrame([_column(rows, column, names) for column in columns])


def _column(rows: list[dict[str, str]], column: str, names: Iterable[str]) -> pl.Series:
    """An attribute's values, under each of the `names` that spells it in any letter case."""
    values: list[str | None] = [None] * len(rows)
    for name in names:
        if name.lower() == column.lower():
            values = [row.get(name) or other for row, other in zip(rows, values, strict=True)]
    return pl.Series(column, values, pl.String)


def _without_forbidden_characters(chunk: bytes) -> bytes:
    """Members have typed characters that XML forbids, and dumps hold them. They become spaces."""
    chunk = _SURROGATE_PAIR.sub(_joined, chunk.translate(_CONTROLS_TO_SPACES))
    return _REFERENCE.sub(_allowed, chunk)


def _joined(pair: re.Match[bytes]) -> bytes:
    return bytes.fromhex((pair[1] + pair[2]).decode()).decode("utf-16-be").encode()


def _allowed(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    allowed = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE
    return reference[0] if allowed or 0x10000 <= code <= 0x10FFFF else b" "
