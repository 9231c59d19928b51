"""From the effort of words to the effort of a text.

The paper's preset averages over every word written. By default, a word used n times in a text
weighs √n in all, since a text that has brought a word up goes on using it.
"""

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.jet.lanes import Singles
from earnest.effort.jet.stanines import Bytes
from earnest.effort.settings import LABELS, Settings
from earnest.effort.text.tokens import Tokens, WordIds, flat

# The weight of one use of a word, by the number of its `repeats`.
WEIGHT = 1 / np.sqrt(np.arange(256).clip(1))


def repeats(tokens: Tokens, settings: Settings) -> Bytes:
    """For each word written, its uses in that text, up to 255; 1 under the paper's preset."""
    if settings.preset == "paper":
        return np.ones(len(tokens.words), np.uint8)
    found = np.empty(len(tokens.words), np.uint8)
    _uses_in_text(tokens.words, tokens.offsets, np.zeros(len(tokens.vocabulary), np.int64), found)
    return found


def text_effort(tokens: Tokens, effort: Singles, repeats: Bytes) -> tuple[Floats, Floats, Ints]:
    """Each text's mean effort, that mean's squared standard error, and its distinct words.

    The error treats a word's repeats as one unit, and is NaN with fewer than two distinct words.
    """
    means, variances = np.full((2, len(tokens.lengths)), np.nan)
    counts, scratch = np.zeros(len(means), np.int64), np.zeros((2, len(tokens.vocabulary)))
    _text_effort(tokens.words, tokens.offsets, effort, repeats, scratch, means, variances, counts)
    return means, variances, counts


def contributions(text: pl.DataFrame, vocabulary: pl.Series, settings: Settings) -> pl.DataFrame:
    """What each word of one scored text adds to its effort."""
    tokens, of_word = Tokens.of(text["words"], vocabulary), flat(text["word_effort"]).astype(float)
    weights = WEIGHT[repeats(tokens, settings)]
    departures = text["kept"][0] * (of_word - np.average(of_word, weights=weights))
    words = pl.DataFrame(
        {
            "word": vocabulary.gather(tokens.words),
            "prior": LABELS + 1 - text["stanines"][0].cast(pl.Int64).replace(0, None),
            "effort": text["effort"][0] + departures,
            "weight": weights / weights.sum(),
        }
    )
    return (
        words.group_by("word")
        .agg(
            uses=pl.len().cast(pl.Int64),
            prior=pl.col("prior").first(),
            effort=pl.col("effort").mean(),
            contribution=((pl.col("effort") - 5) * pl.col("weight")).sum(),
        )
        .sort("contribution", "word", descending=[True, False])
    )


@compiled
def _uses_in_text(words: WordIds, offsets: Ints, uses: Ints, found: Bytes) -> None:
    for text in range(len(offsets) - 1):
        places = range(offsets[text], offsets[text + 1])
        for at in places:
            uses[words[at]] += 1
        for at in places:
            found[at] = min(uses[words[at]], 255)
        for at in places:
            uses[words[at]] = 0


@compiled
def _text_effort(
    words: WordIds,
    offsets: Ints,
    effort: Singles,
    repeats: Bytes,
    scratch: Floats,
    means: Floats,
    variances: Floats,
    counts: Ints,
) -> None:
    sums, weights = scratch[0], scratch[1]
    for text in range(len(means)):
        total, whole, distinct, squares = 0.0, 0.0, 0, 0.0
        for at in range(offsets[text], offsets[text + 1]):
            weight = WEIGHT[repeats[at]]
            sums[words[at]] += weight * effort[at]
            weights[words[at]] += weight
            total, whole = total + weight * effort[at], whole + weight
        means[text] = total / whole
        for word in words[offsets[text] : offsets[text + 1]]:
            if weights[word]:
                squares += (sums[word] - weights[word] * means[text]) ** 2
                sums[word], weights[word], distinct = 0, 0, distinct + 1
        counts[text] = distinct
        if distinct > 1:
            variances[text] = squares / whole**2 * distinct / (distinct - 1)
