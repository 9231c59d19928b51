"""A badge for the T-th action."""

from collections.abc import Iterable

from earnest.rules.base import Rule


class Count(Rule):
    kind = "count"
    scored = final = True

    @property
    def first_time(self) -> bool:
        return self.goal == 1

    def counts_near(self, other: Rule, run_up: int) -> Iterable[int]:
        return [self.goal]


class First(Count):
    kind = "first"
    usual_threshold = 1

    @property
    def first_time(self) -> bool:
        return True
