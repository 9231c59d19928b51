"""Means of groups of moments, made comparable by regression on what came before them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from earnest.arrays import Floats, Ints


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
        seen = ~np.isnan(values)
        values, cell, person, covariates = values[seen], cell[seen], person[seen], covariates[seen]
        person = np.unique(person, return_inverse=True)[1]
        sizes, rows = np.bincount(cell, minlength=cells), np.arange(len(cell))
        averaging = coo_array((1 / sizes[cell], (cell, rows)), (cells, len(cell))).tocsr()

        def regress(columns: Floats) -> tuple[Floats, Floats, Floats, Floats]:
            centres = np.asarray(averaging @ columns)
            within = columns - centres[cell]
            inverse = np.linalg.pinv(within.T @ within, rcond=1e-11, hermitian=True)
            return centres, within, inverse, inverse @ (within.T @ values)

        # Shares level off and counts multiply, so the straight fit's own powers join the columns.
        index = covariates @ regress(covariates)[-1]
        index = (index - index.sum() / max(len(cell), 1)) / (np.ptp(np.append(index, 0)) or 1)
        centres, within, inverse, slopes = regress(
            np.column_stack([covariates, index**2, index**3])
        )
        raw = np.asarray(averaging @ values)
        residuals = values - raw[cell] - within @ slopes
        centres -= sizes @ centres / max(len(cell), 1)
        people = person.max(initial=0) + 1
        own = coo_array((residuals / sizes[cell], (person, cell)), (people, cells)).tocsc()
        # Each person also sways the slopes, and so every mean that they adjust.
        scores = coo_array((residuals, (person, rows)), (people, len(cell))).tocsr() @ within
        sway = inverse @ centres.T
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
        """
        alike = self.variance * np.sum(weights**2 / np.maximum(self.sizes, 1))
        unseen = np.sum((1.5 * weights / np.maximum(self.people, 1)) ** 2)
        variance = np.max([weights @ self.covariance @ weights, alike, unseen])
        return float(weights @ self.means), float(variance)
