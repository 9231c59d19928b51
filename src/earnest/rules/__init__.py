"""What earns a badge: a class for each kind of rule."""

from typing import Any

from earnest.errors import unknown
from earnest.rules.base import Rule
from earnest.rules.conferred import Conferred, Manual, Score
from earnest.rules.count import Count, First
from earnest.rules.repeating import Repeating
from earnest.rules.streak import Streak
from earnest.rules.sum import Sum
from earnest.rules.unscored import Compound, Period

__all__ = ["KINDS", "Rule", "kind_of", "rule_of"]

_RULES = (Count, Repeating, First, Streak, Period, Sum, Score, Conferred, Compound, Manual)
KINDS: dict[str, type[Rule]] = {str(rule.kind): rule for rule in _RULES}


def kind_of(name: str) -> type[Rule]:
    if name not in KINDS:
        raise unknown("kind of rule", name, KINDS)
    return KINDS[name]


def rule_of(*, kind: str, **row: Any) -> Rule:
    """The rule in one row of the `badges` table."""
    return kind_of(kind)(**row)
