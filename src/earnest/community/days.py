"""Times as days since 1970, the unit of every array of times."""

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.schema import TIME

DAY = 86_400_000_000  # in microseconds


def dates(days: Floats) -> pl.Series:
    """Days since 1970 as times; NaN and infinity become null."""
    return pl.Series(np.round(days * DAY)).cast(pl.Int64, strict=False).cast(TIME)
