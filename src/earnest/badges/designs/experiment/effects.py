"""From an outcome to its effects: of the offer, as a ratio, and on those who got the award."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from earnest.arrays import Bools, Floats
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.randomisation import Adjustment, Contrast, contrast
from earnest.badges.inference.sequential import Reading
from earnest.badges.outcomes import LOG_RATE


class Comparison:
    """Some members' outcome, by whether they were offered the badge. Arrays are one a member."""

    def __init__(self, values: Floats, offered: Bools, adjustment: Adjustment, final: bool) -> None:
        self._values, self._offered, self._adjustment = values, offered, adjustment
        self._final = final

    @cached_property
    def _contrast(self) -> Contrast:
        return contrast(self._values, self._offered, self._adjustment)

    @property
    def _reading(self) -> Reading:
        mean = max(self._values.mean(), 1 / len(self._values))
        information = (mean / self._contrast.error) ** 2
        return Reading(final=self._final, information=information, freedom=self._adjustment.freedom)

    @property
    def _baseline(self) -> float:
        return float(self._values.mean() - self._offered.mean() * self._contrast.estimate)

    def of_offer(self, outcome: str, weight: float = 0.0) -> Effect:
        """The intention-to-treat effect."""
        estimate, error, _ = self._contrast
        return replace(self._effect(outcome, estimate, error, self._baseline), weight=weight)

    def log_ratio(self) -> Effect | None:
        """By the delta method; None if either arm does so little that it says nothing."""
        (estimate, error, _), share, without = self._contrast, self._offered.mean(), self._baseline
        if min(without, without + estimate) <= 1e-9:
            return None
        slope = share / without + (1 - share) / (without + estimate)
        ratio = self._effect(LOG_RATE, np.log1p(estimate / without), slope * error, np.log(without))
        return ratio if ratio.high - ratio.low < np.log(1e12) else None

    def of_award(self, outcome: str, awarded: Bools) -> Effect | None:
        """The complier average effect, by two-stage least squares with the arm as instrument."""
        holders, got = awarded & self._offered, awarded.astype(float)
        uptake = contrast(got, self._offered, self._adjustment).estimate
        if holders.sum() < FEWEST_HOLDERS or uptake <= 0:
            return None
        estimate = self._contrast.estimate / uptake
        error = contrast(self._values - estimate * got, self._offered, self._adjustment).error
        baseline = self._values[holders].mean() - estimate
        effect = self._effect(outcome, estimate, error / uptake, baseline)
        return replace(effect, people=int(holders.sum()))

    def _effect(self, outcome: str, estimate: float, error: float, baseline: float) -> Effect:
        margin = self._reading.critical() * error
        return Effect(
            outcome=outcome,
            estimate=float(estimate),
            sampling_error=float(error),
            low=float(estimate - margin),
            high=float(estimate + margin),
            p_value=self._reading.p_value(self._contrast.z),
            baseline=float(baseline),
            people=len(self._values),
        )
