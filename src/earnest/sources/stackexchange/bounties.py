"""Bounties. A dump puts the start of one on the question, and its end on the winning answer."""

from collections.abc import Mapping

import polars as pl

from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.actions import named
from earnest.sources.stackexchange.facts import Frames

_TYPE, _OWN = pl.col("type"), pl.col("own")


def bounties_of(votes: pl.DataFrame) -> pl.DataFrame:
    """The starts and ends among votes that are joined to their posts, by question."""
    giver = pl.when(pl.col("giver") >= 1).then("giver")
    return votes.filter(_TYPE.is_in([layout.BOUNTY_START, layout.BOUNTY_END])).select(
        pl.coalesce("question", "post"),
        "id",
        "time",
        "type",
        "bounty",
        user=giver,
        own=giver.eq_missing(pl.col("user")),
    )


def bounties(facts: Mapping[str, pl.DataFrame]) -> Frames:
    """A bounty that ends at its full amount is taken as handed out: a lapsed one pays half."""
    rows = facts["bounties"].sort("question", "id")
    offered = rows.filter(_TYPE == layout.BOUNTY_START)
    before = pl.col("question", "type", "bounty", "user", "own").shift()
    ended = rows.select(before, "time", ended=_TYPE, on="question", paid="bounty")
    given = ended.filter(
        pl.col("on") == pl.col("question"),
        pl.col("paid") == pl.col("bounty"),
        type=layout.BOUNTY_START,
        ended=layout.BOUNTY_END,
    )
    actions = {
        "bounty:own": offered.filter(_OWN),
        "bounty:other": offered.filter(~_OWN),
        "bounty:own-given": given.filter(_OWN),
        "bounty:other-given": given.filter(~_OWN),
    }
    return {"actions": named(actions)}
