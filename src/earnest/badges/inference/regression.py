"""The small regressions that the placebos are summarised by."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.special import expit

from earnest.arrays import Floats, Ints, compiled

_ENOUGH = 4000  # rows to foretell others by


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
    rows, columns = design.shape
    data = (np.zeros(rows) + each for each in (events, at_risk, offset))
    prior = (np.zeros(columns) + np.asarray(each, float) for each in (centre, width))
    return HazardFit(*_newton(np.array(design, float, order="C"), *data, *prior))


@compiled
def _newton(
    design: Floats, events: Floats, at_risk: Floats, offset: Floats, centre: Floats, width: Floats
) -> tuple[Floats, Floats]:
    coefficients, precision, columns = centre.copy(), width**-2.0, np.ascontiguousarray(design.T)
    for _ in range(100):
        chance = 1 / (1 + np.exp(-(design @ coefficients + offset)))
        curvature = (columns * (at_risk * chance * (1 - chance))) @ design + np.diag(precision)
        covariance = np.linalg.inv(curvature)
        gradient = columns @ (events - at_risk * chance) - precision * (coefficients - centre)
        step = covariance @ gradient
        coefficients += step / np.append(np.abs(design @ step), 1.0).max()
        if np.abs(step).max() < 1e-7:
            break
    return coefficients, covariance


def foretold(events: Floats, person: Ints, covariates: Floats) -> Floats:
    """The log odds of each event, by a fit to other people, so that no row foretells itself."""
    spread = covariates.std(axis=0) if len(covariates) else 1
    scaled = (covariates - covariates.sum(axis=0) / max(len(covariates), 1)) / (spread + 1e-9)
    design, odds = np.column_stack([np.ones(len(scaled)), scaled]), np.zeros(len(scaled))
    for half in (person % 2 == 0, person % 2 == 1):
        rows = np.flatnonzero(~half & ~np.isnan(events))
        rows = rows[:: 1 + len(rows) // _ENOUGH]
        fit = fit_hazard(design[rows], events[rows], np.ones(len(rows)), centre=0, width=1)
        odds[half] = design[half] @ fit.coefficients
    return odds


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
