"""Arrays set aside: in memory while they are few, and then in a temporary file."""

import tempfile
import weakref
from dataclasses import dataclass
from threading import Lock
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from earnest.scratch import room_explained

IN_MEMORY = 256 << 20  # bytes


class Shelf:
    """The file has no name, so it goes with the process, however that ends."""

    def __init__(self) -> None:
        self._size, self._lock = 0, Lock()
        self._file: IO[bytes] | None = None

    def put(self, array: NDArray[Any]) -> "Kept":
        """Keep a flat array, which nobody may change afterwards."""
        with self._lock:
            if self._size + array.nbytes <= IN_MEMORY:
                self._size += array.nbytes
                return array
            with room_explained():
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as the shelf does)
                    weakref.finalize(self, self._file.close)
                start = self._file.seek(0, 2)
                self._file.write(np.ascontiguousarray(array).data)
                self._file.flush()
        return Shelved(self, start, len(array), array.dtype)

    def fill(self, array: NDArray[Any], start: int) -> None:
        assert self._file is not None
        with self._lock:
            self._file.seek(start)
            self._file.readinto(array.data)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Shelved:
    """An array in the file. Slicing reads it."""

    shelf: Shelf
    start: int
    length: int
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        first, stop, _ = rows.indices(self.length)
        found = np.empty(max(stop - first, 0), self.dtype)
        self.shelf.fill(found, self.start + first * found.itemsize)
        return found


Kept = NDArray[Any] | Shelved
