"""The store: a community's tables as Parquet, converted once and scanned many times.

It is a folder with `earnest-store.json` and, for each table that has rows, a subfolder of
numbered Parquet parts. A part of `actions` holds one common kind of action, or rare ones in order,
so a filter on `action` skips nearly all else on statistics alone. Format 2 added `votes`, and kinds
of rule that a reader of format 1 does not know. What the first stores lack is filled in as they
are opened.
"""

import hashlib
import io
import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import polars as pl

from earnest.cleaning.zones import WRITTEN, zones_of
from earnest.community.model import Community
from earnest.errors import InputError
from earnest.folders import Place, digest, digests, publish, recover
from earnest.provenance import Provenance, RowCount
from earnest.schema import TABLES, conform
from earnest.version import __version__

FORMAT = 2
INDEX = "earnest-store.json"
FIRST_FILES = (INDEX, *(f"{table}/00000.parquet" for table in TABLES))
CHECKED_BYTES = 1 << 30
"""In a larger store, only parts that are newer than the index are checked as it is opened."""
_WAITING_ACTIONS = 1_000_000
_COMMON = 1 / 32
"""An action with this share of the waiting rows gets a part of its own."""
_BATCH_ROWS = 50_000
"""Polars reads many batches ahead, so large ones would fill the memory."""


def encode(table: str, frame: pl.DataFrame) -> bytes:
    """Rows of one table as a Parquet part. This is the costly half of writing, for any worker."""
    part = io.BytesIO()
    conform(table, frame.lazy()).collect().write_parquet(
        part, compression="zstd", compression_level=1, statistics=table == "actions"
    )
    return part.getvalue()


class StoreWriter:
    """Fills an empty folder with a store, a part at a time, in bounded memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sizes: dict[str, list[int]] = defaultdict(list)
        self._digests: dict[str, str] = {}
        self._waiting: list[pl.DataFrame] = []

    def add(self, table: str, frame: pl.DataFrame) -> None:
        """Append rows. Actions wait for others of their kind, so that parts are few and large."""
        if frame.is_empty():
            return
        if table == "actions":
            self._waiting.append(conform(table, frame.lazy()).collect())
            if sum(map(len, self._waiting)) >= _WAITING_ACTIONS:
                self._flush()
        else:
            self.add_part(table, encode(table, frame))

    def add_part(self, table: str, part: bytes) -> None:
        """Append rows that `encode` has prepared."""
        path = _part_path(self._folder, table, len(self._sizes[table]))
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(part)
        self._sizes[table].append(len(part))
        self._digests[_name(path)] = hashlib.sha256(part).hexdigest()

    def finish(self, provenance: Provenance) -> None:
        """Write the index, without which the folder is no store."""
        self._flush()
        index = {
            "format": FORMAT,
            "written_by": __version__,
            "provenance": asdict(provenance),
            "parts": self._sizes,
            "sha256": self._digests,
        }
        (self._folder / INDEX).write_text(json.dumps(index, indent=1) + "\n")

    def _flush(self) -> None:
        if not self._waiting:
            return
        rows, self._waiting = pl.concat(self._waiting), []
        action = pl.col("action")
        uses = rows.lazy().group_by(action).len().collect()
        common = uses.filter(pl.col("len") >= _COMMON * len(rows))["action"].sort()
        queries = [rows.lazy().filter(action == name) for name in common]
        if len(common) < len(uses):
            rare = rows.lazy().filter(~action.is_in(common.implode()))
            order = action.cast(pl.Enum(uses["action"].sort()))
            queries.append(rare.sort(order, maintain_order=True))
        for query in queries:
            self.add_part("actions", encode("actions", query.collect()))


def write_store(community: Community, folder: Path) -> None:
    """Fill an empty folder with a community's store."""
    writer = StoreWriter(folder)
    for name, table in community.tables.items():
        rows = _BATCH_ROWS if name == "actions" or "text" in TABLES[name] else _WAITING_ACTIONS
        for batch in table.collect_batches(chunk_size=rows):
            writer.add(name, batch)
    writer.finish(community.provenance)


def save(community: Community, directory: Place) -> None:
    """Write a community as a store, replacing any earlier store in `directory`."""
    with publish(directory, kind="store") as staging:
        write_store(community, staging)


