"""How well scores rank what is known to be true."""

import numpy as np

from earnest.arrays import Bools, Floats


def area_under_curve(truth: Bools, scores: Floats) -> float | None:
    """The chance that a true case outscores a false one; None if there is no such pair."""
    if truth.all() or not truth.any() or np.isnan(scores).any():
        return None
    others = np.sort(scores[~truth])
    below, not_above = (np.searchsorted(others, scores[truth], side) for side in ("left", "right"))
    return float((below + not_above).mean() / (2 * len(others)))
