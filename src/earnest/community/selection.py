"""Narrowing a community to some of its members, or to a stretch of time."""

import operator
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

import polars as pl

from earnest.cleaning.cells import TRUTH
from earnest.cleaning.columns import key
from earnest.cleaning.times import parse_times
from earnest.errors import InputError, unknown
from earnest.schema import conform

Tables = dict[str, pl.LazyFrame]

_TIMED = ("actions", "awards", "posts", "comments")
_PEOPLE = (*_TIMED, "users", "profiles")
_CONDITION = re.compile(r"(.+?)(<=|>=|!=|==?|<|>)(.+)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def moment(value: str | date, zone: str, *, closing: bool = False) -> datetime:
    """A time in UTC. A bare date is its first instant, or if `closing` its last."""
    text = str(value).strip()

    error = InputError(f"{text!r} is not a plain date. Write it like 2024-01-31.")

    def refuse(_: int) -> str:
        raise error

    written = f"{text} 23:59:59.999999" if closing and ":" not in text else text
    time: datetime | None = parse_times(pl.Series([written]), zone, None, refuse)[0]
    if time is None or text.isdigit():
        raise error
    return time


def conditions_of(segment: str | Iterable[str] | Mapping[str, Any]) -> list[str]:
    """A segment as conditions like `country=FR,BE` and `age>=30`."""
    if isinstance(segment, Mapping):
        return [f"{name}={','.join(map(str, several(segment[name])))}" for name in segment]
    return [segment] if isinstance(segment, str) else list(segment)


def several(values: Any) -> list[Any]:
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def ids_of(users: Any) -> list[str]:
    """One id or many as text, spelled as the tables spell them."""
    return sorted({re.sub(r"^(-?\d+)\.0+$", r"\1", str(user).strip()) for user in several(users)})


def absent(tables: Tables, ids: list[str]) -> list[str]:
    """The ids that no table has."""
    chosen = pl.col("user").is_in(ids)
    found = pl.concat([tables[name].select("user").filter(chosen).unique() for name in _PEOPLE])
    return sorted(set(ids) - set(found.collect().to_series()))


def without(tables: Tables, ids: list[str]) -> Tables:
    """Leave users out of every table."""
    return _only(tables, ~pl.col("user").is_in(ids).fill_null(False), strangers=True)


def within(tables: Tables, condition: str, zone: str) -> Tables:
    """Keep the users who meet a condition on a column of `users` or `profiles`."""
    if not (match := _CONDITION.fullmatch(condition)):
        raise InputError(f"{condition!r} is not a segment. Write it like country=FR or age>=30.")
    name, sign, value = (part.strip() for part in match.groups())
    columns = {
        column: table
        for table in ("profiles", "users")
        for column, filled in tables[table]
        .select(pl.all().count())
        .collect()
        .row(0, named=True)
        .items()
        if filled
    }
    # A feature comes last, and holds the values as they were written.
    column = next((each for each in reversed(columns) if key(each) == key(name)), None)
    if column is None:
        raise unknown("column of users", name, columns)
    people = tables[columns[column]]
    cells, values = _comparable(column, people.collect_schema()[column], sign, value, zone)
    meets = _ORDERS[sign](cells, values[0]) if sign in _ORDERS else cells.is_in(values)
    members = people.filter(~meets if sign == "!=" else meets).select("user").collect()["user"]
    if members.is_empty():
        raise InputError(f"No user is in the segment {condition!r}. Check its value.")
    return _only(tables, pl.col("user").is_in(members.implode()).fill_null(False), strangers=False)


def _comparable(
    column: str, dtype: pl.DataType, sign: str, value: str, zone: str
) -> tuple[pl.Expr, list[Any]]:
    cells = pl.col(column)
    values = [value] if sign in _ORDERS else [each.strip() for each in value.split(",")]
    if dtype.is_temporal():
        return cells.dt.convert_time_zone(zone).dt.date(), [
            moment(each, "UTC").date() for each in values
        ]
    if dtype.is_numeric():
        try:
            numbers = [float(TRUTH.get(each.lower(), each)) for each in values]
        except ValueError:
            raise InputError(f"{column!r} holds numbers, and {value!r} is not one.") from None
        return cells.cast(pl.Float64), numbers
    if sign in _ORDERS:
        raise InputError(f"{column!r} holds text, so compare it with = or !=, not {sign}.")
    # A value may itself hold a comma, as "Portland, OR" does.
    return cells.str.to_lowercase(), [each.lower() for each in (value, *values)]


def _only(tables: Tables, chosen: pl.Expr, *, strangers: bool) -> Tables:
    """A vote goes with its post's author. Votes on posts that the data lack are `strangers`."""
    kept = {name: tables[name].filter(chosen) for name in _PEOPLE}
    posts = tables["posts"].filter(~chosen if strangers else chosen).select("post")
    kept["votes"] = tables["votes"].join(posts, on="post", how="anti" if strangers else "semi")
    # A post by someone left out still tells when the replies to it were prompted.
    prompts = tables["posts"].filter(~chosen).select("post", "time", "parent", "tags")
    prompts = prompts.join(kept["posts"], left_on="post", right_on="parent", how="semi")
    kept["posts"] = pl.concat([kept["posts"], conform("posts", prompts)])
    return tables | kept


def span(tables: Tables) -> tuple[datetime, datetime] | None:
    """The first and last time of anything that happened."""
    times = pl.concat([tables[name].select("time") for name in _TIMED])
    first, last = times.select(first=pl.min("time"), last=pl.max("time")).collect().row(0)
    return None if first is None else (first, last)


def check_period(tables: Tables, since: datetime | None, until: datetime | None) -> None:
    """Refuse a period that is back to front, or lies outside the data."""
    if since and until and since > until:
        raise InputError(f"The period starts on {since.date()}, after it ends on {until.date()}.")
    if (data := span(tables)) and ((since and since > data[1]) or (until and until < data[0])):
        raise InputError(
            f"Nothing happened in that period: the data run from {data[0].date()} "
            f"to {data[1].date()}."
        )


def up_to(tables: Tables, until: datetime) -> Tables:
    """Drop what came later, people included, and end observation there."""
    kept = {name: tables[name].filter(pl.col("time") <= until) for name in (*_TIMED, "votes")}
    later = tables["users"].filter(pl.col("joined") > until).select("user")
    later = later.join(kept["actions"], on="user", how="anti").collect().lazy()
    end, start = (
        pl.when(pl.col(name) > until).then(until).otherwise(name) for name in ("end", "start")
    )
    kept["users"] = tables["users"].with_columns(start=start, end=end)
    for name in ("users", "profiles"):
        kept[name] = kept.get(name, tables[name]).join(later, on="user", how="anti")
    return tables | kept


def from_then(tables: Tables, since: datetime) -> Tables:
    """Start observing everyone no earlier than `since`. What they did before still counts."""
    early = tables["actions"].filter(pl.col("time") < since).select("user").unique()
    users = tables["users"].join(
        early.with_columns(pl.lit(True).alias("(early)")), on="user", how="full", coalesce=True
    )
    start = pl.col("start")
    raised = pl.when(start.is_null()).then("(early)").otherwise(start < since)
    start = pl.when(raised).then(pl.min_horizontal(pl.lit(since), "end")).otherwise(start)
    return tables | {"users": users.with_columns(start=start).drop("(early)").collect().lazy()}
