"""Each text's place in its thread."""

import polars as pl

from earnest.parts import Parts, count_for, key_or_time

IN_TURN = ("time", "is_comment", "id", "user")
"""The order of texts, which does not depend on that of their rows."""


def in_threads(texts: Parts) -> Parts:
    """Give each text its `thread` and that thread's `tags`, and the minutes since others wrote."""
    count = count_for(texts.rows)
    posts = texts.filter(is_comment=False).select(*IN_TURN, "parent", "tags")
    posts = Parts.of(
        part.sort(IN_TURN).unique("id", keep="first") for part in posts.by(pl.col("id"), count)
    )
    texts = Parts.of(map(_with_parents, texts.by(key_or_time("parent"), count), posts))
    return Parts.of(map(_with_turns, texts.by(key_or_time("thread"), count), posts))


def in_turn(texts: pl.DataFrame) -> pl.DataFrame:
    return texts.sort(*IN_TURN, pl.selectors.by_name("fingerprint", require_all=False))


def _with_parents(texts: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    parents = posts.select(parent="id", grandparent="parent", asker="user", asked="time")
    is_post, waited = ~pl.col("is_comment"), pl.col("time") - pl.col("asked")
    return (
        texts.join(parents, on="parent", how="left")
        .with_columns(
            thread=pl.coalesce("grandparent", "parent", pl.when(is_post).then("id")),
            is_answer=is_post & pl.col("parent").is_not_null(),
            since_parent=pl.when(pl.col("user").ne_missing(pl.col("asker"))).then(
                waited.dt.total_minutes(fractional=True)
            ),
        )
        .drop("parent", "grandparent", "asker", "asked")
    )


def _with_turns(texts: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    user, time = pl.col("user"), pl.col("time")
    threaded = pl.when(pl.col("thread").is_not_null())
    turn = pl.when(user.ne_missing(user.shift())).then(time.shift()).forward_fill().over("thread")
    return (
        in_turn(texts.join(posts.select(thread="id", subject="tags"), on="thread", how="left"))
        .with_columns(
            tags=pl.when(pl.col("tags").list.len() > 0).then("tags").otherwise("subject"),
            since_other=threaded.then((time - turn).dt.total_minutes(fractional=True)),
            position=threaded.then(pl.int_range(pl.len()).over("thread")),
        )
        .drop("subject")
    )
