"""Who was moved, and who would be."""

from collections.abc import Callable
from dataclasses import dataclass

from earnest.arrays import Floats, Ints


@dataclass(frozen=True)
class Features:
    """The covariates x_u: of everyone on the roster, unless they were asked for by user."""

    names: tuple[str, ...]
    values: Floats
    """Shape (users, features). A row with any NaN is an incomplete record."""


FeatureSource = Callable[[Ints, Floats], Features]
"""Gives a row of features for each user, as they were at the moment given with them."""
