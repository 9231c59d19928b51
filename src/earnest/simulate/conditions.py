"""Everything that can be chosen about a simulated community."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from earnest.errors import InputError, unknown

SHAPES = ("faster", "sprint", "quit", "lift")
USUAL_THRESHOLDS = {"count": 80, "repeating": 10, "first": 1, "streak": 7, "sum": 800}
MEAN_AMOUNT = 10.0
MEAN_SITTING = 3.0


def _choice(default: Any, text: str, low: float | None = None, high: float = math.inf) -> Any:
    """A condition with its description and, for a number, its inclusive limits."""
    return field(default=default, metadata={"help": text, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """The defaults are a bursty, growing community whose one badge moves nobody."""

    users: int = _choice(2000, "Members who ever join.", 1)
    holders: int | None = _choice(None, "Add members until this many hold the badge.", 1)
    days: int = _choice(1460, "Length of the community's history.", 2, 36_500)
    part: int = _choice(0, "Each part has other members of the same community.", 0)

    rate: float | None = _choice(None, "The median member's actions a day.", 1e-6, 1000)
    sittings: bool = _choice(True, "Actions come about three at a time, minutes apart.")
    weekly: bool = _choice(True, "Weekends are half as busy.")
    waves: bool = _choice(True, "Each member's pace drifts over a month or two.")
    seasons: bool = _choice(True, "The whole site has a yearly cycle, and good and bad months.")
    dropout: bool = _choice(True, "Members leave for good.")
    lifetime: float = _choice(365.0, "Median days from joining to leaving.", 1)
    unequal: bool = _choice(True, "Members' rates are log-normal.")
    growth: bool = _choice(True, "Arrivals grow eightfold over the history.")

    badge: str = _choice("Badge", "The badge's name.")
    action: str = _choice("edit", "The action that earns it.")
    kind: str = _choice("count", f"Its rule: {', '.join(USUAL_THRESHOLDS)}.")
    threshold: int | None = _choice(None, "Actions, days of a streak, or total amount.", 1)
    introduced: int | None = _choice(None, "The day of its launch, with back-filled awards.", 1)
    holdout: float = _choice(0.0, "Share of members who cannot get it.", 0, 1)

    share: float = _choice(0.0, "Share of members whom the badge moves.", 0, 1)
    shape: str = _choice("faster", f"How it moves them: {', '.join(SHAPES)}.")
    pace: float = _choice(3.0, "How many times as fast they act while it does.", 0.01, 100)
    stretch: int | None = _choice(None, "Length of a sprint or lift, in the rule's unit.", 1)
    brought_forward: bool = _choice(False, "Members who hurry also leave that much sooner.")
    features: float | None = _choice(None, "Two features, this many deviations apart.", 0)

    second_threshold: int | None = _choice(None, "A second badge, at this count.", 1)
    second_share: float = _choice(0.0, "Share of members who sprint for the second badge.", 0, 1)
    other_action: str | None = _choice(None, "The name of a second kind of action.")
    other_rate: float = _choice(1.0, "Its rate, relative to the first.", 1e-6, 1000)
    substitution: float = _choice(0.0, "Share of it that members give up while moved.", 0, 1)
    text: bool = _choice(False, "Each action is a post, or a comment if it is named 'comment'.")
    cheaper: bool = _choice(False, "Moved members write worse on the approach to the award.")

    holders_only: bool = _choice(False, "Record only the badge's holders.")
    nightly: bool = _choice(False, "Awards wait for a job at 03:00 UTC.")
    whole_days: bool = _choice(False, "Record dates, not times.")
    deleted: float = _choice(0.0, "Share of actions that count but are not recorded.", 0, 1)
    export_from: int = _choice(0, "Record nothing before this day.", 0)
    joined: bool = _choice(True, "Record when each member joined.")
    prior_count: bool = _choice(False, "Record each member's count before the export.")
    launch_recorded: bool = _choice(True, "Record the launch date in the badges table.")

    def __post_init__(self) -> None:
        for each in fields(self):
            value, low, high = getattr(self, each.name), each.metadata["low"], each.metadata["high"]
            if None not in (value, low) and not (low <= value <= high and math.isfinite(value)):
                limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
                raise InputError(f"{each.name} must be {limits}, not {value}.")
        if self.kind not in USUAL_THRESHOLDS:
            raise unknown("kind of rule", self.kind, USUAL_THRESHOLDS)
        if self.shape not in SHAPES:
            raise unknown("shape", self.shape, SHAPES)
        for name in ("introduced", "export_from"):
            if (getattr(self, name) or 0) >= self.days:
                raise InputError(f"{name} must be a day before the last, which is {self.days}.")
        if self.kind == "first" and self.goal != 1:
            raise InputError("A badge for the first action has a threshold of 1.")
        if self.other_action == self.action:
            raise InputError(f"other_action must differ from action, which is {self.action!r}.")
        if self.substitution and not self.other_action:
            raise InputError("substitution needs an other_action to give up.")
        if self.kind == "streak" and (self.substitution or self.second_share):
            raise InputError("A streak cannot be combined with substitution or second_share.")
        if self.cheaper and not self.text:
            raise InputError("cheaper needs text.")
        if self.second_share and not self.second_threshold:
            raise InputError("second_share needs a second_threshold.")

    @property
    def goal(self) -> int:
        """The threshold, or the usual one for the kind of rule."""
        return self.threshold or USUAL_THRESHOLDS[self.kind]

    @property
    def median_rate(self) -> float:
        """`rate`, or one at which a good part of the members, but not most, earn the badge."""
        if self.rate is not None:
            return self.rate
        if self.kind == "streak":
            return self.goal / 10
        actions = self.goal * {"sum": 1 / MEAN_AMOUNT, "repeating": 5}.get(self.kind, 1)
        return max(actions, MEAN_SITTING) / 500
