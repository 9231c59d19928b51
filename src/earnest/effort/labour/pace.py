"""How slow the other texts of an author, day, thread or tag were, for their form."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from earnest.arrays import Floats

# A group's pace is halfway to that of its timed texts once it has this many.
HALFWAY = {"author": 5, "day": 3, "thread": 8, "tag": 30}


class Groups:
    """Which groups each text is in. It may have several tags, or no author."""

    def __init__(self, texts: pl.DataFrame, zone: str) -> None:
        day = pl.col("time").dt.convert_time_zone(zone).dt.date()
        keys = texts.select(
            "thread",
            row=pl.int_range(pl.len()),
            author="user",
            day=pl.when(pl.col("user").is_not_null()).then(pl.struct("user", day).rank("dense")),
            tag=pl.col("tags").list.unique(),
        )
        self._members = [_membership(keys.select("row", key=name)) for name in HALFWAY]

    def paces(self, residuals: Floats) -> Floats:
        """Shape (texts, 4): the shrunken mean of the others' residuals. NaN is unknown."""
        known, values = ~np.isnan(residuals), np.nan_to_num(residuals)
        columns = []
        for members, halfway in zip(self._members, HALFWAY.values(), strict=True):
            groups = np.diff(members.indptr)
            total, count = (
                members @ (own @ members) - groups * own for own in (values, 1.0 * known)
            )
            columns.append(total / (count + halfway * groups.clip(1)))
        return np.column_stack(columns)


def _membership(keys: pl.DataFrame) -> csr_array:
    pairs = keys.explode("key", empty_as_null=False) if keys["key"].dtype.is_nested() else keys
    row, group = pairs.drop_nulls().select("row", pl.col("key").rank("dense")).to_numpy().T
    return csr_array((np.ones(len(row)), (row, group)), (len(keys), group.max(initial=0) + 1))
