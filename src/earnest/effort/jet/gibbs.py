"""One Gibbs sweep of JET or αJET, given the primary topics φ.

Each word w of post d in group g draws its primary topic j, label e and effort topic k together:

    p(j, e, k) ∝ (n[d,j] + β′) φ[j,w]                                  pull[j]
               · (n[d,j,e,k] + β) / (n[d,j,e] + Kβ)                    mix[j, e, k]
               · (n[d,e] + α) / (n[g,e,k] + Σ_v γ[g,e,v])              scale[e, k]
               · (n[g,e,k,w] + γ[g,e,w])

The 9 × 15 pairs (e, k) are the cells of a grid with rows of 16, which is handled as one vector.
The cell is drawn with j summed out, and then j given the cell. Counts exist only for the post and
the group at hand, and n[g,e,k,w] only for the words that the group uses more than once.

Each word waits on the counts that the last one left, so one chain leaves the processor mostly
idle. The chains therefore take every step side by side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.jet.lanes import (
    ROW,
    Lanes,
    Singles,
    aligned_zeros,
    draw,
    get,
    load,
    put,
    store,
)
from earnest.effort.jet.stanines import Bytes, Census
from earnest.effort.jet.streams import AHEAD, Keys, fill, uniforms
from earnest.effort.settings import LABELS
from earnest.effort.text.tokens import WordIds

GRID = LABELS * ROW

# A chain's counts lie together, at fixed offsets, so that one register finds them all.
_IN_GROUP = 0  # n[g,e,k]
_SCALE = _IN_GROUP + GRID
_MASS = _SCALE + GRID  # Σ_v γ[g,e,v]
_LABELS = _MASS + ROW  # n[d,e]
_TOPICS = _LABELS + ROW  # then, for each primary topic:
_IN_POST = 0  # n[d,j,e,k]
_MIX = _IN_POST + GRID
_PAIRS = _MIX + GRID  # n[d,j,e]
_WORDS = _PAIRS + LABELS  # n[d,j]
_PULL = _WORDS + 1
_TOPIC_SIZE = _PAIRS + ROW


class Shard(NamedTuple):
    """Whole groups that follow one another in the corpus. It never changes."""

    words: WordIds
    stanines: Bytes
    repeats: Bytes  # which set each word's weight in its post's mean
    slots: NDArray[np.int32]  # numbers a group's repeated words from 1; 0 for a word used once
    posts: Ints  # offsets into the words
    groups: Ints  # offsets into the posts
    census: Census
    start: int  # the first word's place in the corpus, which keys its random numbers


class Model(NamedTuple):
    """The hyperparameters, as the sweep needs them."""

    alpha: np.float32
    beta: np.float32
    # β′ for each primary topic. A tuple's length is a constant, so loops over topics unroll.
    beta_prime: tuple[np.float32, ...]
    gamma: Floats  # (stanine, label)
    effort_topics: int


@compiled
def scatter(shard: Shard, model: Model, key: np.uint64, cells: Bytes, topics: Bytes) -> None:
    """Start a chain: each label from its word's prior, and both kinds of topic at random."""
    for position in range(len(cells)):
        stanine = shard.stanines[position]
        counter = 2 * (shard.start + position)
        for_label, for_column = uniforms(key, counter)
        total = 0.0
        for label in range(LABELS):
            total += model.gamma[stanine, label]
        remaining, label = for_label * total, 0
        while label < LABELS - 1 and remaining > model.gamma[stanine, label]:
            remaining -= model.gamma[stanine, label]
            label += 1
        cells[position] = label * ROW + int(for_column * model.effort_topics)
        topics[position] = int(uniforms(key, counter + 1)[0] * len(model.beta_prime))


