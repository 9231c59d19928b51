"""One effect from estimates of the same outcome at several places."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc

from earnest.arrays import Floats
from earnest.badges.inference.effect import Effect


def combine(families: Sequence[Sequence[Effect]]) -> tuple[Effect, ...]:
    """An average for each outcome. The tests' weights add up to no more than one family's do."""
    outcomes: dict[str, list[Effect]] = {}
    for effect in (effect for family in families for effect in family):
        if np.isfinite(effect.std_error):
            outcomes.setdefault(effect.outcome, []).append(effect)
    return tuple(_average(effects, len(families)) for effects in outcomes.values())


def in_common(effects: Sequence[Effect], weights: Floats) -> dict[str, Any]:
    """The fields of a weighted mean of effects, whatever its errors are."""
    baseline = float(weights @ _each(effects, "baseline"))
    return {
        "outcome": effects[0].outcome,
        "estimate": float(weights @ _each(effects, "estimate")),
        "side": effects[0].side,
        "baseline": None if np.isnan(baseline) else baseline,
        "people": sum(effect.people for effect in effects),
        "negligible": min((e.negligible for e in effects if e.negligible), default=None),
        "is_lower_bound": any(effect.is_lower_bound for effect in effects),
    }


def _each(effects: Sequence[Effect], name: str) -> Floats:
    return np.array([getattr(effect, name) for effect in effects], float)


def _average(effects: Sequence[Effect], families: int) -> Effect:
    """Sampling errors are taken as independent, and placebo errors as one error shared by all."""
    each = partial(_each, effects)
    tested = not np.isnan(each("p_value")).any() and (each("std_error") > 0).all()
    weights = each("std_error") ** -2 if tested else np.maximum(each("people"), 1)
    weights /= weights.sum()
    shared: dict[str, Any] = in_common(effects, weights) | {
        "sampling_error": float(np.linalg.norm(weights * each("sampling_error"))),
        "placebo_error": float(weights @ each("placebo_error")),
        "weight": float(each("weight").sum() / families),
    }
    if not tested:
        # A bounded figure, such as a share, errs to one side, which averaging does not cure.
        low, high = (float(weights @ each(end)) for end in ("low", "high"))
        return Effect(**shared, low=low, high=high)
    # A design's own p-values may be stricter than its errors imply, so Fisher's test must agree.
    fisher = chdtrc(2 * len(effects), -2 * np.log(np.maximum(each("p_value"), 1e-300)).sum())
    wald = Effect.wald(**shared).p_value or 0.0
    return Effect.wald(**shared, p_value=max(wald, float(fisher)))
