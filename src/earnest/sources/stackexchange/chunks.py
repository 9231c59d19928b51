"""Reads the members of a dump as chunks that any worker can take."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path, PurePosixPath

import polars as pl

from earnest.cleaning.columns import key
from earnest.cleaning.raw import RawTable
from earnest.cleaning.times import date_orders
from earnest.display import listed
from earnest.errors import InputError
from earnest.execution.progress import Advance
from earnest.options.reading import ReadOptions
from earnest.sources.plain.streams import open_bytes
from earnest.sources.stackexchange.framing import BLOCK_BYTES, chunks_of_rows
from earnest.sources.stackexchange.layout import Table
from earnest.sources.stackexchange.members import Dump, Member, missing_columns, open_table

CSV_ROWS = 100_000
SCAN_FROM_BYTES = 32 << 20
"""The real parser is done with a smaller dump before the compiled scanner has loaded."""


@dataclass(frozen=True)
class Chunk:
    member: Member
    rows: bytes | pl.DataFrame
    """Whole `<row>` elements, or a CSV file's cells as text under the dump's names."""
    options: ReadOptions
    first_row: int = 1
    """The number that a message gives to the first row of the member."""
    worth_scanning: bool = False


def chunks_of(
    dump: Dump, options: ReadOptions, scratch: Path, advance: Advance
) -> Generator[Chunk, None, None]:
    """Every row of the dump. `advance` hears of each byte, counted as `Member.size` is."""
    large = sum(m.size * (5 if m.is_compressed else 1) for m in dump.members) >= SCAN_FROM_BYTES

    def in_file(members: list[Member]) -> Generator[Chunk, None, None]:
        with _streams(members) as streams:
            for member, blocks in zip(members, streams, strict=True):
                measured = member.is_xml and not member.is_compressed
                if member.is_xml:
                    for rows in chunks_of_rows(blocks, member.label):
                        yield Chunk(member, rows, options, worth_scanning=large)
                        advance(len(rows) if measured else 0)
                else:
                    file = _unpacked(member, blocks, scratch) if member.packed_as else member.path
                    yield from _csv_chunks(member, open_table(member, file, options), options)
                advance(0 if measured else member.size)

    with ExitStack() as stack:
        archives: deque[Iterator[Chunk]] = deque()
        for _, group in groupby(dump.members, lambda member: member.path):
            members = list(group)
            chunks = stack.enter_context(closing(in_file(members)))
            if members[0].packed_as and members[0].is_xml:
                archives.append(chunks)
            else:
                yield from chunks
        # Unpacking is the slow part. Drawn from in turn, the archives all unpack at once.
        while archives:
            if chunk := next(archives[0], None):
                yield chunk
                archives.rotate(-1)
            else:
                archives.popleft()


@contextmanager
def _streams(members: list[Member]) -> Iterator[list[Iterator[bytes]]]:
    """The bytes of each member of one file, to be read in order."""
    if not members[0].packed_as:
        yield [_blocks(members[0].path)]
        return
    from earnest.sources.stackexchange.archives import unpacking

    for member in members:
        if not member.size:
            raise InputError(f"{member.label} is empty. Download the dump again.")
    with unpacking(members[0].path, [member.packed_as or "" for member in members]) as pipe:
        yield [pipe.next_member() for _ in members]


def _blocks(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def _unpacked(member: Member, blocks: Iterator[bytes], scratch: Path) -> Path:
    file = scratch / (member.table.name + PurePosixPath(member.packed_as or "").suffix)
    with file.open("wb") as copy:
        copy.writelines(blocks)
    return file


def _csv_chunks(member: Member, raw: RawTable, options: ReadOptions) -> Iterator[Chunk]:
    columns = _columns(member, raw.headers)

    def cells() -> Iterator[pl.DataFrame]:
        for batch in raw.batches(CSV_ROWS):
            yield batch.with_columns(**columns).select(*columns)

    rows = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    for number, rows in enumerate(cells()):
        if number == 0 and options.dates is None:
            options = replace(options, dates=_date_order(member.table, rows, cells()))
        yield Chunk(member, rows, options, raw.first_row)
    if rows.is_empty():
        yield Chunk(member, rows, options, raw.first_row)


def _date_order(table: Table, first: pl.DataFrame, every: Iterator[pl.DataFrame]) -> str | None:
    """How to read dates like 01/02/2024, if a spreadsheet left such and the table settles it."""
    times = [name for name, type_ in table.columns.items() if type_ == "time"]
    if not any(first[name].str.contains(r"^\s*\d\d?[-/. ]\d").any() for name in times):
        return None
    orders = date_orders(rows[name].unique() for rows in every for name in times)
    return orders[0] if len(orders) == 1 else None


def _columns(member: Member, headers: list[str]) -> dict[str, pl.Expr]:
    """How to get each of the dump's columns, whatever the case and spacing of its header."""
    if lacks := missing_columns(member.table, headers):
        raise InputError(
            f"{member.label} lacks the dump's columns {listed(lacks)}. "
            "Export them too. If these are plain tables, unpack them."
        )
    columns = {}
    for name in member.table.columns:
        places = [place for place, header in enumerate(headers) if key(header) == key(name)]
        if len(places) > 1:
            raise InputError(f"{member.label} has two columns {name!r}. Remove one of them.")
        columns[name] = pl.nth(places[0]) if places else pl.lit(None, pl.String)
    return columns
