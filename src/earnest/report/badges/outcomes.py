"""Outcomes in plain words, and in units that a reader knows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from earnest.arrays import Floats
from earnest.badges.inference.effect import Estimate
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, LOG_RATE, RETENTION, RETURN, STOPPING
from earnest.report.words import signed

ANY_CHANGE = "almost any change is possible"


@dataclass(frozen=True)
class Outcome:
    title: str
    unit: Literal["", " points", "%"] = ""
    """Points are of a fraction. An effect on a logarithm is shown as a change in percent."""

    def shown(self, values: ArrayLike) -> Floats:
        if self.unit == "%":
            return np.asarray(100 * np.expm1(np.clip(values, -20, 20)))
        return np.asarray(np.multiply(values, 100.0 if self.unit else 1.0))

    def figure(self, value: float) -> str:
        digits = {"": 2, " points": 1, "%": 0}[self.unit]
        return signed(float(self.shown(value)), digits)

    def says_nothing(self, estimate: Estimate) -> bool:
        """Whether the range of a change in a share is as wide as shares go."""
        return self.unit == " points" and estimate.high - estimate.low > 0.95

    def span(self, estimate: Estimate) -> str:
        return f"{self.figure(estimate.low)} to {self.figure(estimate.high)}{self.unit}"

    def in_words(self, estimate: Estimate) -> str:
        if self.says_nothing(estimate):
            return ANY_CHANGE
        return f"{self.figure(estimate.value)}{self.unit} (range {self.span(estimate)})"


_PACE = {
    "rhythm": Outcome("Pace before the award, against after it", "%"),
    "sittings": Outcome("Visits before the award, against after it", "%"),
    "rate": Outcome("Rate of actions before the award, against after it", "%"),
}
_OUTCOMES = {
    ACTIONS: Outcome("Extra actions per person"),
    ALL_ACTIONS: Outcome("Extra actions of any kind per person"),
    LOG_RATE: Outcome("Rate of the action", "%"),
    RETURN: Outcome("Back within 30 days", " points"),
    RETENTION: Outcome("Still active later", " points"),
    STOPPING: Outcome("Stopping for good at the award", " points"),
    "bunching": Outcome("Stopping at the award, not just short of it", " points"),
    "sitting_ends": Outcome("Ending a visit just short of the award", " points"),
    "week_off": Outcome("Taking a week off just short of the award", " points"),
    "large_actions": Outcome("Large contributions as the award nears", " points"),
    "woken": Outcome("Idle members back within a week", " points"),
    "return_first_award": Outcome("Back within 30 days of a first award", " points"),
    "actions_capped": Outcome("Actions per member, the busiest capped"),
    "all_actions_capped": Outcome("Actions of any kind per member"),
    "actions_toward_threshold": Outcome("Steps toward the threshold"),
    "reached_threshold": Outcome("Reaching the threshold", " points"),
    "streak_step": Outcome("Odds of keeping a streak up, from the award on", "%"),
    "streak_spike": Outcome("Odds of keeping a streak up on the day after the award", "%"),
    **{f"{span}_{name}": each for name, each in _PACE.items() for span in ("pace", "sprint")},
}


def outcome_of(name: str) -> Outcome:
    return _OUTCOMES.get(name) or Outcome(name.replace("_", " ").capitalize())
