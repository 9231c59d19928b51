"""Progress of long steps. The library reports it; only the command line draws it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def step(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Announce a long step. Call what it yields, from any thread, with the amount just done."""
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda _amount: None)


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    """Send the steps that start inside this block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
