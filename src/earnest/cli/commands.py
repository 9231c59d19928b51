"""Commands whose flags are the fields of option classes."""

from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from earnest.addresses import without_passwords
from earnest.errors import InputError
from earnest.options.base import Options, alternatives

SOURCE = click.Argument(["source"])  # as text, since a Path would spoil an address
OUTPUT = click.Option(
    ["--output", "-o"], type=Path, required=True, metavar="DIR", help="Folder to write."
)


class Commands(click.Group):
    """Click quotes an argument that it did not expect, and that may be a database's address."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if (masked := without_passwords(error.format_message())) == error.format_message():
                raise
            raise click.UsageError(masked, error.ctx) from None


def command(
    *own: click.Parameter, name: str | None = None, **groups: type[Options]
) -> Callable[[Callable[..., None]], click.Command]:
    """The function gets its `own` parameters, and under each keyword a checked `Options`."""
    declared = {
        each.name: _flag(group, each)
        for group in groups.values()
        for each in fields(group)
        if each.metadata.get("flag", True)
    }

    def make(function: Callable[..., None]) -> click.Command:
        def run(**arguments: Any) -> None:
            given = {key: arguments.pop(key) for key in declared}
            given = {key: value for key, value in given.items() if value not in (None, ())}
            for keyword, group in groups.items():
                arguments[keyword] = group(**{k: given[k] for k in group.defaults() if k in given})
            function(**arguments)

        flags = [*own, *declared.values()]
        return click.Command(
            name or function.__name__, callback=run, params=flags, help=function.__doc__
        )

    return make


def _flag(group: type[Options], field: Field[Any]) -> click.Option:
    """A flag that is None unless given. Checking its value is left to the class."""
    about, flag, kind = field.metadata, group.flag(field.name), alternatives(field.type)[0]
    default, origin = about.get("unset", about["default"]), get_origin(kind)
    if repeatable := origin in (tuple, Mapping):
        kind = get_args(kind)[0]
    if kind is bool:
        flag += f"/--no-{flag[2:]}"
    choices = "|".join(get_args(kind)) if get_origin(kind) is Literal else None
    shown = ", ".join(map(str, default)) if isinstance(default, tuple) else default
    return click.Option(
        [flag, field.name],
        type=kind if kind in (bool, int, float) else str,
        default=None,
        multiple=repeatable,
        metavar=about["metavar"] or choices,
        help=about["help"]
        + " Repeatable." * repeatable
        + f"  [default: {shown}]" * (shown not in (None, {}) and shown is not False),
        callback=_pairs if origin is Mapping else None,
    )


def _pairs(_: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> Any:
    pairs = [each.partition("=") for each in given]
    for name, sign, _value in pairs:
        if not sign:
            form = (flag.metavar or "").rpartition("]")[2]
            raise InputError(f"{flag.opts[0]} takes {form}, not {without_passwords(name)!r}.")
    return {name.strip().lower(): value.strip() for name, _, value in pairs} or None
