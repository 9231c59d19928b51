"""What earns a badge."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from earnest.community import Community
from earnest.errors import InputError, unknown
from earnest.rules import KINDS as RULE_KINDS

_HIGHEST_THRESHOLD = 1e15


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One row of the `badges` table: the paper's (τ, a, T), and the kind of rule."""

    badge: str
    action: str | None = None
    threshold: float | None = None
    introduced: datetime | None = None
    kind: str | None = None
    """One of `RULE_KINDS`; None for a badge that is awarded but has no known rule."""
    description: str | None = None
    reason: str | None = None
    caveat: str | None = None
    hypothetical: bool = False
    """True for a question about the threshold-th action itself, whatever is awarded there."""


def rules_of(community: Community) -> list[Rule]:
    """Every badge that has a rule or an award, by name."""
    rules = {row["badge"]: Rule(**row) for row in community.badges.collect().iter_rows(named=True)}
    for name in community.awards.select(pl.col("badge").unique()).collect().to_series():
        rules.setdefault(name, Rule(badge=name))
    return [rules[name] for name in sorted(rules)]


def actions_of(community: Community) -> list[str]:
    """The names of the community's kinds of action."""
    return sorted(community.actions.select(pl.col("action").unique()).collect().to_series())


def spelled(what: str, name: str, known: list[str]) -> str:
    """The known name that `name` means, whatever its letter case and spacing."""
    for candidate in (name, *known):
        if candidate in known and candidate.casefold().split() == name.casefold().split():
            return candidate
    raise unknown(what, name, known)


def choose_rule(
    community: Community,
    badge: str | None,
    action: str | None = None,
    threshold: float | None = None,
    kind: str | None = None,
) -> Rule:
    """The named badge's rule with any part replaced, or a rule for a bare action and threshold."""
    if threshold is not None and not 0 < threshold < _HIGHEST_THRESHOLD:
        raise InputError(f"The threshold must be a positive number under 1e15, not {threshold}.")
    if kind is not None and kind not in RULE_KINDS:
        raise unknown("kind of rule", kind, RULE_KINDS)
    if action is not None:
        action = spelled("action", action, actions_of(community))
    if badge is None:
        if action is None or threshold is None:
            raise InputError("Name a badge, or give both an action and a threshold.")
        kind = kind or "count"
        name = f"{action} {threshold:g}" + ("" if kind == "count" else f" ({kind})")
        return Rule(badge=name, action=action, threshold=threshold, kind=kind, hypothetical=True)
    rules = {rule.badge: rule for rule in rules_of(community)}
    rule = rules[spelled("badge", badge, list(rules))]
    if action is None and threshold is None and kind is None:
        return rule
    return Rule(
        badge=rule.badge,
        action=action or rule.action,
        threshold=threshold or rule.threshold,
        introduced=rule.introduced,
        kind=kind or (rule.kind if rule.action else None) or "count",
    )
