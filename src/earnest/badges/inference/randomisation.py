"""Comparing two groups that were dealt at random, by analysis of covariance."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from earnest.arrays import Bools, Floats
from earnest.badges.inference.regression import fit_hazard

_PEOPLE_A_COVARIATE = 10
_TAIL = 2.0
"""Under so many standard errors nothing is claimed, and the normal limit will do."""


class Adjustment:
    """Least squares on covariates of shape (people, covariates), the most useful first."""

    def __init__(self, covariates: Floats) -> None:
        most = len(covariates) // _PEOPLE_A_COVARIATE
        columns = covariates[:, np.flatnonzero(np.ptp(covariates, axis=0) > 1e-6)[:most]]
        columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        sizes, directions = np.linalg.eigh(columns.T @ columns)
        distinct = sizes > 1e-9 * len(columns)
        self._basis = columns @ (directions[:, distinct] / np.sqrt(sizes[distinct]))
        self.freedom = len(columns) - int(distinct.sum()) - 2

    def residuals(self, values: Floats) -> Floats:
        centred = values - values.mean()
        return np.asarray(centred - self._basis @ (self._basis.T @ centred))


class Contrast(NamedTuple):
    estimate: float
    error: float
    z: float
    """The estimate in standard errors, or less where skew makes that too sure."""


def contrast(values: Floats, treated: Bools, adjustment: Adjustment) -> Contrast:
    """The coefficient of `treated` in a regression on it and the covariates.

    Its error is the larger of the classical and the robust (HC1) one, so that a small arm which
    happens to hold no busy member does not look precise. It is never less than a single event
    would give.
    """
    outcome, arm = adjustment.residuals(values), adjustment.residuals(treated.astype(float))
    spread = max(float(arm @ arm), 1e-9)
    estimate = float(arm @ outcome) / spread
    squares = (outcome - estimate * arm) ** 2
    variance = max(squares.mean(), arm**2 @ squares / spread, 1 / len(values)) / spread
    error = float(np.sqrt(variance * len(values) / adjustment.freedom))
    z = abs(estimate) / error
    return Contrast(estimate, error, min(z, _root_deviance(outcome, treated)) if z > _TAIL else z)


def _root_deviance(residuals: Floats, treated: Bools) -> float:
    """How well an outcome tells the arms apart in a logistic regression, on the scale of z.

    This is the leading term of the saddlepoint approximation to the permutation test. Unlike the
    normal limit it holds far into the tail, where one busy member in a small arm would decide.
    """
    if (spread := residuals.std()) < 1e-9:
        return 0.0
    design = np.column_stack([np.ones(len(treated)), residuals / spread])
    blind = np.array([logit(treated.mean()), 0.0])
    fit = fit_hazard(design, treated.astype(float), design[:, 0], centre=blind, width=10.0)
    signs = np.where(treated, -1.0, 1.0)
    without, fitted = (
        np.logaddexp(0, signs * (design @ slopes)).sum() for slopes in (blind, fit.coefficients)
    )
    return float(np.sqrt(2 * max(without - fitted, 0)))
