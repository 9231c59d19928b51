"""One score's mean, against a curve through the scores around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.arrays import Bools, Floats
from earnest.badges.designs.conferred.contrast import Contrast, Elsewhere
from earnest.badges.findings import curve
from earnest.badges.inference import FEWEST_PLACEBOS, LEVEL
from earnest.badges.inference.calibration import Placebos
from earnest.badges.inference.cells import Cells

_NEIGHBOURS = 5  # scores on each side, or half the threshold if that is more


def highest(threshold: int) -> int:
    """The last neighbour of the last placebo."""
    return threshold + 3 * _bandwidth(threshold)


def _bandwidth(threshold: int) -> int:
    return max(_NEIGHBOURS, threshold // 2)


@dataclass(frozen=True)
class Levels:
    """`count` cells by score for the badge's own posts, and then any for a wider badge's."""

    cells: Cells
    threshold: int
    count: int
    fewest: int

    def departure(self, score: int | None = None) -> tuple[float, float] | None:
        """The threshold's mean, or a placebo's, less the curve; and the variance of that."""
        weights = self._weights(score or self.threshold, curved=not self._one_sided)
        return None if weights is None else self.cells.contrast(weights)

    def contrast(self) -> Contrast | None:
        found, people = self.departure(), int(self.cells.people[self.threshold])
        placebos = self._placebos()
        if not found or people < self.fewest or len(placebos) < FEWEST_PLACEBOS:
            return None
        return Contrast(
            estimate=found[0],
            variance=found[1],
            placebos={"scores": Placebos.at(placebos), "bend": Placebos.at(self._bend())},
            baseline=self.cells.raw[self.threshold] - found[0],
            people=people,
        )

    def curve(self) -> pl.DataFrame:
        """Each score's departure, in points."""
        found = {**self._placebos(), 0: self.departure() or (0.0, 0.0)}
        offsets = np.array([*found], float)
        estimates, variances = np.array([*found.values()]).T
        margin = -100 * ndtri(LEVEL / 2) * np.sqrt(variances)
        rows = curve("vote", offsets, 100 * estimates, 0 * margin, -margin, margin)
        return rows.filter(pl.col("offset") <= _bandwidth(self.threshold)).sort("offset")

    @cached_property
    def _usable(self) -> Bools:
        seen = (self.cells.sizes.reshape(-1, self.count) > 0).all(axis=0)
        return np.asarray(seen & (np.arange(self.count) != self.threshold))

    @cached_property
    def _one_sided(self) -> bool:
        return not self._usable[: self.threshold].any()

    def _weights(self, score: int, curved: bool) -> Floats | None:
        """The curve is a line or a parabola in the log score, fitted on the threshold's sides."""
        distance = np.arange(self.count) - score
        near = self._usable & (distance != 0) & (np.abs(distance) <= _bandwidth(self.threshold))
        near = np.flatnonzero(near & ((distance > 0) | (not self._one_sided)))
        sizes, parts = self.cells.sizes.reshape(-1, self.count), []
        if len(near) <= 2 + curved or not sizes[:, score].all():
            return None
        design = np.vander(np.log(near / score), 2 + curved, increasing=True)
        for sign, votes in zip((1, -1), sizes, strict=False):
            root, weights = np.sqrt(votes[near]), np.zeros(self.count)
            weights[near], weights[score] = -np.linalg.pinv(design * root[:, None])[0] * root, 1
            parts.append(sign * weights)
        return np.concatenate(parts)

    def _bend(self) -> Elsewhere:
        """A line that is drawn out to the threshold errs by as much as a parabola would differ."""
        line, parabola = (self._weights(self.threshold, curved) for curved in (False, True))
        if not self._one_sided or line is None or parabola is None:
            return {}
        return {0: self.cells.contrast(line - parabola)}

    def _placebos(self) -> Elsewhere:
        width = _bandwidth(self.threshold)
        scores = np.flatnonzero(self._usable).tolist()
        near = (each for each in scores if -width <= each - self.threshold <= 2 * width)
        return {each - self.threshold: found for each in near if (found := self.departure(each))}
