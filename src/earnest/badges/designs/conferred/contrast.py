"""What a conferred badge seems to do to one outcome, and all that could be wrong with that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earnest.arrays import Bools, Floats
from earnest.badges.inference.calibration import excess_variance
from earnest.badges.inference.effect import Effect

Placebos = dict[float, tuple[float, float]]
"""Estimates and their variances, by how many points of score or days they lie from the award."""


def stray_of(placebos: Placebos, doubt: float | None = None) -> float:
    """Their variance beyond chance."""
    estimates, variances = np.array([*placebos.values()]).reshape(-1, 2).T
    return excess_variance(estimates, variances, doubt)


def apart(values: Floats, active: Bools) -> float:
    """What it is worth to an outcome that a member was `active` just before: the gap to those who
    were not. For a share that only one of the groups has, it is the most that it could be."""
    ahead, rest = (values[group & ~np.isnan(values)] for group in (active, ~active))
    return float(ahead.mean() - rest.mean()) if len(ahead) and len(rest) else 1.0


@dataclass(frozen=True, kw_only=True)
class Contrast:
    estimate: float
    variance: float
    placebos: Placebos
    bias: float = 0.0
    """How far off it may be, for reasons that do not reach the placebos."""
    baseline: float
    people: int

    def doubted(self, bias: float) -> Self:
        return replace(self, bias=float(np.hypot(self.bias, bias)))

    def per(self, awards: float, variance: float) -> Self:
        """For one award, where the groups differ by so many `awards`, with that `variance`."""
        estimate = self.estimate / awards
        return replace(
            self,
            estimate=estimate,
            variance=(self.variance + estimate**2 * variance) / awards**2,
            placebos={at: (e / awards, v / awards**2) for at, (e, v) in self.placebos.items()},
            bias=self.bias / awards,
        )

    def effect(self, outcome: str) -> Effect:
        return Effect.wald(
            outcome,
            self.estimate,
            np.sqrt(self.variance),
            np.sqrt(stray_of(self.placebos) + self.bias**2),
            freedom=self.people - 1,
            baseline=max(self.baseline, 0.0),
            people=self.people,
        )
