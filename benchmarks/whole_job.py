"""Times whole commands against another checkout. Use an otherwise idle machine.

python -m benchmarks.whole_job DATA OTHER [--repeats N] [--jobs effort]
"""

import argparse
import compileall
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import tables
from benchmarks.features import SEED
from benchmarks.timing import Cost, command, show
from earnest.options.paper import METHODS
from earnest.simulate import simulate_community

Jobs = dict[str, tuple[object, ...]]
"""The words of each command, under a name."""

COMMUNITIES = ("beer-2020.7z", "discourse-forum")
_PROGRAM = Path(".venv/bin/earnest")  # each checkout runs with the libraries that it pins


def on_real_sites(verb: str, data: Path, _: Path) -> Jobs:
    return {community: (verb, data / community) for community in COMMUNITIES}


def paper_methods(_: Path, folder: Path) -> Jobs:
    source = _simulated(folder, 20_000)
    return {method: ("badges", source, "--method", method) for method in METHODS}


def many_names(_: Path, folder: Path) -> Jobs:
    """Beside each action is another, which has one name or any of 5,000."""
    jobs: Jobs = {}
    for names in (1, 5_000):
        source = _simulated(folder / str(names), 2_000)
        actions = pl.read_parquet(file := source / "actions.parquet")
        others = actions.with_columns(action=pl.format("a{}", pl.int_range(pl.len()) % names))
        pl.concat([actions, others]).write_parquet(file)
        jobs[f"{names:,} other names"] = "badges", source
    return jobs


def _simulated(folder: Path, users: int) -> Path:
    community = simulate_community(users=users, share=0.3, features=1.0, seed=SEED).community
    return tables.write_community(community, folder, "parquet")


JOBS = {
    "report": partial(on_real_sites, "report"),
    "effort": partial(on_real_sites, "effort"),
    "paper": paper_methods,
    "names": many_names,
}


def cost(checkout: Path, cache: Path, *words: object) -> Cost:
    """One command of that checkout, whose compiled code is in `cache` and nowhere else."""
    with tempfile.TemporaryDirectory() as folder:
        return command("env", f"NUMBA_CACHE_DIR={cache}", checkout / _PROGRAM, *words, "-o", folder)


def measure(jobs: Jobs, other: Path, repeats: int) -> Iterator[dict[str, Any]]:
    """The first run, with nothing compiled, and the best of `repeats` later ones."""
    checkouts = {"this": Path(__file__).parents[1], "other": other}
    for checkout in checkouts.values():
        compileall.compile_dir(checkout / "src", quiet=1)  # to bytecode, as an installation does
    for job, words in jobs.items():
        with tempfile.TemporaryDirectory() as caches:
            # In turns, so that a change in the machine's load falls on both.
            first, *later = (
                [cost(checkout, Path(caches, name), *words) for name, checkout in checkouts.items()]
                for _ in range(1 + repeats)
            )
        for run, (own, others) in (("first", first), ("warm", map(min, zip(*later, strict=True)))):
            yield {
                "job": job,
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
    parser.add_argument("--jobs", default="report", choices=JOBS)
    given = parser.parse_args()
    if not (given.other / _PROGRAM).exists():
        parser.error(f"run `make .venv/core` in {given.other} first")
    if given.repeats < 1:
        parser.error("--repeats must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        jobs = JOBS[given.jobs](given.data, Path(folder))
        show(given.jobs, measure(jobs, given.other, given.repeats))


if __name__ == "__main__":
    main()
