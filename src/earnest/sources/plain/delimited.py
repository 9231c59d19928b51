"""CSV and its kin: commas, semicolons, tabs or bars, under a title or not."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from earnest.cleaning.parsing import MAX_CELL_BYTES
from earnest.cleaning.raw import RawTable, distinct
from earnest.display import quoted
from earnest.errors import InputError
from earnest.options.reading import ReadOptions
from earnest.sources.plain.headers import TITLE_ROWS, header_row
from earnest.sources.plain.streams import TextFile

_HEAD = 1 << 18
# A cell that opens with a quotation mark, but is not one quoted value.
_QUOTATION = re.compile(r'(?:^|\t)"(?!(?:[^"\t]|"")*+"(?:\t|$))')


@dataclass(frozen=True)
class _Layout:
    separator: str
    headers: list[str]
    rows_above: int
    """Rows before the data, the headers among them."""
    lines_above: int


def open_delimited(path: Path, options: ReadOptions, *, known: Iterable[str]) -> RawTable:
    """A file's rows as text. `known` names headers, by which their row is recognised."""
    file = TextFile(path, options.encoding)
    with file.open() as text:
        head = text.read(_HEAD)
        line_ends = text.newlines or ()
    # UTF-16 with no mark is valid UTF-8, with a zero byte beside each letter.
    if "\0" in head.partition("\n")[0]:
        raise file.wrong_encoding()
    if len(head) == _HEAD and "\n" not in head:
        raise InputError(f"{path.name} has no row of headers in its first {_HEAD:,} characters.")
    layout = _layout(path.name, head, list(known))
    lines = head.split("\n")[: -1 if len(head) == _HEAD else None]
    unquoted = _is_unquoted(layout, lines) and _is_all_unquoted(layout, file)
    frame = pl.scan_csv(
        file.for_polars(copy=line_ends == "\r"),
        has_header=False,
        separator=layout.separator,
        quote_char=None if unquoted else '"',
        skip_lines=layout.lines_above,
        schema=dict.fromkeys(layout.headers, pl.String),
        missing_columns="insert",
        raise_if_empty=False,
        glob=False,
    )

    return RawTable(
        label=path.name,
        frame=frame,
        first_row=layout.rows_above + 1,
        separator=layout.separator,
        careful_rows=lambda: _careful_rows(file, layout),
        # Polars would keep the quotation marks of `a, "b"`.
        irregular=f'{layout.separator} "' in head and layout.headers[-1].startswith(" "),
    )


def _layout(label: str, head: str, known: list[str]) -> _Layout:
    """Try each separator, and keep the one under which some row looks most like headers."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    found = []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(head), delimiter=separator)
        rows, lines = [], []
        with suppress(csv.Error):
            for row in islice(reader, TITLE_ROWS):
                rows.append(row)
                lines.append(reader.line_num)
        if best := header_row(rows, known):
            # A post can hold a table of its own, but the file's other lines will not fit that.
            fits = [len(row) >= best.width for row in rows[best.place + 1 :] if row]
            line = lines[best.place]
            standing = (2 * sum(fits) >= len(fits), -line) if best.known >= 2 else ()
            layout = _Layout(separator, distinct(rows[best.place]), best.place + 1, line)
            found.append(((standing, best.known, best.width), layout))
    if not found:
        raise InputError(f"{label} is empty. Export it again.")
    return max(found, key=lambda each: each[0])[1]


def _is_unquoted(layout: _Layout, lines: Iterable[str]) -> bool:
    """TSV as databases write it has a row to a line, and its quotation marks are only text."""
    if layout.separator != "\t":
        return False
    quotations = False
    for line in islice(lines, layout.lines_above, None):
        if line.strip() and line.count("\t") != len(layout.headers) - 1:
            return False
        quotations = quotations or _QUOTATION.search(line) is not None
    return quotations


def _is_all_unquoted(layout: _Layout, file: TextFile) -> bool:
    with file.open() as text:
        return _is_unquoted(layout, text)


def _careful_rows(file: TextFile, layout: _Layout) -> Iterator[list[str | None]]:
    """Read as a spreadsheet would. Unlike Polars, this bears with 5" disks and can name a row."""
    width, number = len(layout.headers), layout.rows_above
    unquoted = _is_all_unquoted(layout, file)
    with file.open() as text:
        lines = islice(text, layout.lines_above, None)
        try:
            for row in csv.reader(
                lines,
                delimiter=layout.separator,
                quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
                strict=True,
                skipinitialspace=True,
            ):
                number += 1
                if any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"{file.path.name}, row {number}: {len(row)} cells under {width} headers, "
                        f"in {quoted(layout.separator.join(row))}. Put quotation marks "
                        f"round any value that holds {layout.separator!r}."
                    )
                yield [cell or None for cell in row[:width]] + [None] * (width - len(row))
        except csv.Error as error:
            raise InputError(
                f"{file.path.name}, row {number + 1}: a quotation mark is not closed, or a cell is "
                f"over the limit of {MAX_CELL_BYTES:,} bytes ({error}). Inside quotation marks, "
                'write " twice. If this is the last row, the file was cut short.'
            ) from error
