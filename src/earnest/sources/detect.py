"""Tells a store, a dump and plain tables apart, and reads each."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from earnest.community import Community, ReadOptions
from earnest.community.options import INPUT_TABLES
from earnest.community.store import FIRST_FILES, is_store, open_store, save
from earnest.errors import InputError
from earnest.execution import executor
from earnest.folders import check_writable, publish
from earnest.sources.catalogue import Own
from earnest.sources.plain import read_plain
from earnest.sources.stackexchange import Dump, find_dump, write_dump
from earnest.sources.temporary import through_a_store

Place = str | os.PathLike[str]


def load(
    source: Place,
    *,
    workers: int | None = None,
    cluster: Any = None,
    catalogue: Place | None = None,
    **options: Any,
) -> Community:
    """Read a Stack Exchange dump, plain tables, or a store.

    A dump is parsed on `workers` threads (by default one per core) or on a Dask `cluster`.
    `catalogue` is a TOML file of further badge rules. Any other keyword is one of `ReadOptions`.
    """
    path, reading, own = _arguments(source, catalogue, options)
    if dump := _dump_at(path, reading):
        with executor(workers, cluster) as pool:
            return through_a_store(lambda folder: write_dump(dump, folder, reading, pool, own))
    return _read_tables(path, reading, own)


def import_source(
    source: Place,
    store: Place,
    *,
    workers: int | None = None,
    cluster: Any = None,
    catalogue: Place | None = None,
    **options: Any,
) -> Community:
    """Convert whatever `load` reads into a store, and open that. Later loads of it are instant."""
    path, reading, own = _arguments(source, catalogue, options)
    target = Path(store).expanduser()
    if not is_store(target) and (target.resolve() == path.resolve() or _holds_tables(target)):
        raise InputError(
            f"A store in {target} would hide the source files there from every later run. "
            "Name another folder."
        )
    if dump := _dump_at(path, reading):
        check_writable(target, FIRST_FILES, kind="store")
        with executor(workers, cluster) as pool, publish(target, kind="store") as staging:
            write_dump(dump, staging, reading, pool, own)
    else:
        save(_read_tables(path, reading, own), target)
    return open_store(target)


def _holds_tables(folder: Path) -> bool:
    """A report's `badges.csv` is no table of a source, and a store may stand beside it."""
    names = {file.name.lower().split(".")[0] for file in folder.glob("*.*")}
    return not names.isdisjoint(set(INPUT_TABLES) - {"badges"})


def _arguments(
    source: Place, catalogue: Place | None, options: dict[str, Any]
) -> tuple[Path, ReadOptions, Own | None]:
    path = Path(source).expanduser()
    own = None if catalogue is None else Own.read(Path(catalogue).expanduser())
    return path, ReadOptions(**options), own


def _dump_at(path: Path, options: ReadOptions) -> Dump | None:
    """Naming a table or its columns says that the files are plain tables, whatever they hold."""
    try:
        if not path.exists():
            raise InputError(f"There is no file or folder {str(path)!r}. Check the path.")
        if is_store(path):
            return None
        dump = find_dump(path, options)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    if dump and (options.table or options.columns):
        if any(member.is_xml or member.packed_as for member in dump.members):
            raise InputError(f"{path} is a dump, which takes neither --table nor --column.")
        return None
    return dump


def _read_tables(path: Path, options: ReadOptions, own: Own | None) -> Community:
    if not is_store(path):
        community = read_plain(path, options)
    elif given := options.given():
        option = "--" + next(iter(given)).replace("_", "-").replace("columns", "column")
        raise InputError(f"{path} is a store, already read: give {option} to `earnest import`.")
    else:
        community = open_store(path)
    return _under(own, community) if own else community


def _under(own: Own, community: Community) -> Community:
    actions = community.actions.select(pl.col("action").unique()).collect().to_series()
    awarded = community.awards.select(pl.col("badge").unique()).collect().to_series()
    rules = own.over(community.badges.collect(), actions=list(actions), awarded=list(awarded))
    options = {**community.provenance.options, "catalogue": own.file}
    provenance = replace(community.provenance, options=options)
    return Community.from_clean({**community.tables, "badges": rules}, provenance)
