"""Tables that are worked on a part at a time, and lie on disk if they are large.

How a table is cut depends on its rows alone, and never on the machine or the number of workers.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar
from zlib import crc32

import numpy as np
import polars as pl

from earnest.execution import Executor
from earnest.scratch import Scratch, room_explained

Result = TypeVar("Result")

ROWS = 300_000
"""In a part of a table with no long cells."""

HELD_BYTES = 64 << 20
"""A table up to this size stays in memory."""

_PART = "part number"


@dataclass(frozen=True, eq=False)
class Parts:
    """One table in one or more parts. Iterating over it reads each in turn."""

    frames: Sequence[pl.LazyFrame]
    folders: Sequence[Scratch] = ()
    """Those that the frames scan, which last as long as this does."""

    @classmethod
    def of(cls, frames: Iterable[pl.DataFrame]) -> "Parts":
        heap = Heap()
        for frame in frames:
            heap.append(frame)
        return heap.parts()

    @classmethod
    def read(cls, table: pl.LazyFrame) -> "Parts":
        """A table of any size, in the order of its rows."""
        return cls.of(chain([table.clear().collect()], table.collect_batches(chunk_size=ROWS)))

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for frame in self.frames:  # a generator keeps `self`, and so its files
            yield frame.collect()

    def __reduce__(self) -> tuple[Any, ...]:
        return Parts.of, (list(self),)

    @property
    def rows(self) -> int:
        return sum(part.item() for part in self.select(pl.len()))

    def lazy(self) -> pl.LazyFrame:
        return pl.concat(self.frames)

    def whole(self) -> pl.DataFrame:
        return pl.concat(self)

    def each(self, change: Callable[[pl.LazyFrame], pl.LazyFrame]) -> Self:
        """With every part changed as it is read."""
        return replace(self, frames=[change(frame) for frame in self.frames])

    def select(self, *columns: Any, **named: Any) -> Self:
        return self.each(lambda frame: frame.select(*columns, **named))

    def with_columns(self, *columns: Any, **named: Any) -> Self:
        return self.each(lambda frame: frame.with_columns(*columns, **named))

    def filter(self, *conditions: Any, **equal: Any) -> Self:
        return self.each(lambda frame: frame.filter(*conditions, **equal))

    def only(self, numbers: Iterable[int]) -> Self:
        return replace(self, frames=[self.frames[number] for number in numbers])

    def beside(self, other: "Parts") -> "Parts":
        """With the columns of a table that is cut in the same places."""
        pairs = zip(self.frames, other.frames, strict=True)
        frames = [pl.concat(pair, how="horizontal") for pair in pairs]
        return Parts(frames, [*self.folders, *other.folders])

    def map(self, function: Callable[[pl.DataFrame], Result], pool: Executor) -> Iterator[Result]:
        """`function` of each part. Workers read their own, unless they cannot see the disk."""
        is_seen = self.folders and all(pool.sees(folder.path) for folder in self.folders)
        yield from pool.map(partial(_of_part, function), self.frames if is_seen else self)

    def by(self, key: pl.Expr, count: int) -> "Parts":
        """In `count` parts, with equal keys together, and each key in a part that chance picks."""
        return self.dealt(lambda part: lots(part.select(key).to_series(), count), count)

    def sorted(self, *columns: str) -> "Parts":
        """In order. The first part must be like the others in the first column."""
        sample = self.frames[0].select(columns[0]).collect().to_series().sort()
        cuts = sample.gather_every(1 + len(sample) // len(self)).slice(1)
        ranges = self.dealt(lambda part: cuts.search_sorted(part[columns[0]]), len(cuts) + 1)
        return Parts.of(part.sort(columns, maintain_order=True) for part in ranges)

    def dealt(self, homes: Callable[[pl.DataFrame], Any], count: int) -> "Parts":
        """In `count` parts, given the number of each row's new part. Rows keep their order."""
        if count == 1:
            return replace(self, frames=[self.lazy()])
        heap = Heap(count)
        for part in self:
            heap.deal(part, homes(part))
        return heap.parts()


