"""From a corpus to the effort of each word and text, by any of the four models."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.corpus import Corpus, Groups, group
from earnest.effort.jet.checkpoint import Checkpoint, Progress
from earnest.effort.jet.convergence import (
    ROUGH_AGREEMENT,
    STABLE_AGREEMENT,
    Convergence,
    chain_errors,
    check,
    topics_are_stable,
)
from earnest.effort.jet.lanes import Singles
from earnest.effort.jet.sampler import sample
from earnest.effort.jet.shrinkage import by_history, reliability, sampler_share
from earnest.effort.jet.stanines import Bytes, stanines
from earnest.effort.jet.topics import best_chain, topic_agreement
from earnest.effort.jet.weighting import repeats, text_effort
from earnest.effort.settings import LABELS, Settings, kept_draws
from earnest.effort.text.tokens import Tokens, regroup
from earnest.execution import Executor

_MIDDLE = (LABELS + 1) / 2


@dataclass(frozen=True)
class Fit:
    """What a model found, in the order of the corpus. Topics run from the largest down."""

    # effort, effort_sd, topic, evidence, history, sampling_error and r_hat, for each text
    scores: pl.DataFrame
    stanines: Bytes  # (word written,)
    word_effort: Singles  # (word written,)
    topic_words: Floats  # (topic, word of the vocabulary): expected uses
    topic_sizes: Singles  # (text, topic): expected weight of its words
    topic_effort: Singles  # (text, topic): the same, times their effort
    topic_agreement: Floats  # (topic,)
    sweeps: int = 0  # that were run


def fit(
    corpus: Corpus, settings: Settings, pool: Executor, checkpoint: Checkpoint | None = None
) -> Fit:
    """Score every text of the corpus, and find its topics."""
    if settings.by_author:
        return _Scorer(corpus, settings).fit(pool, checkpoint)
    by_period, back = _by_period(corpus)
    found = _Scorer(by_period, settings).fit(pool, checkpoint)
    offsets = by_period.tokens.offsets
    return replace(
        found,
        scores=found.scores[back],
        stanines=regroup(found.stanines, offsets, back),
        word_effort=regroup(found.word_effort, offsets, back),
        topic_sizes=found.topic_sizes[back],
        topic_effort=found.topic_effort[back],
    )


def rough_effort(corpus: Corpus, settings: Settings, pool: Executor) -> pl.Series:
    """Each text's effort from one chain, which does not wait for the topics."""
    ordered, back = (corpus, slice(None)) if settings.by_author else _by_period(corpus)
    return (
        _Scorer(ordered, replace(settings, chains=1)).fit(pool, rough=True).scores["effort"][back]
    )


def _by_period(corpus: Corpus) -> tuple[Corpus, Ints]:
    """The corpus in the order of the community's groups, and the rows that restore it."""
    order = np.argsort(corpus.texts["period"].to_numpy(), kind="stable")
    return Corpus(corpus.texts[order], corpus.tokens.take(order)), np.argsort(order)


