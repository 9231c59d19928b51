"""From a corpus to the effort of each word and text, by any of the four models.

Authors share nothing but the primary topics, and one volume is enough to learn those. So the first
volume is sampled in full, and each of the others by itself, given the first one's topics.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl
import polars.selectors as cs

from earnest.arrays import Floats, Ints
from earnest.effort.corpus import Corpus, group
from earnest.effort.jet.checkpoint import Checkpoint, Scored, fingerprint
from earnest.effort.jet.scoring import Plan, score, score_alone, stanine_pull
from earnest.effort.jet.shrinkage import by_history, shrunk
from earnest.effort.jet.topics import topic_agreement
from earnest.effort.settings import Settings
from earnest.execution import Executor, executor, step
from earnest.parts import Heap, Parts

OF_WORDS = ("stanines", "word_effort")
_OF_TEXTS = ("effort", "effort_sd", "sampling_error", "r_hat", "evidence", "history", "kept")


@dataclass(frozen=True)
class Fit:
    """What a model found, in the order of the corpus. Topics run from the largest down."""

    scores: Parts
    """`_OF_TEXTS` and `topic`. `size 1` is the expected weight of a text's words in topic 1, and
    `total 1` that times their effort."""
    words: Parts
    """`OF_WORDS`, as lists. A word's departure from its text's mean is yet to be times `kept`."""
    topic_words: Floats  # (topic, word of the vocabulary): expected uses
    topic_agreement: Floats  # (topic,)
    sweeps: int = 0  # the most that any volume took


def fit(
    corpus: Corpus,
    settings: Settings,
    pool: Executor,
    checkpoint: Checkpoint | None = None,
    *,
    rough: bool = False,
) -> Fit:
    """Score every text of the corpus, and find its topics. JET and STAN need it in one volume."""
    if settings.by_author:
        return _fit(corpus, Plan(settings, corpus.texts_by_word, rough), pool, checkpoint)
    (part,) = corpus.parts
    order = np.argsort(part["period"].to_numpy(), kind="stable")
    by_period = replace(corpus, parts=Parts([part[order].lazy()]))
    found = _fit(by_period, Plan(settings, corpus.texts_by_word, rough), pool, checkpoint)
    scores, words = (each.whole()[np.argsort(order)] for each in (found.scores, found.words))
    return replace(found, scores=Parts.of([scores]), words=Parts.of([words]))


def rough_effort(corpus: Corpus, settings: Settings, pool: Executor) -> Parts:
    """Each text's `effort` from one chain, which does not wait for the topics."""
    return fit(corpus, replace(settings, chains=1), pool, rough=True).scores.select("effort")


def _fit(corpus: Corpus, plan: Plan, pool: Executor, checkpoint: Checkpoint | None) -> Fit:
    corpus = replace(
        corpus, parts=corpus.parts.select("user", "period", "reported", "is_comment", "words")
    )
    if plan.settings.preset == "default":
        pulls = corpus.shuffled(0).map(partial(stanine_pull, plan), pool)
        plan = replace(plan, at_random=by_history(pulls))
    with executor(min(pool.workers, os.cpu_count() or 1)) as here:
        # A cluster would keep every sweep's topics, to make good the loss of a worker.
        first = score(next(iter(corpus)), plan, here if len(corpus.parts) > 1 else pool, checkpoint)
    plan = replace(plan, topics=first.topic_words, chain=first.chain)
    texts, words, topic_words, sweeps = Heap(), Heap(), np.zeros_like(first.topic_words), 0
    for found in chain([first], _others(corpus, plan, pool, checkpoint)):
        texts.append(found.texts.drop(OF_WORDS))
        words.append(found.texts.select(OF_WORDS))
        topic_words += found.topic_words
        sweeps = max(sweeps, found.sweeps)

    raw, shown = texts.parts(), topic_words[first.chain]
    scores = raw if plan.at_random is None else shrunk(raw, plan.at_random, plan.settings)
    ranked = np.argsort(-shown.sum(axis=0), kind="stable")
    return Fit(
        Parts.of(_with_topics(part, ranked) for part in scores),
        words.parts(),
        shown.T[ranked],
        topic_agreement(topic_words, first.chain)[ranked] if len(ranked) else np.zeros(0),
        sweeps,
    )


def _others(
    corpus: Corpus, plan: Plan, pool: Executor, checkpoint: Checkpoint | None
) -> Iterator[Scored]:
    """Every volume but the first, from the checkpoint if it is there."""
    numbers, names, saved = range(1, len(corpus.parts)), {}, set()
    if not numbers:
        return
    if checkpoint:
        for number, volume in zip(numbers, corpus.only(*numbers), strict=True):
            groups = group(volume.texts, volume.tokens.offsets, by_author=True)
            shared = plan.texts_by_word, plan.topics, plan.at_random
            names[number] = fingerprint(volume.tokens, groups, plan.settings, *shared)
        saved = {number for number in numbers if checkpoint.has_volume(number, names[number])}
    fresh = corpus.only(*(n for n in numbers if n not in saved)).map(
        partial(score_alone, plan), pool
    )
    with step("Scoring the other authors", len(numbers)) as advance:
        for number in numbers:
            found = checkpoint.volume(number) if checkpoint and number in saved else next(fresh)
            if checkpoint and number not in saved:
                checkpoint.write_volume(number, names[number], found)
            yield found
            advance(1)


def _with_topics(scores: pl.DataFrame, ranked: Ints) -> pl.DataFrame:
    by_topic = scores.select(
        pl.col(f"{kind} {topic}").alias(f"{kind} {rank}")
        for kind in ("size", "total")
        for rank, topic in enumerate(ranked, 1)
    )
    topic = pl.lit(None)
    if len(ranked):
        largest = by_topic.select(cs.starts_with("size ")).to_numpy().argmax(axis=1) + 1
        topic = pl.when(pl.col("words") > 0).then(pl.Series(largest))
    return scores.select(*_OF_TEXTS, *by_topic, topic=topic.cast(pl.Int32))
