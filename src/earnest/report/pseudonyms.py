"""Random names for users and posts.

The names are dealt by lot from the system's entropy, and the deal is kept nowhere. Unlike a hash,
then, they cannot be undone by trying every id, nor by knowing the seed.
"""

from dataclasses import replace

import numpy as np
import polars as pl
import polars.selectors as cs

from earnest.provenance import Provenance
from earnest.report.tables import Tables

# A post's id names its author to anyone who looks the post up.
_IDS = ("user", "post", "comment")


def pseudonymised(tables: Tables) -> Tables:
    """The same tables with each id replaced alike throughout."""
    aliases = {column: _deal(tables, column) for column in _IDS}
    return {name: _replaced(table, aliases) for name, table in tables.items()}


def without_ids(provenance: Provenance) -> Provenance:
    """The selections of a community, with any ids in them withheld."""
    selections = [dict(each) for each in provenance.selections]
    for each in selections:
        if "exclude" in each:
            each["exclude"] = ["WITHHELD"]
        if "segment" in each:
            each["segment"] = ["WITHHELD" if _names_users(c) else c for c in each["segment"]]
    return replace(provenance, selections=tuple(selections))


def _names_users(condition: str) -> bool:
    return condition.strip().lower().startswith("user")


def _deal(tables: Tables, column: str) -> pl.LazyFrame:
    known = [table.select(column) for table in tables.values() if column in table.collect_schema()]
    ids = (
        pl.concat([pl.LazyFrame(schema={column: pl.String}), *known])
        .unique()
        .drop_nulls()
        .collect()
    )
    lots = pl.Series(np.random.default_rng().permutation(len(ids)) + 1)
    digits = lots.cast(pl.String).str.zfill(len(str(len(ids))))
    return ids.with_columns(alias=f"{column[0].upper()}-" + digits).lazy()


def _replaced(table: pl.LazyFrame, aliases: dict[str, pl.LazyFrame]) -> pl.LazyFrame:
    schema = table.collect_schema()
    ids = [column for column in _IDS if column in schema]
    if not ids:
        return table
    for column in ids:
        table = table.join(aliases[column], on=column, how="left", maintain_order="left")
        table = table.with_columns(pl.col("alias").alias(column)).drop("alias")
    # An exact time would name its user too, and so would the order of the rows.
    groups = [column for column in ("badge", "design", "stage") if column in schema]
    return table.drop(cs.datetime()).sort(*groups, *ids, maintain_order=True)
