"""Passages that recur word for word: templates, signatures and canned replies."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.effort.text.tokens import Tokens

_PASSAGE, _TEXTS = 12, 5  # a run of so many words is boilerplate once it is in so many texts

_MIXER = 0x5851F42D4C957F2D
_AT_ONCE = 1 << 16  # words


def without_boilerplate(tokens: Tokens) -> Tokens:
    """If that would be most of the words, it is how this community writes, and all stay."""
    kept = np.ones(len(tokens.words), np.bool_)
    starts = _boilerplate(tokens)
    for place in range(_PASSAGE):
        kept[starts + place] = False
    dropped = np.flatnonzero(~kept)
    if not 0 < 2 * len(dropped) < len(kept):
        return tokens
    offsets = tokens.offsets - np.searchsorted(dropped, tokens.offsets)
    return Tokens(tokens.words[kept], offsets, tokens.vocabulary)


def _boilerplate(tokens: Tokens) -> Ints:
    """Where each passage starts that is in enough texts."""
    frequent = _frequent(tokens)
    if not len(frequent):
        return frequent
    found = []
    for starts, hashes in _passages(tokens):
        rows = frequent[np.searchsorted(frequent[:-1], hashes)] == hashes
        found.append(np.array([starts[rows], hashes[rows]]))
    starts, hashes = np.hstack(found)
    texts = np.searchsorted(tokens.offsets, starts, side="right")
    table = pl.DataFrame({"start": starts, "passage": hashes, "text": texts})
    return table.filter(pl.col("text").n_unique().over("passage") >= _TEXTS)["start"].to_numpy()


def _frequent(tokens: Tokens) -> Ints:
    """The sorted hashes of the passages that occur often enough, if perhaps in too few texts."""
    every, filled = np.empty(len(tokens.words), np.int64), 0
    for _, hashes in _passages(tokens):
        every[filled : filled + len(hashes)] = hashes
        filled += len(hashes)
    every[:filled].sort()
    later = every[_TEXTS - 1 : filled]
    return np.unique(later[later == every[: len(later)]])


def _passages(tokens: Tokens) -> Iterator[tuple[Ints, Ints]]:
    """The start and the hash of every passage that lies within one text, a block at a time."""
    count = len(tokens.words) - _PASSAGE + 1
    for first in range(0, count, _AT_ONCE):
        starts = np.arange(first, min(first + _AT_ONCE, count))
        hashes = np.zeros(len(starts), np.int64)
        for place in range(first, first + _PASSAGE):
            hashes *= _MIXER
            hashes += tokens.words[place : place + len(starts)]
        ends = tokens.offsets[np.searchsorted(tokens.offsets, starts, side="right")]
        inside = starts + _PASSAGE <= ends
        yield starts[inside], hashes[inside]
