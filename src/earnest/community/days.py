"""Times as days since 1970, the unit of every array of times."""

from datetime import datetime

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.cleaning.times import in_utc
from earnest.schema import TIME

DAY = 86_400_000_000  # in microseconds
WEEK, YEAR = 7.0, 365.25  # in days


def dates(days: Floats) -> pl.Series:
    """Days since 1970 as times; NaN and infinity become null."""
    return pl.Series(np.round(days * DAY)).cast(pl.Int64, strict=False).cast(TIME)


def days(column: str) -> pl.Expr:
    """A time column as days since 1970."""
    return pl.col(column).dt.epoch("us") / DAY


def as_days(ticks: Floats) -> Floats:
    """Microseconds as days, rounded just as `days` rounds them."""
    return (pl.Series(ticks) / DAY).to_numpy(writable=True)


def day_of(time: datetime | None) -> float:
    """One time as days since 1970; no time is the distant past."""
    return -np.inf if time is None else time.timestamp() / 86_400


def wall_clock(moments: Floats, zone: str) -> Floats:
    """Days since 1970 as the clocks of a zone read them, whose midnights are whole numbers."""
    if zone == "UTC":
        return moments
    local = dates(moments).dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return np.asarray(local.dt.epoch("us").to_numpy() / DAY)


def midnights(local_days: Floats, zone: str) -> pl.Series:
    """When the given days of a zone begin."""
    return pl.select(
        in_utc(pl.lit(dates(local_days)).dt.replace_time_zone(None), pl.Datetime("us"), zone)
    ).to_series()


def during(moments: Floats, stretches: Floats, before: float = 0.0, after: float = 0.0) -> Bools:
    """Which moments fall in any of the (start, end) `stretches`, or so many days about one."""
    found = np.zeros(len(moments), bool)
    for start, end in stretches:
        found |= (start - before <= moments) & (moments < end + after)
    return found
