"""From effects to a verdict."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from earnest.arrays import Floats
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect

Verdict = Literal["effect", "no-effect", "inconclusive", "untestable"]


def joint_p_value(effects: Sequence[Effect]) -> float | None:
    """Against all of them being zero, by a weighted Bonferroni correction."""
    best = clearest(effects)
    return min(1.0, (best.p_value or 0.0) / best.weight) if best else None


def clearest(effects: Sequence[Effect]) -> Effect | None:
    """The test that sets the joint p-value."""
    tests = (each for each in effects if each.weight and each.p_value is not None)
    return min(tests, key=lambda each: (each.p_value or 0.0) / each.weight, default=None)


def verdict_on(effects: Sequence[Effect], q_value: float | None = None) -> Verdict:
    """`q_value` is their joint p-value after allowing for the other badges tested."""
    p_value = joint_p_value(effects)
    if p_value is not None and p_value < LEVEL:
        return "effect" if (q_value or p_value) < LEVEL else "inconclusive"
    small = [max(-e.low, e.high) < e.negligible for e in effects if e.negligible]
    return "no-effect" if small and all(small) else "inconclusive"


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment: the chance of even one false alarm is at most the level compared with."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
