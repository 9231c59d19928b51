"""Pooled results as tables."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from earnest.badges.findings import Finding
from earnest.badges.pooling import Pooled, PooledFinding
from earnest.report.badges.view import EFFECTS, BadgeView

_OF_ONE = ("pool_weight", "shrunk", "shrunk_low", "shrunk_high")
_BETWEEN = ("heterogeneity", "heterogeneity_p")
_OF_ALL = {"communities": pl.Int64(), "generalises": pl.Boolean()}
_EFFECTS = pl.Schema(EFFECTS | _OF_ALL | dict.fromkeys(_BETWEEN + _OF_ONE, pl.Float64()))
_OWN = pl.Schema(
    dict.fromkeys(("community", "badge", "method", "verdict", "cause"), pl.String())
    | dict.fromkeys(("holders", "counted"), pl.Int64())
    | {"same_members_as": pl.String()}
)


def effects_table(results: Iterable[Pooled]) -> pl.DataFrame:
    """`effects.csv`: for each badge the pooled rows, and then each community's."""
    rows = [row for result in results for row in _effects(result)]
    return pl.DataFrame(rows, _EFFECTS).fill_nan(None)


def _effects(result: Pooled) -> Iterator[dict[str, Any]]:
    more: dict[tuple[str | None, str, str], dict[str, Any]] = {}
    for design in (result, *result.beside):
        if not isinstance(found := design.found, PooledFinding):
            continue
        for outcome, pool in found.pools.items():
            more[None, design.method, outcome] = {"communities": len(pool.own)} | {
                name: getattr(pool, name) for name in ("generalises", *_BETWEEN)
            }
            figures = zip(found.counted[outcome], pool.weights, pool.shrunk, strict=True)
            for name, weight, shrunk in figures:
                more[name, design.method, outcome] = dict(
                    zip(_OF_ONE, (weight, *shrunk), strict=True)
                )
    own = ((name, e) for name, part in result.contributions.items() for e in part.estimates)
    for community, design in (*((None, each) for each in (result, *result.beside)), *own):
        for effect in design.found.effects if isinstance(design.found, Finding) else ():
            row = vars(effect) | more.get((community, design.method, effect.outcome), {})
            label = {"community": community, "badge": result.badge, "design": design.method}
            yield row | label | {"std_error": effect.std_error}


def own_table(results: Iterable[Pooled]) -> pl.DataFrame:
    """`community_badges.csv`: each community's own verdict, and its holders in the pooled one."""
    rows = []
    for result in results:
        pooled = isinstance(result.found, PooledFinding)
        for name, part in result.contributions.items():
            own, twin = BadgeView.of(part.own), result.repeats.get(name)
            tested = (each.tested for each in part.estimates if each.method == result.method)
            counted = sum(tested) if pooled and not twin else 0
            rows.append(
                (name, result.badge, own.method, own.verdict, own.cause, own.holders, counted, twin)
            )
    return pl.DataFrame(rows, _OWN, orient="row")
