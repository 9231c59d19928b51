"""A store, which `earnest import` has read already."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from earnest.cleaning import discourse
from earnest.community import Community
from earnest.community.store import is_store, open_store
from earnest.errors import InputError
from earnest.options.reading import LoadOptions
from earnest.provenance import Plain
from earnest.sources.base import Source
from earnest.sources.catalogue import Own, with_sources
from earnest.sources.stackexchange.actions import DERIVED

_DERIVED = {"stackexchange": DERIVED, "discourse": discourse.DERIVED}
BEFORE_VOTES = Plain(
    "This store was made before Earnest read Votes. Import the dump again to test the badges that "
    "votes bring."
)


@dataclass(frozen=True)
class Store(Source):
    rezoned: bool = False
    """Whether its days are to be counted in the zone of `options`. Its times stay as they are."""

    @classmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self | None:
        return cls(path, options, own) if is_store(path) else None

    def read(self) -> Community:
        for name in sorted(self.options.reading.given().keys() - {"timezone"}):
            flag = LoadOptions.flag(name)
            raise InputError(
                f"{self.path} is a store, already read: give {flag} to `earnest import`."
            )
        community = _with_platform_facts(open_store(self.path))
        if self.rezoned:
            options = {**community.provenance.options, "timezone": self.options.timezone}
            community.provenance = replace(community.provenance, options=options)
        return self.with_own_rules(community)


def _with_platform_facts(community: Community) -> Community:
    """Fill in what the first stores did not record, and only their platform can tell."""
    source, rules = community.provenance, community.badges.collect()
    if rules["rule_source"].has_nulls():
        rules = with_sources(rules, source.platform, own_catalogue="catalogue" in source.options)
    derived = source.derived_actions or _DERIVED.get(source.platform, ())
    if source.platform == "stackexchange" and "reputation" not in source.derived_actions:
        source = replace(source, notes=(*dict.fromkeys((*source.notes, BEFORE_VOTES)),))
    tables = community.tables | {"badges": rules.lazy()}
    return Community.from_clean(tables, replace(source, derived_actions=derived))
