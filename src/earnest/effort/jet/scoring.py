"""The effort of each word and text of one volume, before the corrections that need them all."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.effort.corpus import Groups, Volume, group
from earnest.effort.jet.checkpoint import Checkpoint, Progress, Scored
from earnest.effort.jet.convergence import (
    STABLE_AGREEMENT,
    Convergence,
    chain_errors,
    check,
    topics_are_stable,
)
from earnest.effort.jet.lanes import Singles
from earnest.effort.jet.sampler import sample
from earnest.effort.jet.shrinkage import shrunk
from earnest.effort.jet.stanines import Bytes, stanines
from earnest.effort.jet.topics import best_chain
from earnest.effort.jet.weighting import repeats, text_effort
from earnest.effort.settings import LABELS, Settings, kept_draws
from earnest.effort.text.tokens import as_lists
from earnest.execution import Executor, executor

_MIDDLE = (LABELS + 1) / 2


@dataclass(frozen=True)
class Plan:
    """What the volumes of a corpus share."""

    settings: Settings
    texts_by_word: Ints
    rough: bool = False  # whether sampling stops without waiting for the topics
    at_random: Floats | None = None  # the pull of volume, if the scores are to be corrected for it
    topics: Floats | None = None  # the first volume's, as (chain, word, topic), once it has them
    chain: int | None = None  # and the chain whose topics are shown


def score(volume: Volume, plan: Plan, pool: Executor, checkpoint: Checkpoint | None) -> Scored:
    """Sample up to the first stop at which the result is stable, or else to the last."""
    settings, own = plan.settings, _Scorer(volume, plan, census=plan.settings.sampled)
    if not settings.sampled:
        return own.from_stanines()
    judged = volume.texts["reported"] & ~volume.texts["is_comment"]
    given = volume.tokens, own.groups, own.priors, own.uses, settings, pool, checkpoint
    stops = sample(*given, find_topics=not plan.rough, topics=plan.topics)
    while True:
        draws = next(stops)
        found = own.from_draws(draws)
        if draws.sweeps == settings.sweeps:
            return found
        scores = found.texts
        if plan.at_random is not None:
            scores = next(shrunk([scores], plan.at_random, settings))
        if _is_stable(check([scores.filter(judged)]), draws, plan):
            return found
        del draws, found, scores  # or they would take memory through the next sweeps


def score_alone(plan: Plan, volume: Volume) -> Scored:
    with executor(1) as pool:
        return score(volume, plan, pool, None)


def stanine_pull(plan: Plan, volume: Volume) -> tuple[Ints, Floats]:
    """Each text's history, and its stanines less the middle."""
    own = _Scorer(volume, plan, census=False)
    return own.history, np.where(own.evidence > 0, own.plain - _MIDDLE, np.nan)


class _Scorer:
    """A volume in the order of its groups, and what its scores owe to the stanines alone."""

    def __init__(self, volume: Volume, plan: Plan, census: bool) -> None:
        self.plan, self.tokens = plan, volume.tokens
        tokens, settings = volume.tokens, plan.settings
        self.groups = group(volume.texts, tokens.offsets, settings.by_author)
        self.history = _history(self.groups)
        self.priors = stanines(tokens, self.groups, plan.texts_by_word, settings, census)
        self.uses = repeats(tokens, settings)
        self.plain = text_effort(tokens, _turned(self.priors.of_word), self.uses)[0]
        self.evidence = np.diff(np.flatnonzero(self.priors.of_word).searchsorted(tokens.offsets))

    def from_stanines(self) -> Scored:
        unsampled = pl.DataFrame({"label_variance": np.zeros(len(self.plain))})
        texts = unsampled.with_columns(sampling_error=np.nan, r_hat=np.nan)
        no_topics = np.zeros((1, len(self.tokens.vocabulary), 0))
        return Scored(self._with_effort(texts, _turned(self.priors.of_word)), no_topics, 0, 0)

    def from_draws(self, draws: Progress) -> Scored:
        """Posterior means over all chains; topics from one, since chains number theirs differently.

        The sums are turned into means in place, to spare memory.
        """
        state, kept, chain = draws.state, kept_draws(draws.sweeps), self.plan.chain
        topic_words = draws.topic_words.sum(axis=0) / kept
        state.post_labels[:] /= kept / 2
        state.topic_labels[:] /= kept
        means, luck, squares = np.moveaxis(state.post_labels, 2, 0)
        squares -= 2 * means.mean(axis=(0, 1)) * luck  # as if the luck had evened out
        sampling_error, r_hat = chain_errors(means, squares)
        variance = np.maximum(squares.mean(axis=(0, 1)) - means.mean(axis=(0, 1)) ** 2, 0)
        columns = {"label_variance": variance, "sampling_error": sampling_error, "r_hat": r_hat}

        if chain is None:
            chain = best_chain(topic_words, state.topic_labels[:, :, 0])
        for topic, (size, labels) in enumerate(state.topic_labels[chain]):
            columns |= {f"size {topic}": size.copy(), f"total {topic}": LABELS * size - labels}
        word_effort = state.word_labels
        word_effort /= -kept * len(topic_words)
        word_effort += LABELS
        texts = self._with_effort(pl.DataFrame(columns), word_effort)
        return Scored(texts, topic_words, chain, draws.sweeps)

    def _with_effort(self, texts: pl.DataFrame, word_effort: Singles) -> pl.DataFrame:
        tokens = self.tokens
        effort, choice_variance, distinct = text_effort(tokens, word_effort, self.uses)
        return (
            texts.with_columns(
                effort=effort.clip(1, LABELS),  # against rounding
                # The labels are uncertain, and the author could as well have chosen other words.
                effort_sd=(pl.col("label_variance") + pl.Series(choice_variance)).sqrt(),
                evidence=self.evidence,
                history=self.history,
                words=tokens.lengths,
                plain=self.plain,
                choice_variance=choice_variance,
                distinct=distinct,
                kept=pl.lit(1, pl.Float32),
                stanines=as_lists(self.priors.of_word, tokens.offsets),
                word_effort=as_lists(word_effort, tokens.offsets),
            )
            .with_columns(
                pl.when(pl.col("evidence") > 0).then(
                    pl.col("effort", "effort_sd", "sampling_error", "r_hat").fill_nan(None)
                )
            )
            .drop("label_variance")
        )


def _is_stable(scores: Convergence | None, draws: Progress, plan: Plan) -> bool:
    if scores and not (scores.converged and (plan.rough or scores.agreement >= STABLE_AGREEMENT)):
        return False
    return plan.rough or plan.topics is not None or topics_are_stable(draws.topic_words)


def _turned(of_word: Bytes) -> Singles:
    """A word's effort is its stanine turned round, or else the mean of a uniform prior."""
    return np.array([_MIDDLE, *range(LABELS, 0, -1)], np.float32)[of_word]


def _history(groups: Groups) -> Ints:
    """For each text, how many words its author (or the community) wrote in earlier periods."""
    starts = groups.words[:-1]
    first = np.maximum.accumulate(np.where(groups.continues, 0, starts))
    return np.repeat(starts - first, np.diff(groups.texts))
