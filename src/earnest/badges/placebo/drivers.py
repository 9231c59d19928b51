"""Who is moved: a logistic prior on features, kept only if it predicts people it has not seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit, logit

from earnest.arrays import Floats

_FOLDS = 5
_LEAST_GAIN = 2.5  # in held-out log likelihood
_MOST_FITTED = 50_000


@dataclass(frozen=True)
class Scaler:
    """Standardises by the holders, and keeps everyone else within the holders' range."""

    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaler":
        complete = values[~np.isnan(values).any(axis=1)]
        if not len(complete):
            complete = np.zeros((1, values.shape[1]))
        low, high = np.quantile(complete, [0.002, 0.998], axis=0)
        clipped = np.clip(complete, low, high)
        return cls(
            low, high, clipped.mean(axis=0), np.where(high > low, clipped.std(axis=0), np.inf)
        )

    def __call__(self, values: Floats) -> Floats:
        """A missing value becomes the holders' mean."""
        return np.nan_to_num((np.clip(values, self.low, self.high) - self.mean) / self.deviation)


@dataclass(frozen=True)
class Propensity:
    coefficients: Floats
    """The intercept, then the change in log odds per standard deviation of each feature."""
    errors: Floats
    predictive: bool

    def chance(self, scaled: Floats) -> Floats:
        return np.asarray(expit(self.coefficients[0] + scaled @ self.coefficients[1:]))

    def ranking(self, names: tuple[str, ...], scaler: Scaler) -> pl.DataFrame:
        effect, error = self.coefficients[1:], self.errors[1:]
        table = pl.DataFrame(
            {
                "feature": pl.Series(names, dtype=pl.String),
                "effect": effect,
                "low": effect - 1.96 * error,
                "high": effect + 1.96 * error,
            }
        )
        varied = table.filter(pl.Series(np.isfinite(scaler.deviation)))
        return varied.sort(pl.col("effect").abs(), descending=True, maintain_order=True)


def placebo_slopes(scaled: Floats, changes: Floats, people: int) -> Floats:
    """What the features predict of the change at placebos, such as a busy spell subsiding.

    Only what stands clear of noise is kept, and the noise is that of `people`, not of windows.
    """
    centred = scaled - scaled.mean(axis=0)
    inverse = np.linalg.inv(centred.T @ centred + np.eye(scaled.shape[1]))
    slopes = inverse @ centred.T @ changes
    errors = np.sqrt(np.diag(inverse) * min(2.0, len(changes) / max(people, 1)))
    return np.where(np.abs(slopes) > 2.5 * errors, slopes, 0.0)


def fit_propensity(
    scaled: Floats, ratios: Floats, share: float, random: np.random.Generator
) -> Propensity:
    """Maximise Σ log(1 − π(x) + π(x) · ratio), where `ratios` is each holder's own evidence."""
    rows = random.permutation(len(ratios))[:_MOST_FITTED]
    design, ratios = np.column_stack([np.ones(len(rows)), scaled[rows]]), ratios[rows]
    centre = np.append(logit(np.clip(share, 0.01, 0.99)), np.zeros(scaled.shape[1]))
    # The share is already estimated, and the features together rarely move the log odds far.
    varied = int(np.any(scaled != 0, axis=0).sum())
    precision = np.append(25.0, np.full(scaled.shape[1], max(1.0, varied / 2)))

    folds, gain = np.arange(len(rows)) % _FOLDS, np.zeros(len(rows))
    for fold in range(_FOLDS):
        out = folds == fold
        fitted = _mode(design[~out], ratios[~out], centre, precision)
        flat = _mode(design[~out, :1], ratios[~out], centre[:1], precision[:1])
        gain[out] = _terms(design[out] @ fitted, ratios[out])[0] - _terms(flat, ratios[out])[0]

    coefficients = _mode(design, ratios, centre, precision)
    scores = design * _terms(design @ coefficients, ratios)[1][:, None]
    errors = np.sqrt(np.diag(np.linalg.inv(scores.T @ scores + np.diag(precision))))
    predictive = gain.sum() > max(_LEAST_GAIN, 0.5 * gain.std() * np.sqrt(len(gain)))
    return Propensity(coefficients, errors, bool(predictive))


def _terms(log_odds: Floats, ratios: Floats) -> tuple[Floats, Floats]:
    """Each holder's log likelihood, and its derivative by their log odds."""
    prior = expit(log_odds)
    likelihood = np.maximum(1 - prior + prior * ratios, 1e-300)
    return np.log(likelihood), prior * ratios / likelihood - prior


def _mode(design: Floats, ratios: Floats, centre: Floats, precision: Floats) -> Floats:
    def cost(coefficients: Floats) -> tuple[float, Floats]:
        values, slopes = _terms(design @ coefficients, ratios)
        pull = precision * (coefficients - centre)
        return float(pull @ (coefficients - centre) / 2 - values.sum()), pull - design.T @ slopes

    return minimize(cost, centre, jac=True, method="L-BFGS-B").x
