"""Every post and comment as a row of numbers: its form, its place in a thread, and its time."""

from collections.abc import Iterator

import polars as pl

from earnest.community import Community
from earnest.effort.labour.clock import LONGEST, SHORTEST, SITTING
from earnest.effort.labour.form import FORM, form_of
from earnest.effort.labour.timing import with_gaps
from earnest.effort.text.tokens import TEXTS_AT_ONCE
from earnest.execution import Executor, step

_SHORTEST_COPY = 8  # words; fewer can be typed again as fast as they are found and pasted
_STALE = 3 * 24 * 60  # minutes, after which a thread is just old
_TYPICAL_WORDS = 50


def read_texts(
    community: Community, acts: pl.DataFrame, pool: Executor, lengths: pl.DataFrame | None
) -> pl.DataFrame:
    """In order of time. The words are read a batch at a time, and never kept.

    A `reading` is the minutes to learn from: the platform's where `is_measured`, and else the gap.
    `lengths` are those of a corpus, whose texts need not be parsed again.
    """
    posts = community.posts.select(
        "user", "time", "text", "parent", "tags", id="post", measured="minutes", is_comment=False
    )
    comments = community.comments.select(
        "user", "time", "text", parent="post", id="comment", is_comment=True
    )
    rows, described = pl.concat([posts, comments], how="diagonal"), []
    count = rows.select(pl.len()).collect().item()
    if lengths is None:
        rows = rows.with_columns(length=pl.lit(None, pl.Int64))
    else:
        rows = rows.with_columns(fingerprint=pl.col("text").hash())
        rows = rows.join(lengths.lazy(), on="fingerprint", how="left", maintain_order="left").drop(
            "fingerprint"
        )
    with step("Timing texts", count) as advance:

        def batches() -> Iterator[pl.DataFrame]:
            for batch in rows.collect_batches(chunk_size=TEXTS_AT_ONCE):
                described.append(batch.drop("text", "length"))
                yield batch["text", "length"]
                advance(len(batch))

        forms = pl.concat(pool.map(form_of, batches()))

    texts = (
        pl.concat(described).hstack(forms).sort("time", "is_comment", "id", "user", "fingerprint")
    )
    measured, gap = pl.col("measured"), pl.col("gap")
    # A platform records zero where it did not see the writing, and days for a tab left open.
    usable = measured.is_between(0, LONGEST, closed="right").fill_null(False)
    return _in_threads(with_gaps(texts, acts, community.zone)).with_columns(
        is_measured=usable,
        reading=pl.when(usable).then(measured).when(gap.is_between(SHORTEST, LONGEST)).then(gap),
        nth=pl.when(pl.col("user").is_not_null()).then(
            pl.int_range(1, pl.len() + 1).over("user", "is_comment")
        ),
    )


def features(texts: pl.DataFrame) -> pl.DataFrame:
    """The predictors of log minutes, for texts of one kind. None reads the previous action."""
    length = pl.col("length")
    logs = {name: pl.col(name).log1p() for name in FORM}
    logs["length"] -= pl.lit(_TYPICAL_WORDS).log1p()
    is_copy = ~pl.col("fingerprint").is_first_distinct() & (length >= _SHORTEST_COPY)
    return texts.select(
        intercept=pl.lit(1.0),
        # A text that is missing is taken to be like the others.
        **{name: log.fill_null(log.mean()) for name, log in logs.items()},
        copied=is_copy * length.log1p(),
        answer="is_answer",
        fresh_parent=-(pl.col("since_parent").clip(1, SITTING) / SITTING).log(),
        live_thread=-(pl.col("since_other").clip(1, _STALE) / _STALE).log(),
        position=pl.col("position").log1p(),
        experience=pl.col("nth").log(),
    ).select(pl.all().cast(pl.Float32).fill_null(0))


def _in_threads(texts: pl.DataFrame) -> pl.DataFrame:
    """Give each text its thread and that thread's tags, and the minutes since others wrote."""
    posts = texts.filter(~pl.col("is_comment")).unique("id", keep="first", maintain_order=True)
    parents = posts.select(parent="id", grandparent="parent", asker="user", asked="time")
    user, time = pl.col("user"), pl.col("time")
    threaded = pl.when(pl.col("thread").is_not_null())
    turn = pl.when(user.ne_missing(user.shift())).then(time.shift()).forward_fill().over("thread")
    return (
        texts.join(parents, on="parent", how="left", maintain_order="left")
        .with_columns(
            thread=pl.coalesce("grandparent", "parent", pl.when(~pl.col("is_comment")).then("id"))
        )
        .join(
            posts.select(thread="id", subject="tags"),
            on="thread",
            how="left",
            maintain_order="left",
        )
        .with_columns(
            tags=pl.when(pl.col("tags").list.len() > 0).then("tags").otherwise("subject"),
            is_answer=~pl.col("is_comment") & pl.col("parent").is_not_null(),
            since_parent=pl.when(user.ne_missing(pl.col("asker"))).then(
                (time - pl.col("asked")).dt.total_minutes(fractional=True)
            ),
            since_other=threaded.then((time - turn).dt.total_minutes(fractional=True)),
            position=threaded.then(pl.int_range(pl.len()).over("thread")),
        )
        .drop("parent", "grandparent", "asker", "asked", "subject")
    )
