"""Where work runs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Shard = TypeVar("Shard")
State = TypeVar("State")
Message = TypeVar("Message")


class Resident(Protocol[Shard, State]):  # type: ignore[misc]
    """Shards that stay where they are worked on, each with a state that moves on in steps."""

    def advance(
        self, function: Callable[[Shard, State, Message], tuple[State, Result]], message: Message
    ) -> Iterator[Result]:
        """Replace each state by what `function` makes of it, and yield the replies in order.

        Only `message` and the replies travel. `function` must leave its arguments unchanged, so
        that a lost state can be made again. Take every reply before the next step.
        """
        ...

    def states(self) -> list[State]:
        """Bring the current states here."""
        ...


class Executor(Protocol):
    """Runs picklable functions on picklable items, on this machine or on a cluster."""

    workers: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in the order of `items`, which are drawn only as workers come free."""
        ...

    def keep(self, shards: Sequence[Shard], states: Iterable[State]) -> Resident[Shard, State]:
        """Hand each shard and its first state to a worker, to keep."""
        ...

    def sees(self, folder: Path) -> bool:
        """Whether every worker can run a lazy frame that scans files in this folder."""
        ...


def in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Iterator[Any]:
    """The results of the futures that `submit` makes, with at most `ahead` of them waiting."""
    running: deque[Any] = deque()
    for item in items:
        running.append(submit(item))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


class Threads:
    """Threads of this process: Numba, NumPy and Polars all release the GIL."""

    def __init__(self, pool: ThreadPoolExecutor, workers: int) -> None:
        self._pool = pool
        self.workers = workers

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return in_order(lambda item: self._pool.submit(function, item), items, 2 * self.workers)

    def keep(self, shards: Sequence[Shard], states: Iterable[State]) -> Resident[Shard, State]:
        return _InMemory(self, shards, list(states))

    def sees(self, folder: Path) -> bool:
        return True


class _InMemory(Generic[Shard, State]):
    def __init__(self, threads: Threads, shards: Sequence[Shard], states: list[State]) -> None:
        self._threads = threads
        self._shards = shards
        self._states = states

    def advance(
        self, function: Callable[[Shard, State, Message], tuple[State, Result]], message: Message
    ) -> Iterator[Result]:
        def one(index: int) -> Result:
            self._states[index], reply = function(self._shards[index], self._states[index], message)
            return reply

        return self._threads.map(one, range(len(self._shards)))

    def states(self) -> list[State]:
        return list(self._states)
