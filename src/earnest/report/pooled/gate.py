"""A pooled run under pseudonyms. It shows no name that every community's own gate withheld."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from earnest.badges.assessment import Assessment
from earnest.badges.pooling import Contribution
from earnest.provenance import Provenance
from earnest.report.community import CommunityResult
from earnest.report.pooled.run import PooledRun
from earnest.report.pooled.shelf import Shelf
from earnest.report.pooled.sources import Listed
from earnest.rules import Rule

AnyPooled = TypeVar("AnyPooled", bound=PooledRun)

_WITHHELD = "The cause may quote the data: see `earnest inspect`."


def _aliases(listed: Sequence[Listed]) -> dict[str, str]:
    """Communities go by their place among the sources."""
    sources = (each for each in listed if each.is_source)
    return {each.name: f"community {number}" for number, each in enumerate(sources, 1)}


def pseudonymised(run: AnyPooled, written: Mapping[str, CommunityResult]) -> AnyPooled:
    """`written` has each community's result as it came through its own gate."""
    alias, shelf = _aliases(run.listed), Shelf[CommunityResult]()
    pairs: list[tuple[Rule, Rule]] = []
    for name, own in written.items():
        parts = zip(run.sites[name].contributions, own.badges, strict=True)
        pairs += [(part.own.rule, shown.rule) for part, shown in parts]
        shelf.put(alias[name], pickle.dumps(own))
    # A community numbers what it withholds in its own way, so the numbers are dealt again here.
    names: dict[tuple[str, str | None], str | None] = {("action", None): None}
    for kind in ("badge", "action"):
        both = [(getattr(real, kind), getattr(shown, kind)) for real, shown in pairs]
        names |= {(kind, real): real for real, shown in both if real == shown}
        withheld = dict.fromkeys(real for real, _ in both if (kind, real) not in names)
        names |= {(kind, real): f"{kind} {number}" for number, real in enumerate(withheld, 1)}
    rules = {
        real: replace(
            shown, badge=str(names["badge", real.badge]), action=names["action", real.action]
        )
        for real, shown in pairs
    }

    def gated(part: Contribution) -> Contribution:
        def renamed(each: Assessment) -> Assessment:
            return replace(each, rule=rules[part.own.rule])

        return Contribution(renamed(part.own), tuple(map(renamed, part.estimates)))

    return replace(
        run,
        listed=tuple(
            replace(
                each,
                name=alias[each.name] if each.is_source else "",
                provenance=Provenance(),
                error=each.error and (_WITHHELD if each.is_source else "One badge was not found."),
            )
            for each in run.listed
        ),
        sites={
            alias[name]: site._replace(contributions=tuple(map(gated, site.contributions)))
            for name, site in run.sites.items()
        },
        communities=shelf,
    )
