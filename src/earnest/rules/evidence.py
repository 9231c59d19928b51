"""What the awards say for a rule that was inferred from them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Counts of members, or of a regular sample of them, between the first award and the last."""

    delay: float
    """The days that an award was allowed to take."""
    fitting: int
    """Got the badge within `delay` of meeting the rule."""
    early: int
    """Got it with less on record, as they would if some of their actions were deleted."""
    missed: int
    """Met the rule, and got it later or never."""
    stalled: int
    """Stood one action short for at least `delay`, and did not get it meanwhile."""
    sampled: bool = False
