"""Primary topics for the chains to start from.

From a random start, the sampler finds the scores in a few sweeps, and the topics in over a hundred.
Those are close to plain LDA's, which smoothed EM finds far more cheaply, 16 starts side by side.
"""

import numpy as np
from scipy.sparse import csr_array

from earnest.arrays import Ints, compiled
from earnest.effort.jet.lanes import ROW, Singles, aligned_zeros, get, load, store
from earnest.effort.jet.topics import best_chain
from earnest.effort.settings import Settings
from earnest.effort.text.tokens import Tokens

_MOST_WORDS = 1_000_000  # of a larger corpus, every nth text is read
# EM stops once a round moves under this share of the words. The first rounds are slow too.
_STILL, _FEWEST_ROUNDS, _MOST_ROUNDS = 0.002, 30, 300


def first_topics(tokens: Tokens, settings: Settings) -> Singles:
    """Expected n[j,w], as (chain, word, primary topic): each chain's best of its own starts."""
    some = tokens.take(np.arange(0, len(tokens.lengths), 1 + len(tokens.words) // _MOST_WORDS))
    shape = len(some.lengths), len(some.vocabulary)
    bags = csr_array((np.ones(len(some.words), np.float32), some.words, some.offsets), shape)
    bags.sum_duplicates()
    rng = np.random.default_rng([settings.seed, 0, 3])
    found = []
    for done in range(0, settings.chains, ROW):
        by_word, by_text = _climb(bags, settings, rng)
        for own in np.array_split(np.arange(ROW), min(settings.chains - done, ROW)):
            words = np.moveaxis(by_word[..., own], 2, 0)
            found.append(words[best_chain(words, by_text[..., own].T)])
    return np.array(found)


def _climb(
    bags: csr_array, settings: Settings, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Expected counts, as (word, topic, start) and (text, topic, start)."""
    topics, priors = settings.topics, settings.priors
    theta, by_text, phi, by_word = (
        aligned_zeros(size * topics * ROW).reshape(size, topics, ROW)
        for size in np.repeat(bags.shape, 2)
    )
    # Each text leans on one or two topics, so that the topics differ from the first round.
    theta[:], phi[:] = rng.exponential(size=theta.shape) ** 4 + 1e-6, 1
    texts = bags.indices.astype(np.int64), bags.data, bags.indptr.astype(np.int64)
    still = 2 * _STILL * ROW * bags.sum()
    for round_ in range(1, _MOST_ROUNDS + 1):
        before = by_word.copy() if round_ >= _FEWEST_ROUNDS and round_ % 5 == 0 else None
        by_word[:] = by_text[:] = 0
        _share_out(*texts, phi, theta, by_word, by_text)
        if before is not None and np.abs(by_word - before).sum(dtype=float) <= still:
            break
        np.add(by_text, priors.primary_topics, out=theta)
        np.add(by_word, priors.primary_words, out=phi)
        phi /= phi.sum(axis=0)
    return by_word, by_text


@compiled
def _share_out(
    words: Ints,
    uses: Singles,
    offsets: Ints,
    phi: Singles,
    theta: Singles,
    by_word: Singles,
    by_text: Singles,
) -> None:
    """The E step: divide each word's uses in each text among the topics."""
    size = phi.shape[1] * ROW
    for text in range(len(offsets) - 1):
        own = text * size
        for at in range(get(offsets, text), get(offsets, text + 1)):
            word = get(words, at) * size
            total = load(theta, own, ROW) * load(phi, word, ROW)
            for topic in range(ROW, size, ROW):
                total = total + load(theta, own + topic, ROW) * load(phi, word + topic, ROW)
            scale = get(uses, at) / total
            for topic in range(0, size, ROW):
                share = load(theta, own + topic, ROW) * load(phi, word + topic, ROW) * scale
                store(by_word, word + topic, load(by_word, word + topic, ROW) + share)
                store(by_text, own + topic, load(by_text, own + topic, ROW) + share)
