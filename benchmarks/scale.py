"""The largest inputs, through the command line: time, peak memory and growth."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import dumps
from benchmarks.large_site import write_site
from benchmarks.timing import EARNEST, apart, command

Rows = Iterator[dict[str, Any]]


def large_dump(folder: Path, megabytes: int = 10_000) -> Rows:
    dump, store = apart(dumps.write_folder, folder / "dump", megabytes), folder / "dump-store"
    cost = command(EARNEST, "import", dump, "-o", store)
    yield {"XML, MB": _megabytes(dump), "store, MB": _megabytes(store), **cost._asdict()}
    shutil.rmtree(dump)


def every_badge(folder: Path, fractions: tuple[float, ...] = (0.1, 1.0)) -> Rows:
    """`earnest badges`, from the store of a site that is some fraction of Stack Overflow."""
    for fraction in fractions:
        store, out = folder / f"site-{fraction}", folder / f"badges-{fraction}"
        if not store.exists():
            apart(write_site, store, fraction)
        cost = command(EARNEST, "badges", store, "-o", out)
        tested = pl.read_csv(out / "badges.csv").filter(pl.col("verdict") != "untestable")
        sizes = {"store, MB": _megabytes(store), "output, MB": _megabytes(out)}
        yield {"fraction": fraction, "tested": len(tested), **sizes, **cost._asdict()}
        shutil.rmtree(out)


def _megabytes(folder: Path) -> int:
    return round(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6)
