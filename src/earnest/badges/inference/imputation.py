"""One effect from the same effect in several imputations of what the record leaves open."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from earnest.badges.inference.calibration import blend
from earnest.badges.inference.effect import Effect

_TINY = 1e-15


def pool(effects: Sequence[Effect]) -> Effect:
    """Means of the estimates, variances and limits, and of the p-values as normal deviates.

    Each error is taken over people, so it already holds the noise of its own imputation, and
    Rubin's term for the variance between them is not added.
    """

    def mean(name: str, power: int = 1) -> float:
        return float(np.mean([getattr(each, name) ** power for each in effects]) ** (1 / power))

    first = effects[0]
    if len(effects) == 1:
        return first
    p_values = np.clip([each.p_value or 0.0 for each in effects], _TINY, 1 - _TINY)
    parts = zip(*(each.recipe.parts for each in effects if each.recipe), strict=True)
    return replace(
        first,
        recipe=first.recipe and first.recipe._replace(parts=tuple(map(pool, parts))),
        estimate=mean("estimate"),
        sampling_error=mean("sampling_error", 2),
        placebo_error=mean("placebo_error", 2),
        placebos=blend((each.placebos for each in effects), [1 / len(effects)] * len(effects)),
        low=mean("low"),
        high=mean("high"),
        p_value=None if first.p_value is None else float(2 * ndtr(ndtri(p_values / 2).mean())),
        baseline=None if first.baseline is None else mean("baseline"),
    )
