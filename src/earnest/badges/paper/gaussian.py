"""The second phase (section 5.2): a Gaussian mixture of features, steered by the test's result."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from earnest.arrays import Floats, Ints
from earnest.badges.paper.em import Fit, best_fit, normalise

NEGATIVE, POSITIVE, UNTESTED = GROUPS = range(3)
"""The groups N, P and X."""


@dataclass(frozen=True)
class Clusters:
    """The fitted mixture."""

    mixing: Floats
    """π_G, shape (clusters, groups)."""
    means: Floats
    """Shape (clusters, features)."""
    covariances: Floats
    """Shape (clusters, features, features)."""

    @cached_property
    def whitening(self) -> Floats:
        """Lower triangles that turn each cluster into a standard normal."""
        return np.linalg.inv(np.linalg.cholesky(self.covariances)).astype(np.float64, copy=False)

    @cached_property
    def log_scale(self) -> Floats:
        """Minus half of each covariance's log determinant."""
        return np.asarray(np.log(self.whitening.diagonal(axis1=1, axis2=2)).sum(axis=1))

    def log_joint(self, columns: Floats, groups: Ints) -> Floats:
        """log π_G N(x_u), shape (clusters, users), from features of shape (features, users)."""
        white = self.whitening @ (columns - self.means[:, :, None])
        constant = self.log_scale - len(columns) * np.log(2 * np.pi) / 2
        heights = np.log(self.mixing) + constant[:, None]
        return np.asarray(heights.take(groups, axis=1) - np.einsum("kdu,kdu->ku", white, white) / 2)

    def responsibilities(self, features: Floats, groups: Ints) -> Floats:
        return normalise(self.log_joint(features.T, groups))[1]


@dataclass(frozen=True)
class GaussianMixture:
    """The objective is the log-likelihood, plus Σ α log π, less a penalty on thin clusters."""

    columns: Floats
    """Whitened features, shape (features, users)."""
    groups: Ints
    concentration: Floats
    """α_G, shape (clusters, groups)."""
    shrinkage: float
    """Each covariance is fitted as if this many more users had uncorrelated, unit variance."""

    @cached_property
    def _membership(self) -> Floats:
        return np.eye(self.concentration.shape[1])[self.groups]

    def expect(self, parameters: Clusters) -> tuple[float, Floats]:
        likelihood, responsibilities = normalise(parameters.log_joint(self.columns, self.groups))
        belief = xlogy(self.concentration, parameters.mixing).sum()
        thinness = (parameters.whitening**2).sum() / 2 - parameters.log_scale.sum()
        return likelihood + belief - self.shrinkage * thinness, responsibilities

    def maximise(self, responsibilities: Floats, previous: Clusters | None) -> Clusters:
        tiny = 1e-12  # keeps an empty group or cluster defined
        mixing = self.concentration + responsibilities @ self._membership + tiny
        sizes = responsibilities.sum(axis=1)[:, None] + tiny
        means = responsibilities @ self.columns.T / sizes
        centred = self.columns - means[:, :, None]
        scatter = (centred * responsibilities[:, None]) @ centred.transpose(0, 2, 1)
        scatter += self.shrinkage * np.eye(len(self.columns))
        covariances = scatter / (sizes[:, :, None] + self.shrinkage)
        return Clusters(mixing / mixing.sum(axis=0), means, covariances)


def dirichlet_priors(
    groups: Ints, classes: Ints, *, fpr: float, fnr: float, sigma: float
) -> Floats:
    """α_G: how many of each group are believed to belong to each cluster, times σ."""
    sizes = np.bincount(groups, minlength=len(GROUPS))
    concentration = sigma * sizes * _believed(classes, fpr, fnr)
    concentration[:, UNTESTED] = 1.0
    return np.asarray(concentration)


def refine(
    features: Floats,
    groups: Ints,
    classes: Ints,
    *,
    fpr: float,
    fnr: float,
    sigma: float,
    restarts: int,
    seed: int,
) -> Fit[Clusters]:
    """Fit the mixture to whitened features. `classes` is 1 for each cluster of influenced users."""
    mixture = GaussianMixture(
        columns=np.ascontiguousarray(features.T),
        groups=groups,
        concentration=dirichlet_priors(groups, classes, fpr=fpr, fnr=fnr, sigma=sigma),
        shrinkage=features.shape[1] + 2.0,
    )
    believed = _believed(classes, fpr, fnr)[:, groups]
    return best_fit(mixture, _starts(features, believed, classes, restarts, seed))


def _believed(classes: Ints, fpr: float, fnr: float) -> Floats:
    """The fraction of each group that is believed to be in each cluster."""
    by_class = np.array([[1 - fnr, fpr, 0.5], [fnr, 1 - fpr, 0.5]])
    return np.asarray((by_class / np.bincount(classes)[:, None])[classes])


def _starts(
    features: Floats, believed: Floats, classes: Ints, restarts: int, seed: int
) -> Iterator[Floats]:
    """The beliefs, with each class shared out among its clusters around users drawn at random."""
    if len(classes) == 2:
        yield believed  # nothing is left to chance, so one start is all there is
        return
    random = np.random.default_rng(seed)
    for _ in range(restarts):
        centres = features[random.choice(len(features), len(classes), replace=False)]
        nearness = -((features - centres[:, None]) ** 2).sum(axis=2) / 2
        start = believed.copy()
        for own in (classes == 0, classes == 1):
            start[own] *= own.sum() * normalise(nearness[own])[1]
        yield start
