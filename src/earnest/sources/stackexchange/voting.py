"""The actions that take a post's votes to tell."""

from collections.abc import Mapping

import polars as pl

from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.actions import named


def by_post(facts: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The actions in one shard of posts and their votes."""
    acceptances = facts["ballots"].filter(type=layout.ACCEPTANCE)
    accepted = facts["placed"].join(acceptances, on="post", how="semi")
    accepted = accepted.filter(pl.col("user").ne_missing(pl.col("asker")))
    actions = {"answer:accepted": accepted, "answer:first-accepted": accepted.filter("first")}
    return {"actions": named(actions).sort("time", "user")}
