"""Passages that recur word for word: templates, signatures and canned replies."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.effort.text.tokens import Tokens

_PASSAGE, _TEXTS = 12, 5  # a run of so many words is boilerplate once it is in so many texts

_MIXER = 0x5851F42D4C957F2D
_AT_ONCE = 1 << 15  # words, which stay in the processor's cache


def passages(tokens: Tokens, rows: pl.Series) -> pl.DataFrame:
    """The hash of each `passage`, and which of the `rows` its text is."""
    hashes, inside = _hashed(tokens)
    counts = (tokens.lengths - _PASSAGE + 1).clip(0)
    return pl.DataFrame({"passage": hashes[inside], "row": rows.to_numpy().repeat(counts)})


def recurring(found: pl.DataFrame) -> Ints:
    """Which of these `passages` are in enough texts."""
    every = np.sort(found["passage"].to_numpy())
    later = every[_TEXTS - 1 :]
    frequent = pl.Series(later[later == every[: len(later)]]).unique()
    texts = found.filter(pl.col("passage").is_in(frequent.implode())).unique().group_by("passage")
    return texts.len().filter(pl.col("len") >= _TEXTS)["passage"].to_numpy()


def without(tokens: Tokens, boilerplate: Ints) -> Tokens:
    """With no word of the passages whose sorted hashes are given."""
    if not len(boilerplate):
        return tokens
    hashes, inside = _hashed(tokens)
    starts = np.flatnonzero(inside & (boilerplate[boilerplate[:-1].searchsorted(hashes)] == hashes))
    kept = np.ones(len(hashes), np.bool_)
    for place in range(_PASSAGE):
        kept[starts + place] = False
    return tokens.keeping(kept)


def _hashed(tokens: Tokens) -> tuple[Ints, Bools]:
    """The hash of the passage that starts at each word, and whether it lies within one text."""
    of_word = tokens.vocabulary.hash().to_numpy().view(np.int64)
    hashes = np.zeros(len(tokens.words), np.int64)
    for first in range(0, len(hashes) - _PASSAGE + 1, _AT_ONCE):
        words = of_word[tokens.words[first : first + _AT_ONCE + _PASSAGE - 1]]
        block = hashes[first : first + len(words) - _PASSAGE + 1]
        for place in range(_PASSAGE):
            block *= _MIXER
            block += words[place : place + len(block)]
    starts = (tokens.lengths - _PASSAGE + 1).clip(0)
    runs = np.column_stack([starts, tokens.lengths - starts]).ravel()
    return hashes, np.tile([True, False], len(starts)).repeat(runs)
