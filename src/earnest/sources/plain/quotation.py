"""Rows that a stray quotation mark has swallowed.

A value that begins with the mark, and a later one that ends with it, make valid CSV: one cell, with
every row between them inside. Only what its lines look like tells it from a text of several lines.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, starmap

import polars as pl

_TIME = re.compile(r"\s*(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? \w{3,9} \d{4}|1\d{9})")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_WORD = re.compile(r"\S+")
_WEIGHTS = {_TIME: 4, _NUMBER: 2, _WORD: 1}
"""How much it says that a line has a value of the same kind, in the same place, as its row has."""
_ENOUGH = 4


def swallower(rows: pl.DataFrame, separator: str) -> tuple[int, str] | None:
    """The place and header of the first cell that holds other rows."""
    mark, text = f"[{separator}]", rf"[^{separator}\n]*"
    # A time begins with a digit, which rules out nearly all prose before Python sees it.
    first = [(cells.drop_nulls().head(1).to_list() or [""])[0] for cells in rows]
    shapes = [rf"(?: *[0-9]{text}|\r?)" if _is(_TIME, value) else text for value in first]
    found = []
    for place, cells in enumerate(rows):
        # Its first line would end one row, and its last line begin another.
        begins = rf"\n{''.join(shape + mark for shape in shapes[:place])}[^\n]*$"
        ends = rf"^[^\n]*{''.join(mark + shape for shape in shapes[place + 1 :])}\r?\n"
        at = cells.str.contains("\n", literal=True).arg_true()
        for pattern in (begins, ends):
            at = at.filter(cells.gather(at).str.contains(pattern)) if len(at) else at
        found += [(row, cells.name) for row in at if _swallows(rows.row(row), place, separator)]
    return min(found, default=None)


def holds_rows(header: str, separator: str, width: int) -> bool:
    """Whether a header has swallowed the first rows."""
    lines = header.split("\n")[1:]
    return any(line.count(separator) >= width - 1 and re.search(r"\d", line) for line in lines)


def _swallows(row: Sequence[str | None], place: int, separator: str) -> bool:
    """Whether the cell's lines begin as the row does before it, and end as it does after it."""
    before, after = row[:place], row[:place:-1]
    text = row[place] or ""

    def seam(above: str, below: str) -> int:
        end, start = above.rstrip("\r").split(separator), below.split(separator)
        if len(start) <= len(before) or len(end) <= len(after):
            return 0
        return _likeness([*zip(before, start, strict=False), *zip(after, end[::-1], strict=False)])

    if not seam(text.partition("\n")[0], text.rpartition("\n")[2]):
        return False
    seams = list(starmap(seam, pairwise(re.split(r"(?:\r?\n)+", text))))
    return sum(seams) >= _ENOUGH and 2 * seams.count(0) <= len(seams)


def _likeness(pairs: Sequence[tuple[str | None, str]]) -> int:
    total = 0
    for own, other in pairs:
        kind = next((kind for kind in _WEIGHTS if own and _is(kind, own)), None)
        if kind and _is(kind, other):
            total += _WEIGHTS[kind]
        elif kind is _TIME and other.strip():
            return 0
    return total


def _is(kind: re.Pattern[str], value: str) -> bool:
    return bool(kind.match(value) if kind is _TIME else kind.fullmatch(value))
