"""Settings for a process that runs one command and ends."""

import atexit
import gc
import os
import sys

_own = False


def settle() -> None:
    """A program that has already loaded the libraries owns the process, and is left as it is."""
    global _own
    _own = "numpy" not in sys.modules
    if _own:
        gc.set_threshold(100_000)  # imports and Numba make millions of objects, and little garbage
        atexit.register(gc.freeze)  # or else Python takes half a second to collect them at its end
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin


def has_spare_core(workers: int | None) -> bool:
    """Whether the command may start a second process."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return _own and min(cores, workers or cores) > 1
