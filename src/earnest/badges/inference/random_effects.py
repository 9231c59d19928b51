"""One outcome over several communities: its mean, how much they differ, and each one's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, ndtri, softmax

from earnest.arrays import Floats
from earnest.badges.inference import LEVEL
from earnest.badges.inference.calibration import blend, calibration_of, variance_of
from earnest.badges.inference.combination import in_common
from earnest.badges.inference.effect import Effect, Estimate

FEWEST_TO_GENERALISE = 5
"""Fewer communities say next to nothing of how much others would differ."""

_WILD = 3.0  # times the usual error for so many people
_Z = float(ndtri(1 - LEVEL / 2))
_FIGURES = "estimate", "sampling_error", "placebo_error", "low", "high", "p_value"
_SHRINKAGES = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True, kw_only=True)
class Pool:
    """The sequences have an entry for each community."""

    effect: Effect
    """The mean. Its error is infinite if the pooled placebos rule the comparison out."""
    generalises: bool = False
    """Whether that is over communities like these, or only over these communities' people."""
    own: tuple[Effect, ...]
    weights: tuple[float, ...]
    shrunk: tuple[Estimate, ...]
    heterogeneity: float | None = None
    """The standard deviation between communities, beyond sampling."""
    heterogeneity_p: float | None = None
    """Against all having the same effect, by Cochran's Q with each one's whole error."""


def random_effects(
    effects: Sequence[Effect], beside: Sequence[Effect] = (), *, alike: bool = False
) -> Pool:
    """Pool the estimates of one outcome from communities that share no members.

    Weights follow from the numbers of people. A small community's own error rises and falls with
    its estimate, so weighting by it would bias the mean.

    Every person weighs the same if they are to count `alike`, or if too few communities carry
    the weight to tell a difference between them from the noise of the small ones. A recipe may
    look at the pooled effects `beside` this one.
    """
    if len(effects) == 1:
        (only,) = effects
        return Pool(effect=only, own=(only,), weights=(1.0,), shrunk=(only.interval,))
    own = tuple(effects)
    # With no placebos to pool, whatever made a design widen its interval has to be kept.
    effects = [each if each.placebos else each.as_wide_as_its_interval() for each in own]
    estimates, errors, whole, people = np.array(
        [(e.estimate, e.sampling_error, e.std_error, max(e.people, 2)) for e in effects]
    ).T
    sampling = errors**2 * people / (people - 1) + 1e-30
    variances = whole**2 + 1e-30
    # A community whose comparison has gone wild counts for the people that its error is worth.
    usual = np.quantile(variances * people, 0.5, weights=people, method="inverted_cdf")
    worth = np.minimum(people, _WILD**2 * usual / variances)
    sizes = worth / worth.sum()
    scatter = np.sum((estimates - np.average(estimates, weights=1 / variances)) ** 2 / variances)
    p_value, heterogeneity = chdtrc(len(own) - 1, scatter), _between(estimates, sampling, sizes)
    enough = len(own) if p_value < LEVEL else round(1 / (sizes @ sizes))
    generalises = not alike and enough >= FEWEST_TO_GENERALISE
    between = heterogeneity * generalises
    weights = 1 / ((sizes @ (sampling * worth)) / worth + between)
    weights /= weights.sum()

    calibrations = (calibration_of(each.placebos, each.placebo_error) for each in effects)
    placebos = blend(calibrations, weights, independent=True)
    within, across = weights**2 @ sampling, between * (weights @ weights)
    straying = variance_of(placebos)
    # Satterthwaite's rule: the variance between communities rests on their number alone.
    doubt = across**2 / (len(effects) - 1) + within**2 / (people - 1).sum()
    effect = Effect.wald(
        **in_common(effects, weights),
        sampling_error=np.sqrt(within + across),
        placebo_error=np.sqrt(straying),
        placebos=placebos,
        freedom=(within + across + straying) ** 2 / doubt,
    )
    if recipe := effects[0].recipe:
        parts = zip(*(each.recipe.parts for each in effects if each.recipe), strict=True)
        made = recipe.make(
            [random_effects(each, alike=not generalises).effect for each in parts], beside
        )
        without = effect.baseline and effect.baseline + effect.estimate - made.estimate
        figures = {name: getattr(made, name) for name in _FIGURES}
        effect = replace(effect, **figures, baseline=without)
    return Pool(
        effect=effect,
        generalises=generalises,
        own=own,
        weights=tuple(weights.tolist()),
        shrunk=_shrunk(estimates, variances, effect),
        heterogeneity=float(np.sqrt(heterogeneity)),
        heterogeneity_p=float(p_value),
    )


def _between(estimates: Floats, variances: Floats, weights: Floats) -> float:
    """DerSimonian and Kacker's moment estimator, for any weights that add up to one."""
    scatter, leverage = weights @ (estimates - weights @ estimates) ** 2, weights * (1 - weights)
    return max(0.0, float((scatter - leverage @ variances) / leverage.sum()))


def _shrunk(estimates: Floats, variances: Floats, mean: Effect) -> tuple[Estimate, ...]:
    """Each estimate drawn toward the mean, as far as the communities are alike.

    A few cannot show that they are, so this averages over the variance between them, by its
    restricted likelihood and a uniform prior on a typical community's shrinkage.
    """
    between = np.outer(1 / _SHRINKAGES - 1, np.median(variances))
    precision = 1 / (variances + between)
    total = precision.sum(axis=1)
    scatter = precision * (estimates - (precision @ estimates / total)[:, None]) ** 2
    chances = softmax(((np.log(precision) - scatter).sum(axis=1) - np.log(total)) / 2)
    pull = variances * precision
    centres = estimates + pull * (mean.estimate - estimates)
    values = chances @ centres
    of_mean = np.maximum(1 / total, mean.std_error**2)[:, None]
    spread = (1 - pull) * variances + pull**2 * of_mean + (centres - values) ** 2
    # What biases the mean biases every community, however large.
    margins = _Z * np.sqrt(np.maximum(chances @ spread, mean.placebo_error**2))
    return tuple(map(Estimate._make, np.c_[values, values - margins, values + margins].tolist()))
