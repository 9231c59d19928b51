"""A badge for amounts that add up to T."""

from collections.abc import Iterable

import numpy as np

from earnest.arrays import Floats, Ints, Ragged, compiled
from earnest.rules.base import Rule
from earnest.rules.walk import Walked


class Sum(Walked):
    kind = "sum"
    by_amount = True

    def running_scores(self, traces: Ragged) -> Floats:
        if traces.amounts is None:
            return np.zeros(len(traces.times))
        totals = _totals(traces.offsets, traces.amounts)
        return np.round(totals, 9, out=totals)  # ten amounts of 0.1 must reach 1

    def run_up(self, earning: Ints) -> int:
        return int(np.median(earning)) if len(earning) else 1

    def counts_near(self, other: Rule, run_up: int) -> Iterable[int]:
        alike = other.by_amount and other.threshold
        return [round(run_up * self.goal / alike)] if alike else []


@compiled
def _totals(offsets: Ints, amounts: Floats) -> Floats:
    totals = np.empty(len(amounts))
    for user in range(len(offsets) - 1):
        total = 0.0
        for slot in range(offsets[user], offsets[user + 1]):
            totals[slot] = total = total + amounts[slot]
    return totals
