"""Features on a common scale, so that one penalty suits them all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earnest.arrays import Bools, Floats

_FLAT = 1e-9  # less variance than this, among standardised features, is rounding


@dataclass(frozen=True)
class Scaler:
    """A linear map of the features that it has `kept`."""

    kept: Bools
    centre: Floats
    axes: Floats
    """Shape (kept features, dimensions)."""

    @classmethod
    def standardising(cls, features: Floats) -> Self:
        """Each feature that varies gets a mean of 0 and a deviation of 1."""
        kept = np.ptp(features, axis=0) > 1e-12 * np.abs(features).max(axis=0)
        return cls(kept, features[:, kept].mean(axis=0), np.diag(1 / features[:, kept].std(axis=0)))

    @classmethod
    def whitening(cls, features: Floats) -> Self:
        """Uncorrelated dimensions for a Gaussian mixture, in which collinear features count once.

        A feature is left out if half the users share one value: a cluster would shrink onto that
        value, and gain more by it than by anything that the test could say.
        """
        ordered, half = np.sort(features, axis=0), (len(features) - 1) // 2
        spread_out = (ordered[half:] > ordered[: len(features) - half]).all(axis=0)
        plain = cls.standardising(features * spread_out)
        scaled = plain(features)
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        real = variances > _FLAT
        return cls(plain.kept, plain.centre, plain.axes @ axes[:, real] / np.sqrt(variances[real]))

    def __call__(self, features: Floats) -> Floats:
        return (features[:, self.kept] - self.centre) @ self.axes
