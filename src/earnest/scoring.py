"""How well scores rank what is known to be true."""

import numpy as np

from earnest.arrays import Bools, Floats


def area_under_curve(truth: Bools, scores: Floats) -> float | None:
    """The chance that a true case outscores a false one; None if there is no such pair."""
    from sklearn.metrics import roc_auc_score

    if truth.all() or not truth.any() or np.isnan(scores).any():
        return None
    return float(roc_auc_score(truth, scores))
