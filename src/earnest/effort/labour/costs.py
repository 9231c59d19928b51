"""What one post costs: by subject, and for a newcomer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.display import SEVERAL
from earnest.effort.averages import jackknife_mean
from earnest.effort.trend import Interval

REGULAR = 10
"""A regular has written this many posts before."""


def by_subject(posts: pl.DataFrame, by: str) -> pl.DataFrame:
    """For each `by`: its `posts` and their `hours`, and its `answers` and their mean `minutes`.

    The costliest come first. Where no post answers another, all count as answers.
    """
    is_answer = pl.col("is_answer") | ~pl.col("is_answer").any()
    posts = posts.drop_nulls(["is_answer", "minutes"])
    posts = posts.with_columns(is_answer=is_answer).drop_nulls(by)
    counts = posts.group_by(by).agg(
        posts=pl.len().cast(pl.Int64),
        hours=(pl.col("minutes").sum() / 60).round(6),
        answers=pl.col("is_answer").sum().cast(pl.Int64),
        answerers=pl.col("user").filter("is_answer").drop_nulls().n_unique().cast(pl.Int64),
    )
    return counts.join(_means(posts.filter("is_answer"), by), on=by, how="left").sort(
        "minutes", by, descending=[True, False], nulls_last=True
    )


@dataclass(frozen=True)
class Newcomers:
    """Mean minutes on a member's first post, and on a regular's post."""

    first: float
    regular: float
    ratio: Interval
    posts: int
    timed: int
    """Of those first posts. They are seldom timed, so their minutes rest mostly on their text."""

    @classmethod
    def of(cls, posts: pl.DataFrame, experience_error: float) -> Self | None:
        """None unless there are several people of each kind."""
        nth = pl.col("nth")
        posts = posts.filter((nth == 1) | (nth > REGULAR)).with_columns(first=nth == 1)
        first, regular = posts.filter("first"), posts.filter(~pl.col("first"))
        if min(first["user"].n_unique(), regular["user"].n_unique()) < SEVERAL:
            return None
        mean, _, high = _means(posts, "first").sort("first").drop("first").to_numpy().T
        experience = ndtri(0.975) * experience_error * regular.select(nth.log().mean()).item()
        margin = float(np.linalg.norm(np.append(high / mean - 1, experience)))
        ratio = mean[1] / mean[0] * np.exp([0.0, -margin, margin])
        timed = first["minutes_measured"].count()
        return cls(float(mean[1]), float(mean[0]), Interval(*ratio.tolist()), len(first), timed)


def _means(posts: pl.DataFrame, by: str) -> pl.DataFrame:
    rows = posts.with_columns(weight=1.0, total="minutes")
    return jackknife_mean(rows, by, "user", name="minutes", bounds=(0, np.inf))
