"""What is known about each user, as numbers."""

from dataclasses import dataclass

from earnest.arrays import Floats


@dataclass(frozen=True)
class Features:
    """The covariates x_u of everyone on the roster."""

    names: tuple[str, ...]
    values: Floats
    """Shape (users, features). A row with any NaN is an incomplete record."""
