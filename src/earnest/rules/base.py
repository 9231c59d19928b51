"""What the designs may ask of any rule."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

import numpy as np

from earnest.arrays import Floats, Ints, Ragged


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The paper's (τ, a, T). This class itself stands for a badge whose rule is unknown.

    Unless a kind says otherwise, a member's score is their number of actions. Arrays have one
    entry per member, and `prior` counts their actions before the first recorded one.
    """

    kind: ClassVar[str | None] = None
    scored: ClassVar[bool] = False
    """Whether the actions show how far each member has come, so that it has an approach."""
    final: ClassVar[bool] = False
    """Whether it holds nothing more for a member who has met it once."""
    cumulative: ClassVar[bool] = True
    """Whether the score builds up over a member's whole history."""
    by_amount: ClassVar[bool] = False
    """Whether the score adds up the actions' amounts, so that the threshold may be a fraction."""
    by_votes: ClassVar[bool] = False
    """Whether the threshold is a post's score, and so no count of the member's own actions."""
    needs_threshold: ClassVar[bool] = True
    usual_threshold: ClassVar[float | None] = None

    badge: str
    action: str | None = None
    threshold: float | None = None
    introduced: datetime | None = None
    description: str | None = None
    reason: str | None = None
    caveat: str | None = None
    rule_source: str | None = None
    """`given` by the user, or from a platform's `catalogue`; None where there is no rule."""
    hypothetical: bool = False
    """True for a question about the threshold-th action itself, whatever is awarded there."""

    @property
    def goal(self) -> int:
        """The threshold as a whole number."""
        return math.ceil(self.threshold or 1)

    @property
    def counts_actions(self) -> bool:
        return self.cumulative and not self.by_amount

    @property
    def first_time(self) -> bool:
        """Whether a member's very first action earns it."""
        return False

    @property
    def period(self) -> int:
        """The actions from one award to the next; 0 if it is given once."""
        return 0

    def score(self, traces: Ragged, prior: Ints, done: Ints) -> Floats:
        """Each member's best score after their first `done` recorded actions."""
        return (done + np.maximum(prior, 0)).astype(float)

    def earning_action(self, traces: Ragged, prior: Ints) -> Ints:
        """Which recorded action first meets the rule, counting from 1; 0 if none does."""
        nth = self.goal - np.maximum(prior, 0)
        return np.where((nth >= 1) & (nth <= traces.counts), nth, 0)

    def run_up(self, earning: Ints) -> int:
        """The typical number of actions that earn it, given those that earned the holders'."""
        return self.goal

    def counts_near(self, other: "Rule", run_up: int) -> Iterable[int]:
        """The counts at which it is awarded, about the `run_up` of another rule on its action."""
        return ()
