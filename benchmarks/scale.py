"""The largest inputs, through the command line: time, peak memory and growth."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import dumps
from benchmarks.features import SEED
from benchmarks.timing import EARNEST, apart, command
from earnest.simulate import simulate_community

Rows = Iterator[dict[str, Any]]
_USERS_A_PART = 50_000


def large_dump(folder: Path, megabytes: int = 10_000) -> Rows:
    dump, store = apart(dumps.write_folder, folder / "dump", megabytes), folder / "dump-store"
    cost = command(EARNEST, "import", dump, "-o", store)
    yield {"XML, MB": _megabytes(dump), "store, MB": _megabytes(store), **cost._asdict()}
    shutil.rmtree(dump)


def many_actions(folder: Path, millions: tuple[int, ...] = (20, 200)) -> Rows:
    previous = None
    for size in millions:
        plain, store = folder / f"actions-{size}", folder / f"actions-{size}-store"
        counts = apart(_write_actions, plain, size * 10**6)
        command(EARNEST, "import", plain, "-o", store)
        cost = command(EARNEST, "badges", store, "-o", folder / f"badges-{size}")
        growth = cost.seconds / previous if previous else None
        yield counts | {"store, MB": _megabytes(store), **cost._asdict(), "growth": growth}
        previous = cost.seconds
        shutil.rmtree(plain)


def _write_actions(folder: Path, actions: int) -> dict[str, int]:
    """One community with a working badge, simulated in parts until it has enough actions."""
    parts, counts = folder / "parts", {"actions": 0, "users": 0, "awards": 0}
    parts.mkdir(parents=True)
    part = 0
    while counts["actions"] < actions:
        community = simulate_community(
            users=_USERS_A_PART, share=0.3, seed=SEED, part=part
        ).community
        for name in counts:
            table = community.tables[name].collect()
            table = table.select(each.name for each in table if each.null_count() < len(each))
            table.write_parquet(parts / f"{name}-{part}.parquet", compression="lz4")
            counts[name] += len(table)
        part += 1
    for name in counts:
        pl.scan_parquet(parts / f"{name}-*.parquet").sink_parquet(
            folder / f"{name}.parquet", compression="lz4"
        )
    community.badges.select("badge", "action", "threshold").sink_parquet(folder / "badges.parquet")
    shutil.rmtree(parts)
    return counts


def _megabytes(folder: Path) -> int:
    return round(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6)
