"""Counter-based random numbers: a word's draws depend on a key and on its place, and no more."""

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import compiled
from earnest.effort.jet.lanes import Singles, put

Keys = NDArray[np.uint64]  # one for each chain

AHEAD = 64  # words whose random numbers are made together


def keys_for(seed: int, sweep: int, chains: int) -> Keys:
    """The keys of one sweep."""
    return np.asarray(
        np.random.SeedSequence([seed, sweep]).generate_state(chains, np.uint64), np.uint64
    )


@compiled
def uniforms(key: np.uint64, counter: int) -> tuple[np.float32, np.float32]:
    """Two numbers in (0, 1), from output `counter` of the SplitMix64 stream that `key` seeds."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high = np.int32(bits >> np.uint64(40)) | np.int32(1)
    low = np.int32(bits & np.uint64(0xFFFFFF)) | np.int32(1)
    return np.float32(high) * np.float32(2.0**-24), np.float32(low) * np.float32(2.0**-24)


@compiled
def fill(noise: Singles, seat: int, key: np.uint64, first: int) -> None:
    """Four uniform numbers for each of the next words, which vectorises."""
    for pair in range(2):
        row = (seat * 4 + 2 * pair) * AHEAD
        for ahead in range(AHEAD):
            high, low = uniforms(key, 2 * (first + ahead) + pair)
            put(noise, row + ahead, high)
            put(noise, row + AHEAD + ahead, low)
