"""One pass over a community's posts and comments, which leaves their words and their form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import polars as pl

from earnest.community import Community
from earnest.effort.text.form import form_of
from earnest.effort.text.threads import in_threads
from earnest.effort.text.tokens import TEXTS_AT_ONCE, Tokens, merge, tokenize_batch
from earnest.execution import Executor, step
from earnest.parts import Heap, Parts

WORDS = 2_000_000
"""Are gathered under one vocabulary."""


@dataclass(frozen=True)
class Texts:
    """Every text has a `row`, which joins the tables."""

    described: Parts
    """`id`, `is_comment`, `user`, `time`, `measured` minutes, form, and the place in a thread."""
    words: Parts
    """`user`, `time` and `words`, which number the forms in the same part of `vocabularies`."""
    vocabularies: Parts

    def tokens(self) -> Iterator[tuple[pl.DataFrame, Tokens]]:
        for part, vocabulary in zip(self.words, self.vocabularies, strict=True):
            yield part.drop("words"), Tokens.of(part["words"], vocabulary["word"])


def read_texts(community: Community, pool: Executor, *, worded: pl.Expr, forms: bool) -> Texts:
    """Keep the words of the texts that are `worded`. With `forms`, describe all the others too."""
    posts = community.posts.select(
        "user", "time", "text", "parent", "tags", id="post", measured="minutes", is_comment=False
    )
    comments = community.comments.select(
        "user", "time", "text", parent="post", id="comment", is_comment=True
    )
    rows = pl.concat([posts, comments], how="diagonal").filter(worded | forms)
    described, words, vocabularies = Heap(), Heap(), Heap()
    written = 0

    def part_of(batch: tuple[pl.DataFrame, Tokens]) -> int:
        nonlocal written
        written += len(batch[1].words) + len(batch[0])
        return written // WORDS

    # Polars reads dozens of chunks ahead, and by default a chunk is a whole part of the store.
    with (
        step("Reading words", rows.select(pl.len()).collect().item()) as advance,
        pl.Config(streaming_chunk_size=TEXTS_AT_ONCE),
    ):
        batches = rows.with_row_index("row").collect_batches(chunk_size=TEXTS_AT_ONCE)
        for _, found in groupby(pool.map(partial(_read, forms), batches), part_of):
            tables, tokens = zip(*found, strict=True)
            table, merged = pl.concat(tables), merge(tokens)
            described.append(table)
            kept = table.with_columns(words=merged.lists).filter(worded)
            words.append(kept.select("row", "user", "time", "words"))
            vocabularies.append(merged.vocabulary.to_frame())
            advance(len(table))
    return Texts(in_threads(described.parts()), words.parts(), vocabularies.parts())


def _read(forms: bool, batch: pl.DataFrame) -> tuple[pl.DataFrame, Tokens]:
    tokens, table = tokenize_batch(batch["text"]), batch.drop("text")
    return table.hstack(form_of(batch["text"], tokens.lengths)) if forms else table, tokens
