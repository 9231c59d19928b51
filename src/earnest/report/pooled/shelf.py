"""Each community's own result, kept on disk so that memory does not grow with their number."""

import os
import pickle
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import TypeVar, cast

from earnest.folders import explained

Kept = TypeVar("Kept")


class Shelf(Mapping[str, Kept]):
    """By name. Its file has none, so nobody else can open it and even a killed run leaves none."""

    def __init__(self) -> None:
        self._file, self._lock = TemporaryFile(), Lock()  # noqa: SIM115 (it lives as long as this)
        self._starts: dict[str, int] = {}
        weakref.finalize(self, self._file.close)

    def put(self, name: str, pickled: bytes) -> None:
        with self._lock, explained(Path(gettempdir()), "Set TMPDIR to a folder with more room."):
            self._starts[name] = self._file.seek(0, os.SEEK_END)
            self._file.write(pickled)
            self._file.flush()

    def __getitem__(self, name: str) -> Kept:
        with self._lock:
            self._file.seek(self._starts[name])
            return cast(Kept, pickle.load(self._file))

    def __contains__(self, name: object) -> bool:
        return name in self._starts

    def __iter__(self) -> Iterator[str]:
        return iter(self._starts)

    def __len__(self) -> int:
        return len(self._starts)
