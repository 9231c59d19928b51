"""The placebos as a null distribution for each holder's change of pace."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from earnest.arrays import Floats
from earnest.badges.designs.threshold.contrast import Contrast, MeanChange
from earnest.badges.inference.distributions import t_log_density
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.regression import clustered_mean

GRID_STEP = 0.05
GRID = np.arange(-400, 401) * GRID_STEP

_SPREAD_BIAS = 0.2  # by how much, relatively, the variance at awards and placebos may differ


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Changes along one mix of the measures, in standard deviations of the placebos."""

    contrast: Contrast
    mix: Floats
    mean_change: MeanChange
    awards: Floats
    scale: Floats
    """Per award: one standard deviation, in log pace."""
    placebos: Floats
    weights: Floats
    """Per placebo: makes their windows as long or short as those of the awards."""

    @cached_property
    def density(self) -> Floats:
        """The null density on `GRID`, with a trace of heavy tails: no change is impossible."""
        people = len(np.unique(self.contrast.placebos.windows.person))
        width = min(0.8, max(0.15, people**-0.2))
        # Smoothing adds variance, so the points are first drawn in by as much.
        points = np.clip(self.placebos * np.sqrt(1 - width**2), GRID[0], GRID[-1])
        bins = np.round((points - GRID[0]) / GRID_STEP).astype(np.int64)
        counts = np.bincount(bins, self.weights / self.weights.sum(), len(GRID))
        smooth = gaussian_filter1d(counts, width / GRID_STEP, truncate=6) / GRID_STEP
        tails = np.exp(t_log_density(np.asarray(GRID[:, None], float), np.eye(1), 3))
        return np.asarray(0.99 * np.asarray(smooth) + 0.01 * tails)

    @cached_property
    def variance_error(self) -> float:
        """How uncertain the placebos' variance is, with people as the units."""
        windows = self.contrast.placebos.windows
        return float(
            np.linalg.norm(clustered_mean(self.placebos**2, self.weights, windows.person)[1])
        )

    @cached_property
    def misfit(self) -> float:
        """By how much one density fails to fit every kind of placebo: chi-square per window."""
        placebos = self.contrast.placebos
        traits = placebos.windows.level, placebos.slowness, placebos.information
        kind = sum(2**bit * (trait > np.median(trait)) for bit, trait in enumerate(traits))
        edges = np.quantile(self.placebos, [0.05, 0.15, 0.35, 0.65, 0.85, 0.95])
        counts = np.bincount(kind * 7 + np.searchsorted(edges, self.placebos), minlength=56)
        table = counts.reshape(8, 7)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        chi_square = np.sum((table - expected) ** 2 / np.maximum(expected, 1))
        return max(0.0, float(chi_square - 2 * 42) / len(self.placebos))

    def p_values(self) -> Floats:
        """Per award: how often a placebo changes as much, in either direction.

        Real people are a little more erratic at the award than later in life, where most placebos
        lie. The awards show by how much: all of them, or if they lean one way, the other side.
        """
        leaning = abs(self.mean_change.mean) > 2 * self.mean_change.error
        unmoved = self.awards[self.awards * self.mean_change.mean * leaning <= 0]
        wider = max(1.0, np.sqrt(np.sum(unmoved**2) / max(len(unmoved), 1)))
        wider = min(wider, 1 + _SPREAD_BIAS)
        order = np.argsort(np.abs(self.placebos))
        beyond = np.append(np.cumsum(self.weights[order][::-1])[::-1], 0.0)
        # The small allowance keeps rounding noise from ranking people whose pace never varies.
        rank = np.searchsorted(np.abs(self.placebos)[order], np.abs(self.awards) / wider - 0.01)
        return np.asarray((beyond[rank] + self.weights.mean()) / (beyond[0] + self.weights.mean()))

    def spread(self, outcome: str, weight: float) -> Effect:
        """Whether changes at the award are larger than at placebos, though they may cancel."""
        squares = self.awards**2
        error = np.sqrt(max(squares.var(), 2.0) / len(squares) + self.variance_error**2)
        excess, people = float(squares.mean() - 1), len(squares)
        more = {"baseline": 1.0, "people": people, "weight": weight}
        return Effect.wald(outcome, excess, error, _SPREAD_BIAS, side=1, **more)


def standardise(contrast: Contrast, mix: Floats) -> Scores:
    awards, placebos = contrast.awards, contrast.placebos
    award_scale, placebo_scale = contrast.spread(mix, by_pace=True)
    edges = np.unique(np.quantile(awards.information, [0.1, 0.25, 0.5])) * (1 - 1e-9)
    wanted = np.bincount(np.searchsorted(edges, awards.information), minlength=len(edges) + 1)
    classes = np.searchsorted(edges, placebos.information)
    present = np.bincount(classes, minlength=len(edges) + 1)
    weights = ((wanted + 1) / (present + 20))[classes]

    change = placebos.change @ mix
    centre = np.average(change, weights=weights / placebo_scale)
    null = (change - centre) / placebo_scale
    width = max(np.sqrt(np.average(null**2, weights=weights)), 0.5)
    return Scores(
        contrast=contrast,
        mix=mix,
        mean_change=contrast.mean_change(mix),
        awards=(awards.change @ mix - centre * bool(contrast.layout.crossing))
        / (award_scale * width),
        scale=award_scale * width,
        placebos=null / width,
        weights=weights,
    )
