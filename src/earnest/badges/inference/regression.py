"""The small regressions that the placebos are summarised by."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.special import expit

from earnest.arrays import Floats, Ints


@dataclass(frozen=True)
class HazardFit:
    coefficients: Floats
    covariance: Floats

    def chance(self, design: Floats, offset: Floats | float = 0.0) -> Floats:
        return expit(design @ self.coefficients + offset)


def fit_hazard(
    design: Floats,
    events: Ints | Floats,
    at_risk: Ints | Floats,
    *,
    centre: ArrayLike,
    width: ArrayLike,
    offset: Floats | float = 0.0,
) -> HazardFit:
    """Logistic regression under a normal prior, which keeps sparse data from diverging."""
    prior_mean = np.broadcast_to(np.asarray(centre, float), design.shape[1])
    precision = np.broadcast_to(np.asarray(width, float) ** -2, design.shape[1])
    coefficients = prior_mean.copy()
    for _ in range(100):
        chance = expit(design @ coefficients + offset)
        curvature = (design.T * (at_risk * chance * (1 - chance))) @ design + np.diag(precision)
        gradient = design.T @ (events - at_risk * chance) - precision * (coefficients - prior_mean)
        step = np.linalg.solve(curvature, gradient)
        coefficients += step / np.abs(design @ step).max(initial=1.0)
        if np.abs(step).max() < 1e-7:
            break
    return HazardFit(coefficients, np.linalg.inv(curvature))


def nonnegative(gram: Floats, moments: Floats) -> Floats:
    """The x ≥ 0 that minimises x·gram·x / 2 − moments·x."""
    root = np.linalg.cholesky(gram + np.diag(1e-9 * np.diag(gram) + 1e-12))
    return nnls(root.T, np.linalg.solve(root, moments))[0]


def fit_variance(sources: Floats, squares: Floats) -> Floats:
    """Weights under which the columns of `sources` add up to the mean of `squares`.

    The first column always counts for something, so that no variance comes out as zero.
    """
    least = max(float(np.mean(squares / sources[:, 0])), 1e-12)
    parts = np.eye(sources.shape[1])[0] * least
    for _ in range(3):
        variance = sources @ parts
        design = sources / variance[:, None]
        parts = nonnegative(design.T @ design, design.T @ (squares / variance))
        parts[0] = max(parts[0], 0.1 * least)
    return np.asarray(parts)


def clustered_mean(
    values: Floats, weights: Floats, person: Ints, people: int = 0
) -> tuple[float, Floats]:
    """A weighted mean, and each person's influence on it, whose norm is its standard error."""
    mean = float(np.average(values, weights=weights))
    return mean, np.bincount(person, weights * (values - mean), people) / weights.sum()
