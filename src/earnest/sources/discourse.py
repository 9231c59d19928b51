"""What a Discourse forum's tables leave to others: built-in badges, and who may read a post."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from earnest.cleaning.cells import code, is_blank
from earnest.cleaning.columns import key
from earnest.cleaning.names import folded
from earnest.cleaning.raw import RawTable
from earnest.community import Community
from earnest.sources.catalogue import builtin, for_site

SIDE_TABLES = ("topics", "categories")
_UNVOTED = "The data have no votes. The manual's page on Discourse has the query that exports them."


def with_audiences(posts: RawTable, sides: Mapping[str, RawTable]) -> RawTable:
    """Mark the posts that the tables of topics and categories show to be not for all to read."""
    lookups = [
        ("topics", "topic_id", "archetype"),
        ("topics", "topic_id", "deleted_at"),
        ("topics", "topic_id", "read_restricted"),
        ("topics", "topic_id", "category_id"),
        ("categories", "category_id", "read_restricted"),
    ]
    for table, link, fact in lookups:
        own = {key(header): header for header in posts.headers}
        if table in sides and key(link) in own:
            posts = _with_fact(posts, own[key(link)], sides[table], own.get(key(fact), fact))
    return posts


def _with_fact(posts: RawTable, link: str, side: RawTable, fact: str) -> RawTable:
    headers = {key(header): header for header in side.headers}
    name = headers.get("id", headers.get(key(link)))
    if name is None or key(fact) not in headers:
        return posts
    facts: dict[str, str] = {}
    for batch in side.batches():
        facts |= dict(batch.select(code(name), code(headers[key(fact)])).drop_nulls().iter_rows())
    found = code(link).replace_strict(facts, default=None, return_dtype=pl.String)
    # What a post says of itself stands.
    own = [pl.when(~is_blank(code(fact))).then(code(fact))] if fact in posts.headers else []
    filled = pl.coalesce(*own, found).alias(fact)
    return replace(posts, repair=lambda rows: posts.repair(rows).with_columns(filled))


def with_builtin_badges(forum: Community) -> Community:
    """Add the rule of each built-in badge that the forum awards and has no rule of its own for."""
    actions, awarded = forum.names("actions", "action"), forum.names("awards", "badge")
    own, rules = forum.badges.collect(), builtin("discourse")
    spelling = {folded(name): name for name in (*awarded, *own["badge"])}
    names = [spelling.get(folded(name), name) for name in rules["badge"]]
    missing = {
        action: f"The data have no {action!r} actions. The manual's page on Discourse has the "
        "query that exports them."
        for action in set(rules["action"].drop_nulls()) - set(actions)
    }
    rules = for_site(
        rules.with_columns(badge=pl.Series(names)),
        awarded=set(awarded),
        missing=missing,
        unvoted=None if forum.has("votes") else _UNVOTED,
    )
    if awarded:
        # A badge that nobody holds may be switched off.
        rules = rules.filter(pl.col("badge").is_in(awarded))
    rules = pl.concat([own, rules.join(own, on="badge", how="anti", maintain_order="left")])
    return Community.from_clean(forum.tables | {"badges": rules.lazy()}, forum.provenance)
