import polars as pl
import pytest

import earnest
from earnest.simulate import simulate_community
from earnest.studies.run import analyse

AWKWARD = '<img src=x onerror="alert(1)">$x^$ \x1b[31m & more'


@pytest.fixture(scope="package")
def found():
    """A run on a forum whose names are full of markup, and whose people can be recognised."""
    simulation = simulate_community(
        seed=1,
        holders=120,
        action="comment",
        threshold=30,
        share=0.6,
        pace=6,
        shape="sprint",
        other_action="post",
        other_rate=0.3,
        text=True,
        cheaper=True,
    )
    tables = {
        name: table.with_columns(user="=<b>$who" + pl.col("user")).collect()
        for name, table in simulation.community.tables.items()
        if name in ("actions", "awards", "users", "posts", "comments")
    }
    awards = tables["awards"].with_columns(badge=pl.lit(AWKWARD))
    gifts = [
        awards.head(count).with_columns(badge=pl.lit(f"Gift {count}")) for count in (9, 100, 20)
    ]
    tables["awards"] = pl.concat([awards, *gifts])
    tables["users"] = tables["users"].select(
        "user", "joined", name=pl.lit("Ada Lovelace"), location=pl.lit("Timbuktu")
    )
    tables["posts"] = tables["posts"].with_columns(tags=pl.lit(["</svg><i>$tag$"]))
    rules = pl.DataFrame({"badge": [AWKWARD], "action": ["comment"], "threshold": [30]})
    untraced = pl.concat(gifts).select(pl.col("badge").unique(), kind=pl.lit("compound"))
    rules = pl.concat([rules, untraced], how="diagonal")
    community = earnest.Community(**tables, badges=rules)
    left_out = tables["users"]["user"][0]
    return analyse(community.select(exclude=[left_out]), sweeps=8, chains=1, draws=30, restarts=1)


@pytest.fixture(scope="package")
def written(found, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    found.write(folder, window_table=True)
    return folder
