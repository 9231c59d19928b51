"""Intervals and p-values that hold however often an experiment is read.

Half of the false-alarm rate is kept for one final reading, whose date did not depend on the
results. The other half covers all other readings at once, by Robbins' normal mixture: with no
effect its likelihood ratio is a martingale, and ever reaches 1/α with a chance of at most α.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from earnest.badges.inference import LEVEL

_HALF = 0.5
_SPREAD = 0.3
"""The mixture's standard deviation, over the outcome's mean. It sets the power, not the level."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One look at one outcome."""

    final: bool
    information: float
    """The outcome's mean over the estimate's standard error, squared. It grows as data come in."""
    freedom: float = np.inf

    def critical(self, level: float = LEVEL) -> float:
        """The half-width of the interval, in standard errors."""
        if self.final:
            return float(stdtrit(self.freedom, 1 - _HALF * level / 2))
        gain = _SPREAD**2 * self.information
        return float(np.sqrt((1 + 1 / gain) * (np.log1p(gain) - 2 * np.log(_HALF * level))))

    def p_value(self, z: float) -> float:
        """The level at which `z` would be critical."""
        if self.final:
            return min(1.0, 2 * float(stdtr(self.freedom, -abs(z))) / _HALF)
        gain = _SPREAD**2 * self.information
        return min(1.0, float(np.exp((np.log1p(gain) - z**2 * gain / (1 + gain)) / 2)) / _HALF)
