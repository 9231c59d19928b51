"""The small regressions that the placebos are summarised by."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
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
    events, at_risk, offset = (np.zeros(rows) + each for each in (events, at_risk, offset))
    centre, width = (np.zeros(columns) + np.asarray(each, float) for each in (centre, width))
    fit = HazardFit(centre.copy(), np.empty((columns, columns)))
    design, found = np.array(design, float, order="C"), (fit.coefficients, fit.covariance)
    _newton(design, events, at_risk, offset, centre, width**-2.0, *found, *np.empty((2, columns)))
    return fit


@partial(compiled, fastmath={"reassoc", "contract"})
def _newton(
    design: Floats,
    events: Floats,
    at_risk: Floats,
    offset: Floats,
    centre: Floats,
    precision: Floats,
    coefficients: Floats,
    matrix: Floats,
    gradient: Floats,
    step: Floats,
) -> None:
    """Moves the `coefficients` to the mode, and leaves their covariance in `matrix`."""
    rows, columns = design.shape
    for _ in range(100):
        for one in range(columns):
            gradient[one] = precision[one] * (centre[one] - coefficients[one])
            for other in range(columns):
                matrix[one, other] = precision[one] * (one == other)
        for row in range(rows):
            chance = 1 / (1 + math.exp(-_dot(design, row, coefficients) - offset[row]))
            for one in range(columns):
                gradient[one] += design[row, one] * (events[row] - at_risk[row] * chance)
                weight = design[row, one] * at_risk[row] * chance * (1 - chance)
                for other in range(columns):
                    matrix[one, other] += weight * design[row, other]
        _invert(matrix)
        largest, damping = 0.0, 1.0
        for one in range(columns):
            step[one] = _dot(matrix, one, gradient)
            largest = max(largest, abs(step[one]))
        for row in range(rows):
            damping = max(damping, abs(_dot(design, row, step)))
        for one in range(columns):
            coefficients[one] += step[one] / damping
        if largest < 1e-7:
            break


@partial(compiled, fastmath={"reassoc", "contract"})
def _dot(matrix: Floats, row: int, vector: Floats) -> float:
    total = 0.0
    for column in range(len(vector)):
        total += matrix[row, column] * vector[column]
    return total


@compiled
def _invert(matrix: Floats) -> None:
    """A positive definite one, in place, by Gauss and Jordan. Numba's own is slow to compile."""
    size = len(matrix)
    for pivot in range(size):
        scale, matrix[pivot, pivot] = 1 / matrix[pivot, pivot], 1.0
        for column in range(size):
            matrix[pivot, column] *= scale
        for row in range(size):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0.0
                for column in range(size):
                    matrix[row, column] -= factor * matrix[pivot, column]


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
    from scipy.optimize import nnls  # slow to import, and not every design needs it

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
