"""Functions that Numba compiles when they are first called, once for all processes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial, update_wrapper
from pathlib import Path
from threading import Lock
from time import monotonic, sleep
from typing import Any

_PATIENCE = 30.0  # seconds: a process that takes longer over one function has been suspended

_making = Lock()


class Compiled:
    """Stands for a Numba dispatcher, so that an import loads no Numba and touches no cache."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        update_wrapper(self, function)
        self._make = partial(_dispatcher, function, options)
        self._made: Any = None

    @property
    def dispatcher(self) -> Any:
        if self._made is None:
            with _making:
                self._made = self._made or self._make()
        return self._made

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        """Numba reads a callee's type and options, so compiled functions can call each other."""
        if name.startswith("__") or name == "dispatcher":
            raise AttributeError(name)
        return getattr(self.dispatcher, name)

    def __reduce__(self) -> Any:
        return self.dispatcher.__reduce__()


def start_numba() -> None:
    """Pay now for the set-up that Numba does at its first call."""
    Compiled(lambda: None, {})()


@contextmanager
def on_compiling(act: Callable[[], object]) -> Iterator[None]:
    """Inside this block, `act` whenever a function is missing from a cache that could hold it."""
    with _listening("numba:compile", lambda data: data["dispatcher"].stats.cache_path and act()):
        yield


def between_writes(act: Callable[[], object]) -> None:
    """`act` soon, on any thread and perhaps twice, at a moment when no cache is being written.

    Numba writes an index before its code, so an exit between the two could revive outdated code.
    """
    with _listening("numba:run_pass", lambda _: act()):
        from numba.core.compiler_lock import global_compiler_lock

        with global_compiler_lock:
            act()


@contextmanager
def _listening(kind: str, hear: Callable[[Any], object]) -> Iterator[None]:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            hear(started.data)

        def on_end(self, _ended: Any) -> None: ...

    with event.install_listener(kind, Listener()):
        yield


def _dispatcher(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    from numba import njit

    make: Any = partial(
        njit, function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    try:
        made = make(cache=True)
    except RuntimeError:  # neither the installation nor the home folder can be written to
        return make()
    if made is not function:  # as it is under NUMBA_DISABLE_JIT
        name = f"{function.__module__}.{function.__name__}.lock"
        made.compile = partial(_in_turn, made.compile, Path(made.stats.cache_path, name))
    return made


def _in_turn(compile_: Callable[[Any], Any], claim: Path, signature: Any) -> Any:
    """Load or compile a function while no other process does.

    So none repeats another's work, or reads its cache half written. While one thread waits for a
    function, the others can compile theirs.
    """
    from filelock import FileLock, Timeout
    from numba.core.compiler_lock import global_compiler_lock

    deadline = monotonic() + _PATIENCE
    while True:
        with global_compiler_lock, ExitStack() as held:
            try:
                held.enter_context(FileLock(claim, blocking=False, is_singleton=True))
                taken = False
            except (OSError, NotImplementedError) as error:  # some file systems have no locks
                taken = isinstance(error, Timeout)
            if not taken or monotonic() > deadline:
                return compile_(signature)
        sleep(0.02)
