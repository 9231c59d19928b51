"""What exported posts leave to other tables: who may read them."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from earnest.cleaning.cells import code, is_blank
from earnest.cleaning.columns import key
from earnest.cleaning.raw import RawTable
from earnest.sources.discourse.names import without_names

SIDE_TABLES = ("topics", "categories")
_UNLISTED = {"categoryid": "unknown", "readrestricted": "true"}
_LOOKUPS = (
    ("topics", "topic_id", "archetype"),
    ("topics", "topic_id", "deleted_at"),
    ("topics", "topic_id", "read_restricted"),
    ("topics", "topic_id", "category_id"),
    ("categories", "category_id", "read_restricted"),
)


def with_audiences(posts: RawTable, sides: Mapping[str, RawTable]) -> RawTable:
    """Mark the posts that the tables of topics and categories show to be not for all to read,
    and take members' names out of their text."""
    for table, link, fact in _LOOKUPS:
        own = {key(header): header for header in posts.headers}
        if table in sides and key(link) in own:
            posts = _with_fact(posts, own[key(link)], sides[table], own.get(key(fact), fact))
    return replace(posts, repair=lambda rows: _tidied(posts.repair(rows)))


def _tidied(posts: pl.LazyFrame) -> pl.LazyFrame:
    schema = posts.collect_schema()
    if schema.get("cooked") == pl.String:
        posts = posts.with_columns(without_names(pl.col("cooked")))
    # Discourse's own `score` ranks posts by their reads and links too.
    return posts.rename({"score": "ranking"}, strict=False) if "like_count" in schema else posts


def _with_fact(posts: RawTable, link: str, side: RawTable, fact: str) -> RawTable:
    headers = {key(header): header for header in side.headers}
    name = headers.get("id", headers.get(key(link)))
    if name is None or key(fact) not in headers:
        return posts
    facts: dict[str, str | None] = {}
    for batch in side.batches():
        facts |= dict(batch.select(code(name), code(headers[key(fact)])).drop_nulls(name).rows())
    # A table that was cut off, or made without the private rows, vouches for no other post.
    unlisted = pl.when(code(link).is_not_null()).then(pl.lit(_UNLISTED.get(key(fact)), pl.String))
    found = code(link).replace_strict(facts, default=unlisted, return_dtype=pl.String)
    # What a post says of itself stands.
    own = [pl.when(~is_blank(code(fact))).then(code(fact))] if fact in posts.headers else []
    filled = pl.coalesce(*own, found).alias(fact)
    return replace(posts, repair=lambda rows: posts.repair(rows).with_columns(filled))
