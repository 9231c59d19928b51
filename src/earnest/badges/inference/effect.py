"""The one thing that every design estimates."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from earnest.arrays import Floats
from earnest.badges.inference import LEVEL


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> Self:
        """The median and the central 95% of draws from a distribution."""
        return cls(*np.quantile(draws, [0.5, LEVEL / 2, 1 - LEVEL / 2]).tolist())

    def exp(self) -> "Estimate":
        return Estimate(*np.exp(self).tolist())


@dataclass(frozen=True, kw_only=True)
class Effect:
    """An outcome with the badge, less the same without it."""

    outcome: str
    estimate: float
    sampling_error: float
    """With people as the units."""
    placebo_error: float = 0.0
    """For what more people would not cure: the comparison strays even where no badge is."""
    low: float
    high: float
    p_value: float | None = None
    baseline: float | None = None
    """The outcome without the badge."""
    people: int
    weight: float = 0.0
    """Its part of the verdict's false-alarm rate. With none, it only says how large."""
    negligible: float | None = None
    """The size under which it does not matter, if `no-effect` has to rule it out."""
    is_lower_bound: bool = False

    @property
    def std_error(self) -> float:
        return float(np.hypot(self.sampling_error, self.placebo_error))

    @property
    def interval(self) -> Estimate:
        return Estimate(self.estimate, self.low, self.high)

    @classmethod
    def wald(
        cls,
        outcome: str,
        estimate: float,
        sampling_error: float,
        placebo_error: float = 0.0,
        *,
        freedom: float = np.inf,
        **more: Any,
    ) -> Self:
        """With Student's interval and two-sided p-value, unless `more` has better ones."""
        error = max(float(np.hypot(sampling_error, placebo_error)), 1e-300)
        margin = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
        p_value = 2 * float(stdtr(freedom, -abs(estimate) / error))
        usual: dict[str, Any] = {
            "low": estimate - margin,
            "high": estimate + margin,
            "p_value": p_value,
        }
        return cls(
            outcome=outcome,
            estimate=float(estimate),
            sampling_error=float(sampling_error),
            placebo_error=float(placebo_error),
            **usual | more,
        )

    @classmethod
    def of_draws(cls, outcome: str, draws: Floats, **more: Any) -> Self:
        """From draws that already hold every source of error."""
        value, low, high = Estimate.of(draws)
        usual: dict[str, Any] = {"estimate": value, "low": low, "high": high}
        return cls(outcome=outcome, sampling_error=float(draws.std()), **usual | more)
