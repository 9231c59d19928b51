"""Rows set aside on disk, to come back in shards that fit in memory and keep a key together."""

from pathlib import Path

import polars as pl

RUN_ROWS = 500_000
_BUCKETS = 4093  # a prime, so that no pattern in the ids crowds a few shards


class Spill:
    """Sorted runs of Parquet: a shard reads its own row groups of each, whatever the row order."""

    def __init__(self, stem: Path, schema: pl.Schema) -> None:
        """Runs are named after `stem`. The key is the first column of `schema`."""
        self.height = 0
        self._stem = stem
        self._schema = schema
        self._bucket = (pl.first() % _BUCKETS).alias("bucket")
        self._held = pl.DataFrame(schema=schema)
        self._runs: list[Path] = []

    def add(self, rows: pl.DataFrame) -> None:
        self._held.vstack(rows.select(*self._schema).cast(self._schema), in_place=True)
        self.height += rows.height
        if self._held.height >= RUN_ROWS:
            self._runs.append(self._stem.with_suffix(f".{len(self._runs)}.parquet"))
            run = self._held.with_columns(self._bucket).sort("bucket", maintain_order=True)
            run.write_parquet(self._runs[-1], compression="lz4", row_group_size=8192)
            self._held = self._held.clear()

    def shard(self, number: int, shards: int) -> pl.DataFrame:
        """One of `shards` shares of the rows. Equal keys get equal numbers in every spill."""
        low, high = (_BUCKETS * edge // shards for edge in (number, number + 1))
        parts = [self._held.lazy().with_columns(self._bucket)]
        if self._runs:
            parts.insert(0, pl.scan_parquet(self._runs, glob=False, hive_partitioning=False))
        wanted = pl.col("bucket").is_between(low, high, closed="left")
        return pl.concat(parts).filter(wanted).drop("bucket").collect()
