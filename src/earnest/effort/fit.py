"""From a corpus to the effort of each word and text, by any of the four models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.checkpoint import Checkpoint, Progress
from earnest.effort.convergence import chain_errors
from earnest.effort.corpus import Corpus, Groups, group
from earnest.effort.lanes import Singles
from earnest.effort.sampler import sample
from earnest.effort.settings import LABELS, Settings
from earnest.effort.stanines import Bytes, stanines
from earnest.effort.tokens import regroup
from earnest.effort.topics import best_chain, topic_agreement
from earnest.execution import Executor


@dataclass(frozen=True)
class Fit:
    """What a model found, in the order of the corpus. Topics run from the largest down."""

    # effort, effort_sd, topic, evidence, history, sampling_error and r_hat, for each text
    scores: pl.DataFrame
    stanines: Bytes  # (word written,)
    word_effort: Singles  # (word written,), NaN where the model has no value
    topic_words: Floats  # (topic, word of the vocabulary): expected uses
    topic_sizes: Singles  # (text, topic): expected words
    topic_effort: Singles  # (text, topic): expected sum of those words' effort
    topic_agreement: Floats  # (topic,)


def fit(
    corpus: Corpus, settings: Settings, pool: Executor, checkpoint: Checkpoint | None = None
) -> Fit:
    """Score every text of the corpus."""
    if settings.by_author:
        return _fit_sorted(corpus, settings, pool, checkpoint)
    order = np.argsort(corpus.texts["period"].to_numpy(), kind="stable")
    by_period = Corpus(corpus.texts[order], corpus.tokens.take(order))
    found = _fit_sorted(by_period, settings, pool, checkpoint)
    back, offsets = np.argsort(order), by_period.tokens.offsets
    return Fit(
        found.scores[back],
        regroup(found.stanines, offsets, back),
        regroup(found.word_effort, offsets, back),
        found.topic_words,
        found.topic_sizes[back],
        found.topic_effort[back],
        found.topic_agreement,
    )


def _fit_sorted(
    corpus: Corpus, settings: Settings, pool: Executor, checkpoint: Checkpoint | None
) -> Fit:
    tokens = corpus.tokens
    groups = group(corpus.texts, tokens.offsets, settings.by_author)
    priors = stanines(tokens, groups, settings)
    evidence = run_sums(priors.of_word > 0, tokens.offsets).astype(np.int64)
    if settings.sampled:
        draws = sample(tokens, groups, priors, settings, pool, checkpoint)
        found = _from_draws(draws, priors.of_word, settings)
    else:
        found = _from_stanines(priors.of_word, tokens.offsets, evidence, len(tokens.vocabulary))
    scores = found.scores.with_columns(evidence=evidence, history=_history(groups)).with_columns(
        pl.when(pl.col("evidence") > 0).then(
            pl.col("effort", "effort_sd", "sampling_error", "r_hat").fill_nan(None)
        ),
        pl.when(pl.Series(tokens.lengths > 0)).then("topic"),
    )
    return Fit(**(vars(found) | {"scores": scores}))


def _from_draws(draws: Progress, of_word: Bytes, settings: Settings) -> Fit:
    """Posterior means over all chains; topics from one, since chains number theirs differently."""
    state, kept = draws.state, settings.draws
    means, squares = np.moveaxis(state.post_labels / (kept / 2), 2, 0)
    mean = means.mean(axis=(0, 1))
    sampling_error, r_hat = chain_errors(means, squares, kept // 2)

    sizes = state.topic_labels[:, :, 0] / kept
    chain = best_chain(draws.topic_words / kept, sizes)
    ranked = np.argsort(-sizes[chain].sum(axis=1), kind="stable")
    size, labels = sizes[chain, ranked].T, state.topic_labels[chain, ranked, 1].T / kept

    word_effort = state.word_labels.astype(np.float32)
    word_effort /= -kept * settings.chains
    word_effort += LABELS
    scores = {
        "effort": LABELS - mean,
        "effort_sd": np.sqrt(np.maximum(squares.mean(axis=(0, 1)) - mean**2, 0)),
        "topic": size.argmax(axis=1).astype(np.int32) + 1,
        "sampling_error": sampling_error,
        "r_hat": r_hat,
    }
    return Fit(
        pl.DataFrame(scores),
        of_word,
        word_effort,
        draws.topic_words[chain].T[ranked] / kept,
        size.astype(np.float32),
        (LABELS * size - labels).astype(np.float32),
        topic_agreement(draws.topic_words, chain)[ranked],
    )


def _from_stanines(of_word: Bytes, offsets: Ints, evidence: Ints, vocabulary: int) -> Fit:
    """The mean over the words that have a stanine, with its standard error."""
    count = np.where(evidence > 0, evidence, np.nan)
    mean = run_sums(of_word, offsets) / count
    variance = np.maximum(run_sums(of_word**2, offsets) / count - mean**2, 0)
    scores = pl.DataFrame(
        {
            "effort": LABELS + 1 - mean,
            "effort_sd": np.sqrt(variance / np.where(count > 1, count - 1, np.nan)),
        }
    ).with_columns(
        topic=pl.lit(None, pl.Int32),
        sampling_error=pl.lit(None, pl.Float64),
        r_hat=pl.lit(None, pl.Float64),
    )
    effort_of_stanine = np.array([np.nan, *range(LABELS, 0, -1)], np.float32)
    no_topics = np.zeros((len(evidence), 0), np.float32)
    return Fit(
        scores,
        of_word,
        effort_of_stanine[of_word],
        np.zeros((0, vocabulary)),
        no_topics,
        no_topics,
        np.zeros(0),
    )


def _history(groups: Groups) -> Ints:
    """For each text, how many words its author (or the community) wrote in earlier periods."""
    starts = groups.words[:-1]
    first = np.maximum.accumulate(np.where(groups.continues, 0, starts))
    return np.repeat(starts - first, np.diff(groups.texts))


@compiled
def run_sums(values: NDArray[Any], offsets: Ints) -> Floats:
    """The sum of each run of `values`."""
    sums = np.zeros(len(offsets) - 1)
    for run in range(len(sums)):
        for position in range(offsets[run], offsets[run + 1]):
            sums[run] += values[position]
    return sums
