"""Times as people and programs write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

import polars as pl

from earnest.cleaning.cells import SPACES
from earnest.errors import InputError
from earnest.schema import TIME

EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)

# What programs write. Polars reads one such shape many times faster than it matches `_WRITTEN`.
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:(?P<gap>[T ])\d\d:\d\d:\d\d(?:\.(?P<part>\d+))?"
    r"(?:(?P<utc>Z| UTC|\+00(?::?00)?)|(?P<offset>[+-]\d\d(?::?\d\d)?))?)?"
)
_SPREADSHEET = re.compile(
    r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.]\d{4}"
    r"(?P<clock> \d\d?:\d\d(?P<second>:\d\d)?(?P<half> [AP]M)?)?"
)
_OFFSET = r"^[+-]\d\d(:?\d\d)?$"
_SHAPES = 4
_YEAR_1000 = -30_610_224_000_000_000  # in microseconds
_ISO_BASIC = r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)"

_CLOCK = r"(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?P<part>[.,]\d+)?)?)?"
_CLOCK += r" ?(?:(?P<half>[ap])\.? ?m\.?)?"
_WRITTEN = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+"
    r"(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?P<c>\d{1,4})\.?"
    rf"(?:(?:t|,? |,? at ){_CLOCK})?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: utc)?)?$"
)
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: str(number)
    for number, name in enumerate(_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_A, _B, _C = (pl.col(part) for part in "abc")
_NEEDS_ORDER = _A.str.contains(r"^\d\d?$") & _B.str.contains(r"^\d")


def in_utc(time: pl.Expr, dtype: pl.DataType, zone: str) -> pl.Expr:
    """Typed dates or times in UTC, taking those with no zone to be in `zone`."""
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return time.dt.convert_time_zone("UTC").cast(TIME)
    time = time.cast(pl.Datetime("us"))
    if zone == "UTC":
        return time.dt.replace_time_zone("UTC")
    # Summer time repeats one hour and skips another, which in some zones is midnight.
    readings = [
        moved.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for moved in (time, time + pl.duration(hours=1))
    ]
    return pl.coalesce(readings).dt.convert_time_zone("UTC")


def from_numbers(numbers: pl.Series, zone: str) -> pl.Series:
    """Spreadsheet days, 20240131, or Unix time in any unit: between 1973 and 2200 none overlap."""
    whole, number = pl.first().cast(pl.Int64, strict=False), pl.first().cast(pl.Float64)
    cells = numbers.to_frame("n")
    ends = cells.select(least=number.min(), most=number.max()).fill_null(0).row(0)
    local = pl.Datetime("us")
    # A spreadsheet's fraction of a day is good to a millisecond or so; day 25,569 is 1970-01-01.
    sheet = ((number - 25_569) * 86_400_000).round().cast(pl.Int64, strict=False) * 1000
    digits = whole.cast(pl.String).str.pad_end(14, "0")
    digits = digits.str.to_datetime("%Y%m%d%H%M%S", strict=False, time_unit="us")
    compact = number.is_between(1.97e7, 2.2e7) | number.is_between(1.97e13, 2.2e13)
    readings = [
        pl.when(number.is_between(26_665, 109_574)).then(in_utc(sheet, local, zone)),
        pl.when(compact).then(in_utc(digits, local, zone)),
    ]
    for per_second in (1, 10**3, 10**6, 10**9):
        micros = (number * (1e6 / per_second)).round().cast(pl.Int64, strict=False)
        unix = (whole // 1000 if per_second > 1e6 else micros).cast(TIME)
        if all(1e8 <= end / per_second <= LATEST.timestamp() for end in ends):
            return cells.select(unix).to_series()
        readings.append(
            pl.when((number / per_second).is_between(1e8, LATEST.timestamp())).then(unix)
        )
    return cells.select(pl.coalesce(readings)).to_series()


def parse_times(
    text: pl.Series, zone: str, form: str | None, date_order: Callable[[int], str]
) -> pl.Series:
    """Text as times in UTC, null where it is none. `form` is a format to try first.

    `date_order` is called only if there is a date like 01/02/2024, with its place.
    """
    times = pl.Series(dtype=TIME).clear(len(text))
    if form == "%s":
        times = (_numbers(text) * 1e6).round().cast(pl.Int64, strict=False).cast(TIME)
    elif form:
        times = _formatted(text, form, zone)
    for attempt in range(_SHAPES + 1):
        if times.null_count() == text.null_count():
            return times
        left = (times.is_null() & text.is_not_null()).arg_true()
        rest = text if len(left) == len(text) else text.gather(left)
        order_here = partial(date_order, left[0])
        if attempt == _SHAPES or (found := _like_the_first(rest, zone, order_here)) is None:
            break
        times = found if rest is text else times.scatter(left, found)
    numbers = _numbers(rest)
    found = from_numbers(numbers, zone)
    if numbers.null_count():
        parts = _parts(rest)
        unordered = parts.select((_NEEDS_ORDER & (_A != _B)).arg_true()).to_series()
        order = date_order(left[unordered[0]]) if len(unordered) else "day-first"
        found = found.fill_null(parts.select(_assembled(order, zone)).to_series())
    return times.scatter(left, found)


def date_orders(cells: Iterable[pl.Series]) -> list[str]:
    """The orders that dates like 01/02/2024 may be in, judging by all of them together."""
    # Without their times of day, few of them differ.
    dates = (text.str.replace(r" \d\d?:[\d:.,]+", " 0:00").unique() for text in cells)
    parts = pl.concat(
        _parts(text).filter(_NEEDS_ORDER).select(_A, _B, _C).unique() for text in dates
    ).cast(pl.Int32, strict=False)
    days, months, short_years = parts.select(
        days=_A.filter(_A.is_between(13, 31) & (_B <= 12)).n_unique(),
        months=_B.filter(_B.is_between(13, 31) & (_A <= 12)).n_unique(),
        # In 24/03/15 either end may be the year, unless days plainly outnumber years.
        short=(_C <= 31).all() & (_A.n_unique() <= _C.n_unique()),
    ).row(0)
    if months and not days:
        return ["month-first"]
    orders = ["day-first"] if days and not months else ["day-first", "month-first"]
    return [*orders, "year-first"] if short_years else orders


def _numbers(text: pl.Series) -> pl.Series:
    """Integers if all are, since a float cannot hold nanoseconds."""
    if not (whole := text.cast(pl.Int64, strict=False)).null_count():
        return whole
    return text.str.strip_chars(SPACES).str.replace(",", ".").cast(pl.Float64, strict=False)


def _like_the_first(text: pl.Series, zone: str, order: Callable[[], str]) -> pl.Series | None:
    """The times that have the first one's shape, if that is a shape that programs write."""
    if shape := _ISO.fullmatch(text[0]):
        if shape["offset"]:
            return _with_offsets(text, _format_of(shape), len(shape["offset"]))
        return _formatted(text, _format_of(shape), "UTC" if shape["utc"] else zone)
    shape = _SPREADSHEET.fullmatch(text[0])
    if not shape or shape["a"] == shape["b"] or order() == "year-first":
        return None
    form = shape["mark"].join(("%d", "%m", "%Y") if order() == "day-first" else ("%m", "%d", "%Y"))
    if shape["clock"]:
        clock = ":%M:%S" if shape["second"] else ":%M"
        form += f" %I{clock} %p" if shape["half"] else f" %H{clock}"
    # A format alone would take 14:0, which was cut short, for a time.
    return _formatted(text.set(~text.str.contains(f"^{_SPREADSHEET.pattern}$"), None), form, zone)


