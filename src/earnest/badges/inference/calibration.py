"""Errors from placebos: what the same contrast shows where nothing is awarded."""

import numpy as np
from scipy.special import chdtri

from earnest.arrays import Floats


def excess_variance(estimates: Floats, variances: Floats, doubt: float | None = None) -> float:
    """The variance of placebo estimates about zero, beyond their sampling `variances`.

    This is DerSimonian and Laird's moment estimator. With `doubt`, only what lies beyond the upper
    `doubt` quantile of chance counts, so that the largest of several is not large by luck.
    """
    if not len(estimates):
        return 0.0
    by_chance = len(estimates) if doubt is None else chdtri(len(estimates), doubt)
    return max(0.0, float((np.sum(estimates**2 / variances) - by_chance) / np.sum(1 / variances)))
