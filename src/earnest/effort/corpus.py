"""A community's texts by author, in the one order that makes results independent of that of rows.

A large corpus comes in several *volumes*, each with all the texts of a random sample of authors.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
import polars.selectors as cs

from earnest.arrays import Bools, Ints, compiled
from earnest.community import Community
from earnest.effort.settings import PERIODS, Settings
from earnest.effort.text.content import content_words
from earnest.effort.text.reading import Texts, read_texts
from earnest.effort.text.tokens import Tokens, WordIds
from earnest.effort.text.vocabulary import NoWordsError
from earnest.execution import Executor, executor
from earnest.parts import Heap, Parts, count_for, key_or_time

Result = TypeVar("Result")

VOLUME = 4_000_000
"""Words. The rarest that is modelled is still used some 20 to 40 times in each volume."""

_OF_TIMING = "^(minutes.*|is_answer|length|predicted|low|high)$"


@dataclass(frozen=True)
class Volume:
    """Texts sorted by author and time, and their modelled words.

    `texts` has `id`, `is_comment`, `user`, `time`, `period`, `tags` (an answer takes its
    question's), `hours_to_answer`, and `reported`, which is false for texts that are only history.
    """

    texts: pl.DataFrame
    tokens: Tokens

    @classmethod
    def of(cls, part: pl.DataFrame, vocabulary: pl.Series) -> Self:
        return cls(part.drop("words"), Tokens.of(part["words"], vocabulary))


@dataclass(frozen=True)
class Corpus:
    parts: Parts
    """For each volume, its texts with a list of their `words`."""
    vocabulary: pl.Series

    @classmethod
    def of(cls, texts: pl.DataFrame, tokens: Tokens) -> Self:
        """In one volume."""
        return cls(Parts([texts.with_columns(words=tokens.lists).lazy()]), tokens.vocabulary)

    def __iter__(self) -> Iterator[Volume]:
        return (Volume.of(part, self.vocabulary) for part in self.parts)

    def whole(self) -> Volume:
        return Volume.of(self.parts.whole(), self.vocabulary)

    def map(self, function: Callable[[Volume], Result], pool: Executor) -> Iterator[Result]:
        return self.parts.map(partial(_of_volume, function, self.vocabulary), pool)

    def only(self, *volumes: int) -> Self:
        return replace(self, parts=self.parts.only(volumes))

    @cached_property
    def texts_by_word(self) -> Ints:
        """How many texts hold each word of the vocabulary."""
        return self._users_of_words(pl.int_range(1, pl.len() + 1))

    def authors_by_word(self) -> Ints:
        """How many people use each word of the vocabulary."""
        user = pl.col("user")
        return self._users_of_words(pl.when(user.is_not_null()).then(user.rle_id() + 1))

    def shuffled(self, seed: Any) -> Self:
        """With the words of each text given to another, anywhere in the corpus."""
        rng, heap = np.random.default_rng(seed), Heap(len(self.parts))
        room, choice = (
            np.array([part.item() for part in self.parts.select(pl.len())]),
            rng.spawn(1)[0],
        )
        for part in self.parts.select("words"):
            taken = choice.multivariate_hypergeometric(room, len(part))
            heap.deal(part, choice.permutation(np.arange(len(room)).repeat(taken)))
            room -= taken
        dealt = Parts.of(part[rng.permutation(len(part))] for part in heap.parts())
        return replace(self, parts=self.parts.select(pl.exclude("words")).beside(dealt))

    def _users_of_words(self, user: pl.Expr) -> Ints:
        counts = np.zeros(len(self.vocabulary), np.int64)
        for part in self.parts.select("words", user.fill_null(0).cast(pl.Int64).alias("user")):
            tokens, users = Tokens.of(part["words"], self.vocabulary), part["user"]
            latest = np.zeros_like(counts)
            _count_users(
                tokens.words, tokens.offsets, users.to_numpy(writable=True), latest, counts
            )
        return counts


@dataclass(frozen=True)
class Groups:
    """Runs of texts that share effort topics: one period of one author, or of the community."""

    texts: Ints  # offsets into the texts
    words: Ints  # offsets into the words
    continues: Bools  # whether the group before is an earlier period of the same author


def read_corpus(community: Community, settings: Settings, pool: Executor) -> Corpus:
    """The words alone."""
    return corpus_of(texts_of(community, settings, pool, forms=False), community, settings)


def texts_of(community: Community, settings: Settings, pool: Executor, *, forms: bool) -> Texts:
    if community.posts.filter(pl.col("text").is_not_null()).head(1).collect().is_empty():
        raise NoWordsError(
            "These data have no post text, so effort cannot be measured. It needs a dump with "
            "the posts' bodies, or a `posts` table with `user`, `time` and `text`."
        )
    since = community.since
    if since and community.posts.filter(pl.col("time") >= since).head(1).collect().is_empty():
        raise NoWordsError(
            f"No post was written on or after {since:%Y-%m-%d}: there is none to score."
        )
    return read_texts(community, pool, worded=_worded(settings), forms=forms)


def corpus_of(
    texts: Texts, community: Community, settings: Settings, workers: int | None = None
) -> Corpus:
    """Filter the words, and deal the authors into volumes."""
    with executor(workers) as threads:
        words, lexicon = content_words(texts, settings.language, threads)
    count = count_for(int(lexicon.forms["count"].sum()), VOLUME) if settings.in_volumes else 1
    time, hours, since = pl.col("time"), pl.col("since_parent") / 60, community.since
    described = texts.described.filter(_worded(settings)).select(
        *("row", "id", "is_comment", "user", "time", "tags"),
        cs.matches(_OF_TIMING),
        hours_to_answer=pl.when(hours >= 0).then(hours),
        period=time.dt.convert_time_zone(community.zone)
        .dt.date()
        .dt.truncate(PERIODS[settings.period]),
        reported=pl.lit(True) if since is None else time >= since,
    )
    author = key_or_time("user")
    hands = zip(described.by(author, count), words.by(author, count), strict=True)
    joined = (own.join(written["row", "words"], on="row").drop("row") for own, written in hands)
    volumes = (part.sort("user", "time", "is_comment", "id") for part in _filled(joined))
    return Corpus(Parts.of(volumes), lexicon.vocabulary)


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


def _worded(settings: Settings) -> pl.Expr:
    return ~pl.col("is_comment") | settings.comments


def _filled(parts: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """With each part that has few words joined to a neighbour, as where few people write."""
    held = next(parts)
    for part in parts:
        if min(each["words"].list.len().sum() for each in (held, part)) < VOLUME / 4:
            held = pl.concat([held, part])
        else:
            yield held
            held = part
    yield held


def _of_volume(
    function: Callable[[Volume], Result], vocabulary: pl.Series, part: pl.DataFrame
) -> Result:
    return function(Volume.of(part, vocabulary))


@compiled
def _count_users(words: WordIds, offsets: Ints, users: Ints, latest: Ints, counts: Ints) -> None:
    """Texts are in order of their `users`, and 0 is nobody."""
    for text in range(len(users)):
        for at in range(offsets[text], offsets[text + 1]):
            if users[text] > latest[words[at]]:
                counts[words[at]] += 1
                latest[words[at]] = users[text]