def is_store(path: Path) -> bool:
    """Whether `path` is a store, once any import that was killed there has been undone."""
    recover(path)
    return (path / INDEX).is_file()


def open_store(directory: Path | str) -> Community:
    """Scan a store. No row is read until an analysis asks for it."""
    directory = Path(directory)
    if not is_store(directory):
        raise InputError(f"{directory} is not a store: it has no {INDEX}. Run `earnest import`.")
    sizes, recorded, provenance = _read_index(directory)
    paths = {
        name: [_whole_part(directory, name, number, size) for number, size in enumerate(parts)]
        for name, parts in sizes.items()
    }
    _check_contents(directory, [path for parts in paths.values() for path in parts], recorded)
    tables = {
        name: pl.scan_parquet(parts, glob=False, hive_partitioning=False)
        for name, parts in paths.items()
    }
    if recorded is None:
        _upgrade(tables, provenance)
    return Community.from_clean(tables, provenance)


def _upgrade(tables: dict[str, pl.LazyFrame], provenance: Provenance) -> None:
    """In the first stores `timezone` is a feature like any other, and rules have no source."""
    if "users" in tables and "timezone" in tables["users"].collect_schema():
        users = tables["users"].collect()
        cells = users["timezone"]
        feature = {WRITTEN: cells} if cells.count() and WRITTEN not in users else {}
        tables["users"] = users.with_columns(timezone=zones_of(cells), **feature).lazy()
    if "badges" in tables and provenance.platform != "plain":
        tables["badges"] = tables["badges"].with_columns(rule_source=None)


def _read_index(directory: Path) -> tuple[dict[str, list[int]], dict[str, str] | None, Provenance]:
    try:
        index = json.loads((directory / INDEX).read_bytes())
        if index["format"] <= FORMAT:
            sizes = {name: list(parts) for name, parts in index["parts"].items() if name in TABLES}
            recorded = dict(index["sha256"]) if "sha256" in index else None
            return sizes, recorded, _provenance(index["provenance"])
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _damaged(directory, f"{INDEX} cannot be read") from None
    raise InputError(
        f"{directory} is a store of format {index['format']}, and this Earnest reads formats up "
        f"to {FORMAT}. Upgrade Earnest, or import the source again."
    )


def _provenance(saved: dict[str, Any]) -> Provenance:
    known = {field.name: saved[field.name] for field in fields(Provenance) if field.name in saved}
    values: dict[str, Any] = {
        name: tuple(v) if isinstance(v, list) else v for name, v in known.items()
    }
    values["rows"] = {name: RowCount(**count) for name, count in saved["rows"].items()}
    values.setdefault("read_in", values.get("options", {}).get("timezone", "UTC"))
    return Provenance(**values)


def _whole_part(directory: Path, table: str, number: int, size: int) -> Path:
    path = _part_path(directory, table, number)
    if not path.is_file() or path.stat().st_size != size:
        state = "has changed size" if path.is_file() else "is missing"
        raise _damaged(directory, f"{_name(path)} {state}")
    return path.absolute()


def _check_contents(directory: Path, parts: list[Path], recorded: dict[str, str] | None) -> None:
    """Refuse a part whose bytes have changed, which Parquet might read as other values."""
    known = digests(directory) if recorded is None else recorded
    if sum(part.stat().st_size for part in parts) > CHECKED_BYTES:
        written = (directory / INDEX).stat().st_mtime_ns
        parts = [part for part in parts if part.stat().st_mtime_ns > written]

    def is_sound(part: Path) -> bool:
        return digest(part) == known[_name(part)] if _name(part) in known else _is_readable(part)

    with ThreadPoolExecutor() as pool:
        for part, sound in zip(parts, pool.map(is_sound, parts), strict=True):
            if not sound:
                raise _damaged(directory, f"{_name(part)} has changed since it was written")


def _is_readable(part: Path) -> bool:
    """All that can be asked of an early store that has lost its manifest."""
    try:
        pl.read_parquet(part.read_bytes())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return False
    return True


def _name(part: Path) -> str:
    return f"{part.parent.name}/{part.name}"


def _part_path(folder: Path, table: str, number: int) -> Path:
    return folder / table / f"{number:05}.parquet"


def _damaged(directory: Path, cause: str) -> InputError:
    return InputError(
        f"The store {directory} is damaged: {cause}. Import the source again, into a new folder."
    )
