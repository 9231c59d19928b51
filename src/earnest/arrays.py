"""Array types, and the one way that hot loops are compiled."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from earnest.compiling import Compiled

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Ragged:
    """User `u` acted at `times[offsets[u]:offsets[u + 1]]`, in days since 1970, ascending."""

    offsets: Ints
    times: Floats
    amounts: Floats | None = None

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def days(self) -> Floats:
        """The calendar day of each action."""
        return np.floor(self.times)


def compiled(function: Function, **options: Any) -> Function:
    """Compile with Numba at the first call: cached on disk, and free of the GIL."""
    return cast(Function, Compiled(function, options))
