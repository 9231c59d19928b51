"""A table as its owner has it, before any check."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from earnest.errors import InputError

BATCH_ROWS = 100_000


@dataclass(frozen=True, kw_only=True)
class RawTable:
    """Rows under their own headers, with what a message needs to point at one of them."""

    label: str
    """What the user calls it: a file, a sheet or a frame."""
    frame: pl.LazyFrame
    first_row: int = 1
    """The number that the user's own tools show beside the first row of data."""
    columnar: bool = False
    """True where reading one column again is cheap, so that no parsed copy need be kept."""
    separator: str | None = None
    recover: Callable[[int], Iterator[pl.DataFrame]] | None = None
    """Given how many rows Polars read before it gave up, reads the rest or names the fault."""
    irregular: bool = False
    """True where only `recover` reads the rows rightly."""

    @property
    def headers(self) -> list[str]:
        return self.frame.collect_schema().names()

    def batches(self) -> Iterator[pl.DataFrame]:
        """Every row, in order, a part at a time."""
        if self.irregular and self.recover:
            yield from self.recover(0)
            return
        done = 0
        try:
            for batch in self.frame.collect_batches(chunk_size=BATCH_ROWS):
                done += batch.height
                yield batch
        except (pl.exceptions.PolarsError, OSError) as error:
            if self.recover is None:
                raise damaged(self.label, error) from error
            yield from self.recover(done)

    def fault(self, index: int, header: str, value: object, problem: str) -> InputError:
        """The error for one cell, by its place among the rows of data."""
        shown = "an empty cell" if value is None else repr(shortened(str(value)))
        where = f"{self.label}, row {self.first_row + index}, column {header.strip()!r}"
        return InputError(f"{where}: {shown} {problem}")


def damaged(label: str, error: BaseException) -> InputError:
    """The error for a file that its format's own library refuses."""
    cause = shortened(str(error).partition("\n")[0], 160)
    return InputError(
        f"{label} cannot be read ({cause!r}). It may be cut short, or in another format than its "
        "name says: export or download it again."
    )


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[:length] + "…"


def distinct(headers: Iterable[object]) -> list[str]:
    """Headers that a frame can hold. A repeat gains a space, and so still means the same."""
    names: dict[str, None] = {}
    for header in headers:
        name = " " if header is None or header == "" else str(header)
        while name in names:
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
