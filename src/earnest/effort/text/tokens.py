"""Texts as one flat array of word numbers, with offsets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from icu4py.breakers import WordBreaker
from numpy.typing import NDArray

from earnest.arrays import Bools, Ints
from earnest.effort.text.markup import prose
from earnest.execution import executor

WordIds = NDArray[np.int32]

TEXTS_AT_ONCE = 2_000

_WORD = r"\p{L}[\p{L}\p{M}\p{N}]*(?:'\p{L}[\p{L}\p{M}]*)*"
# Thai, Lao, Myanmar, Khmer, kana and Chinese characters: scripts written without spaces.
_UNSPACED = (
    "[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\U00020000-\U0003134f]+"
)


@dataclass(frozen=True)
class Tokens:
    """Text `i` is `vocabulary[words[offsets[i]:offsets[i + 1]]]`."""

    words: WordIds
    offsets: Ints
    vocabulary: pl.Series

    @classmethod
    def of(cls, lists: pl.Series, vocabulary: pl.Series) -> Self:
        """From a column that `as_lists` made."""
        return cls(flat(lists), offsets_of(lists.list.len().to_numpy()), vocabulary)

    @property
    def lists(self) -> pl.Series:
        return as_lists(self.words, self.offsets)

    @property
    def lengths(self) -> Ints:
        """The number of words in each text."""
        return np.diff(self.offsets)

    def take(self, order: Ints) -> Self:
        """The texts at `order`."""
        return self.of(self.lists.gather(order), self.vocabulary)

    def keeping(self, kept: Bools) -> Self:
        """With only some of the words."""
        places = np.flatnonzero(kept)
        return type(self)(self.words[places], places.searchsorted(self.offsets), self.vocabulary)


def tokenize(texts: pl.Series, *, workers: int | None = None) -> Tokens:
    """Every word of each text's prose, in lower case, with stop words and without stemming.

    Code, quotations and addresses are left out. Scripts without spaces are cut by ICU's
    dictionaries. The vocabulary is sorted.
    """
    batches = (texts.slice(start, TEXTS_AT_ONCE) for start in range(0, len(texts), TEXTS_AT_ONCE))
    with executor(workers) as pool:
        return merge(pool.map(tokenize_batch, batches))


def tokenize_batch(texts: pl.Series) -> Tokens:
    """`tokenize` for a few thousand texts, with the vocabulary in no set order."""
    plain = prose(texts).str.normalize("NFKC").str.to_lowercase()
    # A curly apostrophe, the dot that a Turkish capital I leaves behind, and a soft hyphen.
    plain = plain.str.replace_many(["’", "i\u0307", "\u00ad"], ["'", "i", ""])
    unspaced = plain.str.contains(_UNSPACED).arg_true()
    if len(unspaced):
        plain.scatter(unspaced, [re.sub(_UNSPACED, _spaced, text) for text in plain[unspaced]])
    found = plain.str.extract_all(_WORD)
    words = found.explode(empty_as_null=False)
    vocabulary = words.unique().alias("word")
    lengths = found.list.len().to_numpy()
    return Tokens(_numbered(words, vocabulary), offsets_of(lengths), vocabulary)


def merge(batches: Iterable[Tokens]) -> Tokens:
    """Batches end to end, under one sorted vocabulary."""
    parts = list(batches)
    spellings = pl.concat([pl.Series("word", [], pl.String), *(part.vocabulary for part in parts)])
    vocabulary = spellings.unique().sort()
    numbers = _numbered(spellings, vocabulary)
    offsets = offsets_of(np.concatenate([np.zeros(0, np.int64), *(p.lengths for p in parts)]))
    words = np.empty(offsets[-1], np.int32)
    while parts:  # from the end, letting each batch go as soon as it is copied
        part = parts.pop()
        numbers, own = np.split(numbers, [len(numbers) - len(part.vocabulary)])
        end = sum(len(earlier.words) for earlier in parts) + len(part.words)
        words[end - len(part.words) : end] = own[part.words]
    return Tokens(words, offsets, vocabulary)


def offsets_of(lengths: NDArray[Any]) -> Ints:
    """Where each run of these lengths starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def as_lists(values: NDArray[Any], offsets: Ints) -> pl.Series:
    """A value for each word, as a list for each text."""
    runs = pl.DataFrame({"start": offsets[:-1], "length": np.diff(offsets)})
    whole = pl.lit(pl.Series(values).implode()).first()
    if runs.is_empty():
        return pl.select(whole).to_series().clear()
    return runs.select(whole.list.slice("start", "length")).to_series()


def flat(lists: pl.Series) -> NDArray[Any]:
    """Undo `as_lists`. Numba would compile its functions again for an array that is read-only."""
    return lists.explode(empty_as_null=False).to_numpy(writable=True)


def _numbered(words: pl.Series, vocabulary: pl.Series) -> WordIds:
    return words.cast(pl.Enum(vocabulary)).to_physical().cast(pl.Int32).to_numpy(writable=True)


def _spaced(run: re.Match[str]) -> str:
    # NFKC splits the Thai and Lao vowel "am" in two, and the dictionaries know it only whole.
    whole = run[0].replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    return f" {' '.join(WordBreaker(whole, 'und'))} "
