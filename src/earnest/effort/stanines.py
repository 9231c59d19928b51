"""Word-level effort on the nine-point scale, and the priors that it sets.

Stanines follow the paper: 1 is the most effort and 9 the least. 0 means that nothing is known.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.effort.corpus import Groups
from earnest.effort.settings import LABELS, Settings
from earnest.effort.tokens import Tokens, WordIds
from earnest.effort.vocabulary import word_counts

Bytes = NDArray[np.uint8]
Census = NDArray[np.int32]

_LEAST_DEVIATION = 0.5
_SMOOTHING = 300.0


@dataclass(frozen=True)
class Stanines:
    """The stanine of each word written, and how each group's whole vocabulary falls on them."""

    of_word: Bytes  # (words,)
    census: Census  # (groups, 10): how many words of the vocabulary have each stanine


def stanines(tokens: Tokens, groups: Groups, settings: Settings) -> Stanines:
    """The paper's STAN or ASTAN under its preset, and familiarity under the default one."""
    size = len(tokens.vocabulary)
    if settings.preset == "paper":
        return Stanines(
            *_deviation(tokens.words, groups.words, groups.continues, size, settings.memory)
        )
    frequency = word_counts(tokens.words, size) / len(tokens.words)
    return Stanines(*_familiarity(tokens.words, groups.words, groups.continues, frequency))


def label_weights() -> Floats:
    """(stanine, label): a normal curve of width 1 with a mean of 1; flat for stanine 0."""
    distance = np.arange(1, LABELS + 1) - np.arange(LABELS + 1)[:, None]
    curve = np.exp(-0.5 * distance**2)
    curve[0] = 1
    return np.asarray(curve / curve.mean(axis=1, keepdims=True))


@compiled
def _stanine(z: float) -> int:
    return min(max(int(np.floor(2 * z + 5.5)), 1), LABELS)


@compiled
def _deviation(
    words: WordIds, offsets: Ints, continues: Bools, size: int, memory: int
) -> tuple[Bytes, Census]:
    """Each word's count in its period, as a z-score among its counts in the last `memory`."""
    of_word = np.zeros(len(words), np.uint8)
    census = np.zeros((len(continues), LABELS + 1), np.int32)
    counts = np.zeros((size, memory + 1), np.int64)  # column 0 is now, column 1 the period before
    level = np.zeros(size, np.uint8)
    earlier = 0
    for group in range(len(continues)):
        earlier = earlier + 1 if continues[group] else 0
        census[group, 0] = size
        if earlier < memory:
            continue
        for ago in range(memory + 1):
            for word in words[offsets[group - ago] : offsets[group - ago + 1]]:
                counts[word, ago] += 1
        for word in words[offsets[group - memory] : offsets[group]]:
            if not level[word]:
                past = counts[word, 1:]
                spread = max(past.std(), _LEAST_DEVIATION)
                level[word] = _stanine((counts[word, 0] - past.mean()) / spread)
                census[group, level[word]] += 1
                census[group, 0] -= 1
        for position in range(offsets[group], offsets[group + 1]):
            of_word[position] = level[words[position]]
        for word in words[offsets[group - memory] : offsets[group + 1]]:
            counts[word] = 0
            level[word] = 0
    return of_word, census


@compiled
def _familiarity(
    words: WordIds, offsets: Ints, continues: Bools, frequency: Floats
) -> tuple[Bytes, Census]:
    of_word = np.zeros(len(words), np.uint8)
    census = np.zeros((len(continues), LABELS + 1), np.int32)
    uses = np.zeros(len(frequency), np.int64)
    level = np.zeros(len(frequency), np.uint8)
    used = np.empty(len(frequency), np.int32)
    distinct = history = 0
    for group in range(len(continues)):
        if not continues[group]:
            uses[used[:distinct]] = 0
            distinct = history = 0
        unused = _stanine(np.log(_SMOOTHING / (history + _SMOOTHING))) if history else 0
        census[group, unused] = len(frequency) - distinct
        for word in used[:distinct]:
            ratio = (uses[word] / frequency[word] + _SMOOTHING) / (history + _SMOOTHING)
            level[word] = _stanine(np.log(ratio))
            census[group, level[word]] += 1
        for position in range(offsets[group], offsets[group + 1]):
            of_word[position] = level[words[position]] if uses[words[position]] else unused
        for word in words[offsets[group] : offsets[group + 1]]:
            if not uses[word]:
                used[distinct] = word
                distinct += 1
            uses[word] += 1
            history += 1
    return of_word, census