@compiled
def sweep(
    shard: Shard,
    model: Model,
    phi: Singles,
    keys: Keys,
    cells: Bytes,
    topics: Bytes,
    expected: Singles,
) -> None:
    """Draw every word's cell and primary topic anew, in place, in every chain.

    `phi` is (chain, word, primary topic); the others are (chain, word written). `expected` receives
    the mean of the distribution that each label was drawn from, which is less noisy than the draw.
    """
    words, stanines, _, slots, posts, groups, census, start = shard
    alpha, beta, beta_prime, gamma, effort_topics = model
    chains, count = len(keys), len(beta_prime)
    all_beta = np.float32(effort_topics) * beta
    unit, word_prior = _constants(gamma, effort_topics)
    chain_size = _TOPICS + count * _TOPIC_SIZE
    space = aligned_zeros(chains * chain_size)
    # Slot 0 takes the counts of words used once. They are read from the last, which stays empty.
    empty_slot = 1
    for slot in slots:
        empty_slot = max(empty_slot, slot + 1)
    of_word = aligned_zeros((empty_slot + 1) * chains * GRID)
    noise = aligned_zeros(chains * 4 * AHEAD)

    def bump(counts: Singles, at: int, amount: float) -> None:
        put(counts, at, get(counts, at) + np.float32(amount))

    def add(counts: Singles, at: int, change: Lanes) -> None:
        store(counts, at, load(counts, at, ROW) + change)

    def refresh(own: int, label: int) -> None:
        total = load(space, own + _IN_GROUP + label * ROW, ROW) + get(space, own + _MASS + label)
        store(
            space, own + _SCALE + label * ROW, (get(space, own + _LABELS + label) + alpha) / total
        )

    def remix(topic: int, label: int) -> None:
        share = load(space, topic + _IN_POST + label * ROW, ROW) + beta
        store(
            space,
            topic + _MIX + label * ROW,
            share / (get(space, topic + _PAIRS + label) + all_beta),
        )

    def move(at: int, amount: float) -> None:
        """Count a word in or out. Whole rows are written: a vector load stalls on less."""
        slot = get(slots, at)
        for chain in range(chains):
            cell, own = get(cells, chain * len(words) + at), chain * chain_size
            topic = own + _TOPICS + get(topics, chain * len(words) + at) * _TOPIC_SIZE
            label, row = cell // ROW, cell & -ROW
            change = load(unit, cell % ROW * ROW, ROW) * amount
            add(space, topic + _IN_POST + row, change)
            add(space, own + _IN_GROUP + row, change)
            add(of_word, (slot * chains + chain) * GRID + row, change)
            bump(space, topic + _WORDS, amount)
            bump(space, topic + _PAIRS + label, amount)
            bump(space, own + _LABELS + label, amount)
            remix(topic, label)
            refresh(own, label)

    def draw_cells(at: int) -> None:
        word, slot, prior = get(words, at), get(slots, at) or empty_slot, get(stanines, at) * GRID
        for chain in range(chains):
            own, chance = chain * chain_size, (chain * phi.shape[1] + word) * count
            first = own + _TOPICS
            pull = (get(space, first + _WORDS) + beta_prime[0]) * get(phi, chance)
            weights = load(space, first + _MIX, GRID) * pull
            put(space, first + _PULL, pull)
            for j in range(1, count):
                topic = first + j * _TOPIC_SIZE
                pull = (get(space, topic + _WORDS) + beta_prime[0]) * get(phi, chance + j)
                weights = weights + load(space, topic + _MIX, GRID) * pull
                put(space, topic + _PULL, pull)
            fit = load(of_word, (slot * chains + chain) * GRID, GRID) + load(
                word_prior, prior, GRID
            )
            weights = weights * (fit * load(space, own + _SCALE, GRID))
            luck = chain * 4 * AHEAD + at % AHEAD
            cell, label = draw(weights, get(noise, luck), get(noise, luck + AHEAD))
            put(cells, chain * len(words) + at, cell)
            put(expected, chain * len(words) + at, label)

    def draw_topics(at: int) -> None:
        for chain in range(chains):
            cell, first = get(cells, chain * len(words) + at), chain * chain_size + _TOPICS
            total = np.float32(0)
            for topic in range(first, first + count * _TOPIC_SIZE, _TOPIC_SIZE):
                total += get(space, topic + _PULL) * get(space, topic + _MIX + cell)
                put(space, topic + _PULL, total)
            target, j = total * get(noise, (chain * 4 + 2) * AHEAD + at % AHEAD), 0
            for earlier in range(count - 1):
                j += get(space, first + earlier * _TOPIC_SIZE + _PULL) < target
            put(topics, chain * len(words) + at, j)

    def open_group(group: int, chain: int) -> None:
        own = chain * chain_size
        for at in range(own + _IN_GROUP, own + _IN_GROUP + GRID):
            put(space, at, 0)
        for label in range(LABELS):
            mass = 0.0
            for stanine in range(len(gamma)):
                mass += census[group, stanine] * gamma[stanine, label]
            put(space, own + _MASS + label, mass)
        for at in range(posts[groups[group]], posts[groups[group + 1]]):
            cell = get(cells, chain * len(words) + at)
            bump(space, own + _IN_GROUP + cell, 1)
            bump(of_word, (get(slots, at) * chains + chain) * GRID + cell, 1)

    def open_post(post: int, chain: int) -> None:
        own = chain * chain_size
        for at in range(own + _LABELS, own + chain_size):
            put(space, at, 0)
        for at in range(chain * len(words) + posts[post], chain * len(words) + posts[post + 1]):
            cell, topic = get(cells, at), own + _TOPICS + get(topics, at) * _TOPIC_SIZE
            bump(space, topic + _IN_POST + cell, 1)
            bump(space, topic + _PAIRS + cell // ROW, 1)
        for label in range(LABELS):
            for j in range(count):
                topic = own + _TOPICS + j * _TOPIC_SIZE
                bump(space, topic + _WORDS, get(space, topic + _PAIRS + label))
                bump(space, own + _LABELS + label, get(space, topic + _PAIRS + label))
                remix(topic, label)
            refresh(own, label)

    for group in range(len(groups) - 1):
        for chain in range(chains):
            open_group(group, chain)
        for post in range(groups[group], groups[group + 1]):
            for chain in range(chains):
                open_post(post, chain)
            for at in range(posts[post], posts[post + 1]):
                if at % AHEAD == 0:
                    fill(noise, keys, start + at)
                move(at, -1)
                draw_cells(at)
                draw_topics(at)
                move(at, 1)
        for chain in range(chains):
            for at in range(posts[groups[group]], posts[groups[group + 1]]):
                cell = get(cells, chain * len(words) + at)
                put(of_word, (get(slots, at) * chains + chain) * GRID + cell, 0)


@compiled
def _constants(gamma: Floats, effort_topics: int) -> tuple[Singles, Singles]:
    """The identity matrix, and a grid of γ for each stanine. Spare columns keep zero weight."""
    unit, word_prior = aligned_zeros(ROW * ROW), aligned_zeros(len(gamma) * GRID)
    for column in range(effort_topics):
        unit[column * ROW + column] = 1
        for row in range(len(gamma) * LABELS):
            word_prior[row * ROW + column] = gamma[row // LABELS, row % LABELS]
    return unit, word_prior
