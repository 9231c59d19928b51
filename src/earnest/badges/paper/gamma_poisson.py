"""Poisson processes whose rates come from one gamma law, with the rates integrated out (Eq. 3).

A law is the pair (log α, log α/β): its shape and its mean. The likelihood is nearly separable in
those two, whereas in α and β it is a long ridge.
"""

from math import exp, log, log1p

import numpy as np

from earnest.arrays import Floats, Ints, compiled

# Users who all share one rate send the shape to infinity, and users who never act send the mean
# to zero. At these bounds the likelihood has long stopped changing.
_BOUND = 20.0
_LONGEST_STEP = 2.0


@compiled
def _most(counts: Ints) -> int:
    """Numba's own is slow to compile."""
    most = 0
    for count in counts:
        most = max(most, count)
    return most


@compiled
def log_marginal(counts: Ints, lengths: Floats, law: Floats) -> Floats:
    """The log density of each user's action times: `counts` of them in `lengths` days."""
    shape, scale = exp(law[0]), exp(law[1] - law[0])
    rising = np.zeros(_most(counts) + 1)  # log of Γ(α + n) / Γ(α) / βⁿ, exact for any α
    for count in range(1, len(rising)):
        rising[count] = rising[count - 1] + log((shape + count - 1) * scale)
    density = np.empty(len(counts))
    for user, count in enumerate(counts):
        density[user] = rising[count] - (shape + count) * log1p(lengths[user] * scale)
    return density


@compiled
def slopes(counts: Ints, lengths: Floats, weights: Floats, law: Floats) -> tuple[Floats, Floats]:
    """The gradient and the Hessian of `weights @ log_marginal`, with respect to `law`."""
    shape, scale = exp(law[0]), exp(law[1] - law[0])
    by_count = np.zeros(_most(counts) + 1)
    gradient, hessian = np.zeros(2), np.zeros((2, 2))
    for user, count in enumerate(counts):
        weight, exposure = weights[user], lengths[user] * scale
        by_count[count] += weight
        trust = exposure / (1 + exposure)  # of the user's own rate, against the law's mean
        surprise = count - (shape + count) * trust
        bend = (shape + count) * trust * (1 - trust)
        decay = shape * log1p(exposure)
        gradient[0] -= weight * (surprise + decay)
        gradient[1] += weight * surprise
        hessian[0, 0] += weight * (2 * shape * trust - decay - bend)
        hessian[0, 1] += weight * (bend - shape * trust)
        hessian[1, 1] -= weight * bend
    beyond = 0.0  # the weight of the users with more than `count` actions
    for count in range(len(by_count) - 2, -1, -1):
        beyond += by_count[count + 1]
        part = shape / (shape + count)
        gradient[0] += beyond * part
        hessian[0, 0] += beyond * part * (1 - part)
    hessian[1, 0] = hessian[0, 1]
    return gradient, hessian


def first_law(counts: Ints, lengths: Floats, weights: Floats) -> Floats:
    """A starting point: an exponential law around the pooled rate."""
    return np.array([0.0, log((weights @ counts + 0.5) / (weights @ lengths + 0.5))])


def improve(
    counts: Ints, lengths: Floats, weights: Floats, law: Floats, density: Floats
) -> tuple[Floats, Floats]:
    """One Newton step that never lowers `weights @ density`: the new law and its log density."""
    gradient, hessian = slopes(counts, lengths, weights, law)
    step = _uphill(*gradient.tolist(), *hessian.ravel()[[0, 1, 3]].tolist())
    height = weights @ density
    for _ in range(8):
        trial = np.minimum(np.maximum(law + step, -_BOUND), _BOUND)
        trial_density = log_marginal(counts, lengths, trial)
        if weights @ trial_density >= height:
            return trial, trial_density
        step /= 4
    return law, density


def _uphill(by_shape: float, by_mean: float, shapes: float, mixed: float, means: float) -> Floats:
    """Newton's direction where the surface is concave, else each slope over its own curvature."""
    determinant = shapes * means - mixed**2
    if shapes < 0 and determinant > 0:
        shape = (mixed * by_mean - means * by_shape) / determinant
        mean = (mixed * by_shape - shapes * by_mean) / determinant
    else:
        shape, mean = by_shape / (abs(shapes) + 1e-12), by_mean / (abs(means) + 1e-12)
    excess = max(1.0, abs(shape) / _LONGEST_STEP, abs(mean) / _LONGEST_STEP)
    return np.array([shape / excess, mean / excess])
