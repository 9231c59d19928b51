"""The one thing that every design estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from earnest.arrays import Floats
from earnest.badges.inference import LEVEL
from earnest.badges.inference.calibration import Calibration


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


class Recipe(NamedTuple):
    """How to make an effect that is not linear in the data from parts that are."""

    parts: tuple["Effect", ...]
    make: Callable[[Sequence["Effect"], Sequence["Effect"]], "Effect"]
    """From the parts, and the design's effects that need no recipe."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """An outcome with the badge, less the same without it."""

    outcome: str
    estimate: float
    sampling_error: float
    """With people as the units."""
    placebo_error: float = 0.0
    """For what more people would not cure: the comparison strays even where no badge is."""
    placebos: Calibration = field(default_factory=dict, compare=False, repr=False)
    """What `placebo_error` is made of. Without them, pooling cannot make it any smaller."""
    recipe: Recipe | None = field(default=None, compare=False, repr=False)
    """Where noise would bias a mean of such estimates, their parts are pooled instead."""
    low: float
    high: float
    p_value: float | None = None
    side: int = 0
    """For a one-sided test, the sign that a badge's pull would have."""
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

    def as_wide_as_its_interval(self) -> Self:
        """With errors large enough for a normal interval to be no narrower than its own."""
        margin = float(ndtri(1 - LEVEL / 2)) * self.std_error
        factor = max(1.0, (self.high - self.low) / 2 / margin) if margin else 1.0
        sampling, placebo = factor * self.sampling_error, factor * self.placebo_error
        return replace(self, sampling_error=sampling, placebo_error=placebo)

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
        """With Student's interval and p-value, unless `more` has better ones."""
        error = max(float(np.hypot(sampling_error, placebo_error)), 1e-300)
        margin = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
        side = more.get("side")
        beyond = float(stdtr(freedom, -(side * estimate if side else abs(estimate)) / error))
        usual: dict[str, Any] = {
            "low": estimate - margin,
            "high": estimate + margin,
            "p_value": beyond if side else 2 * beyond,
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
