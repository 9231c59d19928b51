"""Whether a series rises or falls, when neighbouring periods resemble each other."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax, stdtr

from earnest.arrays import Floats

_FEWEST_PERIODS = 6
_LIKENESS = np.linspace(0, 0.99, 34)  # the autocorrelations that are averaged over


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
    """A line's slope under AR(1) errors, whose autocorrelation is integrated out.

    A short series says little about that, so no one estimate of it would do. None if too short.
    """
    if len(values) < _FEWEST_PERIODS:
        return None
    columns = np.column_stack([np.ones(len(times)), times - times.mean(), values])
    columns *= np.sqrt(weights)[:, None]
    rho, freedom = _LIKENESS[:, None, None], len(values) - 2
    whitened = np.hstack([np.sqrt(1 - rho**2) * columns[:1], columns[1:] - rho * columns[:-1]])
    root = np.linalg.qr(whitened).R  # (autocorrelation, 3, 3)
    level, spread, misfit = np.abs(root.diagonal(axis1=1, axis2=2)).clip(1e-12).T
    slopes, errors = root[:, 1, 2] / root[:, 1, 1], misfit / spread / np.sqrt(freedom)
    # The restricted likelihood.
    chances = softmax(
        np.log(1 - _LIKENESS**2) / 2 - np.log(level * spread) - freedom * np.log(misfit)
    )

    def quantile(share: float) -> float:
        reach = np.abs(slopes).max() + 10 * errors.max()
        return brentq(
            lambda at: chances @ stdtr(freedom, (at - slopes) / errors) - share, -reach, reach
        )

    return Interval(*map(quantile, (0.5, 0.025, 0.975)))
