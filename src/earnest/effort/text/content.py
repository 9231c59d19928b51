"""From the words of a whole community, as written, to those that are modelled."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.effort.text import boilerplate, reading
from earnest.effort.text.reading import Texts
from earnest.effort.text.tokens import Tokens
from earnest.effort.text.vocabulary import Lexicon, lexicon_of, uses
from earnest.execution import Executor
from earnest.parts import Heap, Parts, count_for

Batch = tuple[pl.DataFrame, Tokens]


def content_words(texts: Texts, language: str, threads: Executor) -> tuple[Parts, Lexicon]:
    """Like `texts.words`, without boilerplate, and as numbers of the lexicon's stems.

    If boilerplate would be most of the words, it is how this community writes, and all stay.
    """
    written = sum(part.item() for part in texts.words.select(pl.col("words").list.len().sum()))

    def cleaned(passages: Ints) -> Iterator[Batch]:
        return threads.map(lambda b: (b[0], boilerplate.without(b[1], passages)), texts.tokens())

    passages = _boilerplate(texts, written, threads)
    forms = _forms(cleaned(passages))
    if 2 * forms["count"].sum() <= written:
        passages = passages[:0]
        forms = _forms(cleaned(passages))
    lexicon = lexicon_of(forms, language)
    kept = (
        rows.with_columns(words=lexicon.content_words(t).lists) for rows, t in cleaned(passages)
    )
    return Parts.of(kept), lexicon


def _boilerplate(texts: Texts, written: int, threads: Executor) -> Ints:
    count = count_for(written, 2 * reading.WORDS)
    heap = Heap(count)
    for found in threads.map(lambda b: boilerplate.passages(b[1], b[0]["row"]), texts.tokens()):
        heap.deal(found, found["passage"] % count)
    return np.sort(np.concatenate(list(heap.parts().map(boilerplate.recurring, threads))))


def _forms(batches: Iterator[Batch]) -> pl.DataFrame:
    found: list[pl.DataFrame] = []
    for _, tokens in batches:
        found.append(uses(tokens))
        if sum(map(len, found[1:])) > len(found[0]):
            found = [pl.concat(found).group_by("form").sum()]
    return pl.concat(found).group_by("form").sum()
