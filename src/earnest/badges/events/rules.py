"""A community's rules, and the ones that a user asks about."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter
from zoneinfo import ZoneInfo

from earnest.community import Community
from earnest.errors import InputError, unknown
from earnest.options.base import checked
from earnest.provenance import Provenance
from earnest.rules import Rule, kind_of, rule_of
from earnest.rules.blend import gives_points
from earnest.rules.count import Count
from earnest.rules.sum import Sum


def rules_of(community: Community) -> list[Rule]:
    """Every badge that has a rule or an award, by name."""
    rules = {name: Rule(badge=name) for name in community.names("awards", "badge")}
    rows = community.badges.sort("badge", "introduced").collect().to_dicts()
    for _, own in groupby(rows, itemgetter("badge")):
        rules |= {
            rule.badge: rule for rule in _versions([rule_of(**row) for row in own], community)
        }
    return [with_caveats(community.provenance, rules[name]) for name in sorted(rules)]


def _versions(rules: list[Rule], community: Community) -> Iterator[Rule]:
    """One badge's rules in order, each ending by the next. Only the last keeps the badge's name."""
    rules = rules[:1] + [replace(rule, revised=rule.introduced) for rule in rules[1:]]
    ends = [min(filter(None, (old.retired, new.introduced))) for old, new in pairwise(rules)]
    local = [end.astimezone(ZoneInfo(community.zone)) for end in ends]
    form = "%Y-%m-%d" + " %H:%M:%S" * (len({end.date() for end in local}) < len(local))
    for rule, end, shown in zip(rules, ends, local, strict=False):
        name = f"{rule.badge} (until {shown:{form}})"
        yield replace(rule, badge=name, retired=end, version_of=rule.badge)
    yield rules[-1]


def choose_rule(
    community: Community,
    badge: str | None,
    action: str | None = None,
    threshold: float | None = None,
    kind: str | None = None,
    *,
    among: Sequence[Rule] | None = None,
) -> Rule:
    """The named badge's rule with any part replaced, or a rule for a bare action and threshold.

    The badge is looked up `among` some rules, by default those that the community states.
    """
    usual: type[Rule] = Count
    if action is not None:
        known = community.names("actions", "action")
        action = spelled("action", action, known)
        blended = action in community.provenance.derived_actions
        usual = Sum if blended and gives_points(action) else Count
    if badge is None:
        if action is None or threshold is None:
            raise InputError("Name a badge, or give both an action and a threshold.")
        chosen = kind_of(kind) if kind else usual
        name = f"{action} {threshold:g}" + ("" if chosen is Count else f" ({kind})")
        asked = chosen(
            badge=name, action=action, threshold=threshold, hypothetical=True, rule_source="given"
        )
        return with_caveats(community.provenance, asked)
    rules = {rule.badge: rule for rule in among or rules_of(community)}
    rule = rules[spelled("badge", badge, list(rules))]
    if action is None and threshold is None and kind is None:
        return rule
    chosen = kind_of(kind) if kind else type(rule) if rule.action and usual is Count else usual
    action, threshold = action or rule.action, threshold or rule.threshold
    restated = rule.restated(chosen, action=action, threshold=threshold, rule_source="given")
    return with_caveats(community.provenance, restated)


def with_caveats(source: Provenance, rule: Rule) -> Rule:
    """Add what the source knows of the rule's action, such as a privilege at the same level."""
    known = source.caveats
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
