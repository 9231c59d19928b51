"""The rules of Discourse's built-in badges, for the tables of a forum."""

import polars as pl

from earnest.community import Community
from earnest.community.names import folded
from earnest.sources.catalogue import builtin, for_site


def with_builtin_badges(forum: Community) -> Community:
    """Add the rule of each built-in badge that the forum awards and has no rule of its own for."""
    actions = forum.actions.select(pl.col("action").unique()).collect().to_series()
    awarded = forum.awards.select(pl.col("badge").unique()).collect().to_series()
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
    if len(awarded):
        # A badge that nobody holds may be switched off.
        rules = rules.filter(pl.col("badge").is_in(awarded.to_list()))
    rules = pl.concat([own, rules.join(own, on="badge", how="anti", maintain_order="left")])
    return Community.from_clean(forum.tables | {"badges": rules.lazy()}, forum.provenance)
