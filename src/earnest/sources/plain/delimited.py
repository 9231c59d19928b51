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
from earnest.cleaning.raw import BATCH_ROWS, RawTable, distinct
from earnest.display import quoted
from earnest.errors import InputError
from earnest.options.reading import ReadOptions
from earnest.sources.plain.headers import TITLE_ROWS, header_row
from earnest.sources.plain.quotation import holds_rows, swallower
from earnest.sources.plain.streams import MAX_LINE_BYTES, TextFile, count

_HEAD = 1 << 18
# A cell that opens with a quotation mark, but is not one quoted value.
_QUOTATION = re.compile(r'(?:^|\t)"(?!(?:[^"\t]|"")*+"(?:\t|$))')
_SWALLOWS = (
    "runs over several lines that look like rows of this table, so a stray quotation mark has "
    'swallowed them. Put the value that begins with " in quotation marks, and write its own " '
    "twice. If those lines really are one value, save the table as JSON Lines, xlsx or Parquet."
)


@dataclass(frozen=True)
class _Layout:
    separator: str
    headers: list[str]
    rows_above: int
    """Rows before the data, the headers among them."""
    lines_above: int

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema(dict.fromkeys(self.headers, pl.String()))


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
    unquoted = _is_unquoted(layout, lines) and _is_unquoted(layout, file.lines())
    # Polars would keep the quotation marks of `a, "b"`.
    spaced = f'{layout.separator} "' in head and layout.headers[-1].startswith(" ")

    def frames() -> Iterator[tuple[pl.DataFrame, bool]]:
        done = 0
        if not spaced:
            with suppress(pl.exceptions.PolarsError):
                blocks = file.blocks(decode=line_ends == "\r")
                for frame, multiline in _quick_frames(blocks, layout, unquoted):
                    yield frame, multiline
                    done += frame.height
                return
        rest = islice(_careful_rows(file, layout), done, None)
        while rows := list(islice(rest, BATCH_ROWS)):
            yield pl.DataFrame(rows, layout.schema, orient="row"), True

    def read() -> Iterator[pl.DataFrame]:
        done = 0
        for frame, multiline in frames():
            if multiline and (found := swallower(frame, layout.separator)):
                row, header = found
                raise raw.fault(done + row, header, frame[header][row], _SWALLOWS)
            done += frame.height
            yield frame

    raw = RawTable(
        label=path.name,
        frame=pl.LazyFrame(schema=layout.schema),
        first_row=layout.rows_above + 1,
        separator=layout.separator,
        read=read,
    )
    if any(holds_rows(header, layout.separator, len(layout.headers)) for header in layout.headers):
        raise InputError(f"{path.name}, row {layout.rows_above}: a header {_SWALLOWS}")
    return raw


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


def _quick_frames(
    blocks: Iterable[bytes], layout: _Layout, unquoted: bool
) -> Iterator[tuple[pl.DataFrame, bool]]:
    """Whole rows, and whether a cell may span lines, until Polars raises at something irregular."""
    # Under headers, a block's first row is treated as any other, though it be empty or short.
    headers = layout.separator.join(map(str, range(len(layout.headers)))).encode() + b"\n"
    above, held = layout.lines_above, b""
    for block in blocks:
        if above:
            block, above = b"".join(block.split(b"\n", above)[above:]), 0
        block = held + block if held else block
        marked = b'"' in block
        end = _end_of_rows(block) if marked and not unquoted else len(block)
        if len(held := block[end:]) > MAX_LINE_BYTES:
            break
        frame = pl.read_csv(
            headers + memoryview(block)[:end],
            separator=layout.separator,
            quote_char='"' if marked and not unquoted else None,
            infer_schema=False,
        ).rename(lambda place: layout.headers[int(place)])
        yield frame, marked and count(block, "\n") + (block[-1:] != b"\n") > frame.height
    if held:
        raise pl.exceptions.ComputeError("a quotation mark is left open")


def _end_of_rows(block: bytes) -> int:
    """The last line end that lies outside quotation marks."""
    end = len(block)
    inside = bool(count(block, '"') % 2)
    while inside:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        inside, end = block.count(b'"', start, end) % 2 == 0, start
    return end


def _careful_rows(file: TextFile, layout: _Layout) -> Iterator[list[str | None]]:
    """Read as a spreadsheet would. Unlike Polars, this bears with 5" disks and can name a row."""
    width, number = len(layout.headers), layout.rows_above
    unquoted = _is_unquoted(layout, file.lines())
    lines = islice(file.lines(), layout.lines_above, None)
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
