"""Means of groups of moments, made comparable by regression on what came before them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from earnest.arrays import Floats, Ints, compiled


@dataclass(frozen=True, kw_only=True)
class Cells:
    sizes: Ints
    people: Ints
    raw: Floats
    means: Floats
    """As if every cell had the same covariates."""
    covariance: Floats
    """Of the means, with people as the units."""
    variance: float
    """Of one residual, over all cells."""

    @classmethod
    def of(cls, values: Floats, cell: Ints, person: Ints, covariates: Floats, cells: int) -> Self:
        """Values that are NaN were not observed."""
        seen = np.flatnonzero(~np.isnan(values))
        values, cell = values[seen], cell[seen]
        person, sizes = (
            np.unique(person[seen], return_inverse=True)[1],
            np.bincount(cell, None, cells),
        )
        people, total = person.max(initial=0) + 1, max(len(cell), 1)

        # Shares level off and counts multiply, so the straight fit's own powers join the columns.
        centres, within = _centred(covariates, seen, cell, sizes, 2)
        gram, moments = within.T @ within, values @ within
        straight = _inverse(gram) @ moments
        index = within @ straight + ((centres - sizes @ centres / total) @ straight)[cell]
        powers = np.vander(index / (np.ptp(np.append(index, 0)) or 1), 4)[:, :2]
        centres[:, -2:], powers = _centred(powers, np.arange(len(cell)), cell, sizes, 0)
        within[:, -2:] = powers
        gram[-2:], moments[-2:] = powers.T @ within, values @ powers
        gram[:, -2:] = gram[-2:].T
        inverse = _inverse(gram)
        slopes, raw = inverse @ moments, np.bincount(cell, values, cells) / np.maximum(sizes, 1)
        residuals = values - raw[cell] - within @ slopes
        centres -= sizes @ centres / total

        own = coo_array((residuals / sizes[cell], (person, cell)), (people, cells)).tocsc()
        # Each person also sways the slopes, and so every mean that they adjust.
        scores, sway = np.zeros((within.shape[1], people)).T, inverse @ centres.T
        _add_up(within.T, residuals, person, scores.T)
        both = (own.T @ scores) @ sway
        covariance = (own.T @ own).toarray() - both - both.T + sway.T @ (scores.T @ scores) @ sway
        freedom = max(len(cell) - int(np.count_nonzero(sizes)) - len(slopes), 1)
        return cls(
            sizes=sizes,
            people=np.diff(own.indptr),
            raw=raw,
            means=raw - centres @ slopes,
            covariance=covariance * len(cell) / freedom,
            variance=float(residuals @ residuals / freedom),
        )

    def contrast(self, weights: Floats) -> tuple[float, float]:
        """A weighted sum of the means, and its variance.

        A small cell in which nobody happens to act would seem exactly known, so the variance is
        never less than if all residuals were alike and independent, nor than the rule of three
        allows: what none of n people did, 3 in n may do.
        For a handful of people, the most that a share can vary serves instead.
        """
        alike = self.variance * np.sum(weights**2 / np.maximum(self.sizes, 1))
        people = np.maximum(self.people, 1)
        unseen = np.sum(weights**2 * np.minimum((1.5 / people) ** 2, 0.25 / people))
        variance = np.max([weights @ self.covariance @ weights, alike, unseen])
        return float(weights @ self.means), float(variance)


def _inverse(gram: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(gram, rcond=1e-11, hermitian=True), float)


def _centred(
    table: Floats, rows: Ints, cell: Ints, sizes: Ints, spare: int
) -> tuple[Floats, Floats]:
    """Each cell's mean of the `rows`, and the rows less that; with `spare` columns of zeros."""
    width = table.shape[1]
    centres, within = np.zeros((width + spare, len(sizes))), np.zeros((width + spare, len(rows)))
    _centre(np.ascontiguousarray(table.T), rows, cell, sizes, centres, within)
    return centres.T, within.T


@compiled
def _centre(
    columns: Floats, rows: Ints, cell: Ints, sizes: Ints, centres: Floats, within: Floats
) -> None:
    for column in range(len(columns)):
        for slot, row in enumerate(rows):
            centres[column, cell[slot]] += columns[column, row]
        for each in range(len(sizes)):
            centres[column, each] /= max(sizes[each], 1)
        for slot, row in enumerate(rows):
            within[column, slot] = columns[column, row] - centres[column, cell[slot]]


@compiled
def _add_up(columns: Floats, weights: Floats, group: Ints, totals: Floats) -> None:
    for column in range(len(columns)):
        for row, weight in enumerate(weights):
            totals[column, group[row]] += weight * columns[column, row]
