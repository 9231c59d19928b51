"""SOURCE and the options for reading it, shared by every command that takes a community."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

if TYPE_CHECKING:
    from earnest.community import Community


def _read(
    source: Annotated[Path, Argument(help="A dump, plain tables, or a store.")],
) -> "Community":
    from earnest.sources import load

    return load(source)


def takes_community(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, a `Community`, with the arguments that load one."""
    reading = inspect.signature(_read).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def run(**arguments: Any) -> None:
        community = _read(**{name: arguments.pop(name) for name in reading})
        command(community, **arguments)

    merged = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *reading.values())]
    run.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in merged}
    return run
