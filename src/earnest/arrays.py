"""Array types, and the one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """Compile with Numba: cached on disk, and free of the GIL so that threads run side by side."""
    from numba import njit

    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))
