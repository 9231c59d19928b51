"""The command line: arguments, progress and exit status around the public API."""

import sys
from importlib import import_module
from io import TextIOWrapper
from pkgutil import iter_modules

from earnest.cli import commands
from earnest.cli.app import app
from earnest.cli.progress import bars
from earnest.display import printable
from earnest.errors import InputError

for _module in iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")


def main() -> None:
    """Run a command. Exit status: 0 done, 2 bad input or usage, 1 anything else."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with bars():
            app(prog_name="earnest")
    except InputError as error:
        print(printable(f"earnest: {error}"), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(printable(f"earnest: {error}"), file=sys.stderr)
        sys.exit(1)
