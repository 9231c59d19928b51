"""Keeps a badge's windows clear of other badges on the same action."""

from collections.abc import Iterator

import numpy as np

from earnest.badges.case import Case
from earnest.badges.rules import rules_of


def room_around(case: Case, run_up: int) -> tuple[int, int, int]:
    """The actions below and above the threshold that are clear of other badges on the action,
    and the longest window that they allow.

    Another badge may sway the last third of its own run-up, and as many actions after it, up to
    halfway here. Where its last third covers this badge, only a short window can avoid its start.
    """
    below = above = longest = np.iinfo(np.int32).max
    for level in _other_levels(case, run_up):
        distance, third = abs(level - run_up), -(-level // 3)
        if level < run_up:
            below = min(below, distance - min(third, distance // 2))
        elif distance - third >= 2:
            above = min(above, distance - third)
        elif level > run_up:
            above = min(above, max(distance // 2, 1))
            longest = min(longest, max(distance // 3, 1))
    return below, above, longest


def _other_levels(case: Case, run_up: int) -> Iterator[int]:
    """The counts near `run_up` at which another badge is awarded for the same action."""
    rule = case.rule
    for other in rules_of(case.community):
        if other.badge == rule.badge or other.action != rule.action or (other.threshold or 0) < 2:
            continue
        level = int(np.ceil(other.threshold or 0))
        if other.kind == "count":
            yield level
        elif other.kind == "repeating" and rule.kind != "repeating":
            yield from (level * ((run_up - 1) // level), level * (run_up // level + 1))
        elif other.kind == rule.kind == "sum" and rule.threshold:
            yield round(run_up * level / rule.threshold)
