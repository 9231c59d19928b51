"""Word-level effort on the nine-point scale, and the priors that it sets.

Stanines follow the paper: 1 is the most effort and 9 the least. 0 means that nothing is known.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.effort.corpus import Groups
from earnest.effort.settings import LABELS, Settings
from earnest.effort.text.tokens import Tokens, WordIds

Bytes = NDArray[np.uint8]
Census = NDArray[np.int32]

_LEAST_DEVIATION = 0.5
_NEVER = np.int64(0)  # for a plain 0, Numba would compile `_familiar` once more


@dataclass(frozen=True)
class Stanines:
    """The stanine of each word written, and how each group's whole vocabulary falls on them."""

    of_word: Bytes  # (words,)
    census: Census  # (groups, 10): how many words of the vocabulary have each stanine


def stanines(
    tokens: Tokens, groups: Groups, overall: Ints, settings: Settings, census: bool = True
) -> Stanines:
    """The paper's STAN or ASTAN under its preset, and familiarity under the default one.

    `overall` counts the texts of the whole corpus that hold each word. The `census` is most of the
    work, and only the sampler needs it.
    """
    size = len(tokens.vocabulary)
    if settings.preset == "paper":
        return Stanines(
            *_deviation(tokens.words, groups.words, groups.continues, size, settings.memory)
        )
    own, earlier, lexicon = np.zeros((3, size), np.int64)
    latest = np.full(size, -1)
    debuts = np.append(np.flatnonzero(~groups.continues), len(groups.continues))
    found = Stanines(
        np.zeros(len(tokens.words), np.uint8),
        np.zeros((len(groups.continues) if census else 0, LABELS + 1), np.int32),
    )
    careers = tokens.words, tokens.offsets, groups.texts, debuts
    use = overall, np.sort(overall), int(overall.sum()), settings.by_author
    _familiarity(*careers, *use, (own, earlier, latest, lexicon), found.of_word, found.census)
    return found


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
    words: WordIds,
    texts: Ints,
    groups: Ints,
    debuts: Ints,
    overall: Ints,
    ranked: Ints,
    total: int,
    against_others: bool,
    scratch: tuple[Ints, Ints, Ints, Ints],
    of_word: Bytes,
    census: Census,
) -> None:
    """Each word's use in its author's earlier periods, against its use by everyone else.

    Use is counted in texts, because a word that comes up once in a text tends to come up again.
    The community as a whole has no one else, and is compared with itself over all time.
    """
    own, earlier, latest, lexicon = scratch
    size = len(overall)
    for author in range(len(debuts) - 1):
        first, last = debuts[author], debuts[author + 1]
        career = texts[groups[first] : groups[last] + 1]
        written = _count_texts(words, career, own, latest)
        distinct = 0
        for word in words[career[0] : career[-1]]:
            if latest[word] < 0:
                latest[word], lexicon[distinct], distinct = 0, word, distinct + 1
        for word in lexicon[:distinct]:
            latest[word] = -1
        history = 0
        for group in range(first, last):
            # The uses to expect in this much history, for each use by others (and one more).
            rate = history / (total - against_others * written + size)
            if history:
                for position in range(texts[groups[group]], texts[groups[group + 1]]):
                    word = words[position]
                    others = overall[word] - against_others * own[word]
                    of_word[position] = _familiar(earlier[word], rate, others)
            if len(census) and history:
                _count_as_unused(census[group], ranked, rate)
                for word in lexicon[:distinct]:
                    others = overall[word] - against_others * own[word]
                    census[group, _familiar(earlier[word], rate, others)] += 1
                    census[group, _familiar(_NEVER, rate, overall[word])] -= 1
            elif len(census):
                census[group, 0] = size
            history += _count_texts(
                words, texts[groups[group] : groups[group + 1] + 1], earlier, latest
            )
        for word in lexicon[:distinct]:
            own[word] = earlier[word] = 0


@compiled
def _familiar(uses: np.int64, rate: float, others: int) -> int:
    """The stanine of the log ratio of uses to expected uses, with half a use added to each.

    Not having used a word that was not to be expected anyway says nothing. Most of a vocabulary
    is such words: on stanine 5 they would dilute the middle labels and push words to the ends.
    """
    stanine = _stanine(np.log((uses + 0.5) / (rate * (others + 1) + 0.5)))
    return 0 if stanine == 5 and not uses else stanine


@compiled
def _count_as_unused(census: Census, ranked: Ints, rate: float) -> None:
    """Fill in a census as if the author had used no word. Stanines only fall along `ranked`."""
    done = 0
    while done < len(ranked):
        level = _familiar(_NEVER, rate, ranked[done])
        low, high = done + 1, len(ranked)
        while low < high:
            middle = (low + high) // 2
            if _familiar(_NEVER, rate, ranked[middle]) == level:
                low = middle + 1
            else:
                high = middle
        census[level], done = low - done, low


@compiled
def _count_texts(words: WordIds, texts: Ints, counts: Ints, latest: Ints) -> int:
    """Add to `counts` the number of texts that hold each word, and return the sum added.

    `latest` is scratch space that is -1 before and after.
    """
    added = 0
    for text in range(len(texts) - 1):
        for word in words[texts[text] : texts[text + 1]]:
            new = latest[word] != text
            latest[word] = text
            counts[word] += new
            added += new
    for word in words[texts[0] : texts[-1]]:
        latest[word] = -1
    return added
