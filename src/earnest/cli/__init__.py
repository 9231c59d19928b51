"""The command line: arguments, progress and exit status around the public API.

Each command imports the library only when it runs, so that help is quick.
"""

import sys
from io import TextIOWrapper

import click

from earnest.cli import analyses, assign, preparing, process, reproduce, simulate
from earnest.cli.commands import Commands
from earnest.cli.progress import bars
from earnest.display import printable
from earnest.errors import InputError
from earnest.version import __version__


@click.group(
    cls=Commands,
    commands=[
        *analyses.COMMANDS,
        *preparing.COMMANDS,
        assign.assign,
        reproduce.group,
        simulate.group,
    ],
)
@click.version_option(__version__, message="earnest %(version)s")
def app() -> None:
    """Did a badge change what members did, and how much effort do contributions take?"""


def main() -> None:
    """Run a command. Exit status: 0 done, 2 bad input or usage, 1 anything else."""
    process.settle()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with bars():
            app(prog_name="earnest", max_content_width=100)
    except (InputError, OSError) as error:
        print(printable(f"earnest: {error}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
