"""The rules of Discourse's built-in badges, for the tables of a forum."""

import polars as pl

from earnest.cleaning.names import folded
from earnest.community import Community
from earnest.sources.catalogue import builtin, for_site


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
        rules.with_columns(badge=pl.Series(names)), awarded=set(awarded), missing=missing
    )
    if awarded:
        # A badge that nobody holds may be switched off.
        rules = rules.filter(pl.col("badge").is_in(awarded))
    rules = pl.concat([own, rules.join(own, on="badge", how="anti", maintain_order="left")])
    return Community.from_clean(forum.tables | {"badges": rules.lazy()}, forum.provenance)
