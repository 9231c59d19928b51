"""Which badges of different communities are the same badge."""

from collections.abc import Iterator, Mapping, Sequence

from earnest.badges.pooling.contributions import Contribution, Site
from earnest.rules import Rule


def by_rule(sites: Mapping[str, Site]) -> Iterator[tuple[Rule, bool, dict[str, Contribution]]]:
    """Names match whatever their case and spacing. Rules must match exactly."""
    named: dict[tuple[str, str], dict[str, Contribution]] = {}
    for name, site in sites.items():
        for part in site.contributions:
            folded = " ".join(part.own.badge.casefold().split())
            # Two badges of one community are two, however alike their names.
            key = folded, part.own.badge * (name in named.get((folded, ""), ()))
            named.setdefault(key, {})[name] = part
    for _, parts in sorted(named.items()):
        known = [part.own.rule for part in parts.values() if part.own.rule.action]
        groups: dict[object, tuple[Rule, dict[str, Contribution]]] = {}
        for name, part in parts.items():
            rule = _completed(part, known)
            groups.setdefault(rule.unstated or rule.terms, (rule, {}))[1][name] = part
        for rule, group in groups.values():
            yield rule, len(groups) > 1, group


def _completed(part: Contribution, known: Sequence[Rule]) -> Rule:
    """A platform's rule is the same where the data lack its action. A rule that nobody states
    may be anything, but does no harm among the others if it brings no estimates."""
    rule = part.own.rule
    if rule.action:
        return rule
    if rule.rule_source == "catalogue":
        known = [each for each in known if each.description == rule.description]
    elif part.estimates or not rule.unstated:
        return rule
    return known[0] if len({each.terms for each in known}) == 1 else rule