class Heap:
    """Gathers the rows of `Parts`, and moves them to disk whenever it holds too many."""

    def __init__(self, count: int = 0) -> None:
        self._count, self._bytes = count, 0.0
        self._held: dict[int, list[pl.DataFrame]] = defaultdict(list)
        self._files: dict[int, list[Path]] = defaultdict(list)
        self._scratch: Scratch | None = None
        self._schema = pl.Schema()

    def append(self, rows: pl.DataFrame) -> None:
        """As a part of their own."""
        self.add({self._count: rows})

    def deal(self, rows: pl.DataFrame, homes: Any) -> None:
        if self._count == 1:
            return self.add({0: rows})
        dealt = rows.with_columns(pl.Series(_PART, homes))
        pieces = dealt.partition_by(_PART, include_key=False, as_dict=True)
        return self.add({number: piece for (number,), piece in pieces.items()} or {0: rows})

    def add(self, pieces: dict[int, pl.DataFrame]) -> None:
        for number, rows in pieces.items():
            self._held[number].append(rows)
            self._count, self._schema = max(self._count, number + 1), rows.schema
            self._bytes += rows.estimated_size() + 16 * rows.height * rows.dtypes.count(pl.String())
        if self._bytes > HELD_BYTES:
            self._spill()

    def parts(self) -> Parts:
        if self._scratch:
            self._spill()
        frames = {number: pl.concat(held).lazy() for number, held in self._held.items()}
        frames |= {number: pl.scan_ipc(files, glob=False) for number, files in self._files.items()}
        empty = pl.LazyFrame(schema=self._schema)
        folders = [self._scratch] if self._scratch else []
        return Parts([frames.get(number, empty) for number in range(self._count)], folders)

    def _spill(self) -> None:
        with room_explained():
            self._scratch = self._scratch or Scratch()
            while self._held:
                number, held = self._held.popitem()
                files = self._files[number]
                files.append(self._scratch.path / f"{number}-{len(files)}.arrow")
                pl.concat(held).write_ipc(files[-1], compression="lz4")
        self._bytes = 0


def count_for(rows: int, most: int | None = None) -> int:
    """How many parts so many rows need."""
    return max(-(-rows // (most or ROWS)), 1)


def lots(keys: pl.Series, count: int) -> Any:
    """A number below `count` for each key. Polars' own hash may change with its version."""
    spelt = keys.cast(pl.String).cast(pl.Binary).fill_null(b"").to_list()
    return np.fromiter(map(crc32, spelt), np.uint32, len(keys)) % count


def key_or_time(*keys: str) -> pl.Expr:
    """A key for `by`, under which the rows that have none of the `keys` spread out."""
    return pl.coalesce(*keys, pl.col("time").to_physical().cast(pl.String))


def sums(parts: Iterable[pl.DataFrame], *keys: str) -> pl.DataFrame:
    """The sum of every other column for each of the `keys`, in their order."""
    found = [_sums(part, keys) for part in parts]
    return found[0] if len(found) == 1 else _sums(pl.concat(found), keys)


def _sums(rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    # NumPy adds in a fixed order, which keeps the last digit the same on any number of threads.
    rows = rows.sort(keys, maintain_order=True)
    run = rows.select(pl.struct(keys).rle_id()).to_series().to_numpy()
    return rows.select(keys)[np.flatnonzero(np.diff(run, prepend=-1))].with_columns(
        pl.Series(column.name, np.bincount(run, column.fill_null(0).to_numpy())).cast(
            pl.Float64 if column.dtype.is_float() else pl.Int64
        )
        for column in rows.drop(keys)
    )


def _of_part(
    function: Callable[[pl.DataFrame], Result], part: pl.DataFrame | pl.LazyFrame
) -> Result:
    return function(part.lazy().collect())
