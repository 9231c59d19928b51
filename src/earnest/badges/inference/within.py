"""Weighted least squares in which each person has their own level."""

import numpy as np

from earnest.arrays import Floats, Ints


class Within:
    """The design, of shape (rows, terms), is centred in place."""

    def __init__(self, person: Ints, weights: Floats, design: Floats) -> None:
        self.person, self.weights, self.design = person, weights, design
        self.totals = np.maximum(np.bincount(person, weights), 1)[person]
        for column in design.T:
            column -= self.own_mean(column)
        # The ridge gives a term on which the data are silent a large error, in place of none.
        self._ridge = np.eye(design.shape[1])
        products = np.array([(weights * column) @ design for column in design.T])
        self._inverse = np.linalg.inv(products + self._ridge)

    def own_mean(self, values: Floats) -> Floats:
        """For each row, the mean over its person's."""
        return np.asarray(
            np.bincount(self.person, self.weights * values)[self.person] / self.totals
        )

    def slopes(self, values: Floats) -> Floats:
        return np.asarray(self._inverse @ ((self.weights * values) @ self.design))

    def residuals(self, values: Floats) -> Floats:
        return values - self.own_mean(values) - self.design @ self.slopes(values)

    def covariance(self, residuals: Floats) -> Floats:
        """Of the slopes, with people as the units."""
        weighted = self.weights * residuals
        scores = np.array([np.bincount(self.person, weighted * column) for column in self.design.T])
        return np.asarray(self._inverse @ (scores @ scores.T + self._ridge) @ self._inverse)
