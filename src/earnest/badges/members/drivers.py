"""Who is moved: a logistic prior on features, trusted if it predicts people it has not seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, logit

from earnest.arrays import Floats, Ints

_LEAST_GAIN = 1.0  # in held-out log likelihood, which useless features reach one time in twenty
_UNPROVEN = 0.02  # the weight of other features: it orders people, and hardly moves a probability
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
    share: float
    predictive: bool

    def chance(self, scaled: Floats) -> Floats:
        own = expit(self.coefficients[0] + scaled @ self.coefficients[1:])
        return np.asarray(own if self.predictive else self.share + _UNPROVEN * (own - self.share))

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


def placebo_slopes(scaled: Floats, changes: Floats, person: Ints) -> Floats:
    """What the features predict of the change at placebos, such as a busy spell subsiding.

    Only what stands clear of noise is kept, with people, not windows, as the units.
    """
    centred = scaled - scaled.mean(axis=0)
    inverse = np.linalg.inv(centred.T @ centred + np.eye(scaled.shape[1]))
    slopes = inverse @ centred.T @ changes
    pulls = inverse @ centred.T * (changes - centred @ slopes)
    errors = np.array([np.linalg.norm(np.bincount(person, pull)) for pull in pulls])
    return np.where(np.abs(slopes) > 3 * errors, slopes, 0.0)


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

    coefficients, covariance, held_out = _fit(design, ratios, centre, precision)
    without = _fit(design[:, :1], ratios, centre[:1], precision[:1])[2]
    return Propensity(
        coefficients, np.sqrt(np.diag(covariance)), share, held_out > without + _LEAST_GAIN
    )


def _fit(
    design: Floats, ratios: Floats, centre: Floats, precision: Floats
) -> tuple[Floats, Floats, float]:
    """The posterior mode and covariance, and the log likelihood with each holder left out in turn.

    Leaving one out moves the mode by about one Newton step, so nothing is fitted again.
    """
    coefficients = _mode(design, ratios, centre, precision)
    slopes = _terms(design @ coefficients, ratios)[1]
    covariance = np.linalg.inv((design.T * slopes**2) @ design + np.diag(precision))
    left_out = design @ coefficients - slopes * np.sum(design @ covariance * design, axis=1)
    return coefficients, np.asarray(covariance, float), float(_terms(left_out, ratios)[0].sum())


def _terms(log_odds: Floats, ratios: Floats) -> tuple[Floats, Floats]:
    """Each holder's log likelihood, and its derivative by their log odds."""
    prior = expit(log_odds)
    likelihood = np.maximum(1 - prior + prior * ratios, 1e-300)
    return np.log(likelihood), prior * ratios / likelihood - prior


def _mode(design: Floats, ratios: Floats, centre: Floats, precision: Floats) -> Floats:
    from scipy.optimize import minimize  # slow to import, and not every design needs it

    def cost(coefficients: Floats) -> tuple[float, Floats]:
        values, slopes = _terms(design @ coefficients, ratios)
        pull = precision * (coefficients - centre)
        return float(pull @ (coefficients - centre) / 2 - values.sum()), pull - design.T @ slopes

    return minimize(cost, centre, jac=True, method="L-BFGS-B").x
