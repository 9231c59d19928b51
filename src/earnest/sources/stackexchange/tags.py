"""How far each member has come toward a tag badge.

Every class asks for 5 points of score for each answer that it asks for. So one count serves for
both conditions: a member's answers in a tag, or a fifth of their score there if that is less.
"""

from collections.abc import Collection, Mapping

import polars as pl

from earnest.sources.stackexchange.actions import VOTE_AMOUNT, named
from earnest.sources.stackexchange.facts import Frames

FEWEST_QUESTIONS = 100
"""A smaller tag has no badges."""
_POINTS = 5

_COUNTING = pl.col("user").is_not_null() & pl.col("tags").is_not_null() & pl.col("wiki").is_null()


def with_badges(questions: Mapping[str, int]) -> list[str]:
    return [tag for tag, count in questions.items() if count >= FEWEST_QUESTIONS]


def tagged_of(answers: pl.DataFrame, votes: pl.DataFrame) -> pl.DataFrame:
    """Each answer, and each day's votes on it, under its question's tags."""
    written = answers.filter(_COUNTING).select("user", "time", "tags", answers=1, score=0)
    days = (
        votes.filter(_COUNTING)
        .group_by("post", "time")
        .agg(pl.col("user", "tags").first(), answers=0, score=VOTE_AMOUNT.sum())
    )
    return pl.concat([written, days.select(written.columns)], how="vertical_relaxed")


def tag_steps(facts: Mapping[str, pl.DataFrame], large: Collection[str]) -> Frames:
    """An action for each step that a member's count rises, in the best of the `large` tags."""
    totals = (
        facts["tagged"]
        .explode("tags", empty_as_null=False)
        .filter(pl.col("tags").is_in(list(large)))
        .group_by("user", "tags", "time")
        .agg(pl.sum("answers", "score"))
        .sort("user", "time")
        .with_columns(pl.col("answers", "score").cum_sum().over("user", "tags"))
    )
    count = pl.min_horizontal("answers", pl.col("score") // _POINTS).clip(0)
    best = pl.col("count").cum_max()
    rises = (
        totals.with_columns(count=count)
        .with_columns(count=(best - best.shift(fill_value=0)).over("user"))
        .filter(pl.col("count") > 0)
    )
    steps = rises.select("user", "time", step=pl.int_ranges("count"))
    return {"actions": named({"answer:tag-step": steps.explode("step", empty_as_null=False)})}
