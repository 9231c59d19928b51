"""Keeps a badge's windows clear of other badges on the same action."""

import numpy as np

from earnest.badges.events.treatment import Treatment


def room_around(treatment: Treatment, run_up: int) -> tuple[int, int, int]:
    """The actions below and above the threshold that are clear of other badges on the action,
    and the longest window that they allow.

    Another badge may sway the last third of its own run-up, and as many actions after it, up to
    halfway here. Where its last third covers this badge, only a short window can avoid its start.
    """
    below = above = longest = np.iinfo(np.int32).max
    rule = treatment.rule
    rivals = [each for each in treatment.log.rules if each.action == rule.action]
    rivals = [each for each in rivals if each.badge != rule.badge and (each.threshold or 0) >= 2]
    rivals = [each for each in rivals if each.overlaps(rule)]
    for level in (count for each in rivals for count in each.counts_near(rule, run_up)):
        distance, third = abs(level - run_up), -(-level // 3)
        if level < run_up:
            below = min(below, distance - min(third, distance // 2))
        elif distance - third >= 2:
            above = min(above, distance - third)
        elif level > run_up:
            above = min(above, max(distance // 2, 1))
            longest = min(longest, max(distance // 3, 1))
    return below, above, longest
