"""A community's texts, in the one order that makes results independent of the order of rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints, compiled
from earnest.community import Community
from earnest.effort.settings import PERIODS, Settings
from earnest.effort.text.boilerplate import without_boilerplate
from earnest.effort.text.tokens import TEXTS_AT_ONCE, Tokens, WordIds, merge, tokenize_batch
from earnest.effort.text.vocabulary import NoWordsError, content_words
from earnest.execution import Executor, step


@dataclass(frozen=True)
class Corpus:
    """Texts sorted by author and time, and their modelled words.

    `texts` has `id`, `is_comment`, `user`, `time`, `period`, `tags` (an answer takes its
    question's), `hours_to_answer`, and `reported`, which is false for texts that are only history.
    A corpus that was just read has `lengths`: each text's `fingerprint`, and its unfiltered words.
    """

    texts: pl.DataFrame
    tokens: Tokens
    lengths: pl.DataFrame | None = None

    def authors_by_word(self) -> Ints:
        """How many people use each word of the vocabulary."""
        user, tokens = pl.col("user"), self.tokens
        numbered = self.texts.select(
            pl.when(user.is_not_null()).then(user.rle_id() + 1).otherwise(0)
        )
        authors = numbered.to_series().to_numpy().astype(np.int64)
        return _count_authors(tokens.words, tokens.offsets, authors, len(tokens.vocabulary))


@dataclass(frozen=True)
class Groups:
    """Runs of texts that share effort topics: one period of one author, or of the community."""

    texts: Ints  # offsets into the texts
    words: Ints  # offsets into the words
    continues: Bools  # whether the group before is an earlier period of the same author


def read_corpus(community: Community, settings: Settings, pool: Executor) -> Corpus:
    """Tokenise the texts a batch at a time, so that they never need to be in memory together."""
    if community.posts.filter(pl.col("text").is_not_null()).head(1).collect().is_empty():
        raise NoWordsError(
            "These data have no post text, so effort cannot be measured. It needs a dump with "
            "the posts' bodies, or a `posts` table with `user`, `time` and `text`."
        )
    rows = _rows(community, settings.comments)
    described = []
    with step("Reading words", rows.select(pl.len()).collect().item()) as advance:

        def texts() -> Iterator[pl.Series]:
            for batch in rows.collect_batches(chunk_size=TEXTS_AT_ONCE):
                described.append(batch.with_columns(pl.col("text").hash()))
                yield batch["text"]
                advance(len(batch))

        tokens = merge(pool.map(tokenize_batch, texts()))
    table = pl.concat(described)
    lengths = table.select(fingerprint="text", length=tokens.lengths).unique("fingerprint")
    tokens = without_boilerplate(tokens)
    tokens = content_words(tokens, settings.language)

    since = community.since
    table = (
        _with_threads(table.drop("text").with_row_index("row"))
        .with_columns(
            period=pl.col("time")
            .dt.convert_time_zone(community.zone)
            .dt.date()
            .dt.truncate(PERIODS[settings.period]),
            reported=pl.lit(True) if since is None else pl.col("time") >= since,
        )
        .sort("user", "time", "is_comment", "id")
    )
    if not table.filter("reported", ~pl.col("is_comment")).height:
        raise NoWordsError(
            f"No post was written on or after {since:%Y-%m-%d}: there is none to score."
        )
    return Corpus(table.drop("row"), tokens.take(table["row"].to_numpy().astype(np.int64)), lengths)


def group(texts: pl.DataFrame, offsets: Ints, by_author: bool) -> Groups:
    """Find the groups of texts that are sorted by period, within author if `by_author`."""
    # Nothing says that two texts without an author are by the same person.
    same_author = (pl.col("user") == pl.col("user").shift()) if by_author else pl.lit(True)
    edges = texts.select(
        continues=same_author.fill_null(False) & (pl.int_range(pl.len()) > 0),
        same_period=pl.col("period").eq_missing(pl.col("period").shift()),
    )
    first = (~(edges["continues"] & edges["same_period"])).arg_true().to_numpy()
    bounds = np.append(first, len(texts)).astype(np.int64)
    return Groups(bounds, offsets[bounds], edges["continues"].to_numpy()[first])


def _rows(community: Community, comments: bool) -> pl.LazyFrame:
    posts = community.posts.select(
        "user", "time", "text", "parent", "tags", id="post", is_comment=False
    )
    remarks = community.comments.select("user", "time", "text", id="comment", is_comment=True)
    return pl.concat([posts, remarks], how="diagonal") if comments else posts


def _with_threads(texts: pl.DataFrame) -> pl.DataFrame:
    """Give each answer its question's tags, and the time that it took to come."""
    questions = (
        texts.filter(~pl.col("is_comment"))
        .sort("time")
        .unique("id", keep="first")
        .select(parent="id", asker="user", asked="time", subject="tags")
    )
    hours = (pl.col("time") - pl.col("asked")).dt.total_seconds() / 3600
    answers_another = pl.col("user").ne_missing(pl.col("asker")) & (hours >= 0)
    return (
        texts.join(questions, on="parent", how="left")
        .with_columns(
            tags=pl.when(pl.col("tags").list.len() > 0).then("tags").otherwise("subject"),
            hours_to_answer=pl.when(answers_another).then(hours),
        )
        .drop("parent", "asker", "asked", "subject")
    )


@compiled
def _count_authors(words: WordIds, offsets: Ints, authors: Ints, size: int) -> Ints:
    """Texts are in order of their `authors`, and 0 is nobody."""
    counts, latest = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for text, author in enumerate(authors):
        for word in words[offsets[text] : offsets[text + 1]]:
            counts[word] += author > latest[word]
            latest[word] = max(author, latest[word])
    return counts
