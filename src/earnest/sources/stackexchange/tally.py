"""What has been read of a table so far."""

from collections import Counter

import numpy as np
import polars as pl

from earnest.cleaning.parsing import EMPTY
from earnest.provenance import RowCount
from earnest.sources.stackexchange.rows import Batch


class Tally:
    def __init__(self) -> None:
        self.rows = 0
        self.skipped: Counter[str] = Counter()
        self.filled: set[str] = set()
        self.lowest_id = 2**31 - 1

    def add(self, batch: Batch) -> None:
        self.rows += len(batch.ids)
        self.skipped.update(dict(batch.skips.value_counts().iter_rows()))
        self.filled |= batch.filled
        self.lowest_id = int(batch.ids.drop_nulls().to_numpy().min(initial=self.lowest_id))

    @property
    def count(self) -> RowCount:
        skipped = {reason: rows for reason, rows in sorted(self.skipped.items()) if rows}
        return RowCount(self.rows - skipped.pop(EMPTY, 0), skipped)


class SeenIds:
    """A bit for every id up to the largest so far."""

    def __init__(self) -> None:
        self._bits = np.zeros(0, np.uint8)

    def repeats(self, ids: pl.Series) -> pl.Series:
        """Remember `ids`, and mark those that have come before."""
        known = ids.is_not_null().to_numpy()
        signed = ids.drop_nulls().to_numpy().astype(np.int64)
        numbers = 2 * np.abs(signed) - (signed < 0)  # 0, -1, 1, -2, ... as 0, 1, 2, 3, ...
        places, bits = numbers >> 3, (1 << (numbers & 7)).astype(np.uint8)
        if (last := places.max(initial=0)) >= len(self._bits):
            # Pages of zeros take no memory until they are written to.
            self._bits, earlier = np.zeros(2 * last + 1, np.uint8), self._bits
            self._bits[: len(earlier)] = earlier
        repeated = np.zeros(len(ids), bool)
        repeated[known] = self._bits[places] & bits
        if not (numbers[1:] > numbers[:-1]).all():
            repeated |= known & ~ids.is_first_distinct().to_numpy()
        np.bitwise_or.at(self._bits, places, bits)
        return pl.Series(repeated)
