"""A table as its owner has it, before any check."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from earnest.display import quoted
from earnest.errors import InputError

BATCH_ROWS = 150_000
SAMPLE_ROWS = 500


def _as_they_are(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows


@dataclass(frozen=True, kw_only=True)
class RawTable:
    """Rows under their own headers, with what a message needs to point at one of them."""

    label: str
    """What the user calls it: a file, a sheet or a frame."""
    frame: pl.LazyFrame
    """The rows, or only their headers if `read` gives them."""
    first_row: int = 1
    """The number that the user's own tools show beside the first row of data."""
    columnar: bool = False
    """True where reading one column again is cheap, so that no parsed copy need be kept."""
    separator: str | None = None
    read: Callable[[], Iterator[pl.DataFrame]] | None = None
    """Gives every row, in order, in frames of any size."""
    pick: Callable[[Sequence[str]], Iterator[pl.DataFrame]] | None = None
    """Like `read`, but with only the columns named, where that saves work."""
    locate: Callable[[int], str] | None = None
    """Stands in for `row`, where the rows are scattered in another table."""
    parts: Sequence["RawTable"] = ()
    """Its files, if there are several."""
    heights: Sequence[int] = ()
    """The rows of each of them, as far as they have been read."""
    repair: Callable[[pl.LazyFrame], pl.LazyFrame] = _as_they_are
    """Applied to the rows as they are read."""

    @cached_property
    def headers(self) -> list[str]:
        return self.repair(self.frame).collect_schema().names()

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows."""
        source = self if self.read else replace(self, frame=self.frame.head(SAMPLE_ROWS))
        first = next(source._batches(SAMPLE_ROWS, ahead=False), None)
        return self.repair(self.frame.clear() if first is None else first.lazy()).collect()

    def batches(
        self, rows: int = BATCH_ROWS, *, only: Collection[str] = ()
    ) -> Iterator[pl.DataFrame]:
        """Every row, in order, a part at a time. Columns but those in `only` may be left out."""
        if self.repair is _as_they_are:
            return self._batches(rows, [each for each in self.headers if each in only])
        return (self.repair(batch.lazy()).collect() for batch in self._batches(rows))

    def _batches(
        self, rows: int, only: Sequence[str] = (), *, ahead: bool = True
    ) -> Iterator[pl.DataFrame]:
        try:
            if self.read is None:
                frame = self.frame.select(pl.selectors.by_name(only)) if only else self.frame
                yield from frame.collect_batches(chunk_size=rows)
            else:
                parts = self.pick(only) if only and self.pick else self.read()
                for part in _ahead(parts) if ahead else parts:
                    yield from part.iter_slices(rows)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise damaged(self.label, error) from error

    def row(self, index: int) -> str:
        """Where the user finds a row, given its place among the rows of data."""
        if self.locate:
            return self.locate(index)
        for part, height in zip(self.parts, self.heights, strict=True):
            if index < height:
                return part.row(index)
            index -= height
        return f"{self.label}, row {self.first_row + index}"

    def fault(self, index: int, header: str, value: object, problem: str) -> InputError:
        """The error for one cell, by its place among the rows of data."""
        return InputError(self.row(index) + cell_fault(header, value, problem))


def _ahead(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Read each frame while the one before it is being used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = reader.submit(next, frames, None)
            yield frame


def damaged(label: str, error: BaseException) -> InputError:
    """The error for a file that its format's own library refuses."""
    cause = quoted(str(error).partition("\n")[0], 160)
    return InputError(
        f"{label} cannot be read ({cause}). It may be cut short, or in another format than its "
        "name says: export or download it again."
    )


def cell_fault(header: str, value: object, problem: str) -> str:
    """What follows the number of the row in a message about one cell."""
    shown = "an empty cell" if value is None else quoted(str(value))
    return f", column {header.strip()!r}: {shown} {problem}"


def distinct(headers: Iterable[object]) -> list[str]:
    """Headers that a frame can hold. A repeat gains a space, and so still means the same."""
    names: dict[str, None] = {}
    for header in headers:
        name = " " if header is None or header == "" else str(header)
        # Polars would take * and ^...$ for patterns.
        while name in names or name == "*" or name.endswith("$"):
            name += " "
        names[name] = None
    return list(names)


def from_frame(table: str, frame: Any) -> RawTable:
    """Wrap a Polars or pandas frame. Rows are numbered from 0, as both number them."""
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        frame = _from_pandas(frame)
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        raise InputError(
            f"`{table}` must be a pandas or Polars data frame, not {type(frame).__name__}. "
            "To read files, use earnest.load."
        )
    return RawTable(label=f"The {table} frame", frame=frame.lazy(), first_row=0, columnar=True)


def _from_pandas(frame: Any) -> pl.DataFrame:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = []
    for place, name in enumerate(distinct(frame.columns)):
        column = frame.iloc[:, place]
        # Objects may mix numbers, text and times of several zones, which only text can hold.
        if column.dtype in ("object", "category") or str(column.dtype).startswith("period"):
            column = column.astype("string")
        columns.append(pl.Series(name, column))
    return pl.DataFrame(columns)
