"""Logistic regression of a hazard, with a normal prior that keeps sparse data from diverging."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from earnest.arrays import Floats, Ints


@dataclass(frozen=True)
class HazardFit:
    coefficients: Floats
    covariance: Floats

    def chance(self, design: Floats) -> Floats:
        return expit(design @ self.coefficients)


def fit_hazard(
    design: Floats, events: Ints, at_risk: Ints, *, centre: ArrayLike, width: ArrayLike
) -> HazardFit:
    """The posterior mode and covariance, by Newton's method with steps of at most one log odds."""
    prior_mean = np.broadcast_to(np.asarray(centre, float), design.shape[1])
    precision = np.broadcast_to(np.asarray(width, float) ** -2, design.shape[1])
    coefficients = prior_mean.copy()
    for _ in range(100):
        chance = expit(design @ coefficients)
        curvature = (design.T * (at_risk * chance * (1 - chance))) @ design + np.diag(precision)
        gradient = design.T @ (events - at_risk * chance) - precision * (coefficients - prior_mean)
        step = np.linalg.solve(curvature, gradient)
        coefficients += step / np.abs(design @ step).max(initial=1.0)
        if np.abs(step).max() < 1e-7:
            break
    return HazardFit(coefficients, np.linalg.inv(curvature))
