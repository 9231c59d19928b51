"""Where parsed rows are kept, so that no analysis parses them again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain, pairwise, starmap
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from weakref import finalize

import polars as pl

from earnest.errors import InputError

MEMORY_BYTES = 250_000_000
"""A table that outgrows this goes to a temporary Parquet file."""


def kept(batches: Iterator[pl.DataFrame]) -> pl.LazyFrame:
    """All the batches as one table: in memory while they are few, and else on disk."""
    held, size = deque[pl.DataFrame](), 0.0
    for batch in batches:
        held.append(batch)
        # Polars' estimate leaves out the sixteen bytes that point at each string.
        size += batch.estimated_size() + 16 * batch.height * batch.width
        if size > MEMORY_BYTES:
            return _spilled(
                batch.clear(), chain((held.popleft() for _ in range(len(held))), batches)
            )
    return pl.concat(held).lazy()


def copied(few: pl.LazyFrame) -> pl.LazyFrame:
    """Rows picked from many, with their text copied. As a view it would keep all that was read."""
    return few.with_columns(pl.selectors.string() + "")


def _spilled(empty: pl.DataFrame, batches: Iterable[pl.DataFrame]) -> pl.LazyFrame:
    from pyarrow.parquet import ParquetWriter

    # The file has no name, so it goes when the last frame that scans it does, or on a kill.
    with _on_disk(), TemporaryFile(prefix="earnest-") as file:
        with ParquetWriter(file, empty.to_arrow().schema, use_dictionary=["action"]) as writer:
            for batch in batches:
                writer.write_table(batch.to_arrow())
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
