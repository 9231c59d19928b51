"""One effect from several accounts of the data, each of which may only bound it."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from earnest.arrays import Floats
from earnest.badges.inference import LEVEL
from earnest.badges.inference.bunching import Excess
from earnest.badges.inference.effect import Effect


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The least and the most that an effect would be, were there no error. Sums are of
    independent parts."""

    least: float = 0.0
    most: float = 0.0
    sampling_variance: float = 0.0
    placebo_variance: float = 0.0

    @classmethod
    def of(cls, found: Excess, *factors: float) -> "Bounds":
        """An estimate times a factor that lies among these."""
        values, factor = [found.estimate * each for each in factors], max(map(abs, factors))
        return cls(
            least=min(values),
            most=max(values),
            sampling_variance=(factor * found.sampling_error) ** 2,
            placebo_variance=(factor * found.placebo_error) ** 2,
        )

    def __add__(self, other: "Bounds") -> "Bounds":
        return Bounds(**{name: value + vars(other)[name] for name, value in vars(self).items()})


def average(
    outcome: str, chances: Sequence[float], accounts: Sequence[Bounds], **more: Any
) -> Effect:
    """Each bound is averaged, with the unconditional error of Buckland, Burnham and Augustin, and
    the interval runs from below the lower to above the upper.

    What the accounts and their bounds leave open counts as `placebo_error`.
    """
    weights = np.asarray(chances) / np.sum(chances)
    least, most, sampling, placebo = np.array([astuple(each) for each in accounts]).T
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
