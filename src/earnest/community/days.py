"""Times as days since 1970, the unit of every array of times."""

from datetime import datetime

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.schema import TIME

DAY = 86_400_000_000  # in microseconds


def dates(days: Floats) -> pl.Series:
    """Days since 1970 as times; NaN and infinity become null."""
    return pl.Series(np.round(days * DAY)).cast(pl.Int64, strict=False).cast(TIME)


def days(column: str) -> pl.Expr:
    """A time column as days since 1970."""
    return pl.col(column).dt.epoch("us") / DAY


def day_of(time: datetime | None) -> float:
    """One time as days since 1970; no time is the distant past."""
    return -np.inf if time is None else time.timestamp() / 86_400
