"""One effect from several accounts of the data, each of which may only bound it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from earnest.arrays import Floats
from earnest.badges.inference import LEVEL
from earnest.badges.inference.bunching import Excess
from earnest.badges.inference.calibration import (
    Calibration,
    Placebos,
    blend,
    calibration_of,
    scaled,
)
from earnest.badges.inference.effect import Effect

_GAPS = _BOUNDS, _FACTORS = "bounds", "factors"  # the sources that are gaps between bounds


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The least and the most that an effect would be, were there no error. Sums are of
    independent parts."""

    least: float = 0.0
    most: float = 0.0
    sampling_variance: float = 0.0
    placebo_variance: float = 0.0
    placebos: Calibration = field(default_factory=dict, compare=False)

    @property
    def figures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if name != "placebos"}

    @property
    def calibration(self) -> Calibration:
        """With the gap between the bounds, as an error that is uniform over it."""
        gap = {_BOUNDS: Placebos.bias((self.most - self.least) / np.sqrt(12))}
        return self.placebos or {**calibration_of({}, np.sqrt(self.placebo_variance)), **gap}

    @classmethod
    def of(cls, found: Excess, *factors: float) -> "Bounds":
        """An estimate times a factor that lies among these."""
        values, factor = [found.estimate * each for each in factors], max(map(abs, factors))
        return cls(
            least=min(values),
            most=max(values),
            sampling_variance=(factor * found.sampling_error) ** 2,
            placebo_variance=(factor * found.placebo_error) ** 2,
            placebos={
                **scaled(calibration_of(found.placebos, found.placebo_error), factor),
                _FACTORS: Placebos.bias(found.estimate * np.ptp(factors) / np.sqrt(12)),
            },
        )

    @classmethod
    def about(cls, pooled: Effect) -> "Bounds":
        """Those of a mean of effects that came with their `calibration`."""
        gaps = [pooled.placebos[name].variance for name in _GAPS if name in pooled.placebos]
        half = float(np.sqrt(3) * np.sqrt(gaps).sum())
        return cls(
            least=pooled.estimate - half,
            most=pooled.estimate + half,
            sampling_variance=pooled.sampling_error**2,
            placebo_variance=max(pooled.placebo_error**2 - sum(gaps), 0.0),
        )

    def __add__(self, other: "Bounds") -> "Bounds":
        sums = {name: value + other.figures[name] for name, value in self.figures.items()}
        both = blend([self.calibration, other.calibration], [1, 1], independent=True)
        return Bounds(**sums, placebos=both)


def average(
    outcome: str, chances: Sequence[float], accounts: Sequence[Bounds], **more: Any
) -> Effect:
    """Each bound is averaged, with the unconditional error of Buckland, Burnham and Augustin, and
    the interval runs from below the lower to above the upper.

    What the accounts and their bounds leave open counts as `placebo_error`.
    """
    weights = np.asarray(chances) / np.sum(chances)
    least, most, sampling, placebo = np.array([[*each.figures.values()] for each in accounts]).T
    (lower, below), (upper, above) = (
        _averaged(weights, bound, sampling + placebo) for bound in (least, most)
    )
    sampled = float(weights @ np.sqrt(sampling))
    variance = ((below + above) / 2) ** 2 + (upper - lower) ** 2 / 12
    return Effect(
        outcome=outcome,
        estimate=(lower + upper) / 2,
        sampling_error=sampled,
        placebo_error=float(np.sqrt(max(variance - sampled**2, 0))),
        low=lower + float(ndtri(LEVEL / 2)) * below,
        high=upper - float(ndtri(LEVEL / 2)) * above,
        p_value=float(min(1.0, 2 * ndtr(-lower / below), 2 * ndtr(upper / above))),
        **more,
    )


def _averaged(weights: Floats, estimates: Floats, variances: Floats) -> tuple[float, float]:
    mean = float(weights @ estimates)
    return mean, float(weights @ np.sqrt(variances + (estimates - mean) ** 2)) + 1e-12
