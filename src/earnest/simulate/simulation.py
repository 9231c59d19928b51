"""A simulated community together with its truth."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from earnest.community import Community
from earnest.folders import publish
from earnest.schema import CSV_TIME


@dataclass(frozen=True, kw_only=True, eq=False)
class Simulation:
    """What an analyst would be given, and what they could never see."""

    community: Community
    truth: pl.DataFrame
    """One row per `user` and `badge`; `moved` says whether the badge acts on that user."""

    def write(self, directory: str | PathLike[str]) -> None:
        """Save the community as plain CSV tables, with `truth.csv` beside them."""
        with publish(Path(directory), kind="tables") as staging:
            for name, table in self.community.tables.items():
                if self.community.has(name):
                    _as_plain(table).sink_csv(staging / f"{name}.csv", datetime_format=CSV_TIME)
            self.truth.write_csv(staging / "truth.csv", datetime_format=CSV_TIME)


def _as_plain(table: pl.LazyFrame) -> pl.LazyFrame:
    """Leave out the columns that hold nothing, and put a list of tags in one cell."""
    used = table.select(pl.all().is_not_null().any()).collect().row(0, named=True)
    table = table.select(pl.selectors.by_name([name for name in used if used[name]]))
    return table.with_columns(pl.selectors.list().list.join("|"))
