"""Why a badge cannot be tested, and what data would change that."""

import numpy as np

from earnest.badges.case import Case
from earnest.badges.history import UNKNOWN
from earnest.badges.result import Refusal
from earnest.badges.rules import Rule
from earnest.badges.settings import FEWEST_HOLDERS

_NEEDS_CONTROLS = (
    "It needs a launch date within the data, or a holdout group (`arm` in the users table)."
)
_BY_KIND = {
    "first": Refusal(
        "earned by a first action",
        f"A first action has no approach to compare with placebos. {_NEEDS_CONTROLS}",
    ),
    "period": Refusal(
        "earned within a period",
        "A rule per period selects people for being fast, so their slowing down afterwards "
        f"proves nothing. {_NEEDS_CONTROLS}",
    ),
    "compound": Refusal(
        "earned by several conditions",
        f"A compound rule has no single action whose pace would show a change. {_NEEDS_CONTROLS}",
    ),
    "manual": Refusal(
        "granted by hand",
        f"A manual award has no threshold that members could see coming. {_NEEDS_CONTROLS}",
    ),
}


def of_rule(rule: Rule, actions: list[str]) -> Refusal | None:
    """The refusal of a rule that cannot be followed in the data at all."""
    if rule.kind is None:
        return Refusal(
            "rule unknown",
            "Its rule is unknown. Give its action and threshold in a `badges` table or catalogue.",
        )
    if rule.action in actions and rule.threshold is not None:
        if rule.kind == "sum" or (rule.threshold % 1 == 0 and rule.threshold < 2**31):
            return None
        return Refusal(
            "rule unknown",
            f"Its threshold, {rule.threshold:g}, is no number of actions or days that anyone could "
            "reach. If the rule adds up amounts, give it the kind `sum`.",
        )
    if rule.kind in ("period", "compound", "manual"):
        refusal = _BY_KIND[rule.kind]
        return refusal._replace(reason=rule.reason or refusal.reason)
    if rule.action in actions:
        return Refusal("rule unknown", "Its rule has no threshold: add one to the `badges` table.")
    action = f"the action {rule.action!r}" if rule.action else "the action that earns it"
    return Refusal(
        "action not in the data",
        rule.reason or f"The data do not record {action}. Add who did it, and when, to `actions`.",
    )


def of_records(case: Case) -> Refusal | None:
    """The refusal of a badge whose records do not bear out its rule."""
    rule, traces = case.rule, case.traces
    if rule.kind == "sum" and traces.amounts is None:
        return Refusal("action not in the data", "A sum needs an `amount` column in `actions`.")
    if not case.recorded and rule.kind != "streak":
        unknown = case.prior[traces.counts > 0] == UNKNOWN
        if unknown.any() and unknown.all():
            return Refusal(
                "data begin mid-history",
                "The data seem to begin in the middle of the community's history, so nobody's "
                "count is known. Add `joined` or `prior_count` (0 for none) to the users table, "
                "or add the recorded awards.",
            )
    if case.agreement is None or len(case.holders) < FEWEST_HOLDERS:
        return None
    cause, check = "awards disagree with the rule", "Check its action and threshold."
    if case.agreement < 0.5:
        return Refusal(
            cause,
            f"Only {case.agreement:.0%} of the recorded awards fall where the rule says. {check}",
        )
    missed = int((case.overdue & (case.prior != UNKNOWN))[case.prospects].sum())
    if missed > len(case.holders):
        return Refusal(cause, f"{missed:,} people met the rule and got no award. {check}")
    if _mostly_in_pauses(case):
        return Refusal(cause, f"Most awards come long after the holder's last action. {check}")
    return None


def _mostly_in_pauses(case: Case) -> bool:
    traces = case.traces
    seen = np.flatnonzero((case.position > 1) & ~case.backfilled)
    earned = traces.time_of(seen, case.position[seen])
    mean_gap = (earned - traces.time_of(seen, 1)) / (case.position[seen] - 1)
    late = case.award[seen] - earned > np.maximum(2 + traces.resolution, 3 * mean_gap)
    return bool(np.sum(late & case.adrift[seen]) > len(seen) / 2)


def of_kind(rule: Rule) -> Refusal | None:
    """The refusal of a kind of rule that has no placebo."""
    if rule.kind == "count" and (rule.threshold or 0) <= 1:
        return _BY_KIND["first"]
    if rule.kind != "sum" and rule.kind not in _BY_KIND and (rule.threshold or 0) < 3:
        return Refusal(
            "threshold too low",
            f"A threshold under 3 leaves no approach to compare with placebos. {_NEEDS_CONTROLS}",
        )
    return _BY_KIND.get(rule.kind or "")


def too_few(usable: int, holders: int) -> Refusal:
    counted = f"{holders:,}" if usable == holders else f"{usable:,} usable of {holders:,}"
    return Refusal(
        "too few holders",
        f"Too few holders ({counted}): a test needs {FEWEST_HOLDERS}. "
        "Data from a longer time, or a lower threshold, would give more.",
    )
