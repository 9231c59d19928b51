"""Maps work over shards: threads here, Dask on a cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from earnest.execution.cluster import connected
from earnest.execution.executors import Executor, Threads
from earnest.execution.progress import shown_on, step
from earnest.options.running import Threaded

__all__ = ["Executor", "executor", "shown_on", "step"]


@contextmanager
def executor(workers: int | None = None, cluster: Any = None) -> Iterator[Executor]:
    """Threads (by default one per core), or the Dask `cluster`: an address or a client."""
    if cluster is not None:
        with connected(cluster) as remote:
            yield remote
        return
    count = Threaded(workers=workers).workers or os.cpu_count() or 1
    pool = ThreadPoolExecutor(count)
    try:
        yield Threads(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)
