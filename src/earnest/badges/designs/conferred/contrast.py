"""What a conferred badge seems to do to one outcome, and all that could be wrong with that."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from earnest.arrays import Bools, Floats
from earnest.badges.inference.calibration import Calibration, Placebos, scaled, variance_of
from earnest.badges.inference.effect import Effect

Elsewhere = dict[float, tuple[float, float]]
"""Estimates and their variances, by how many points of score or days they lie from the award."""


def stray_of(found: Elsewhere, doubt: float | None = None) -> float:
    """Their variance beyond chance."""
    return Placebos.at(found).excess(doubt=doubt)


def apart(values: Floats, active: Bools) -> float:
    """What it is worth to an outcome that a member was `active` just before: the gap to those who
    were not. For a share that only one of the groups has, it is the most that it could be."""
    ahead, rest = (values[group & ~np.isnan(values)] for group in (active, ~active))
    return float(ahead.mean() - rest.mean()) if len(ahead) and len(rest) else 1.0


@dataclass(frozen=True, kw_only=True)
class Contrast:
    estimate: float
    variance: float
    placebos: Calibration
    checks: Calibration = field(default_factory=dict)
    """Tests of balance that it has passed, and that a pool must pass again."""
    baseline: float
    people: int

    def doubted(self, bias: float, source: str) -> Self:
        """With how far off it may be, for a reason that does not reach the placebos."""
        return replace(self, placebos={**self.placebos, source: Placebos.bias(bias)})

    def per(self, awards: float, variance: float) -> Self:
        """For one award, where the groups differ by so many `awards`, with that `variance`."""
        estimate = self.estimate / awards
        return replace(
            self,
            estimate=estimate,
            variance=(self.variance + estimate**2 * variance) / awards**2,
            placebos=scaled(self.placebos, 1 / awards),
        )

    def effect(self, outcome: str) -> Effect:
        return Effect.wald(
            outcome,
            self.estimate,
            np.sqrt(self.variance),
            np.sqrt(variance_of(self.placebos)),
            placebos={**self.placebos, **self.checks},
            freedom=self.people - 1,
            baseline=max(self.baseline, 0.0),
            people=self.people,
        )
