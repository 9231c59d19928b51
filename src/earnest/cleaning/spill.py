"""Where parsed rows are kept, so that no analysis parses them again."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise, starmap
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from weakref import finalize

import polars as pl

from earnest.errors import InputError

MEMORY_BYTES = 250_000_000
"""A table that outgrows this goes to temporary Parquet files."""
_OPEN_FILES = 64
"""So many of them are joined into one, since a process may hold only some hundreds open."""


def kept(batches: Iterator[pl.DataFrame]) -> pl.LazyFrame:
    """All the batches as one table: in memory while they are few, and else on disk."""
    held, size, group = list[pl.DataFrame](), 0.0, 0
    earlier, latest = list[pl.LazyFrame](), list[pl.LazyFrame]()
    for batch in batches:
        held.append(batch)
        if (size := size + sum(map(_bytes_in, batch))) > MEMORY_BYTES:
            group = 1 + sum(map(len, held)) // len(held)
            latest.append(_spilled(held, group))
            held, size = [], 0.0
        if len(latest) == _OPEN_FILES:
            earlier, latest = [*earlier, _spilled(latest, group)], []
    if not group:
        return pl.concat(held).lazy()
    return pl.concat([*earlier, *latest, *([_spilled(held, group)] if held else [])])


def _bytes_in(cells: pl.Series) -> float:
    """Polars' estimate leaves out each string's sixteen bytes, which hold a short one whole."""
    size, rows = cells.estimated_size(), len(cells)
    if cells.dtype == pl.String:
        return 16 * rows + (size if size > 12 * rows else 0)
    return size + (16 * rows if cells.dtype.is_nested() else 0)


def copied(few: pl.LazyFrame) -> pl.LazyFrame:
    """Rows picked from many, with their text copied. As a view it would keep all that was read."""
    return few.with_columns(pl.selectors.string() + "")


def _spilled(parts: Iterable[pl.DataFrame | pl.LazyFrame], group: int) -> pl.LazyFrame:
    rows = pl.concat([part.lazy() for part in parts])
    # The file has no name, so it goes when the last frame that scans it does, or on a kill.
    with _on_disk(), TemporaryFile(prefix="earnest-") as file:
        rows.sink_parquet(file, compression="lz4", row_group_size=group)
        file.seek(0)
        return pl.scan_parquet(file)


def replayed(blocks: Iterable[bytes]) -> Callable[[], Iterator[bytes]]:
    """Keep blocks that were slow to get in a file with no name, to be read again and again."""
    lock = Lock()

    def block(start: int, end: int) -> bytes:
        with lock:
            file.seek(start)
            return file.read(end - start)

    with _on_disk():
        file = TemporaryFile(prefix="earnest-")  # noqa: SIM115 (it goes with its last reader)
        finalize(block, file.close)
        ends = list(accumulate(map(file.write, blocks), initial=0))
        file.flush()
    return lambda: starmap(block, pairwise(ends))


@contextmanager
def _on_disk() -> Iterator[None]:
    """Explain a failure to write a temporary file."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"A table could not be kept in {gettempdir()} ({error}). "
            "Free some space there, or set TMPDIR to a folder that has more."
        ) from error
