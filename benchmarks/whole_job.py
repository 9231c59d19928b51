"""Times a whole `earnest report` against another checkout. Use an otherwise idle machine.

python -m benchmarks.whole_job DATA OTHER [--repeats N] [--command effort]
"""

import argparse
import compileall
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.timing import Cost, command, show

COMMUNITIES = ("beer-2020.7z", "discourse-forum")
_PROGRAM = Path(".venv/bin/earnest")  # each checkout runs with the libraries that it pins


def cost(checkout: Path, cache: Path, *words: object) -> Cost:
    """One command of that checkout, whose compiled code is in `cache` and nowhere else."""
    with tempfile.TemporaryDirectory() as folder:
        return command("env", f"NUMBA_CACHE_DIR={cache}", checkout / _PROGRAM, *words, "-o", folder)


def measure(data: Path, other: Path, verb: str, repeats: int) -> Iterator[dict[str, Any]]:
    """The first run, with nothing compiled, and the best of `repeats` later ones."""
    checkouts = {"this": Path(__file__).parents[1], "other": other}
    for checkout in checkouts.values():
        compileall.compile_dir(checkout / "src", quiet=1)  # to bytecode, as an installation does
    for community in COMMUNITIES:
        with tempfile.TemporaryDirectory() as caches:
            # In turns, so that a change in the machine's load falls on both.
            first, *later = (
                [
                    cost(checkout, Path(caches, name), verb, data / community)
                    for name, checkout in checkouts.items()
                ]
                for _ in range(1 + repeats)
            )
        for run, (own, others) in (("first", first), ("warm", map(min, zip(*later, strict=True)))):
            yield {
                "community": community,
                "run": run,
                "seconds": own.seconds,
                "other_seconds": others.seconds,
                "times_as_fast": others.seconds / own.seconds,
                "megabytes": round(own.megabytes),
                "other_megabytes": round(others.megabytes),
            }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.whole_job", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real communities")
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--repeats", type=int, default=2, help="warm runs of each (default: 2)")
    parser.add_argument("--command", default="report", choices=("report", "effort"))
    given = parser.parse_args()
    if not (given.other / _PROGRAM).exists():
        parser.error(f"run `make .venv/core` in {given.other} first")
    if given.repeats < 1:
        parser.error("--repeats must be at least 1")
    show(given.command, measure(given.data, given.other, given.command, given.repeats))


if __name__ == "__main__":
    main()
