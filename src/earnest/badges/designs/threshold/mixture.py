"""How many holders were moved: a mixture of the placebos' distribution and a shifted copy.

A holder's change is drawn from the null with probability 1 − π, and else from the null shifted by
δ, up for a chase or down for a lift, where δ is log-normal over the moved and may be larger for
slow people, as it is if the badge adds so many actions a day. The null's own centre and width are
uncertain too. Arbitrarily small changes by everyone would look like larger ones by a few, so the
median δ has a floor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal

import numpy as np
from scipy.special import logsumexp, ndtr

from earnest.arrays import Floats, compiled
from earnest.badges.designs.threshold.contrast import DOUBLING
from earnest.badges.designs.threshold.null import GRID, GRID_STEP, Scores
from earnest.badges.inference.distributions import normal_log_density, t_draws, t_log_density

Way = Literal["chase", "lift", "both"]

DRAWS = 400
_PARTICLES, _FREEDOM = 1200, 6
_PARAMETERS = 8
_NODES = np.linspace(-8, 8, 41)  # for integrating over the centre and width with nobody moved
_BEARABLE_MISFIT = 20.0
WIDTH_BIAS = 0.05
# A hurried person's slow waves last more actions, so the moved tend to vary a little less.
_MOVED_WIDTH, MOVED_WIDTH_BIAS = 0.92, 0.15
_HALF_GRID = len(GRID) // 2

_quick = partial(compiled, fastmath=True)
_inlined = partial(compiled, fastmath=True, inline="always")


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """Draws from the posterior."""

    scores: Scores
    way: Way
    floor: float
    draws: Floats
    """A row per draw: the share π, the median δ, the fraction of the moved who chase, the null's
    centre and width, the width for the moved, the ratio of a large δ to the median, and the
    power of a holder's slowness to which δ is proportional."""
    log_evidence: float
    """The log Bayes factor against nobody being moved."""

    @property
    def share(self) -> Floats:
        return self.draws[:, 0]

    @property
    def at_floor(self) -> bool:
        """Whether smaller changes by more people would fit as well."""
        return bool(np.quantile(self.draws[:, 1], 0.05) < 1.15 * self.floor)

    def likelihood_ratios(self, changes: Floats) -> tuple[Floats, Floats]:
        """Per award, against not being moved: the evidence for a chase, and for a lift."""
        scores = self.scores
        rows = np.column_stack([changes, scores.scale, scores.contrast.awards.slowness])
        chased, lifted = _posteriors(rows, scores.density, self.draws[::10].copy())
        share = np.clip(self.share[::10].mean(), 1e-6, 1 - 1e-6)
        odds = (1 - share) / share / np.maximum(1 - chased - lifted, 1e-9)
        return chased * odds, lifted * odds