class _Scorer:
    """A corpus in the order of its groups, and what its scores owe to the stanines alone."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.settings, self.tokens = settings, corpus.tokens
        self.groups = group(corpus.texts, self.tokens.offsets, settings.by_author)
        self.judged = corpus.texts["reported"] & ~corpus.texts["is_comment"]
        self.history = _history(self.groups)
        if settings.preset == "default":
            # The pull of volume: what this much history does to stanines with no habit.
            self.pull = by_history(*_at_random(corpus, settings), self.history)
        self.priors = stanines(self.tokens, self.groups, settings, census=settings.sampled)
        self.uses = repeats(self.tokens, settings)
        self.plain = text_effort(self.tokens, _turned(self.priors.of_word), self.uses)[0]
        self.evidence = _count_nonzero(self.priors.of_word, self.tokens.offsets)

    def fit(self, pool: Executor, checkpoint: Checkpoint | None = None, rough: bool = False) -> Fit:
        """Sample up to the first stop at which the result is stable, or else to the last."""
        settings, of_word = self.settings, self.priors.of_word
        if not settings.sampled:
            return self._scored(_from_stanines(of_word, self.tokens))
        given = self.tokens, self.groups, self.priors, self.uses
        stops = sample(*given, settings, pool, checkpoint, find_topics=not rough)
        while True:
            draws = next(stops)
            found = self._scored(_from_draws(draws, of_word, settings))
            scores = check(found.scores.filter(self.judged))
            if draws.sweeps == settings.sweeps or _is_stable(scores, draws, rough):
                return found
            del draws, found  # or they would take memory through the next sweeps

    def _scored(self, found: Fit) -> Fit:
        tokens = self.tokens
        effort, choice_variance, distinct = text_effort(tokens, found.word_effort, self.uses)
        scores = found.scores.with_columns(
            effort=effort.clip(1, LABELS),  # against rounding
            # The labels are uncertain, and the author could as well have chosen other words.
            effort_sd=(pl.col("label_variance") + pl.Series(choice_variance)).sqrt(),
            evidence=self.evidence,
            history=self.history,
        ).select(
            pl.when(pl.col("evidence") > 0).then(
                pl.col("effort", "effort_sd", "sampling_error", "r_hat").fill_nan(None)
            ),
            pl.when(pl.Series(tokens.lengths > 0)).then("topic"),
            "evidence",
            "history",
        )
        found = replace(found, scores=scores)
        if self.settings.preset == "paper" or not scores["effort"].count():
            return found

        share = sampler_share(tokens.lengths, self.settings)
        departure = share * (scores["effort"].to_numpy() - self.plain)
        pull = self.pull + by_history(self.history, departure, self.history)
        mended = self.plain + departure - pull
        kept, centre = reliability(mended, choice_variance, distinct), np.nanmean(mended)
        effort = (centre + kept * (mended - centre)).clip(1, LABELS)
        return _moved(found, tokens, effort, kept, share)


def _is_stable(scores: Convergence | None, draws: Progress, rough: bool) -> bool:
    wanted = ROUGH_AGREEMENT if rough else STABLE_AGREEMENT
    settled = scores is None or (scores.converged and scores.agreement >= wanted)
    return settled and (rough or topics_are_stable(draws.topic_words))


def _at_random(corpus: Corpus, settings: Settings) -> tuple[Ints, Floats]:
    """With the texts dealt out in one fixed random way: history, and stanines less the middle."""
    tokens = corpus.tokens.take(np.random.default_rng(0).permutation(len(corpus.texts)))
    groups = group(corpus.texts, tokens.offsets, settings.by_author)
    of_word = stanines(tokens, groups, settings, census=False).of_word
    effort = text_effort(tokens, _turned(of_word), repeats(tokens, settings))[0]
    scored = _count_nonzero(of_word, tokens.offsets) > 0
    return _history(groups), np.where(scored, effort - _MIDDLE, np.nan)


def _moved(found: Fit, tokens: Tokens, effort: Floats, kept: Floats, share: Floats) -> Fit:
    """Give each text a new `effort`, and move its words and topics so that they still add up."""
    scale = np.where(np.isnan(effort), 1, kept).astype(np.float32)
    shift = np.nan_to_num(effort - kept * found.scores["effort"].to_numpy()).astype(np.float32)
    word_effort = found.word_effort
    word_effort *= np.repeat(scale, tokens.lengths)
    word_effort += np.repeat(shift, tokens.lengths)
    scores = found.scores.with_columns(
        effort=pl.Series(effort, nan_to_null=True),
        effort_sd=pl.col("effort_sd") * np.sqrt(kept),
        sampling_error=pl.col("sampling_error") * (kept * share),
    )
    topic_effort = scale[:, None] * found.topic_effort + shift[:, None] * found.topic_sizes
    return replace(found, scores=scores, topic_effort=topic_effort)


def _from_draws(draws: Progress, of_word: Bytes, settings: Settings) -> Fit:
    """Posterior means over all chains; topics from one, since chains number theirs differently.

    The sums are turned into means in place, to spare memory.
    """
    state, kept = draws.state, kept_draws(draws.sweeps)
    topic_words = draws.topic_words.sum(axis=0)
    state.post_labels[:] /= kept / 2
    state.topic_labels[:] /= kept
    means, luck, squares = np.moveaxis(state.post_labels, 2, 0)
    squares -= 2 * means.mean(axis=(0, 1)) * luck  # as if the luck had evened out
    sampling_error, r_hat = chain_errors(means, squares)
    label_variance = np.maximum(squares.mean(axis=(0, 1)) - means.mean(axis=(0, 1)) ** 2, 0)

    sizes = state.topic_labels[:, :, 0]
    chain = best_chain(topic_words / kept, sizes)
    ranked = np.argsort(-topic_words[chain].sum(axis=0), kind="stable")
    size, labels = sizes[chain, ranked].T, state.topic_labels[chain, ranked, 1].T

    word_effort = state.word_labels
    word_effort /= -kept * settings.chains
    word_effort += LABELS
    scores = {
        "label_variance": label_variance,
        "sampling_error": sampling_error,
        "r_hat": r_hat,
        "topic": size.argmax(axis=1).astype(np.int32) + 1,
    }
    return Fit(
        pl.DataFrame(scores),
        of_word,
        word_effort,
        topic_words[chain].T[ranked] / kept,
        size,
        LABELS * size - labels,
        topic_agreement(topic_words, chain)[ranked],
        draws.sweeps,
    )


def _from_stanines(of_word: Bytes, tokens: Tokens) -> Fit:
    texts = len(tokens.lengths)
    scores = pl.DataFrame({"label_variance": np.zeros(texts)}).with_columns(
        sampling_error=np.nan, r_hat=np.nan, topic=pl.lit(None, pl.Int32)
    )
    no_words, no_topics = np.zeros((0, len(tokens.vocabulary))), np.zeros((texts, 0), np.float32)
    return Fit(scores, of_word, _turned(of_word), no_words, no_topics, no_topics, np.zeros(0))


def _turned(of_word: Bytes) -> Singles:
    """A word's effort is its stanine turned round, or else the mean of a uniform prior."""
    return np.array([_MIDDLE, *range(LABELS, 0, -1)], np.float32)[of_word]


def _history(groups: Groups) -> Ints:
    """For each text, how many words its author (or the community) wrote in earlier periods."""
    starts = groups.words[:-1]
    first = np.maximum.accumulate(np.where(groups.continues, 0, starts))
    return np.repeat(starts - first, np.diff(groups.texts))


@compiled
def _count_nonzero(values: Bytes, offsets: Ints) -> Ints:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for run in range(len(counts)):
        for position in range(offsets[run], offsets[run + 1]):
            counts[run] += values[position] > 0
    return counts
