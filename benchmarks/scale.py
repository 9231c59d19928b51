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


def every_badge(folder: Path) -> Rows:
    """`earnest badges`, from the store of a site as large as Stack Overflow."""
    store, out = folder / "site", folder / "site-badges"
    yield apart(write_site, store)
    cost = command(EARNEST, "badges", store, "-o", out)
    verdicts = pl.read_csv(out / "badges.csv")["verdict"].value_counts(sort=True)
    sizes = {"store, MB": _megabytes(store), "output, MB": _megabytes(out)}
    yield dict(verdicts.rows()) | sizes | cost._asdict()


def _megabytes(folder: Path) -> int:
    return round(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6)
