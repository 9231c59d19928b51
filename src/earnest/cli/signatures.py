"""Typer builds a command's options from its signature, so shared options are added to that."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

Command = Callable[..., None]


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def with_parameters(command: Command, parameters: Iterable[inspect.Parameter]) -> Command:
    """Give a command this signature. Each parameter is passed by name, so any order will do."""
    merged = [each.replace(kind=max(each.kind, each.KEYWORD_ONLY)) for each in parameters]
    command.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in merged}
    return command
