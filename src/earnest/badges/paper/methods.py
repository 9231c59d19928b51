"""The five methods behind one face: fit to some windows, then judge those or any others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.paper.gaussian import NEGATIVE, POSITIVE, UNTESTED, Clusters, refine
from earnest.badges.paper.options import PaperOptions
from earnest.badges.paper.poisson import RATES, Clustering, cluster
from earnest.badges.paper.priors import Logistic
from earnest.badges.paper.ratio_test import bootstrap_p_values, chi2_p_values
from earnest.badges.paper.windows import Windows
from earnest.badges.result import Refusal

_HOLDERS_PER_DIMENSION = 3  # in each Gaussian cluster
_MOST_CO_CLUSTERED = 100_000  # more prospects than this would add time and change nothing
_BATCH = 200_000  # prospects predicted at once
_UNSETTLED = "EM was still climbing when it stopped, so the data barely tell the classes apart."


class CannotFitError(Exception):
    """The data cannot carry a method."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.reason)
        self.refusal = refusal


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Windows with all that a method reads. Each test runs once, however many methods use it."""

    times: Floats
    windows: Windows
    covariates: Floats
    """x_u for the whole roster."""
    options: PaperOptions
    seed: int

    @cached_property
    def features(self) -> Floats:
        return self.covariates[self.windows.users]

    @cached_property
    def chi2(self) -> Floats:
        return chi2_p_values(self.windows)

    @cached_property
    def bootstrap(self) -> Floats:
        phases = np.random.default_rng(self.seed).random(len(self.windows))
        return bootstrap_p_values(
            self.times, self.windows, phases, draws=self.options.draws, margin=self.options.margin
        )

    def p_values(self, test: str) -> Floats:
        return self.chi2 if test == "chi2" else self.bootstrap

    def rejected(self, test: str) -> Bools:
        return self.p_values(test) <= self.options.level


@dataclass(frozen=True)
class Scaler:
    """Gives features a mean of 0 and a deviation of 1, and drops those that do not vary."""

    varying: Bools
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, features: Floats) -> Self:
        varying = np.ptp(features, axis=0) > 1e-12 * np.abs(features).max(axis=0)
        return cls(varying, features[:, varying].mean(axis=0), features[:, varying].std(axis=0))

    def __call__(self, features: Floats) -> Floats:
        return (features[:, self.varying] - self.centre) / self.spread


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A method that is ready to judge. It has a `test`, a `probability`, or both."""

    test: str | None = None
    probability: Callable[[Sample], Floats] | None = None
    """The chance of influence in each window."""
    predict: Callable[[Floats], Floats] | None = None
    """The chance of influence from features alone."""
    parameters: pl.DataFrame | None = None
    notes: tuple[str, ...] = ()

    def calls(self, sample: Sample) -> Bools:
        """Which windows the method calls influenced."""
        if self.probability is not None:
            return self.probability(sample) > 0.5
        return sample.rejected(str(self.test))

    def predictions(self, covariates: Floats, users: Ints) -> Floats:
        """`predict` for these users of the roster; NaN from a method that cannot predict."""
        chances = np.full(len(users), np.nan)
        if self.predict is not None:
            for start in range(0, len(users), _BATCH):
                batch = slice(start, start + _BATCH)
                chances[batch] = self.predict(covariates[users[batch]])
        return chances


def fit(method: str, sample: Sample, prospects: Ints) -> Fitted:
    """Fit one of `METHODS`. Only co-clustering looks at the `prospects`."""
    if method == "poisson":
        return _poisson(sample)
    if method.startswith("two-phase-"):
        return _two_phase(method.removeprefix("two-phase-"), sample, prospects)
    return Fitted(test=method)


def _poisson(sample: Sample) -> Fitted:
    options, windows, scaled = sample.options, sample.windows, Scaler.of(sample.features)
    found = cluster(
        windows.counts,
        windows.lengths,
        scaled(sample.features),
        prior=options.prior,
        restarts=options.restarts,
        seed=sample.seed,
    )
    model = found.parameters
    return Fitted(
        probability=lambda other: model.probability(
            other.windows.counts, other.windows.lengths, scaled(other.features)
        ),
        predict=lambda features: expit(model.prior.log_odds(scaled(features))),
        parameters=_rate_laws(model),
        notes=() if found.converged else (_UNSETTLED,),
    )


def _two_phase(test: str, sample: Sample, prospects: Ints) -> Fitted:
    options, scaled = sample.options, Scaler.of(sample.features)
    classes = np.repeat([0, 1], options.clusters_by_class)
    features, groups = scaled(sample.features), _groups(sample, test)
    _require_enough(len(features), features.shape[1], len(classes))
    if not (groups == POSITIVE).any():
        return Fitted(
            test=test,
            probability=lambda other: np.zeros(len(other.windows)),
            predict=lambda features: np.zeros(len(features)),
            notes=("The test rejected nobody, so there was no influenced class to refine.",),
        )
    co_clustering = options.predict == "co-clustering"
    joining = _at_most(_MOST_CO_CLUSTERED if co_clustering else 0, prospects, sample.seed)
    found = refine(
        np.vstack([features, scaled(sample.covariates[joining])]),
        np.concatenate([groups, np.full(len(joining), UNTESTED)]),
        classes,
        fpr=options.fpr,
        fnr=options.fnr,
        sigma=options.sigma,
        restarts=options.restarts,
        seed=sample.seed,
    )

    def posterior(features: Floats, groups: Ints) -> Floats:
        shares = found.parameters.responsibilities(scaled(features), groups)
        return np.asarray(np.minimum(classes @ shares, 1))

    classifier = Logistic.fitted(features, posterior(sample.features, groups))

    def predict(others: Floats) -> Floats:
        if co_clustering:
            return posterior(others, np.full(len(others), UNTESTED))
        return np.asarray(expit(classifier.log_odds(scaled(others))))

    return Fitted(
        test=test,
        probability=lambda other: posterior(other.features, _groups(other, test)),
        predict=predict,
        parameters=_cluster_weights(found.parameters, classes),
        notes=() if found.converged else (_UNSETTLED,),
    )


def _groups(sample: Sample, test: str) -> Ints:
    return np.where(sample.rejected(test), POSITIVE, NEGATIVE)


def _require_enough(holders: int, features: int, clusters: int) -> None:
    if features == 0:
        reason = (
            "The second phase clusters holders by their features, and no feature varies among "
            "them. Add columns to the users table, or use the test alone."
        )
        raise CannotFitError(Refusal("no features", reason))
    needed = _HOLDERS_PER_DIMENSION * clusters * (features + 1)
    if holders < needed:
        reason = (
            f"{clusters} Gaussian clusters on {features} features need {needed} holders, and "
            f"{holders} are usable. Use fewer features or clusters, or the test alone."
        )
        raise CannotFitError(Refusal("too few holders", reason))


def _at_most(count: int, users: Ints, seed: int) -> Ints:
    if len(users) <= count:
        return users
    return np.random.default_rng(seed).choice(users, count, replace=False)


def _rate_laws(model: Clustering) -> pl.DataFrame:
    shape, mean = np.exp(model.laws.T)
    return pl.DataFrame({"rate": RATES, "alpha": shape, "beta": shape / mean, "mean": mean})


def _cluster_weights(model: Clusters, classes: Ints) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "influenced": classes == 1,
            "of_negatives": model.mixing[:, NEGATIVE],
            "of_positives": model.mixing[:, POSITIVE],
        }
    ).with_row_index("cluster", offset=1)
