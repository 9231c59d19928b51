"""Poisson process clustering (section 4): users with one rate against users with two."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from earnest.arrays import Floats, Ints
from earnest.badges.paper.em import Fit, best_fit, climb, normalise
from earnest.badges.paper.gamma_poisson import first_law, improve, log_marginal
from earnest.badges.paper.priors import Borrowed, Constant, Logistic, Prior, softplus
from earnest.badges.paper.ratio_test import log_likelihood_ratio
from earnest.options.paper import Classifier

RATES = ("uninfluenced", "influenced, before", "influenced, after")
"""What each of the three gamma laws is the law of: λ⁰, λ¹₀ and λ¹₁."""

_CLASS_OF_RATE = [0, 1, 1]
_BORROWED_ROUNDS = 15  # each trains the user's classifier afresh


@dataclass(frozen=True)
class Clustering:
    """The fitted model."""

    laws: Floats
    """Log shape and log mean for each of `RATES`, shape (3, 2)."""
    prior: Prior
    densities: Floats
    """Each law's log marginal for the users of the fit, which both steps of EM need."""

    def probability(self, counts: Ints, lengths: Floats, features: Floats) -> Floats:
        """The posterior chance of influence for any windows, with arrays as in `cluster`."""
        data = zip(_with_total(counts), _with_total(lengths), self.laws, strict=True)
        whole, before, after = (log_marginal(*each) for each in data)
        return np.asarray(expit(self.prior.log_odds(features) + before + after - whole))


@dataclass(frozen=True)
class PoissonMixture:
    """Rows of `counts` and `lengths` follow `RATES`: the whole window, then its two sides."""

    counts: Ints
    lengths: Floats
    features: Floats
    first_prior: Prior

    @classmethod
    def of(cls, counts: Ints, lengths: Floats, features: Floats, prior: Prior) -> Self:
        return cls(_with_total(counts), _with_total(lengths), features, prior)

    def expect(self, parameters: Clustering) -> tuple[float, Floats]:
        whole, before, after = parameters.densities
        odds = parameters.prior.log_odds(self.features)
        likelihood, responsibilities = normalise(np.array([whole, before + after + odds]))
        return likelihood - softplus(odds).sum() - parameters.prior.penalty, responsibilities

    def maximise(self, responsibilities: Floats, previous: Clustering | None) -> Clustering:
        """One Newton step for each law: a full climb would be wasted, as the weights will move."""
        previous = previous or self._start(responsibilities)
        laws, densities = np.empty_like(previous.laws), np.empty_like(previous.densities)
        for rate, group in enumerate(_CLASS_OF_RATE):
            laws[rate], densities[rate] = improve(
                self.counts[rate],
                self.lengths[rate],
                responsibilities[group],
                previous.laws[rate],
                previous.densities[rate],
            )
        prior = previous.prior.improved(self.features, responsibilities[1])
        return Clustering(laws, prior, densities)

    def _start(self, responsibilities: Floats) -> Clustering:
        laws, densities = np.empty((3, 2)), np.empty_like(self.lengths)
        for rate, weights in enumerate(responsibilities[_CLASS_OF_RATE]):
            counts, lengths = self.counts[rate], self.lengths[rate]
            law = first_law(counts, lengths, weights)
            density = log_marginal(counts, lengths, law)
            for _ in range(5):
                law, density = improve(counts, lengths, weights, law, density)
            laws[rate], densities[rate] = law, density
        return Clustering(laws, self.first_prior, densities)


def cluster(
    counts: Ints,
    lengths: Floats,
    features: Floats,
    *,
    prior: str | Classifier,
    restarts: int,
    seed: int,
) -> Fit[Clustering]:
    """Fit the mixture to counts and lengths of shape (2, users), and scaled features."""
    featureless = features.shape[1] == 0
    first: Prior = Constant() if prior == "constant" or featureless else Logistic.flat(features)
    mixture = PoissonMixture.of(counts, lengths, features, first)
    fit = best_fit(mixture, _starts(counts, lengths, restarts, np.random.default_rng(seed)))
    if isinstance(prior, str) or featureless:
        return fit
    borrowed = replace(mixture, first_prior=Borrowed(prior, seed))
    return climb(borrowed, fit.responsibilities, _BORROWED_ROUNDS)


def _starts(
    counts: Ints, lengths: Floats, restarts: int, random: np.random.Generator
) -> Iterator[Floats]:
    """First those whose rate changed most are the influenced; then the same, ever more blurred."""
    change = np.sqrt(2 * log_likelihood_ratio(counts, lengths))
    for restart in range(restarts):
        score = change + restart * random.standard_normal(len(change))
        cut = np.quantile(score, random.uniform(0.1, 0.9) if restart else 0.5)
        influenced = np.where(score > cut, 0.9, 0.1)
        yield np.array([1 - influenced, influenced])


def _with_total(sides: np.ndarray) -> np.ndarray:
    return np.vstack([sides.sum(axis=0), sides])
