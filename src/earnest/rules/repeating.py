"""A badge for every T-th action."""

from collections.abc import Iterable

from earnest.rules.base import Rule


class Repeating(Rule):
    kind = "repeating"
    scored = True

    @property
    def period(self) -> int:
        return self.goal

    def counts_near(self, other: Rule, run_up: int) -> Iterable[int]:
        cycles = () if other.period else ((run_up - 1) // self.goal, run_up // self.goal + 1)
        return [self.goal * cycle for cycle in cycles]
