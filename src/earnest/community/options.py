"""What a user can say about tables that do not speak for themselves."""

import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any
from zoneinfo import available_timezones

from earnest.errors import InputError, unknown

INPUT_TABLES = ("actions", "awards", "badges", "users", "posts", "comments")
DATE_ORDERS = ("day-first", "month-first", "year-first")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read plain tables. Each option is needed only where a message asks for it."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The header that holds a column: `{"user": "Member no"}`, or `{"awards.time": "Given"}` for
    one table. An empty header says that the table has no such column."""
    dates: str | None = None
    """`day-first`, `month-first`, `year-first`, or a format such as `%d %b %Y`."""
    timezone: str = "UTC"
    """The zone of times that have no offset, such as `Europe/Paris`."""
    decimal: str | None = None
    """The decimal mark, `.` or `,`."""
    encoding: str | None = None
    """The encoding of text files that have no byte-order mark, if it is not UTF-8."""
    table: str | None = None
    """Which table a single file is."""
    skip_bad_rows: bool = False
    """Leave out and count the rows that have an unreadable value, instead of stopping."""

    def __post_init__(self) -> None:
        if self.date_format is not None and "%" not in self.date_format:
            raise unknown("order of dates", self.date_format, DATE_ORDERS)
        if self.timezone != "UTC" and self.timezone not in available_timezones():
            raise unknown("time zone", self.timezone, available_timezones())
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
    def date_format(self) -> str | None:
        """`dates`, if it is a format."""
        return None if self.dates in DATE_ORDERS else self.dates

    @property
    def date_order(self) -> str | None:
        """`dates`, if it is an order."""
        return self.dates if self.dates in DATE_ORDERS else None

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        defaults = asdict(ReadOptions())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}
