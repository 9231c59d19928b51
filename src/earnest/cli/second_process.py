"""A process that runs tasks for the command, and ends with it.

`multiprocessing` would leave its worker behind a killed command, and needs a guard in `__main__`.
"""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Lock
from typing import IO, Any, TypeVar

from earnest.cli.process import settle
from earnest.compiling import between_writes

Result = TypeVar("Result")

_SERVE = f"import sys; from {__name__} import serve; serve(sys.argv[1])"
_GRACE = 10  # seconds in which it must have ended by itself


class SecondProcess:
    """Started by its first task. It runs them in order, and prints nothing."""

    def __init__(self) -> None:
        self._courier = ThreadPoolExecutor(1)
        self._closing, self._lock = ExitStack(), Lock()
        self._child: Any = None

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        """Whatever goes wrong, in the task too, is a `BrokenExecutor`: run it here to see what."""
        with self._lock, suppress(OSError):
            self._child = self._child or self._start()
        # On the courier's thread this would crawl, as it would wait for the GIL at every table.
        packed = b""
        with suppress(Exception):
            packed = pickle.dumps(task)
        return self._courier.submit(self._run, packed)

    def dismiss(self) -> None:
        """Tell it to end, done or not."""
        if self._child:
            with suppress(OSError):
                self._child.stdin.close()

    def close(self) -> None:
        """Dismiss it, and wait until it has gone."""
        with self._closing, self._courier:
            self.dismiss()
            if self._child:
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(_GRACE)
                self._child.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        scratch = tempfile.TemporaryDirectory(prefix="earnest-", ignore_cleanup_errors=True)
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, self._closing.enter_context(scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        return self._closing.enter_context(child)

    def _run(self, task: bytes) -> Any:
        try:
            pickle.dump(task, self._child.stdin)
            self._child.stdin.flush()
            return pickle.load(self._child.stdout)
        except Exception as error:
            raise BrokenExecutor from error


def serve(scratch: str) -> None:
    """Run tasks until one fails, the command closes the pipe or dies, or the user interrupts."""
    settle()
    tempfile.tempdir = scratch
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tasks, results = _taken(0, "rb"), _taken(1, "wb")

    def leave() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    def run(task: bytes) -> None:
        try:
            pickle.dump(pickle.loads(task)(), results)
            results.flush()
        except BaseException:
            between_writes(leave)

    worker = ThreadPoolExecutor(1)
    try:
        while True:
            worker.submit(run, pickle.load(tasks))
    finally:
        between_writes(leave)


def _taken(stream: int, mode: str) -> IO[bytes]:
    """A standard stream, put out of reach of libraries that would print to it or probe it."""
    own = os.fdopen(os.dup(stream), mode)
    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    return own