def _with_offsets(text: pl.Series, form: str, width: int) -> pl.Series:
    """Polars is slow to read an offset, so each of the few that there are is read once."""
    offsets = text.str.tail(width)
    known = offsets.unique()
    known = known.filter(known.str.contains(_OFFSET))
    shifts = _formatted("1970-01-01 00:00" + known, "%Y-%m-%d %H:%M%#z", "UTC") - EARLIEST
    local = _formatted(text.str.head(-width), form, "UTC")
    return local + offsets.replace_strict(known, shifts, default=None)


def _format_of(shape: re.Match[str]) -> str:
    """The narrowest format for an ISO time, less any offset: fixed widths are the fastest."""
    if not shape["gap"]:
        return "%Y-%m-%d"
    part = {0: "", 3: ".%3f", 6: ".%6f", 9: ".%9f"}.get(len(shape["part"] or ""), "%.f")
    return f"%Y-%m-%d{shape['gap']}%H:%M:%S{part}{shape['utc'] or ''}"


def _formatted(text: pl.Series, form: str, zone: str) -> pl.Series:
    try:
        read = text.str.to_datetime(form, strict=False, time_unit="us", cache=False)
    except pl.exceptions.ComputeError:
        raise InputError(
            f"--dates {form!r} is not a whole format. Give the year, month and day, and the hour "
            'with its minute if at all, as in "%d %b %Y %H:%M".'
        ) from None
    # To %Y, 01-02-24 is a day in the year 1.
    if (early := read.to_physical() < _YEAR_1000).any():
        read = read.set(early, None)
    return read.to_frame().select(in_utc(pl.first(), read.dtype, zone)).to_series()


def _parts(text: pl.Series) -> pl.DataFrame:
    tidy = text.str.strip_chars(SPACES + "'").str.to_lowercase().str.replace_all(r"\s+", " ")
    tidy = tidy.str.replace(_ISO_BASIC, "$1-$2-$3 $4:$5:$6")
    return tidy.str.extract_groups(_WRITTEN).struct.unnest()


def _assembled(order: str, zone: str) -> pl.Expr:
    """The time that the groups of `_WRITTEN` spell."""

    def number(group: str) -> pl.Expr:
        return pl.col(group).cast(pl.Int64).fill_null(0)

    year_first = _A.str.contains(r"^\d{4}$") | (_NEEDS_ORDER & (order == "year-first"))
    month_first = _A.str.contains("^[a-z]") | (_NEEDS_ORDER & (order == "month-first"))
    month_first = month_first & ~year_first
    year = pl.when(year_first).then(_A).otherwise(_C)
    century = pl.when(year < "70").then(pl.lit("20")).otherwise(pl.lit("19"))
    year = pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year)
    month = pl.when(month_first).then(_A).otherwise(_B).replace(_MONTHS)
    day = pl.when(year_first).then(_C).when(month_first).then(_B).otherwise(_A)
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)

    half, hour = pl.col("half"), number("hour")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    part = pl.col("part").str.slice(1, 6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    local = date.cast(pl.Datetime("us")) + pl.duration(
        hours=hour, minutes=number("minute"), seconds=number("second"), microseconds=part
    )
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset = pl.duration(minutes=sign * (60 * number("hours") + number("minutes")))
    time = (
        pl.when(pl.col("utc").is_null() & pl.col("sign").is_null())
        .then(in_utc(local, pl.Datetime("us"), zone))
        .otherwise((local - offset).dt.replace_time_zone("UTC"))
    )
    possible = (number("hour") < 24) & (number("minute") < 60) & (number("second") <= 60)
    return pl.when(possible & (number("hours") <= 14) & (year.str.len_bytes() == 4)).then(time)
