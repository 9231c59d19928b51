"""Choosing among the chains' primary topics, and listing their words."""

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from scipy.special import rel_entr, xlogy

from earnest.arrays import Floats
from earnest.effort.jet.lanes import Singles

TOP_WORDS = 20


def best_chain(topic_words: Floats | Singles, topic_sizes: Singles) -> int:
    """The chain whose topics make the words likeliest, since a chain can lodge in a poor mode.

    The arguments are expected counts, as (chain, word, topic) and (chain, topic, text).
    """
    # log p(word | topic) + log p(topic | text), less the terms that all chains share.
    likelihood = [
        xlogy(words, words).sum()
        - xlogy(words.sum(0), words.sum(0)).sum()
        + xlogy(n, n).sum(dtype=float)
        for words, n in zip(topic_words, topic_sizes, strict=True)
    ]
    return int(np.argmax(likelihood))


def topic_agreement(topic_words: Floats, chain: int) -> Floats:
    """For each topic of `chain`, its mean overlap (0 to 1) with its match in the other chains."""
    shares = topic_words / np.maximum(topic_words.sum(axis=1, keepdims=True), 1)
    overlaps = []
    for other in np.delete(shares, chain, axis=0):
        overlap = np.array([np.minimum(own, other.T).sum(axis=1) for own in shares[chain].T])
        overlaps.append(overlap[linear_sum_assignment(overlap, maximize=True)])
    return np.mean(overlaps, axis=0) if overlaps else np.full(shares.shape[2], np.nan)


def top_words(topic_words: Floats, vocabulary: pl.Series) -> pl.DataFrame:
    """`topic`, `word` and `weight` (its share of the topic's words), heaviest first."""
    weights = _shown_weights(topic_words, vocabulary)
    top = np.argsort(-weights, axis=1, kind="stable")[:, :TOP_WORDS]
    return pl.DataFrame(
        {
            "topic": np.repeat(np.arange(1, len(top) + 1, dtype=np.int32), top.shape[1]),
            "word": vocabulary.gather(top.ravel()),
            "weight": np.take_along_axis(weights, top, axis=1).ravel(),
        }
    ).filter(pl.col("weight") > 0)


def topic_labels(topic_words: Floats, vocabulary: pl.Series) -> pl.DataFrame:
    """`topic` and `label`: the four words that do most to set it apart from the whole corpus."""
    weights = _shown_weights(topic_words, vocabulary)
    overall = topic_words.sum(axis=0) / max(topic_words.sum(), 1e-9)
    telling = rel_entr(weights, overall) if len(weights) > 1 else weights
    telling = np.where(weights > 0, telling, -np.inf)
    labels = [
        ", ".join(vocabulary.gather(top[used[top] > 0]))
        for top, used in zip(np.argsort(-telling, kind="stable")[:, :4], weights, strict=True)
    ]
    numbers = np.arange(1, len(labels) + 1, dtype=np.int32)
    return pl.DataFrame({"topic": numbers, "label": pl.Series(labels, dtype=pl.String)})


def _shown_weights(topic_words: Floats, vocabulary: pl.Series) -> Floats:
    """Each word's share of its topic; zero for a word that the vocabulary withholds as null."""
    shares = topic_words / np.maximum(topic_words.sum(axis=1, keepdims=True), 1e-9)
    return np.asarray(shares * vocabulary.is_not_null().to_numpy())
