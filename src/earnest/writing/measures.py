"""The text behind each action, and the measures of the care that went into it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.effort import tokenize
from earnest.effort.text.markup import PLACEHOLDER

RECENT = 3
"""Repetition looks back over this many texts, however many there are, so that it cannot grow
with the count alone."""

FEWEST_MATCHED = 0.5
"""An action is one of writing if more than this share of them have a text."""

KEYS = ["id", "user", "time"]
"""What finds a text, since a comment need not have an id."""

_CAPPED = 0.02


class Written(NamedTuple):
    """The posts or comments of some users, each with its place among their actions."""

    kind: str
    """`post` or `comment`."""
    texts: pl.DataFrame
    """`user`, `nth` (which of their actions it is, from 1), `id`, `time`, `text` and `score`."""


def written(community: Community, action: str, users: pl.Series, most: int) -> Written | None:
    """The texts of these users' first `most` actions; None if the action is not one of writing."""
    moments = (
        community.actions.filter(pl.col("user").is_in(users.implode()), action=action)
        .group_by("user", "time")
        .agg(pl.col("count").cast(pl.Int64).sum())
        .sort("user", "time")
        .with_columns(earlier=pl.col("count").cum_sum().over("user") - pl.col("count"))
        .filter(pl.col("earlier") < most)
        .collect()
    )
    tables = {"post": community.posts, "comment": community.comments}
    found = [Written(kind, _matched(table, kind, moments)) for kind, table in tables.items()]
    best = max(found, key=lambda each: (len(each.texts), each.kind == action))
    return best if len(best.texts) > FEWEST_MATCHED * int(moments["count"].sum()) else None


def _matched(table: pl.LazyFrame, kind: str, moments: pl.DataFrame) -> pl.DataFrame:
    # Where times are whole days, a day with more texts than actions cannot say which is which.
    return (
        table.select("user", "time", "text", "score", id=kind)
        .join(moments.lazy(), on=["user", "time"])
        .filter(pl.len().over("user", "time") == pl.col("count"))
        .sort("user", "time", pl.col("id").str.len_bytes(), "id")
        .with_columns(nth=pl.col("earlier") + pl.int_range(1, pl.len() + 1).over("user", "time"))
        .select("user", "nth", "id", "time", "text", "score")
        .collect()
    )


def measured(
    writing: Written, estimates: Callable[[str], pl.DataFrame], workers: int | None
) -> pl.DataFrame:
    """`length` (log words), `score`, `repetition` and the `estimates` of each text, if known."""
    texts = writing.texts
    score = pl.col("score")
    # One post that went round the world would otherwise outweigh all the rest.
    capped = score.clip(score.quantile(_CAPPED), score.quantile(1 - _CAPPED))
    table = texts.select("user", "nth", "id", "time", score=capped)
    if not texts["text"].count():
        return table.drop("id", "time")
    tokens = tokenize(texts["text"], workers=workers)
    known = estimates(writing.kind).unique(KEYS, keep="first")
    lengths = pl.Series(tokens.lengths, dtype=pl.Int64)
    words = pl.DataFrame(
        {"row": np.repeat(np.arange(len(texts)), tokens.lengths), "word": tokens.words}
    )
    return (
        table.with_columns(
            length=pl.when(~texts["text"].str.contains(PLACEHOLDER)).then(lengths.log1p()),
            repetition=repetition(words, texts["user"]),
        )
        .join(known, on=KEYS, how="left", nulls_equal=True, maintain_order="left")
        .drop("id", "time")
    )


def repetition(words: pl.DataFrame, authors: pl.Series) -> pl.Series:
    """Per text: the share of its three-word phrases that occur in its author's last few texts.

    `words` has the `row` of the text and the `word`, in order. An author's texts are consecutive.
    """
    texts = pl.DataFrame({"author": authors.rle_id()}).with_columns(
        row=pl.int_range(pl.len()), nth=pl.int_range(pl.len()).over("author")
    )
    row, word = pl.col("row"), pl.col("word")
    # A phrase may run off the start of its text, so that "thanks" after "thanks" is a repeat.
    phrase = pl.struct(
        pl.when(row.shift(back) == row).then(word.shift(back)).alias(str(back)) for back in range(3)
    ).hash()
    same = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in ("phrase", "author"))
    shares = (
        words.select("row", phrase=phrase)
        .unique()
        .join(texts, on="row")
        .sort("phrase", "row")
        .with_columns(repeated=(same & (row.diff() <= RECENT)).fill_null(False))
        .filter(pl.col("nth") >= RECENT)
        .group_by("row")
        .agg(pl.col("repeated").mean())
    )
    return texts.join(shares, on="row", how="left", maintain_order="left")["repeated"]
