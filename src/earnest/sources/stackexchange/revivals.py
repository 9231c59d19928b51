"""The answers that could revive an old question."""

from collections.abc import Mapping
from datetime import timedelta

import polars as pl

from earnest.sources.stackexchange.actions import named
from earnest.sources.stackexchange.facts import Frames

_LATE = timedelta(days=30)


def revivals(facts: Mapping[str, pl.DataFrame]) -> Frames:
    """Late answers that no older answer to their question beat to a score of 2."""
    scored = pl.col("second")  # votes' ids give their order within a day
    taken = scored.cum_min().forward_fill().shift().over("question")
    late, rivals = pl.col("time") - pl.col("asked") > _LATE, facts["rivals"]
    answers = rivals.join(rivals.filter(late), "question", "semi").sort("time", "second", "user")
    reviving = answers.filter(late, taken.is_null() | (scored < taken))
    return {"actions": named({"answer:reviving": reviving})}
