"""How the minutes of work on a text show on a clock.

Work is log-normal, except that a share of texts is pasted and takes seconds. A platform measures
the work itself. A gap is the work plus time away, which does not depend on the text. Either is
read only up to `LONGEST`. So the likelihood of a reading is a convolution, truncated.

It depends on a text only through the median of its work. It is therefore tabulated on a grid of
medians, and a fit costs little more than a linear regression.
"""

from functools import cache

import numpy as np
from scipy.special import expit, ndtr, softmax

from earnest.arrays import Bools, Floats, Ints

SHORTEST, SITTING, LONGEST = 0.1, 90.0, 240.0
"""Minutes. A gap beyond `SITTING` times no text, but shows how often members go away."""

AWAY = (0.1, 0.5, 2.0, 8.0, 32.0, 128.0)
"""Time away is a mixture of log-normal parts with these medians, in minutes."""
_AWAY_SPREAD = 0.7
_PASTING, _PASTING_SPREAD = 0.4, 0.8

_STEP = 0.125
_GRID = np.arange(np.log(0.03), np.log(500), _STEP)  # log minutes: of work, and of its median
_BINS = 40
_EDGES = np.log(np.geomspace(SHORTEST, LONGEST, _BINS + 1))
_STRAY = 1e-5  # the chance of any bin whatever the text, so that no one reading can rule a fit


def binned(minutes: Floats, is_measured: Bools) -> Ints:
    """Each reading's bin: first come those of gaps, and then those of measured minutes."""
    return np.digitize(np.log(minutes), _EDGES[1:-1]) + _BINS * is_measured


class Clock:
    """`shape` is log σ, the log odds of pasting, and the log weight of each part of `AWAY`.

    All `medians` are in log minutes.
    """

    def __init__(self, shape: Floats) -> None:
        self.spread, self.pasted = float(np.exp(shape[0])), float(expit(shape[1]))
        self._away = softmax(shape[2:])
        self._squares = ((_GRID - _GRID[:, None]) / self.spread) ** 2
        self._typed = softmax(-self._squares / 2, axis=1)  # (median, work)
        self._work = (1 - self.pasted) * self._typed + self.pasted * _pasting()
        self._kernel = np.tensordot(self._away, _kernels(), 1)  # (work, bin)
        self._joint = (self._work @ self._kernel + _STRAY).reshape(-1, 2, _BINS)
        self._seen = self._joint.sum(axis=2, keepdims=True)

    def log_likelihood(self, medians: Floats, bins: Ints) -> tuple[float, Floats, Floats]:
        """Its value, and its gradients in each text's median and in the shape."""
        table = np.log(self._joint / self._seen).ravel()
        rows, weights, slopes = _spline(medians)
        cells = rows * 2 * _BINS + bins
        counts = np.bincount(cells.ravel(), weights.ravel(), len(table)).reshape(self._joint.shape)

        by_joint = counts / self._joint - counts.sum(axis=2, keepdims=True) / self._seen
        by_joint = by_joint.reshape(len(_GRID), -1)
        by_work = (1 - self.pasted) * by_joint @ self._kernel.T
        by_away = np.tensordot(_kernels(), self._work.T @ by_joint, 2)
        centred = self._squares - (self._typed * self._squares).sum(axis=1, keepdims=True)
        by_shape = [
            (by_work * self._typed * centred).sum(),
            self.pasted * (by_work * (_pasting() - self._typed)).sum(),
            *(self._away * (by_away - self._away @ by_away)),
        ]
        found = table[cells]
        return float((weights * found).sum()), (slopes * found).sum(axis=0), np.array(by_shape)

    def typed_minutes(self, medians: Floats) -> Floats:
        """The mean work on texts that were not pasted."""
        return _looked_up(medians, np.log(self._typed @ np.exp(_GRID)))

    def quantile(self, medians: Floats, level: float, *, measured: bool) -> Floats:
        """Of what the platform would measure, or else of a gap within a sitting."""
        top = np.log(LONGEST if measured else SITTING)
        below = np.pad(self._joint[:, int(measured)].cumsum(axis=1), ((0, 0), (1, 0)))
        each, bins = np.arange(len(below)), np.arange(_BINS + 1)
        # Each row is lifted above the last, so that one interpolation serves them all.
        curves = (below + each[:, None] * 2).ravel()
        places = np.arange(below.size)
        seen = np.interp(each * len(bins) + np.interp(top, _EDGES, bins), places, below.ravel())
        return _looked_up(
            medians, np.interp(level * seen + each * 2, curves, np.tile(_EDGES, len(each)))
        )


def _looked_up(medians: Floats, log_minutes: Floats) -> Floats:
    return np.asarray(np.exp(np.interp(medians, _GRID, log_minutes)))


def _spline(medians: Floats) -> tuple[Ints, Floats, Floats]:
    """Each text's three rows of the grid, their quadratic B-spline weights, and those' slopes."""
    place = (medians - _GRID[0]) / _STEP
    inside = place.clip(1, len(_GRID) - 2)
    row = np.rint(inside).astype(np.int64)
    off = inside - row
    weights = np.array([(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2])
    slopes = np.array([off - 0.5, -2 * off, off + 0.5]) * (inside == place) / _STEP
    return row + np.arange(-1, 2)[:, None], weights, slopes


@cache
def _pasting() -> Floats:
    return np.asarray(softmax(-(((_GRID - np.log(_PASTING)) / _PASTING_SPREAD) ** 2) / 2))


@cache
def _kernels() -> Floats:
    """Shape (part of `AWAY`, work, bin): the chance of each reading."""
    # Each point of the grid stands for a stretch of it, or the bins would be a comb.
    work = _GRID[:, None, None] + np.linspace(-0.45, 0.45, 10)[:, None] * _STEP
    room = np.log(np.maximum(np.exp(_EDGES) - np.exp(work), 1e-12))
    gaps = [np.diff(ndtr((room - np.log(away)) / _AWAY_SPREAD).mean(axis=1)) for away in AWAY]
    measured = np.diff((work < np.append(-np.inf, _EDGES[1:])).mean(axis=1))
    return np.array([np.hstack([each, measured]) for each in gaps])
