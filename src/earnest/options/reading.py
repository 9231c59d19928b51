"""How to read a source, and which part of it to analyse."""

import io
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from earnest.errors import InputError, unknown
from earnest.options.base import Options, option
from earnest.options.running import Clustered

INPUT_TABLES = ("actions", "awards", "badges", "users", "posts", "comments", "votes")
DATE_ORDERS = ("day-first", "month-first", "year-first")


@cache
def zone_names() -> frozenset[str]:
    """IANA's zones, without the other files that some systems keep among them."""
    return frozenset(available_timezones() - {"localtime", "Factory", "build/etc/localtime"})


class ReadOptions(Options):
    """How to read plain tables. Each option is needed only where a message asks for it."""

    columns: Mapping[str, str] = option(
        {},
        "The header that holds a column, or a dotted path into it; none says that there is none.",
        "[TABLE.]COLUMN=HEADER",
        flag="column",
    )
    award_event: tuple[str, ...] | str | None = option(
        None, "In one event log, the action whose rows are awards; '' says that none is.", "NAME"
    )
    dates: str | None = option(
        None, "day-first, month-first, year-first, or like '%d %b %Y'.", "ORDER"
    )
    timezone: str = option("UTC", "Zone of days, and of times with no offset.", "ZONE")
    decimal: str | None = option(None, "The decimal mark: . or ,", "MARK")
    encoding: str | None = option(None, "Encoding, if not UTF-8: cp1252.", "NAME")
    table: str | None = option(None, "Which table a single file is.", "NAME")
    skip_bad_rows: bool = option(False, "Leave out and count unreadable rows.")
    restricted_text: bool = option(False, "Keep the text and tags of restricted posts.")

    def check(self) -> None:
        if self.date_format is not None and "%" not in self.date_format:
            raise unknown("order of dates", self.date_format, DATE_ORDERS)
        if self.timezone != "UTC" and self.timezone not in zone_names():
            raise unknown("time zone", self.timezone, zone_names())
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.table is not None and self.table not in INPUT_TABLES:
            raise unknown("table", self.table, INPUT_TABLES)
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Common ones are cp1252 (Windows in "
                "western Europe and the Americas), mac-roman, shift-jis and utf-16-le."
            ) from None

    @property
    def award_events(self) -> tuple[str, ...]:
        given = self.award_event or ()
        return tuple(filter(str.strip, [given] if isinstance(given, str) else given))

    @property
    def date_format(self) -> str | None:
        """`dates`, if it is a format."""
        return None if self.dates in DATE_ORDERS else self.dates

    @property
    def date_order(self) -> str | None:
        """`dates`, if it is an order."""
        return self.dates if self.dates in DATE_ORDERS else None


class LoadOptions(Clustered, ReadOptions):
    catalogue: Path | None = option(None, "Badge rules of your own, as TOML.", "FILE")
    queries: Mapping[str, str] = option(
        {},
        "In a database, the query or the name that gives a table; none leaves it out.",
        "TABLE=SQL",
        flag="query",
    )

    @property
    def reading(self) -> ReadOptions:
        """The part that decides what is read, and so is recorded with the results."""
        return ReadOptions(**self.of(ReadOptions))


class Selection(Options):
    exclude: tuple[str | int | float, ...] | str | int | None = option(
        None, "Users to leave out: ids with commas, or a file of them.", "IDS|FILE"
    )
    since: str | date | None = option(
        None, "Analyse from this day. Earlier actions still count.", "DATE"
    )
    until: str | date | None = option(None, "Analyse up to and including this day.", "DATE")
    segment: tuple[str, ...] | str | Mapping[str, Any] | None = option(
        None, "Only these users, as in country=FR or 'age>=30'.", "CONDITION"
    )


def flags(options: Mapping[str, Any], group: type[Options] = LoadOptions) -> Iterator[str]:
    """The words that give these keyword arguments on the command line."""
    for name, value in options.items():
        flag = group.flag(name)
        if isinstance(value, bool):
            yield flag if value else f"--no-{flag[2:]}"
            continue
        if isinstance(value, Mapping):
            value = [f"{key}={each}" for key, each in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            yield from (flag, str(each))
