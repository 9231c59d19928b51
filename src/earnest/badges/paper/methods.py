"""The five methods behind one face: fit to some windows, then judge those or any others."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.members import Features
from earnest.badges.paper.gaussian import NEGATIVE, POSITIVE, UNTESTED, Clusters, refine
from earnest.badges.paper.poisson import RATES, Clustering, cluster
from earnest.badges.paper.priors import Logistic
from earnest.badges.paper.ratio_test import bootstrap_p_values, chi2_p_values
from earnest.badges.paper.scaling import Scaler
from earnest.badges.paper.windows import Windows
from earnest.options.paper import PaperOptions

_HOLDERS_PER_DIMENSION = 3  # in each Gaussian cluster
_MOST_CO_CLUSTERED = 100_000  # more prospects than this would add time and change nothing
_BATCH = 200_000  # prospects predicted at once


class CannotFitError(Exception):
    """The data cannot carry a method. Its argument holds the figures that show it."""


class Diagnostics(NamedTuple):
    unconverged: bool = False
    rejected_nobody: bool = False
    unrelated_to_test: bool = False
    nothing_to_cluster: bool = False
    lumpy: tuple[str, ...] = ()
    """The features that half the holders share one value of, which cannot be clustered."""


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Windows with all that a method reads. Each test runs once, however many methods use it."""

    times: Floats
    windows: Windows
    covariates: Features
    """x_u for the whole roster."""
    options: PaperOptions
    seed: int

    @cached_property
    def features(self) -> Floats:
        return self.covariates.values[self.windows.users]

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


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A method that is ready to judge. It has a `test`, a `probability`, or both."""

    test: str | None = None
    probability: Callable[[Sample], Floats] | None = None
    """The chance of influence in each window."""
    predict: Callable[[Floats], Floats] | None = None
    """The chance of influence from features alone."""
    parameters: pl.DataFrame | None = None
    diagnostics: Diagnostics = field(default_factory=Diagnostics)

    def calls(self, sample: Sample) -> Bools:
        """Which windows the method calls influenced."""
        if self.probability is not None:
            return self.probability(sample) > 0.5
        return sample.rejected(str(self.test))

    def predictions(self, covariates: Features, users: Ints) -> Floats:
        """`predict` for these users of the roster; NaN from a method that cannot predict."""
        chances = np.full(len(users), np.nan)
        if self.predict is not None:
            for start in range(0, len(users), _BATCH):
                batch = slice(start, start + _BATCH)
                chances[batch] = self.predict(covariates.values[users[batch]])
        return chances


def fit(method: str, sample: Sample, prospects: Ints) -> Fitted:
    """Fit one of `METHODS`. Only co-clustering looks at the `prospects`."""
    if method == "poisson":
        return _poisson(sample)
    if method.startswith("two-phase-"):
        return _two_phase(method.removeprefix("two-phase-"), sample, prospects)
    return Fitted(test=method)


def _poisson(sample: Sample) -> Fitted:
    options, windows, scaled = sample.options, sample.windows, Scaler.standardising(sample.features)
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
        diagnostics=Diagnostics(unconverged=not found.converged),
    )


def _two_phase(test: str, sample: Sample, prospects: Ints) -> Fitted:
    options, groups = sample.options, _groups(sample, test)
    if not (groups == POSITIVE).any():
        return Fitted(
            test=test,
            probability=lambda other: np.zeros(len(other.windows)),
            predict=lambda features: np.zeros(len(features)),
            diagnostics=Diagnostics(rejected_nobody=True),
        )
    scaled, clustered = Scaler.standardising(sample.features), Scaler.whitening(sample.features)
    classes = np.repeat([0, 1], options.clusters_by_class)
    _require_enough(len(groups), clustered.axes.shape[1], len(classes))
    co_clustering = options.predict == "co-clustering"
    joining = _at_most(_MOST_CO_CLUSTERED if co_clustering else 0, prospects, sample.seed)
    found = refine(
        clustered(np.vstack([sample.features, sample.covariates.values[joining]])),
        np.concatenate([groups, np.full(len(joining), UNTESTED)]),
        classes,
        fpr=options.fpr,
        fnr=options.fnr,
        sigma=options.sigma,
        restarts=options.restarts,
        seed=sample.seed,
    )

    def posterior(features: Floats, groups: Ints) -> Floats:
        shares = found.parameters.responsibilities(clustered(features), groups)
        return np.asarray(np.minimum(classes @ shares, 1))

    chances = posterior(sample.features, groups)
    classifier = Logistic.fitted(scaled(sample.features), chances)

    def predict(features: Floats) -> Floats:
        if co_clustering and clustered.kept.any():
            return posterior(features, np.full(len(features), UNTESTED))
        return np.asarray(expit(classifier.log_odds(scaled(features))))

    return Fitted(
        test=test,
        probability=lambda other: posterior(other.features, _groups(other, test)),
        predict=predict,
        parameters=_cluster_weights(found.parameters, classes),
        diagnostics=Diagnostics(
            unconverged=not found.converged,
            unrelated_to_test=_unrelated(chances > 0.5, groups == POSITIVE),
            nothing_to_cluster=not clustered.kept.any(),
            lumpy=tuple(compress(sample.covariates.names, scaled.kept & ~clustered.kept)),
        ),
    )


def _groups(sample: Sample, test: str) -> Ints:
    return np.where(sample.rejected(test), POSITIVE, NEGATIVE)


def _unrelated(calls: Bools, rejected: Bools) -> bool:
    """Whether the calls side with the test by less than two standard errors."""
    covariance = (calls & rejected).mean() - calls.mean() * rejected.mean()
    return bool(covariance < 2 * calls.std() * rejected.std() / np.sqrt(len(calls)))


def _require_enough(holders: int, features: int, clusters: int) -> None:
    needed = _HOLDERS_PER_DIMENSION * clusters * (features + 1)
    if holders < needed:
        raise CannotFitError(
            {"clusters": clusters, "features": features, "needed": needed, "usable": holders}
        )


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
