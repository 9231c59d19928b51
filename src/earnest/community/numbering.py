"""Numbers for ids, given as the rows stream by."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earnest.arrays import compiled

Numbers = NDArray[np.int32]


class Numbering:
    """Ids are numbered in the order met, and known by their 64-bit hashes.

    Among 22 million, the odds that any two pass for one are 1 in 75,000. A join would tell them
    apart, for several times the time and memory.
    """

    def __init__(self) -> None:
        self._ids, self._count = [pl.Series(dtype=pl.String)], 0
        self._hashes, self._slots = np.empty(0, np.int64), np.empty(0, np.int32)

    @property
    def ids(self) -> pl.Series:
        return pl.concat(self._ids)

    def of(self, ids: pl.Series) -> Numbers:
        if (most := self._count + len(ids)) > len(self._hashes):
            known, size = self._hashes[: self._count], 1 << most.bit_length()
            self._hashes, self._slots = np.empty(size, np.int64), np.full(2 * size, -1, np.int32)
            self._count = 0
            self._add(known)
        numbers, new = self._add(ids.hash().to_numpy(writable=True).view(np.int64))
        if new.any():
            self._ids.append(ids.filter(new))
        return numbers

    def _add(self, hashes: NDArray[np.int64]) -> tuple[Numbers, NDArray[np.bool_]]:
        numbers, new = np.empty(len(hashes), np.int32), np.zeros(len(hashes), bool)
        self._count = _probe(hashes, self._slots, self._hashes, self._count, numbers, new)
        return numbers, new


@compiled
def _probe(
    hashes: NDArray[np.int64],
    slots: Numbers,
    known: NDArray[np.int64],
    count: int,
    numbers: Numbers,
    new: NDArray[np.bool_],
) -> int:
    """Linear probing, in a table whose size is a power of two. Gives how many are now known."""
    mask = len(slots) - 1
    for row in range(len(hashes)):
        slot = hashes[row] & mask
        while slots[slot] >= 0 and known[slots[slot]] != hashes[row]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], known[count], new[row] = count, hashes[row], True
            count += 1
        numbers[row] = slots[slot]
    return count
