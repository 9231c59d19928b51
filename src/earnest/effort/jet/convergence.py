"""Would another seed give the same scores, and more sweeps the same topics?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import xlogy

from earnest.arrays import Floats, Ints

ENOUGH_AGREEMENT = 0.95
HIGHEST_R_HAT = 1.1
MOST_UNSETTLED = 0.05

STABLE_AGREEMENT = 0.998  # sampling goes on until seeds would agree this well
_STABLE_GAIN = 0.005  # in log likelihood a word


@dataclass(frozen=True)
class Convergence:
    """How far the scores can be trusted not to depend on the seed."""

    agreement: float  # the expected correlation of post effort with that from another seed
    unsettled: float  # the share of scored posts whose split R-hat is above 1.1
    sampling_error: float  # the typical Monte Carlo error of a post's effort

    @property
    def converged(self) -> bool:
        """Whether seeds would agree at 0.95, and the chains on all but 5% of posts."""
        return self.agreement >= ENOUGH_AGREEMENT and self.unsettled <= MOST_UNSETTLED


def chain_errors(means: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Each post's Monte Carlo error and split R-hat.

    `means` and `squares` are moments of its mean label, as (chain, half of the draws, post).
    """
    halves = means.reshape(-1, means.shape[-1])
    between = halves.var(axis=0, ddof=1)
    within = np.maximum(squares - means**2, 0).mean(axis=(0, 1))
    r_hat = np.sqrt(1 + between / np.maximum(within, 1e-12))
    # The halves of a stuck chain agree with each other, so only whole chains are independent.
    runs = means.mean(axis=1) if len(means) > 1 else halves
    return np.sqrt(runs.var(axis=0, ddof=1) / len(runs)), r_hat


def topics_are_stable(topic_words: Ints) -> bool:
    """Whether the topics of the later half of the draws fit their words no better than before.

    `topic_words` is (half, chain, word, topic).
    """
    shares = topic_words / topic_words.sum(axis=2, keepdims=True).clip(1)
    earlier, later = xlogy(topic_words, shares).sum(axis=(1, 2, 3))
    return bool(later - earlier <= _STABLE_GAIN * topic_words[0].sum())


def check(parts: Iterable[pl.DataFrame]) -> Convergence | None:
    """Judge tables of scored posts. None if fewer than two were scored by sampling."""
    sums = np.zeros(5)
    for part in parts:
        sampled = part.drop_nulls("sampling_error")["effort", "sampling_error", "r_hat"]
        effort, error, r_hat = sampled.to_numpy().T
        sums += len(effort), *map(np.sum, (effort, effort**2, error**2, r_hat > HIGHEST_R_HAT))
    if (count := sums[0]) < 2:
        return None
    mean, square, noise, unsettled = (sums[1:] / count).tolist()
    spread = (square - mean**2) * float(count / (count - 1))
    return Convergence(max(1 - noise / max(spread, 1e-12), 0.0), unsettled, noise**0.5)
