"""From timed texts to the minutes of every text of their kind."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.optimize import approx_fprime, minimize

from earnest.arrays import Floats, Ints
from earnest.effort.labour.clock import SITTING, Clock, binned
from earnest.effort.labour.defaults import COEFFICIENTS, Prior
from earnest.effort.labour.features import features
from earnest.effort.labour.pace import HALFWAY, Groups
from earnest.effort.text.form import FORM

INTERVAL = 0.9

_FEW_TIMED = 50
# Gaps time no writing if they hardly grow with length, or if most texts would have to be pasted.
_LEAST_SLOPE, _MOST_PASTED = 0.25, 0.4
_FOLDS = 10
_MOST_FITTED = 20_000
_FEATURES = [name for name in COEFFICIENTS if name not in HALFWAY]


@dataclass(frozen=True)
class Basis:
    """What the minutes of posts, or of comments, rest on."""

    timed: int
    measured: int
    """Of the timed texts, those that the platform measured."""
    learnt: float
    """How much of the defaults' uncertainty about the total the timed texts removed, 0 to 1."""
    level_error: float
    """The standard error of the log of that total."""
    experience_error: float
    """And of the slope of log minutes on the log of how many texts the author has written."""
    spread: float
    """The standard deviation of log minutes among texts that look alike."""
    pasted: float
    """The share of texts that came too fast to have been typed, and whose work is unknown."""
    unused_gaps: int = 0
    """Gaps that were set aside because they do not behave like time spent writing."""

    @classmethod
    def joined(cls, bases: Sequence[Self]) -> Self:
        """Of fits to different authors. Their errors are not taken to average out."""
        columns = zip(*map(astuple, bases), strict=True)
        return cls(*(sum(each) if isinstance(each[0], int) else fmean(each) for each in columns))  # type: ignore[arg-type]

    @property
    def leans_on_defaults(self) -> bool:
        return self.timed < _FEW_TIMED or self.learnt < 0.5


def estimate(texts: pl.DataFrame, prior: Prior, zone: str) -> tuple[pl.DataFrame, Basis]:
    """Texts of one kind with `predicted`, `low` and `high`, never from a text's own reading.

    `form_factor` is the part of a prediction that is owed to the text itself.
    """
    sample = _Sample(texts, prior, zone)
    read = np.flatnonzero(~np.isnan(sample.readings))
    whole = _Model(sample, read)
    if not whole.is_credible and not sample.is_measured[read].all():
        measured = texts.with_columns(reading=pl.when("is_measured").then("reading"))
        texts, basis = estimate(measured, prior, zone)
        return texts, replace(basis, unused_gaps=int(sample.is_timed.sum()) - basis.timed)

    found = whole.predict(np.arange(len(texts)))
    for fold in range(min(_FOLDS, len(read))):
        rows = read[fold::_FOLDS]
        found[rows] = _Model(sample, np.delete(read, np.s_[fold::_FOLDS]), whole).predict(rows)
    columns = pl.DataFrame(found.round(3), ["predicted", "low", "high"], orient="row")
    return texts.hstack(columns).with_columns(form_factor=whole.form_factor()), whole.basis()


class _Sample:
    """Texts of one kind, as arrays that every fold shares."""

    def __init__(self, texts: pl.DataFrame, prior: Prior, zone: str) -> None:
        self.prior, self.groups = prior, Groups(texts, zone)
        self.features = features(texts)[_FEATURES].to_numpy()
        self.readings = texts["reading"].to_numpy()
        self.is_measured = texts["is_measured"].to_numpy()
        self.is_timed = self.is_measured | (self.readings <= SITTING)

    def residuals(self, rows: Ints) -> Floats:
        """Of log minutes on the features, by a ridge regression on `rows`. NaN if not timed."""
        means, spreads = (each[: len(_FEATURES)] for each in self.prior)
        timed, rows = np.flatnonzero(self.is_timed), _thinned(rows)
        left = np.full(len(self.readings), np.nan)
        left[timed] = np.log(self.readings[timed]) - self.features[timed] @ means
        for alike in (self.is_measured, ~self.is_measured):
            left[alike] -= left[rows[alike[rows]]].sum() / max(alike[rows].sum(), 1)
        design = self.features[rows] * spreads
        slopes = np.linalg.solve(design.T @ design + np.eye(len(spreads)), design.T @ left[rows])
        left[timed] -= self.features[timed] @ (spreads * slopes)
        return left


