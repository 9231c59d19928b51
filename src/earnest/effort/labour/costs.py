"""What one post costs: by subject, and for a newcomer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.display import SEVERAL
from earnest.effort.averages import jackknife_mean
from earnest.effort.trend import Interval
from earnest.parts import Parts, sums

REGULAR = 10
"""A regular has written this many posts before."""


def by_subject(posts: Parts, by: str) -> pl.DataFrame:
    """For each `by`: its `posts` and their `hours`, and its `answers` and their mean `minutes`.

    The costliest come first. Where no post answers another, all count as answers.
    """
    none_answers = not any(part.item() for part in posts.select(pl.col("is_answer").any()))
    posts = posts.each(lambda own: own.drop_nulls(["is_answer", "minutes", by]))
    is_answer = pl.col("is_answer") | none_answers
    is_new = pl.struct(by, "user", "is_answer").is_first_distinct() & pl.col("user").is_not_null()
    counted = posts.select(
        by, posts=1, hours=pl.col("minutes") / 60, answers=is_answer, answerers=is_answer & is_new
    )
    counts = sums(counted, by).with_columns(pl.col("hours").round(6))
    return counts.join(_means(posts.filter(is_answer), by), on=by, how="left").sort(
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
    def of(cls, posts: Parts, experience_error: float) -> Self | None:
        """None unless there are several people of each kind."""
        nth = pl.col("nth")
        posts = posts.filter((nth == 1) | (nth > REGULAR)).with_columns(first=nth == 1)
        counted = posts.select(
            "first",
            posts=1,
            people=pl.struct("first", "user").is_first_distinct(),
            timed=pl.col("minutes_measured").is_not_null(),
            experience=nth.log(),
        )
        kinds = sums(counted, "first").filter(pl.col("people") >= SEVERAL).to_dicts()
        if len(kinds) < 2:
            return None
        regular, first = kinds
        mean, _, high = _means(posts, "first").drop("first").to_numpy().T
        experience = ndtri(0.975) * experience_error * regular["experience"] / regular["posts"]
        margin = float(np.linalg.norm(np.append(high / mean - 1, experience)))
        ratio = mean[1] / mean[0] * np.exp([0.0, -margin, margin])
        counts = first["posts"], first["timed"]
        return cls(float(mean[1]), float(mean[0]), Interval(*ratio.tolist()), *counts)


def _means(posts: Parts, by: str) -> pl.DataFrame:
    rows = posts.select(by, unit="user", weight=1.0, total="minutes")
    return jackknife_mean(rows, by, name="minutes", bounds=(0, np.inf))