def fit_mixture(scores: Scores, way: Way, floor: float, random: np.random.Generator) -> Mixture:
    cells = _cells(scores)
    ceiling = max(4 * floor, 3 * DOUBLING)
    width_error = np.hypot(scores.variance_error / 2, WIDTH_BIAS)

    def parameters(normals: Floats) -> Floats:
        """Independent standard normals, carried to the priors of the parameters."""
        uniform = ndtr(normals)
        chasing = uniform[:, 2] if way == "both" else np.full(len(normals), float(way == "chase"))
        return np.column_stack(
            [
                uniform[:, 0],
                floor * (ceiling / floor) ** uniform[:, 1],
                chasing,
                normals[:, 3] * scores.mean_change.centre_error,
                np.exp(normals[:, 4] * width_error),
                _MOVED_WIDTH
                * np.exp(normals[:, 4] * width_error + normals[:, 5] * MOVED_WIDTH_BIAS),
                np.exp(np.sqrt(3) * 0.9 * uniform[:, 6] ** 2),
                normals[:, 7] * 0.5,
            ]
        )

    # With many holders, any flaw in the null's shape would pass for people who were moved. The
    # likelihood is flattened until the flaws that the placebos show could not sway it.
    trust = 1 / (1 + len(scores.awards) * scores.misfit / _BEARABLE_MISFIT)

    def log_likelihood(normals: Floats) -> Floats:
        return trust * _log_likelihood(cells, scores.density, parameters(normals))

    draws, evidence = sample_posterior(log_likelihood, _PARAMETERS, random)
    nobody = np.zeros((len(_NODES) ** 2, _PARAMETERS))
    nobody[:, 0], nobody[:, 3:5] = -np.inf, list(product(_NODES, _NODES))
    baseline = logsumexp(log_likelihood(nobody) + normal_log_density(nobody[:, 3:5]))
    baseline += 2 * np.log(_NODES[1] - _NODES[0])
    return Mixture(
        scores=scores,
        way=way,
        floor=floor,
        draws=parameters(draws),
        log_evidence=evidence - baseline,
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
        steps = t_draws(covariance, _FREEDOM, _PARTICLES, random)
        points = mean + steps
        log_weights = log_likelihood(points) + normal_log_density(points)
        log_weights -= t_log_density(steps, covariance, _FREEDOM)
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
    """Like awards together, so that cost does not grow with holders: their means, and a count."""
    columns = scores.awards, scores.scale, scores.contrast.awards.slowness
    keys = np.round(scores.awards / 0.3) * 1e6 + np.round(np.log(scores.scale) / 0.4) * 1e3
    cell = np.unique(keys + np.round(columns[2] / 0.6), return_inverse=True)[1]
    counts = np.bincount(cell)
    return np.column_stack([*(np.bincount(cell, values) / counts for values in columns), counts])


@_inlined
def _components(award: Floats, density: Floats, draw: Floats) -> tuple[float, float, float]:
    """The joint density of an award's change and of being unmoved, a chaser, or lifted."""
    change, scale, slowness = award[0], award[1], award[2]
    share, chasing, width, moved_width = draw[0], draw[2], draw[4], draw[5]
    here, median = change - draw[3] / scale, draw[1] * np.exp(draw[7] * slowness) / scale
    chased = lifted = 0.0
    if share > 0:
        # Three-point Gauss-Hermite quadrature over log δ.
        for shift, weight in (
            (median / draw[6], 1 / 6),
            (median, 2 / 3),
            (median * draw[6], 1 / 6),
        ):
            if chasing > 0:
                chased += weight * _look_up(density, (here - shift) / moved_width)
            if chasing < 1:
                lifted += weight * _look_up(density, (here + shift) / moved_width)
    return (
        (1 - share) * _look_up(density, here / width) / width,
        share * chasing * chased / moved_width,
        share * (1 - chasing) * lifted / moved_width,
    )


@_inlined
def _look_up(density: Floats, change: float) -> float:
    place = min(max(change / GRID_STEP + _HALF_GRID, 0.0), len(density) - 1.001)
    low = int(place)
    return float(density[low] + (place - low) * (density[low + 1] - density[low]))


@_quick
def _log_likelihood(cells: Floats, density: Floats, draws: Floats) -> Floats:
    total = np.zeros(len(draws))
    for row in range(len(draws)):
        for cell in range(len(cells)):
            unmoved, chased, lifted = _components(cells[cell], density, draws[row])
            total[row] += cells[cell, 3] * np.log(unmoved + chased + lifted)
    return total


@_quick
def _posteriors(awards: Floats, density: Floats, draws: Floats) -> tuple[Floats, Floats]:
    chasers, lifts = np.zeros(len(awards)), np.zeros(len(awards))
    for row in range(len(draws)):
        for award in range(len(awards)):
            unmoved, chased, lifted = _components(awards[award], density, draws[row])
            total = (unmoved + chased + lifted) * len(draws)
            chasers[award] += chased / total
            lifts[award] += lifted / total
    return chasers, lifts
