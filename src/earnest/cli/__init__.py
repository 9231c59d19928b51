"""The command line: arguments, progress and exit status around the public API."""

import sys
from importlib import import_module
from io import TextIOWrapper

from earnest.cli.app import app
from earnest.cli.progress import bars
from earnest.display import printable
from earnest.errors import InputError

# In the order of `earnest --help`. Each module registers its commands.
_COMMANDS = (
    "report",
    "demo",
    "inspect",
    "badges",
    "effort",
    "plan",
    "import_",
    "reproduce_effort",
    "reproduce_figures",
    "reproduce_study",
    "simulate_community",
    "simulate_paper",
)
for _name in _COMMANDS:
    import_module(f"earnest.cli.commands.{_name}")


def main() -> None:
    """Run a command. Exit status: 0 done, 2 bad input or usage, 1 anything else."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with bars():
            app(prog_name="earnest")
    except (InputError, OSError) as error:
        print(printable(f"earnest: {error}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
