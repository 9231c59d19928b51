"""Whether a series rises or falls, when neighbouring periods resemble each other."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from earnest.arrays import Floats

_FEWEST_PERIODS = 6


class Interval(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """1 or −1 if the interval lies to that side of zero, and else 0."""
        return (self.low > 0) - (self.high < 0)


def slope(times: Floats, values: Floats, weights: Floats) -> Interval | None:
    """By weighted least squares, with the error of AR(1) residuals. None for a short series."""
    count = len(values)
    if count < _FEWEST_PERIODS:
        return None
    root = np.sqrt(weights)
    x, y = (root * (each - np.average(each, weights=weights)) for each in (times, values))
    value = float(x @ y / (x @ x))
    residuals = y - value * x
    squares = float(residuals @ residuals)
    seen = float(residuals[1:] @ residuals[:-1]) / max(squares, 1e-300)
    # Residuals about a fitted line look less alike than they are, by about (2 + 4ρ) / n.
    likeness = float(np.clip(seen + (2 + 4 * seen) / count, 0, 0.95))
    freedom = max(count * (1 - likeness) / (1 + likeness) - 2, 2)
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(squares / freedom / (x @ x)))
    return Interval(value, value - margin, value + margin)
