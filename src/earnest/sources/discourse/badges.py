"""Discourse's built-in badges, under the names that a forum gives them."""

from collections.abc import Collection, Mapping

import polars as pl

from earnest.cleaning.names import folded
from earnest.community import Community
from earnest.sources.catalogue import builtin, for_site

_IN_ORDER = """Basic User, Member, Regular, Leader, Welcome, Nice Post, Good Post, Great Post,
    Autobiographer, Editor, First Like, First Share, First Flag, First Link, First Quote,
    Read Guidelines, Reader, Nice Topic, Good Topic, Great Topic, Nice Share, Good Share,
    Great Share, Anniversary, Promoter, Campaigner, Champion, Popular Link, Hot Link, Famous Link,
    Admired, Gives Back, Out of Love, Higher Love, Crazy in Love, Appreciated, Respected, Thank You,
    Empathetic, First Mention, First Emoji, First Onebox, First Reply By Email,
    New User of the Month, Enthusiast, Aficionado, Devotee, Wiki Editor"""
BY_ID = dict(enumerate(map(str.strip, _IN_ORDER.split(",")), start=1))
"""Those of Discourse itself have the same ids on every forum. A plugin's do not."""

_FORMERLY = {"Helpdesk": "Solved 1", "Tech Support": "Solved 2"}


def spellings(badges: pl.DataFrame) -> dict[str, str]:
    """What a forum's table of `badges` calls each built-in one that it has, by folded name."""
    usual = set(map(folded, builtin("discourse")["badge"]))
    rows = badges.select("id", "name", "system").rows()
    renamed = {
        folded(original): name
        for number, name, system in rows
        if folded(name) not in usual
        and (original := _FORMERLY.get(name) or (system and BY_ID.get(number)))
    }
    return renamed | {folded(name): name for _, name, _ in rows}


def builtin_rules(
    spelling: Mapping[str, str],
    *,
    actions: Collection[str],
    awarded: Collection[str],
    voted: bool,
    remedy: str,
) -> pl.DataFrame:
    """The rule of each built-in badge that a forum awards. `remedy` is for those with no trace."""
    rules = builtin("discourse")
    names = [spelling.get(folded(name), name) for name in rules["badge"]]
    untraced = set(rules["action"].drop_nulls()) - set(actions)
    rules = for_site(
        rules.with_columns(badge=pl.Series(names)),
        awarded=awarded,
        missing={action: f"The data have no {action!r} actions. {remedy}" for action in untraced},
        unvoted=None if voted else f"The data have no votes. {remedy}",
    )
    # A badge that nobody holds may be switched off.
    return rules.filter(pl.col("badge").is_in(list(awarded))) if awarded else rules


def with_builtin_badges(forum: Community) -> Community:
    """Add to exported tables the rule of each built-in badge that they have no rule for."""
    awarded, own = forum.names("awards", "badge"), forum.badges.collect()
    rules = builtin_rules(
        {folded(name): name for name in (*awarded, *own["badge"])},
        actions=forum.names("actions", "action"),
        awarded=awarded,
        voted=forum.has("votes"),
        remedy="Give Earnest the forum's backup, or use the queries in its manual.",
    )
    rules = pl.concat([own, rules.join(own, on="badge", how="anti", maintain_order="left")])
    return Community.from_clean(forum.tables | {"badges": rules.lazy()}, forum.provenance)
