"""Who may read each post, and which posts earn badges."""

from collections.abc import Iterator

import polars as pl

from earnest.cleaning.discourse import POST_TYPES
from earnest.community.store import encode
from earnest.sources.discourse.lookup import Lookup
from earnest.sources.discourse.names import without_names
from earnest.sources.discourse.shelf import TEXTS, Shelf

_TYPE, _GONE = pl.col("post_type"), pl.col("deleted_at").is_not_null()
_REASONS = {
    "private message": pl.col("private"),
    **{reason: _TYPE.eq(int(number)) for number, reason in POST_TYPES.items()},
    "deleted": _GONE | pl.col("user_deleted") | ~pl.col("alive").fill_null(False),
    "hidden": pl.col("hidden"),
    "of a plugin's own type": _TYPE.ne_missing(1),
    "no user": pl.col("user_id").is_null(),
    "system user": pl.col("user_id") <= 0,
}
_SKIP = pl.coalesce(pl.when(found).then(pl.lit(reason)) for reason, found in _REASONS.items())
_IN_FORUM = (_TYPE.is_in([1, 2, 3]) & ~_GONE & pl.col("alive") & ~pl.col("private")).fill_null(
    False
)


def unsortable(shelf: Shelf, restricted_text: bool) -> bool:
    """Whether the source lacks something that tells private text from public."""
    telling = ("topics", "posts") if restricted_text else ("topics", "posts", "categories")
    return not shelf.columns.keys() >= set(telling) or "post_type" not in shelf.columns["posts"]


class Posts:
    """A forum's posts, a batch at a time, with what their topics and categories say of them."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._topics = shelf, Lookup(_topics(shelf))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """`skip` says why a post is no member's writing, if it is not. `in_forum` ones are neither
        private nor deleted, and `earns` is Discourse's own view, `badge_posts`."""
        for batch in self._shelf.batches("posts"):
            yield self._topics.beside(batch, "topic_id").with_columns(
                skip=_SKIP, in_forum=_IN_FORUM, earns=_IN_FORUM & pl.col("earns")
            )

    def with_texts(self) -> Iterator[tuple[pl.DataFrame, bytes]]:
        return zip(self, self._shelf.parts(TEXTS), strict=True)


def _topics(shelf: Shelf) -> pl.DataFrame:
    if "topics" not in shelf.columns:
        ids = [batch["topic_id"].unique() for batch in shelf.batches("posts")]
        return pl.DataFrame({"id": pl.concat([pl.Series(dtype=pl.Int32), *ids]).unique()}).select(
            "id",
            asker=pl.lit(None, pl.Int32),
            alive=True,
            private=False,
            restricted=False,
            earns=True,
        )
    categories = Lookup(shelf.whole("categories"))
    rewarding = (pl.col("allow_badges") & ~pl.col("read_restricted")).fill_null(False)
    return categories.beside(shelf.whole("topics"), "category_id").select(
        "id",
        asker="user_id",
        alive=~_GONE,
        private=pl.col("archetype") == "private_message",
        restricted=pl.col("read_restricted").fill_null(False),
        earns=pl.col("visible") & (rewarding | ("categories" not in shelf.columns)),
    )


def encode_posts(
    batch: tuple[pl.DataFrame, bytes], *, shown: pl.Expr, openers: Lookup, timings: Lookup
) -> bytes | None:
    """A part of the store's `posts`, with the text of those that are `shown`."""
    facts, texts = batch
    rows = facts.hstack(pl.read_ipc(texts)).filter(pl.col("skip").is_null())
    rows = timings.beside(openers.beside(rows, "topic_id"), "id")
    opener = pl.col("opener").cast(pl.String).fill_null(pl.format("topic {}", "topic_id"))
    rows = rows.select(
        post="id",
        user="user_id",
        time="created_at",
        text=without_names(pl.when(shown).then("cooked")),
        parent=pl.when(pl.col("post_number") != 1).then(opener),
        score="like_count",
        minutes=pl.col("composer_open_duration_msecs") / 60_000,
    )
    return encode("posts", rows) if rows.height else None
