"""Progress bars on standard error."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from earnest.execution.progress import Advance, shown_on

if TYPE_CHECKING:
    from rich.progress import Progress


def bars() -> AbstractContextManager[None]:
    """Draw a bar for each long step inside this block, if a person is watching."""
    return shown_on(_bar) if sys.stderr.isatty() else nullcontext()


@cache
def _board() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Advance]:
    board = _board()
    task = board.add_task(label, total=total)
    board.start()
    try:
        yield lambda amount: board.advance(task, amount)
    finally:
        board.remove_task(task)
        if not board.tasks:
            board.stop()
