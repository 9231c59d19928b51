"""The default preset's corrections to a text's mean effort."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from earnest.arrays import Floats, Ints
from earnest.effort.settings import LABELS, Settings

_STEPS, _WIDTH = 8, 0.4  # of the smoother: bins to a unit of log history, and its deviation


def sampler_share(words: Ints, settings: Settings) -> Floats:
    """How much to keep of the sampler's departure from a text's stanines.

    Once a text's words outnumber the prior on its labels, those labels feed on themselves, and
    carry a long text to an extreme that its words do not show.
    """
    prior = LABELS * settings.priors.labels
    return prior / (prior + words)


def by_history(history: Ints, values: Floats, wanted: Ints) -> Floats:
    """The smoothed mean of texts' `values`, at each `wanted` length of history."""
    bins, at = (np.rint(_STEPS * np.log1p(each)).astype(np.int64) for each in (history, wanted))
    total, count = (
        gaussian_filter1d(np.bincount(bins, each, at.max() + 1), _STEPS * _WIDTH, mode="constant")
        for each in (np.nan_to_num(values), 1.0 * ~np.isnan(values))
    )
    return np.asarray((total / (count + 1))[at])


def reliability(effort: Floats, variance: Floats, distinct: Ints) -> Floats:
    """The share of each score's variance that is not the luck of its few `distinct` words.

    Both parts are estimated from all scored texts. `variance` is each one's squared error.
    """
    known = ~np.isnan(effort + variance)
    if known.sum() < 2:
        return np.ones(len(effort))
    of_a_word = np.mean((variance * distinct)[known])
    # Noise is never taken to explain all of the spread, which would leave no ranking.
    real = max(effort[known].var() - variance[known].mean(), effort[known].var() / 10, 1e-12)
    return np.asarray(real / (real + of_a_word / distinct.clip(1)))
