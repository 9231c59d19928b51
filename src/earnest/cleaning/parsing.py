"""One pass over a raw table that turns its text into times and numbers."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from shlex import quote

import polars as pl

from earnest.cleaning.cells import SPACES, fingerprint, is_blank, is_simple
from earnest.cleaning.numbers import decimal_marks, parse_numbers
from earnest.cleaning.paths import extract, fields_in, roots
from earnest.cleaning.raw import RawTable
from earnest.cleaning.spill import kept
from earnest.cleaning.times import date_orders, from_numbers, in_utc, parse_times
from earnest.display import listed
from earnest.errors import InputError
from earnest.options.reading import ReadOptions

TIMES = ("time", "introduced", "retired", "start", "end", "joined", "entered")
WHOLE_NUMBERS = ("count", "prior_count", "threshold")
NUMBERS = (*WHOLE_NUMBERS, "amount", "score", "minutes")
FEATURE = "feature "
"""Starts the name of each further column of `users`."""
AWARDS = "awards."
"""Starts the name of each column of an event log that only its awards have."""

SKIP = "(skip)"
"""The column that says why a row is left out. Rows keep their places, so messages can name them."""
EMPTY = "empty row"
REPEATED_HEADER = "repeated header"
OR_SKIP = "To leave out and count such rows, use --skip-bad-rows."

MAX_CELL_BYTES = 4_000_000


class BadRowError(InputError):
    """A fault in one row, which `--skip-bad-rows` would leave out."""

    def __init__(self, fault: InputError, parser: "Parser") -> None:
        super().__init__(str(fault))
        self.parser = parser


@dataclass(frozen=True)
class Parser:
    """Reads the `columns` of a raw table, each given with its header or its path."""

    table: str
    raw: RawTable
    columns: Mapping[str, str]
    options: ReadOptions
    is_award: Callable[[pl.Series], pl.Series] | None = None
    """Tells by their actions which rows have the columns of `AWARDS`."""

    @cached_property
    def paths(self) -> set[str]:
        return set(self.columns.values()).difference(self.raw.headers)

    @cached_property
    def used(self) -> set[str]:
        """The headers that the columns come from."""
        outer = (root for path in self.paths for root in roots(path, self.raw.headers))
        return {*self.columns.values(), *outer} - self.paths

    @cached_property
    def _reasons(self) -> pl.Enum:
        return pl.Enum([EMPTY, REPEATED_HEADER, *(f"unreadable {name}" for name in self.columns)])

    def parsed(self) -> pl.LazyFrame:
        """The renamed columns. Typed columnar data is not copied; the rest gains `SKIP`."""
        frame = self.raw.repair(self.raw.frame)
        schema = frame.collect_schema()
        flat = {name: header for name, header in self.columns.items() if header in schema}
        for name, header in flat.items():
            listing = name.endswith("tags") or name.startswith(FEATURE)
            if not listing and not is_simple(schema[header]):
                raise self._not_simple(header)
        places = {header: pl.nth(place) for place, header in enumerate(schema)}
        typed = [self._typed(name, places[header], schema[header]) for name, header in flat.items()]
        if self.raw.columnar and not self.paths and all(column is not None for column in typed):
            return frame.select(typed)
        return kept(self._batches(schema))

    def cells(self) -> Iterator[pl.DataFrame]:
        """The raw rows, a part at a time, with a further column for each path."""
        return map(self._with_paths, self._rows())

    def inside(self, header: str) -> str:
        """What to do about a column that holds lists or records."""
        inner = [
            path for path in fields_in(self.raw.sample) if path.startswith(f"{header.strip()}.")
        ]
        name = next(name for name, each in self.columns.items() if each == header)
        if not inner:
            return "Export this column as text, numbers or times."
        likely = min(inner, key=lambda path: not path.lower().endswith("id"))
        option = f"{name if '.' in name else f'{self.table}.{name}'}={likely}"
        return f"It holds {listed(inner, 8)}. Choose one, as in --column {quote(option)}."

    def numbers(self, text: pl.Series, offset: int = 0) -> pl.Series:
        """The text of one of the raw table's columns as numbers, null where it is none."""
        return parse_numbers(text, partial(self._decimal_mark, text, offset))

    def _not_simple(self, header: str) -> InputError:
        cells = self.raw.sample[header]
        what = "a list or a record" if cells.dtype.is_nested() else f"of type {cells.dtype}"
        problem = f"is {what}. {self.inside(header)}"
        return self.raw.fault(0, header, next(iter(cells.to_list()), None), problem)

    def _typed(self, name: str, column: pl.Expr, dtype: pl.DataType) -> pl.Expr | None:
        """How to get a column whose type leaves nothing to parse."""
        if name == "id" and not dtype.is_integer():
            return fingerprint(column).alias(name)
        if name in TIMES:
            dated = dtype in (pl.Date, pl.Datetime, pl.Null)
            return in_utc(column, dtype, self.options.timezone).alias(name) if dated else None
        if name in NUMBERS:
            return (
                column.cast(pl.Float64).fill_nan(None).alias(name) if dtype.is_numeric() else None
            )
        return column.alias(name)

    def _rows(self) -> Iterator[pl.DataFrame]:
        return self.raw.batches(only=self.used if self.paths or self.raw.pick else ())

    def _with_paths(self, batch: pl.DataFrame) -> pl.DataFrame:
        if not self.paths:
            return batch
        common = {path for name, path in self.columns.items() if not name.startswith(AWARDS)}
        whole = batch.with_columns(extract(batch, self.paths & common))
        if self.is_award and (rare := self.paths - common):
            at = self.is_award(whole[self.columns["action"]]).arg_true()
            for found in extract(batch[at], rare):
                whole = whole.with_columns(found.clear(batch.height).scatter(at, found))
        return whole

    def _batches(self, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        offset = 0
        for batch in self._rows():
            yield self._batch(batch, offset)
            offset += batch.height
        if not offset:
            yield self._batch(pl.DataFrame(schema=schema), 0)

    def _batch(self, batch: pl.DataFrame, offset: int) -> pl.DataFrame:
        skip = self._furniture(batch)
        batch = self._with_paths(batch)
        columns = []
        for name, header in self.columns.items():
            cells = batch[header]
            if cells.dtype == pl.String:
                self._refuse_huge(cells, offset)
            if (typed := self._typed(name, pl.first(), cells.dtype)) is not None:
                columns.append(cells.to_frame().select(typed).to_series())
                continue
            values = self._values(name, cells, offset)
            columns.append(values.alias(name))
            if values.null_count() == cells.null_count():
                continue
            lost = (values.is_null() & cells.is_not_null() & skip.is_null()).arg_true()
            blank = cells.gather(lost).cast(pl.String).to_frame().select(is_blank(pl.first()))
            if len(lost := lost.filter(~blank.to_series())):
                if not self.options.skip_bad_rows:
                    cell = cells[lost[0]]
                    fault = self.raw.fault(offset + lost[0], header, cell, self._not(name, cell))
                    raise BadRowError(fault, self)
                skip.scatter(lost, f"unreadable {name}")
        return pl.DataFrame([*columns, skip.alias(SKIP)])

    def _furniture(self, batch: pl.DataFrame) -> pl.Series:
        """Marks the rows that hold nothing, or the headers again, as when pages are joined."""
        skip = pl.Series(dtype=self._reasons).clear(batch.height)
        if batch.width < len(self.raw.headers):
            return skip
        # How its first cell begins rules out nearly every row, at a fraction of the cost.
        first = batch.to_series()
        odd = first.is_null()
        if first.dtype == pl.String:
            odd |= (first < "!") | (first > "~") | first.str.starts_with(first.name.strip(SPACES))
        if (suspects := odd.arg_true()).is_empty():
            return skip
        empty, repeat = [], []
        for place, cells in enumerate(batch):
            written = cells.dtype == pl.String
            cell = pl.nth(place).str.strip_chars(SPACES).fill_null("")
            empty.append(cell == "" if written else pl.nth(place).is_null())
            repeat.append(cell == cells.name.strip(SPACES) if written else pl.lit(False))
        reason = pl.when(*empty).then(pl.lit(EMPTY)).when(*repeat).then(pl.lit(REPEATED_HEADER))
        return skip.scatter(suspects, batch[suspects].select(reason.cast(skip.dtype)).to_series())

    def _refuse_huge(self, cells: pl.Series, offset: int) -> None:
        if cells.estimated_size() <= MAX_CELL_BYTES:
            return
        if len(huge := (cells.str.len_bytes() > MAX_CELL_BYTES).arg_true()):
            problem = f"is over the limit of {MAX_CELL_BYTES:,} bytes. Is a quotation mark open?"
            raise self.raw.fault(offset + huge[0], cells.name, cells[huge[0]], problem)

    def _values(self, name: str, cells: pl.Series, offset: int) -> pl.Series:
        if name in NUMBERS:
            return self.numbers(cells.cast(pl.String), offset)
        zone, form = self.options.timezone, self.options.date_format
        if cells.dtype.is_numeric() and not form:
            return from_numbers(cells, zone)
        text = cells.cast(pl.String)
        return parse_times(text, zone, form, partial(self._date_order, text, offset))

    def _not(self, name: str, cell: object) -> str:
        if name in NUMBERS:
            return "is not a number. Correct it."
        if not self.options.dates and re.fullmatch(r"[\d.]+", str(cell)):
            return (
                "is not a date or time, unless it is Unix time from before 1973. If the column "
                "counts seconds from 0, say --dates %s."
            )
        read_as = f" with --dates {self.options.dates}" if self.options.dates else ""
        return (
            f"is not a date or time{read_as}. Write it like 2024-01-31 14:05:00, or give its "
            'format, as in --dates "%d %b %Y".'
        )

    def _date_order(self, text: pl.Series, offset: int, place: int) -> str:
        if self.options.date_order:
            return self.options.date_order
        if len(self._orders) == 1:
            return self._orders[0]
        choices = " or ".join(f"--dates {order}" for order in self._orders)
        problem = (
            f"is ambiguous: it could be {' or '.join(self._orders)}, and the table's other dates "
            f"do not settle which. Say {choices}."
        )
        raise self.raw.fault(offset + place, text.name, text[place], problem)

    def _decimal_mark(self, text: pl.Series, offset: int, place: int) -> str:
        if self.options.decimal or len(self._marks) == 1:
            return self.options.decimal or min(self._marks)
        # Programs write 1.234 all the time, but not in a count, nor between semicolons.
        counted = any(self.columns.get(name) == text.name for name in WHOLE_NUMBERS)
        if not (
            counted or self._marks or self.raw.separator == ";" or text.str.contains(",").any()
        ):
            return "."
        problem = (
            "is ambiguous: its mark could set off decimals or thousands, and the table's other "
            "numbers do not settle which. Name the decimal mark: --decimal . or --decimal ,"
        )
        raise self.raw.fault(offset + place, text.name, text[place], problem)

    @cached_property
    def _orders(self) -> list[str]:
        return date_orders(self._text([name for name in self.columns if name in TIMES]))

    @cached_property
    def _marks(self) -> set[str]:
        evidence = [name for name in self.columns if name in NUMBERS or name.startswith(FEATURE)]
        return decimal_marks(self._text(evidence))

    def _text(self, names: Sequence[str]) -> Iterator[pl.Series]:
        for batch in self.cells():
            columns = (batch[self.columns[name]] for name in names)
            yield from (
                cells.cast(pl.String).unique()
                for cells in columns
                if cells.dtype in (pl.String, pl.Categorical, pl.Enum)
            )
