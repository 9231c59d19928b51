"""Work on a Dask cluster.

Everything reaches the workers as a task, never as scattered data. The scheduler therefore knows
how every value was made, and makes it again when the worker that held it dies.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Any, Generic
from uuid import uuid4

from earnest.errors import InputError
from earnest.execution.executors import Item, Message, Resident, Result, Shard, State, in_order
from earnest.version import __version__

_PATIENCE = 30  # seconds to wait for a first worker


class _Sealed:
    """Keeps Dask from looking inside a value, where it would take tuples and lists for graphs."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unseal(sealed: _Sealed) -> Any:
    return sealed.value


def _call(sealed: _Sealed) -> Any:
    function, item = sealed.value
    return function(item)


def _step(shard: Any, before: tuple[Any, Any], order: tuple[Any, Any]) -> Any:
    function, message = order
    return function(shard, before[0], message)


def _reply(outcome: tuple[Any, Any]) -> Any:
    return outcome[1]


def _view(folder: Path) -> tuple[bool, str]:
    """Another version of Polars may not read this one's lazy frames."""
    return os.access(folder, os.R_OK), version("polars")


class Cluster:
    """The workers of a Dask scheduler. They need the same release of Earnest."""

    def __init__(self, client: Any) -> None:
        self._client = client
        threads = client.nthreads()
        # Round by round, so that a few shards spread over machines before they share one.
        self.seats: list[str] = [
            address
            for turn in range(max(threads.values()))
            for address in sorted(threads)
            if turn < threads[address]
        ]
        self.workers = len(self.seats)

    def submit(
        self, name: str, function: Callable[..., Any], *arguments: Any, at: str | None = None
    ) -> Any:
        """A future, worked out on the worker `at` for as long as that one lives."""
        place = {"workers": [at], "allow_other_workers": True} if at else {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, key=f"{name}-{uuid4().hex}", **place)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return in_order(
            lambda item: self.submit("map", _call, _Sealed((function, item))),
            items,
            2 * self.workers,
        )

    def keep(self, shards: Sequence[Shard], states: Iterable[State]) -> Resident[Shard, State]:
        return _OnWorkers(self, shards, states)

    def sees(self, folder: Path) -> bool:
        return set(self._client.run(_view, folder).values()) == {_view(folder)}


class _OnWorkers(Generic[Shard, State]):
    def __init__(self, cluster: Cluster, shards: Sequence[Shard], states: Iterable[State]) -> None:
        self._cluster = cluster
        self._homes = [home for home, _ in zip(cycle(cluster.seats), shards)]
        self._shards = self._send(shards)
        self._outcomes = self._send((state, None) for state in states)

    def _send(self, values: Iterable[Any]) -> list[Any]:
        return [
            self._cluster.submit("shard", _unseal, _Sealed(value), at=home)
            for value, home in zip(values, self._homes, strict=True)
        ]

    def advance(
        self, function: Callable[[Shard, State, Message], tuple[State, Result]], message: Message
    ) -> Iterator[Result]:
        submit = self._cluster.submit
        order = submit("message", _unseal, _Sealed((function, message)))
        self._outcomes = [
            submit("step", _step, shard, before, order, at=home)
            for shard, before, home in zip(self._shards, self._outcomes, self._homes, strict=True)
        ]
        replies = [
            submit("reply", _reply, outcome, at=home)
            for outcome, home in zip(self._outcomes, self._homes, strict=True)
        ]
        return (reply.result() for reply in replies)

    def states(self) -> list[State]:
        return [outcome.result()[0] for outcome in self._outcomes]


@contextmanager
def connected(cluster: Any) -> Iterator[Cluster]:
    """Use a Dask client, which is left open, or connect to a scheduler's address."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "A cluster needs Dask: install Earnest with its `cluster` extra."
        ) from None
    dask: Any = distributed
    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, dask.Client):
            try:
                client = stack.enter_context(dask.Client(cluster, set_as_default=False))
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {cluster!r}: {error}") from error
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(
                "The Dask scheduler has no workers. Start some with `dask worker ADDRESS`."
            ) from None
        _check_versions(client)
        yield Cluster(client)


def _check_versions(client: Any) -> None:
    """Another release could sample differently, and nothing would show it."""

    # Nested, so that it is sent whole and runs even on a worker that lacks this package.
    def installed() -> str:
        from importlib.metadata import distributions

        return next((found.version for found in distributions(name="earnest")), "no release")

    for address, found in client.run(installed, on_error="ignore").items():
        if found != __version__:
            raise InputError(
                f"The worker at {address} has {found} of Earnest, and this machine {__version__}. "
                "Install the same release on every worker."
            )
