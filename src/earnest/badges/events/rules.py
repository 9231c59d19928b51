"""A community's rules, and the ones that a user asks about."""

from dataclasses import replace
from typing import Any

from earnest.community import Community
from earnest.errors import InputError, unknown
from earnest.options.base import checked
from earnest.rules import Rule, kind_of, rule_of
from earnest.rules.count import Count


def rules_of(community: Community) -> list[Rule]:
    """Every badge that has a rule or an award, by name."""
    rules = {name: Rule(badge=name) for name in community.names("awards", "badge")}
    rules |= {row["badge"]: rule_of(**row) for row in community.badges.collect().to_dicts()}
    return [_with_caveats(community, rules[name]) for name in sorted(rules)]


def choose_rule(
    community: Community,
    badge: str | None,
    action: str | None = None,
    threshold: float | None = None,
    kind: str | None = None,
) -> Rule:
    """The named badge's rule with any part replaced, or a rule for a bare action and threshold."""
    if action is not None:
        action = spelled("action", action, community.names("actions", "action"))
    if badge is None:
        if action is None or threshold is None:
            raise InputError("Name a badge, or give both an action and a threshold.")
        chosen = kind_of(kind) if kind else Count
        name = f"{action} {threshold:g}" + ("" if chosen is Count else f" ({kind})")
        asked = chosen(
            badge=name, action=action, threshold=threshold, hypothetical=True, rule_source="given"
        )
        return _with_caveats(community, asked)
    rules = {rule.badge: rule for rule in rules_of(community)}
    rule = rules[spelled("badge", badge, list(rules))]
    if action is None and threshold is None and kind is None:
        return rule
    chosen = kind_of(kind) if kind else type(rule) if rule.action else Count
    parts: dict[str, Any] = {
        "action": action or rule.action,
        "threshold": threshold or rule.threshold,
    }
    # The words were written for the rule as it was.
    bare = replace(rule, description=None, reason=None, caveat=None)
    return _with_caveats(community, chosen(**vars(bare) | parts))


def _with_caveats(community: Community, rule: Rule) -> Rule:
    """Add what the source knows of the rule's action, such as a privilege at the same level."""
    known = community.provenance.caveats
    level = known.get(f"{rule.action} {rule.goal}") if rule.by_amount else None
    caveats = filter(None, (level, rule.caveat, known.get(str(rule.action))))
    return replace(rule, caveat=" ".join(caveats) or None)


def spelled(what: str, name: str, known: list[str]) -> str:
    """The known name that `name` means, whatever its letter case and spacing."""
    meant = checked(what, name, str).casefold().split()
    for candidate in (name, *known):
        if candidate in known and candidate.casefold().split() == meant:
            return candidate
    raise unknown(what, name, known)
