"""Turns the text of a chunk's cells into numbers and times, or says which cell is at fault."""

from functools import partial

import polars as pl

from earnest.cleaning.cells import SPACES, is_blank, trimmed
from earnest.cleaning.numbers import parse_numbers
from earnest.cleaning.parsing import EMPTY, OR_SKIP, REPEATED_HEADER, SKIP
from earnest.cleaning.raw import cell_fault
from earnest.cleaning.times import EARLIEST, LATEST, parse_times
from earnest.options.reading import ReadOptions
from earnest.sources.stackexchange.faults import RowError
from earnest.sources.stackexchange.layout import Table, Type

_FLAGS = {"true": True, "false": False, "1": True, "0": False, "t": True, "f": False}
_FLAGS |= {"yes": True, "no": False}
_EXPECTED = {
    "integer": "is not a whole number within ±2,147,483,647. Correct it.",
    "time": "is not a time from 1970 to 2200. Write it like 2024-01-31T14:05:00.000.",
    "flag": "is neither True nor False. Correct it.",
    "text": "is no name. Correct it.",
}


def typed(cells: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """The same rows with typed columns, and `SKIP`."""
    skip = _furniture(cells)
    columns = []
    for name, type_ in table.columns.items():
        text = cells[name]
        values = _values(text, type_, options)
        if values.null_count() > (0 if name in table.required else text.null_count()):
            lost = values.is_null() & skip.is_null()
            if name not in table.required:
                lost &= ~cells.select(is_blank(pl.col(name))).to_series()
            if lost.any() and not options.skip_bad_rows:
                remedy = f" {OR_SKIP}" if (skip.is_null() & ~lost).any() else ""
                raise _fault(text, lost.arg_true()[0], _EXPECTED[type_] + remedy)
            skip = skip.set(lost, f"unreadable {name}")
        columns.append(values.alias(name))
    return pl.DataFrame([*columns, skip.alias(SKIP)])


def _furniture(cells: pl.DataFrame) -> pl.Series:
    """Marks the rows that hold nothing, or the headers again, as when pages are joined."""
    identifier = pl.col("Id").str.strip_chars(SPACES)
    if not cells["Id"].cast(pl.Int32, strict=False).null_count():
        return pl.repeat(None, cells.height, dtype=pl.String, eager=True)
    return cells.select(
        pl.when(is_blank(pl.col(name)) for name in cells.columns)
        .then(pl.lit(EMPTY))
        .when(identifier.str.to_lowercase() == "id")
        .then(pl.lit(REPEATED_HEADER))
    ).to_series()


def _values(text: pl.Series, type_: Type, options: ReadOptions) -> pl.Series:
    if type_ == "integer":
        return _integers(text, options)
    if type_ == "time":
        order = partial(_date_order, text, options)
        times = parse_times(text, "UTC", options.date_format, order)
        return times.set(~times.is_between(EARLIEST, LATEST), None)
    tidy = text.to_frame().select(trimmed(pl.first())).to_series()
    if type_ == "flag":
        return tidy.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    return tidy


def _integers(text: pl.Series, options: ReadOptions) -> pl.Series:
    """Also as spreadsheets and pandas write them: 12.0, 1,234 or 1.234."""
    plain = text.cast(pl.Int32, strict=False)
    if plain.null_count() == text.null_count():
        return plain

    def reading(mark: str) -> pl.Series:
        numbers = parse_numbers(text, lambda _place: options.decimal or mark)
        return numbers.cast(pl.Int32, strict=False).set(numbers != numbers.floor(), None)

    point, comma = reading("."), reading(",")
    if len(unsettled := (point != comma).arg_true()):
        problem = "could be units or thousands. Name the decimal mark: --decimal . or --decimal ,"
        raise _fault(text, unsettled[0], problem)
    return point.fill_null(comma)


def _date_order(text: pl.Series, options: ReadOptions, place: int) -> str:
    if options.date_order:
        return options.date_order
    problem = (
        "is ambiguous, and the table's other dates do not settle which number is the day. "
        "Say --dates day-first or --dates month-first."
    )
    raise _fault(text, place, problem)


def _fault(text: pl.Series, row: int, problem: str) -> RowError:
    return RowError(row, cell_fault(text.name, text[row], problem))
