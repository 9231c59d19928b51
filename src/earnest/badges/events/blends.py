"""Actions that a rule makes of several kinds, traced as any other derived action is."""

from dataclasses import replace

import polars as pl

from earnest.community import Community
from earnest.errors import unknown
from earnest.rules.blend import Term, gives_points, terms_of, unknown_part


def with_blends(community: Community, asked: str | None = None) -> Community:
    """The community with a row of each blend that its rules name, or that is `asked` about, for
    every action that counts toward it. A count of points is a sum."""
    named = [*community.names("badges", "action"), *filter(None, [asked])]
    if not any(len(terms_of(name)) > 1 or gives_points(name) for name in named):
        return community
    known = community.names("actions", "action")
    if asked and (lost := unknown_part(asked, known)) is not None:
        raise unknown("action", lost, known)
    blends = {
        name: terms
        for name in named
        if unknown_part(name, known) is None
        and (len(terms := terms_of(name, known)) > 1 or gives_points(name, known))
    }
    rows = [_rows(community, name, term) for name, terms in blends.items() for term in terms]
    summed = pl.col("action").is_in([name for name in blends if gives_points(name, known)])
    kind = pl.when(summed & (pl.col("kind") == "count")).then(pl.lit("sum")).otherwise("kind")
    tables = community.tables | {
        "actions": pl.concat([community.actions, *rows]),
        "badges": community.badges.with_columns(kind=kind),
    }
    derived = (*community.provenance.derived_actions, *blends)
    return Community.from_clean(tables, replace(community.provenance, derived_actions=derived))


def _rows(community: Community, blend: str, term: Term) -> pl.LazyFrame:
    """A kind that has no amounts is worth one for each action."""
    own = community.actions.filter(action=term.action)
    has_amounts = own.select(pl.col("amount").is_not_null().any()).collect().item()
    amount = pl.col("amount" if has_amounts else "count").cast(pl.Float64)
    points = 1.0 if term.points is None else term.points
    return own.with_columns(action=pl.lit(blend), amount=amount * points)
