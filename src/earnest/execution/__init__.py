"""Maps work over shards: threads here, Dask on a cluster."""

from earnest.execution.executors import Executor, executor
from earnest.execution.progress import shown_on, step

__all__ = ["Executor", "executor", "shown_on", "step"]
