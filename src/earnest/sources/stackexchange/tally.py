"""What has been read of a table so far."""

from collections import Counter

import numpy as np
import polars as pl

from earnest.community import RowCount
from earnest.sources.stackexchange.rows import Batch
from earnest.sources.stackexchange.values import EMPTY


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
    """A bit for every 32-bit id. Only the pages that ids fall on ever take up memory."""

    def __init__(self) -> None:
        self._bits = np.zeros(2**29, np.uint8)

    def repeats(self, ids: pl.Series) -> pl.Series:
        """Remember `ids`, and mark those that have come before."""
        known = ids.is_not_null().to_numpy()
        numbers = ids.drop_nulls().to_numpy().view(np.uint32)
        places, bits = numbers >> 3, (1 << (numbers & 7)).astype(np.uint8)
        repeated = np.zeros(len(ids), bool)
        repeated[known] = self._bits[places] & bits
        if not (numbers[1:] > numbers[:-1]).all():
            repeated |= known & ~ids.is_first_distinct().to_numpy()
        np.bitwise_or.at(self._bits, places, bits)
        return pl.Series(repeated)
