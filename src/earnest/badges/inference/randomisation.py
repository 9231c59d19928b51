"""Comparing two groups that were dealt at random."""

import numpy as np

from earnest.arrays import Bools, Floats

_DRAWS = 4999
_LARGE_ARM = 300
"""With this many in each arm, the mean of a capped outcome is as good as normal."""


def adjusted(outcomes: Floats, covariates: Floats) -> Floats:
    """The outcomes, less the part that the covariates explain. This is blind to the arms."""
    columns = np.hstack([covariates, np.sqrt(covariates.clip(0))])
    columns = columns[:, np.ptp(columns, axis=0) > 1e-9]
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    slopes = np.linalg.pinv(columns.T @ columns, rcond=1e-10) @ (columns.T @ outcomes)
    return np.asarray(outcomes - columns @ slopes)


def p_values(outcomes: Floats, treated: Bools, random: np.random.Generator) -> Floats:
    """For each column, how often dealing the arms at random sets any column so far apart."""
    centred = outcomes - outcomes.mean(axis=0)
    spread = centred.std(axis=0)
    scores = centred / np.where(spread > 1e-9, spread, np.inf)
    smaller = treated if treated.mean() < 0.5 else ~treated
    count, size = len(scores), int(smaller.sum())
    if size < _LARGE_ARM:
        deals = (random.choice(count, size, replace=False, shuffle=False) for _ in range(_DRAWS))
        sums = np.array([scores.take(deal, axis=0).sum(axis=0) for deal in deals])
    else:
        covariance = scores.T @ scores * (size / count * (count - size) / (count - 1))
        sums = random.multivariate_normal(np.zeros(len(covariance)), covariance, _DRAWS)
    largest, observed = np.abs(sums).max(axis=1), np.abs(scores[smaller].sum(axis=0))
    return np.asarray((1 + (largest[:, None] >= observed - 1e-9).sum(axis=0)) / (1 + _DRAWS))