class _Model:
    """The posterior mode on some rows. Parameters are in prior spreads from the prior's mean."""

    def __init__(self, sample: _Sample, rows: Ints, near: "_Model | None" = None) -> None:
        """A model that is `near` only shortens the search."""
        timed, fitted = rows[sample.is_timed[rows]], _thinned(rows)
        residuals, known = sample.residuals(timed), np.full(len(sample.readings), np.nan)
        known[timed] = residuals[timed]
        self._sample = sample
        self._fitted = np.hstack([sample.features[fitted], sample.groups.paces(known)[fitted]])
        # A text's paces leave out its own time, so in a prediction they can use all the others.
        self._paces = sample.groups.paces(residuals)
        self._bins = binned(sample.readings[fitted], sample.is_measured[fitted])
        self._mostly_measured = 2 * int(sample.is_measured[timed].sum()) > len(timed)
        size = len(sample.prior.means)
        start, axes = (near._mode, near._root) if near else (np.zeros(size), np.eye(size))

        def loss(step: Floats) -> tuple[float, Floats]:
            value, gradient = self._loss(start + axes @ step)
            return value, gradient @ axes

        until = {"ftol": 1e-13, "gtol": 1e-4} if near else {"ftol": 1e-7, "gtol": 1e-7}
        found = minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B", options=until)  # type: ignore[call-overload]
        self._mode: Floats = start + axes @ found.x

    @property
    def is_credible(self) -> bool:
        coefficients, clock = self._at(self._mode)
        slope = float(coefficients[_FEATURES.index("length")])
        return slope > _LEAST_SLOPE and clock.pasted < _MOST_PASTED

    def form_factor(self) -> Floats:
        coefficients = self._at(self._mode)[0][: len(_FEATURES)]
        of_form = coefficients * np.isin(_FEATURES, [*FORM, "copied"])
        return np.asarray(np.exp(self._sample.features @ of_form.astype(np.float32)), float)

    def predict(self, rows: Ints) -> Floats:
        """Shape (rows, 3): the mean minutes, and the interval of what the clock would show."""
        coefficients, clock = self._at(self._mode)
        design = self._design(rows)
        medians, mean = design @ coefficients, self._minutes(design, self._mode)
        ends = (1 - INTERVAL) / 2, (1 + INTERVAL) / 2
        low, high = (clock.quantile(medians, end, measured=self._mostly_measured) for end in ends)
        # No timed gap is longer than a sitting, but the work on a text can be.
        longest = clock.quantile(medians, ends[1], measured=True)
        return np.column_stack([mean, np.minimum(low, mean), np.max([high, longest, mean], axis=0)])

    def basis(self) -> Basis:
        sample, clock, root = self._sample, self._at(self._mode)[1], self._root
        design = self._design(_thinned(np.arange(len(self._paces))))
        slope = _derivative(lambda at: np.log(self._minutes(design, at).sum()), self._mode)
        error, nth = float(np.linalg.norm(slope @ root)), _FEATURES.index("experience")
        return Basis(
            timed=int(sample.is_timed.sum()),
            measured=int(sample.is_measured.sum()),
            learnt=max(1 - error**2 / float(slope @ slope), 0.0),
            level_error=error,
            experience_error=float(np.linalg.norm(root[nth]) * sample.prior.spreads[nth]),
            spread=clock.spread,
            pasted=0.0 if self._mostly_measured else clock.pasted,
        )

    @cached_property
    def _root(self) -> Floats:
        """Of Laplace's covariance, with no direction less sure than under the prior alone."""
        hessian = _derivative(lambda at: self._loss(at)[1], self._mode)
        curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
        return np.asarray(axes / np.sqrt(curvatures.clip(1)))

    def _design(self, rows: Ints) -> Floats:
        return np.hstack([self._sample.features[rows], self._paces[rows]])

    def _at(self, point: Floats) -> tuple[Floats, Clock]:
        values = self._sample.prior.means + self._sample.prior.spreads * point
        return values[: len(COEFFICIENTS)], Clock(values[len(COEFFICIENTS) :])

    def _loss(self, point: Floats) -> tuple[float, Floats]:
        """The negative log posterior, and its gradient."""
        coefficients, clock = self._at(point)
        value, by_median, by_shape = clock.log_likelihood(self._fitted @ coefficients, self._bins)
        gradient = np.append(by_median @ self._fitted, by_shape) * self._sample.prior.spreads
        return float(point @ point / 2 - value), point - gradient

    def _minutes(self, design: Floats, point: Floats) -> Floats:
        coefficients, clock = self._at(point)
        # A gap cannot tell text that was copied from text that was prepared, so it counts half.
        share = 1 - clock.pasted / (1 if self._mostly_measured else 2)
        return share * clock.typed_minutes(design @ coefficients)


def _derivative(function: Callable[[Any], Any], point: Floats) -> Floats:
    return approx_fprime(point, function, 1e-4)


def _thinned(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // _MOST_FITTED]
