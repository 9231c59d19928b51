"""How many holders were moved: a mixture of the placebos' distribution and a shifted copy.

A holder's change is drawn from the null with probability 1 − π, and else from the null shifted by
δ, up for a chase or down for a lift. The null's own centre and width are uncertain too. Arbitrarily
small changes by everyone would look like larger ones by a few, so δ has a floor: a doubling of
pace, or one holder's noise if that is less.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logsumexp, ndtr
from scipy.stats import multivariate_t, norm

from earnest.arrays import Floats, compiled
from earnest.badges.placebo.contrast import DOUBLING
from earnest.badges.placebo.null import GRID, GRID_STEP, Scores

Way = Literal["chase", "lift", "both"]

DRAWS = 400
_PARTICLES = 1200
_WIDTH_DOUBT = 0.05
_HALF_GRID = len(GRID) // 2


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """Draws from the posterior."""

    scores: Scores
    way: Way
    draws: Floats
    """Shape (DRAWS, 5): share π, size δ, fraction of the moved who chase, centre, width."""
    log_evidence: float
    """The log Bayes factor against nobody being moved."""

    @property
    def share(self) -> Floats:
        return self.draws[:, 0]

    @property
    def at_floor(self) -> bool:
        """Whether smaller changes by more people would fit as well."""
        return bool(np.quantile(self.draws[:, 1], 0.05) < 1.15 * smallest_change(self.scores))

    def likelihood_ratios(self, awards: Floats | None = None) -> tuple[Floats, Floats]:
        """Per award, against not being moved: the evidence for a chase, and for a lift."""
        scores = self.scores
        changes = scores.awards if awards is None else awards
        chased, lifted = _posteriors(changes, scores.scale, scores.density, self.draws[::10].copy())
        share = self.share[::10].mean()
        odds = (1 - share) / share / np.maximum(1 - chased - lifted, 1e-9)
        return chased * odds, lifted * odds


def smallest_change(scores: Scores) -> float:
    return min(DOUBLING, float(np.median(scores.scale)))


def fit_mixture(scores: Scores, way: Way, random: np.random.Generator) -> Mixture:
    cells = _cells(scores)
    floor = smallest_change(scores)
    ceiling = max(4 * floor, 3 * DOUBLING)
    width_error = np.hypot(scores.variance_error / 2, _WIDTH_DOUBT)

    def parameters(normals: Floats) -> Floats:
        """Independent standard normals, carried to the priors of the five parameters."""
        uniform = ndtr(normals)
        chasing = uniform[:, 2] if way == "both" else np.full(len(normals), float(way == "chase"))
        return np.column_stack(
            [
                np.clip(uniform[:, 0], 1e-6, 1 - 1e-6),
                floor * (ceiling / floor) ** uniform[:, 1],
                chasing,
                normals[:, 3] * scores.pooled.centre_error,
                np.exp(normals[:, 4] * width_error),
            ]
        )

    def log_likelihood(normals: Floats, moved: float) -> Floats:
        return _log_likelihood(cells, scores.density, parameters(normals) * [moved, 1, 1, 1, 1])

    draws, evidence = sample_posterior(lambda normals: log_likelihood(normals, 1), 5, random)
    baseline = sample_posterior(lambda normals: log_likelihood(normals, 0), 5, random)[1]
    return Mixture(
        scores=scores, way=way, draws=parameters(draws), log_evidence=evidence - baseline
    )


def sample_posterior(
    log_likelihood: Callable[[Floats], Floats], dimensions: int, random: np.random.Generator
) -> tuple[Floats, float]:
    """Draws under a standard normal prior, and the log marginal likelihood.

    Importance sampling from a t distribution that is refitted to its own weighted sample, with the
    weights flattened for as long as too few points would carry them.
    """
    mean, covariance, settled = np.zeros(dimensions), np.eye(dimensions), 0
    for _ in range(15):
        proposal = multivariate_t(mean, covariance, df=6)
        points = proposal.rvs(_PARTICLES, random_state=random)
        log_weights = log_likelihood(points) + norm.logpdf(points).sum(axis=1)
        log_weights -= proposal.logpdf(points)
        weights = np.exp(log_weights - log_weights.max())
        flattened = weights
        while _effective(flattened) < _PARTICLES / 12:
            flattened = np.maximum(flattened, 1e-300) ** 0.7
        settled += flattened is weights
        if settled == 2 or _effective(weights) > _PARTICLES / 3:
            break
        mean = np.average(points, axis=0, weights=flattened)
        covariance = np.cov(points.T, aweights=flattened) + 1e-10 * np.eye(dimensions)
    marks = (random.random() + np.arange(DRAWS)) / DRAWS * weights.sum()
    chosen = np.searchsorted(np.cumsum(weights)[:-1], marks)
    return points[chosen], float(logsumexp(log_weights) - np.log(_PARTICLES))


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def _cells(scores: Scores) -> Floats:
    """Like awards taken together, so that cost does not grow with holders: change, scale, count."""
    keys = np.round(scores.awards / 0.2) * 1000 + np.round(np.log(scores.scale) / 0.2)
    cell = np.unique(keys, return_inverse=True)[1]
    counts = np.bincount(cell)
    means = [np.bincount(cell, values) / counts for values in (scores.awards, scores.scale)]
    return np.column_stack([*means, counts])


@compiled
def _components(
    change: float, scale: float, density: Floats, draw: Floats
) -> tuple[float, float, float]:
    """The joint density of a change and of being unmoved, a chaser, or lifted."""
    share, size, chasing, centre, width = draw[0], draw[1], draw[2], draw[3], draw[4]
    here, shift = (change - centre / scale) / width, size / scale / width
    return (
        (1 - share) * _look_up(density, here) / width,
        share * chasing * _look_up(density, here - shift) / width,
        share * (1 - chasing) * _look_up(density, here + shift) / width,
    )


@compiled
def _look_up(density: Floats, change: float) -> float:
    place = min(max(change / GRID_STEP + _HALF_GRID, 0.0), len(density) - 1.001)
    low = int(place)
    return float(density[low] + (place - low) * (density[low + 1] - density[low]))


@compiled
def _log_likelihood(cells: Floats, density: Floats, draws: Floats) -> Floats:
    total = np.zeros(len(draws))
    for row in range(len(draws)):
        for cell in range(len(cells)):
            unmoved, chased, lifted = _components(
                cells[cell, 0], cells[cell, 1], density, draws[row]
            )
            total[row] += cells[cell, 2] * np.log(unmoved + chased + lifted)
    return total


@compiled
def _posteriors(
    changes: Floats, scales: Floats, density: Floats, draws: Floats
) -> tuple[Floats, Floats]:
    chasers, lifts = np.zeros(len(changes)), np.zeros(len(changes))
    for row in range(len(draws)):
        for award in range(len(changes)):
            unmoved, chased, lifted = _components(
                changes[award], scales[award], density, draws[row]
            )
            total = (unmoved + chased + lifted) * len(draws)
            chasers[award] += chased / total
            lifts[award] += lifted / total
    return chasers, lifts
