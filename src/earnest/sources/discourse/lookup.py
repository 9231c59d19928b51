"""A join that is prepared once, and then serves any number of batches."""

import numpy as np
import polars as pl


class Lookup:
    """Rows by their first column, which is a whole number."""

    def __init__(self, rows: pl.DataFrame) -> None:
        key = rows.columns[0]
        self.rows = rows.drop_nulls(key).sort(key, maintain_order=True).rechunk()
        self._keys = self.rows[key].to_numpy()

    def places(self, keys: pl.Series) -> pl.Series:
        """The number of each key's row, or null."""
        places = pl.Series(np.searchsorted(self._keys, keys.fill_null(0).to_numpy()))
        found = self.rows.to_series().gather(places, null_on_oob=True) == keys
        return places.set(~found.fill_null(False), None)

    def beside(self, batch: pl.DataFrame, key: str) -> pl.DataFrame:
        """The batch with the other columns of the row that its `key` names: null if none does."""
        places = self.places(batch[key])
        return batch.hstack([column.gather(places) for column in self.rows.get_columns()[1:]])
