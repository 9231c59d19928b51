"""The part of a result that says what a raw share is worth.

These methods miss many moved holders, so their silence is never a verdict of `no-effect`.
"""

from typing import Any

from earnest.badges.paper.false_alarms import Check
from earnest.badges.settings import LEVEL


def judged(raw_share: float, check: Check, step: int) -> dict[str, Any]:
    """The fields of a `BadgeResult` for a method that was checked at placebo thresholds."""
    effect = check.p_value <= LEVEL
    return {
        "verdict": "effect" if effect else "inconclusive",
        "reason": (
            f"The method calls {raw_share:.0%} of holders influenced, and "
            f"{check.false_alarm_rate:.0%} of people at placebo thresholds, where there is no "
            f"badge. On equal {2 * step}-action windows it is {check.at_award:.0%} against "
            f"{check.at_placebos:.0%}, so the award "
            + ("stands out." if effect else "cannot be told from a false alarm.")
        ),
        "false_alarm_rate": check.false_alarm_rate,
        "p_value": check.p_value,
        "direction": check.direction,
        "share": check.excess,
        "share_is_lower_bound": True,
    }


def unjudged(raw_share: float, why: str) -> dict[str, Any]:
    """The same where the data allow no placebo."""
    return {
        "verdict": "inconclusive",
        "reason": (
            f"The data allow no placebo threshold: {why}. The method calls {raw_share:.0%} of "
            "holders influenced, and all of those calls could be false alarms."
        ),
        "cause": "no placebo",
    }
