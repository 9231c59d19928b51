"""One verdict for each badge that several communities have."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import cast

from earnest.badges.assessment import Assessment, adjust
from earnest.badges.designs import DESIGNS
from earnest.badges.findings import Cause, Refusal
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.pooling.contributions import NOBODY, Contribution, Site
from earnest.badges.pooling.findings import pool_findings
from earnest.badges.pooling.matching import by_rule
from earnest.options.badges import DesignOptions
from earnest.rules import Rule


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Pooled(Assessment):
    """What one design says about one badge, over all the communities that give it for one rule."""

    contributions: Mapping[str, Contribution] = field(default_factory=dict)
    repeats: Mapping[str, str] = field(default_factory=dict)
    """Each community that is left out, and the one whose members it shares."""
    ruled_out: bool = False
    """Whether the pooled placebos show what no community's own could: the comparison is unfair."""
    namesakes: bool = False
    """Whether other communities give a badge of this name for something else."""


def pool_badges(sites: Mapping[str, Site], options: DesignOptions) -> list[Pooled]:
    """A result for each name and rule, allowing for multiple testing."""
    twins = {
        name: {other for other in sites if site.fingerprint.overlaps(sites[other].fingerprint)}
        for name, site in sites.items()
    }
    pooled = []
    for rule, namesakes, parts in by_rule(sites):
        kept: dict[str, Contribution] = {}
        repeats = {}
        for name in sorted(parts, key=lambda name: -parts[name].own.holders):
            if twin := next((other for other in kept if other in twins[name]), None):
                repeats[name] = twin
            else:
                kept[name] = parts[name]
        found = _assess(rule, {name: parts[name] for name in parts if name in kept}, options)
        found = replace(found, holders_a_year=sum(e.own.holders_a_year for e in kept.values()))
        pooled.append(replace(found, contributions=parts, repeats=repeats, namesakes=namesakes))
    return cast(list[Pooled], adjust(pooled))


def _assess(rule: Rule, parts: Mapping[str, Contribution], options: DesignOptions) -> Pooled:
    """The verdict is the strongest design's that more than one community allows."""
    designs: dict[str, dict[str, Assessment]] = {each.name: {} for each in DESIGNS}
    for name, part in parts.items():
        for each in part.estimates:
            designs.setdefault(each.method, {})[name] = each
    holders = sum(each.own.holders for each in parts.values())
    rule = replace(rule, introduced=None, retired=None, evidence=None)  # one community's facts

    def enough(own: Mapping[str, Assessment]) -> bool:
        alone = any(parts[name].own.verdict != "untestable" for name in own)
        return alone or _tested(own) >= FEWEST_HOLDERS

    found = [
        Pooled(
            rule=rule,
            method=method,
            found=finding or Refusal(Cause.NOT_FLAT, members=NOBODY),
            holders=holders,
            tested=_tested(own) if finding else 0,
            ruled_out=finding is None,
        )
        for method, own in sorted(designs.items(), key=lambda design: len(design[1]) < 2)
        if enough(own)
        for finding in [pool_findings(rule, own, enough, options)]
    ]
    if found:
        first, *others = [each for each in found if not each.ruled_out] or found[:1]
        return replace(first, beside=tuple(others))
    refusals = [each.own.found for each in parts.values() if isinstance(each.own.found, Refusal)]
    causes = Counter(each.cause for each in refusals)
    usual = max(refusals, key=lambda e: causes[e.cause], default=Refusal(Cause.TOO_FEW_HOLDERS))
    return Pooled(rule=rule, method="none", found=replace(usual, members=NOBODY), holders=holders)


def _tested(own: Mapping[str, Assessment]) -> int:
    return sum(each.tested for each in own.values())
