"""What the designs may ask of any rule."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, ClassVar

import numpy as np

from earnest.arrays import Floats, Ints, Ragged
from earnest.rules.evidence import Evidence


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
    retired: datetime | None = None
    revised: datetime | None = None
    """`introduced`, if it took the place of an earlier rule for the same badge."""
    version_of: str | None = None
    """For a rule that a later one replaced, the name under which its badge is awarded."""
    description: str | None = None
    reason: str | None = None
    caveat: str | None = None
    rule_source: str | None = None
    """`given` by the user, from a platform's `catalogue`, or `inferred`; None with no rule."""
    evidence: Evidence | None = None
    """What speaks for an inferred rule."""
    hypothetical: bool = False
    """True for a question about the threshold-th action itself, whatever is awarded there."""

    @property
    def terms(self) -> tuple[str | None, str | None, float | None]:
        return self.kind, self.action, self.threshold

    @property
    def unstated(self) -> bool:
        """Whether nothing is said of what earns it. A badge that is only listed is a `count`."""
        return self.terms in ((None, None, None), ("count", None, None)) and not self.reason

    def overlaps(self, other: "Rule") -> bool:
        """Whether both were ever on offer at once."""
        spans = (self.introduced, other.retired), (other.introduced, self.retired)
        return not any(start and end and end <= start for start, end in spans)

    def restated(self, kind: type["Rule"], **parts: Any) -> "Rule":
        """The same badge under another rule, without what was said of this one."""
        said: dict[str, Any] = dict.fromkeys(("description", "reason", "caveat", "evidence"))
        kept = {each.name: getattr(self, each.name) for each in fields(Rule)}
        return kind(**kept | said | parts)

    @property
    def goal(self) -> int:
        """The threshold as a whole number."""
        return math.ceil(self.threshold or 1)

    @property
    def counts_actions(self) -> bool:
        return self.cumulative and not self.by_amount

    @property
    def unchosen(self) -> bool:
        """Whether, for all that is known, other people or the calendar set the award's moment."""
        return self.unstated or self.by_votes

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
