"""The tree of commands."""

from typing import Annotated

import typer

from earnest.version import __version__


def _group(text: str) -> typer.Typer:
    return typer.Typer(
        help=text,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
        no_args_is_help=True,
    )


app = _group("Did a badge change what members did, and how much effort do contributions take?")
simulate = _group("Write a community whose truth is known, as plain tables.")
reproduce = _group("Reproduce the figures and tables of the two papers.")
app.add_typer(simulate, name="simulate")
app.add_typer(reproduce, name="reproduce")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"earnest {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass
