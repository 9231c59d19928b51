"""One zip file of JSON, NumPy arrays and Parquet tables. Nothing in it is pickled."""

import json
import os
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import polars as pl

from earnest.errors import InputError
from earnest.parts import Parts

FORMAT = 2

_FACTS = "earnest.json"


def write_archive(
    path: Path, kind: str, facts: Mapping[str, Any], parts: Mapping[str, Any]
) -> None:
    """Write the file all at once. Only an earlier file of the same `kind` is ever replaced."""
    if path.exists() and read_facts(path).get("kind") != kind:
        raise InputError(f"Will not replace {path}: it is not an {kind}. Name another file.")
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        with file:
            with ZipFile(file, "w") as archive:
                archive.writestr(
                    ZipInfo(_FACTS), json.dumps({"kind": kind, "format": FORMAT, **facts})
                )
                for name, part in parts.items():
                    _write_part(archive, name, part)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_archive(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The facts and the parts that `write_archive` was given."""
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    facts = read_facts(path)
    if facts.get("kind") != kind:
        raise InputError(f"{path} is not an {kind}, or it has been cut short.")
    if facts["format"] > FORMAT:
        raise InputError(f"{path} was written by a later release. Upgrade Earnest to open it.")
    try:
        with ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name != _FACTS]
            parts = {}
            for folder, members in groupby(names, lambda name: name.rpartition("/")[0]):
                if folder:
                    parts[folder] = Parts.of(_read_part(archive, name) for name in members)
                else:
                    parts |= {Path(name).stem: _read_part(archive, name) for name in members}
            return facts, parts
    except (BadZipFile, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def read_facts(path: Path) -> dict[str, Any]:
    """Empty for a file that is missing, or no archive."""
    try:
        with ZipFile(path) as archive:
            return dict(json.loads(archive.read(_FACTS)))
    except (OSError, BadZipFile, KeyError, TypeError, ValueError):
        return {}


def _write_part(archive: ZipFile, name: str, part: Any) -> None:
    if isinstance(part, Parts):
        for number, frame in enumerate(part):
            _write_part(archive, f"{name}/{number}", frame)
        return
    is_table = isinstance(part, pl.DataFrame)
    entry = ZipInfo(f"{name}.parquet" if is_table else f"{name}.npy")
    with archive.open(entry, "w", force_zip64=True) as member:
        if is_table:
            part.write_parquet(member)
        else:
            np.save(member, part, allow_pickle=False)


def _read_part(archive: ZipFile, name: str) -> Any:
    if name.endswith(".parquet"):
        return pl.read_parquet(archive.read(name))
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)
