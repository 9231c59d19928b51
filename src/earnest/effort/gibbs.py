"""One Gibbs sweep of JET or αJET, given the primary topics φ.

Each word w of post d in group g draws its primary topic j, label e and effort topic k together:

    p(j, e, k) ∝ (n[d,j] + β′) φ[j,w]                                  pull[j]
               · (n[d,j,e,k] + β) / (n[d,j,e] + Kβ)                    mix[j, e, k]
               · (n[d,e] + α) / (n[g,e,k] + Σ_v γ[g,e,v])              scale[e, k]
               · (n[g,e,k,w] + γ[g,e,w])

The 9 × 15 pairs (e, k) are the cells of a grid with rows of 16, which is handled as one vector.
The cell is drawn with j summed out, and then j given the cell. Counts exist only for the post and
the group at hand, and n[g,e,k,w] only for the words that the group uses more than once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.lanes import ROW, Singles, aligned_zeros, draw, load, store
from earnest.effort.settings import LABELS
from earnest.effort.stanines import Bytes, Census
from earnest.effort.tokens import WordIds

GRID = LABELS * ROW


class Shard(NamedTuple):
    """Whole groups that follow one another in the corpus. It never changes."""

    words: WordIds
    stanines: Bytes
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
def uniforms(key: np.uint64, counter: int) -> tuple[np.float32, np.float32]:
    """Two numbers in (0, 1), from output `counter` of the SplitMix64 stream that `key` seeds."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high = np.int32(bits >> np.uint64(40)) | np.int32(1)
    low = np.int32(bits & np.uint64(0xFFFFFF)) | np.int32(1)
    return np.float32(high) * np.float32(2.0**-24), np.float32(low) * np.float32(2.0**-24)


@compiled
def scatter(shard: Shard, model: Model, key: np.uint64, cells: Bytes, topics: Bytes) -> None:
    """Start a chain: each label from its word's prior, and both kinds of topic at random."""
    for position, stanine in enumerate(shard.stanines):
        counter = 2 * (shard.start + position)
        for_label, for_column = uniforms(key, counter)
        remaining, label = for_label * model.gamma[stanine].sum(), 0
        while label < LABELS - 1 and remaining > model.gamma[stanine, label]:
            remaining -= model.gamma[stanine, label]
            label += 1
        cells[position] = label * ROW + int(for_column * model.effort_topics)
        topics[position] = int(uniforms(key, counter + 1)[0] * len(model.beta_prime))


@compiled
def sweep(
    shard: Shard, model: Model, phi: Singles, key: np.uint64, cells: Bytes, topics: Bytes
) -> None:
    """Draw every word's cell and primary topic anew, in place. `phi` is (word, primary topic)."""
    words, stanines, slots, posts, groups, census, start = shard
    alpha, beta, beta_prime, gamma, effort_topics = model
    count = len(beta_prime)
    all_beta = np.float32(effort_topics) * beta

    unit, word_prior = aligned_zeros(ROW * ROW), aligned_zeros(len(gamma) * GRID)
    for column in range(effort_topics):  # the spare columns keep a weight of zero
        unit[column * ROW + column] = 1
        for row in range(len(gamma) * LABELS):
            word_prior[row * ROW + column] = gamma[row // LABELS, row % LABELS]

    in_group, scale = aligned_zeros(GRID), aligned_zeros(GRID)
    in_post, mix = aligned_zeros(count * GRID), aligned_zeros(count * GRID)
    of_word = aligned_zeros((np.max(slots) + 1 if len(slots) else 1) * GRID)
    of_pair = np.zeros(count * LABELS, np.float32)
    of_topic, pull = np.zeros(count, np.float32), np.zeros(count, np.float32)
    of_label, prior_mass = np.zeros(LABELS, np.float32), np.zeros(LABELS, np.float32)

    def add(counts: Singles, grid: int, cell: int, amount: np.float32) -> None:
        # A whole row is written, because a vector load stalls on a recent narrower store.
        row = grid * GRID + (cell & -ROW)
        store(counts, row, load(counts, row, ROW) + load(unit, (cell % ROW) * ROW, ROW) * amount)

    def count_in_group(position: int, amount: np.float32) -> None:
        at = np.uint64(position)
        add(in_group, 0, cells[at], amount)
        add(of_word, slots[at], cells[at], amount * np.float32(slots[at] > 0))

    def count_in_post(position: int, amount: np.float32) -> None:
        cell, topic = cells[np.uint64(position)], topics[np.uint64(position)]
        add(in_post, topic, cell, amount)
        of_topic[topic] += amount
        of_label[cell // ROW] += amount
        of_pair[topic * LABELS + cell // ROW] += amount

    def refresh_mix(pair: int) -> None:
        row = pair * ROW
        store(mix, row, (load(in_post, row, ROW) + beta) / (of_pair[pair] + all_beta))

    def refresh_scale(label: int) -> None:
        total = load(in_group, label * ROW, ROW) + prior_mass[label]
        store(scale, label * ROW, (of_label[label] + alpha) / total)

    def move(position: int, amount: np.float32) -> None:
        label, topic = cells[np.uint64(position)] // ROW, topics[np.uint64(position)]
        count_in_group(position, amount)
        count_in_post(position, amount)
        refresh_mix(topic * LABELS + label)
        refresh_scale(label)

    one = np.float32(1)
    for group in range(len(groups) - 1):
        group_words = range(posts[groups[group]], posts[groups[group + 1]])
        for label in range(LABELS):
            mass = 0.0
            for stanine in range(len(gamma)):
                mass += census[group, stanine] * gamma[stanine, label]
            prior_mass[label] = mass
        for position in group_words:
            count_in_group(position, one)

        for post in range(groups[group], groups[group + 1]):
            for counts in (in_post, of_pair, of_topic, of_label):
                counts.fill(0)
            for position in range(posts[post], posts[post + 1]):
                count_in_post(position, one)
            for pair in range(count * LABELS):
                refresh_mix(pair)
            for label in range(LABELS):
                refresh_scale(label)

            for position in range(posts[post], posts[post + 1]):
                at = np.uint64(position)
                move(position, -one)
                for j in range(count):
                    pull[j] = (of_topic[j] + beta_prime[0]) * phi[np.uint32(words[at]), j]
                weights = load(mix, 0, GRID) * pull[0]
                for j in range(1, count):
                    weights = weights + load(mix, j * GRID, GRID) * pull[j]
                seen = load(of_word, slots[at] * GRID, GRID)
                prior = load(word_prior, stanines[at] * GRID, GRID)
                weights = weights * ((seen + prior) * load(scale, 0, GRID))
                for_column, for_row = uniforms(key, 2 * (start + position))
                cell = draw(weights, for_column, for_row)

                total = np.float32(0)
                for j in range(count):
                    total += pull[j] * mix[np.uint64(j * GRID + cell)]
                    pull[j] = total
                target = total * uniforms(key, 2 * (start + position) + 1)[0]
                topic = 0
                for j in range(count - 1):
                    topic += pull[j] < target
                cells[at], topics[at] = cell, topic
                move(position, one)

        for position in group_words:
            count_in_group(position, -one)


@compiled
def number_repeats(words: WordIds, group_offsets: Ints, size: int) -> NDArray[np.int32]:
    """The `slots` of a shard."""
    slots = np.zeros(len(words), np.int32)
    slot_of = np.zeros(size, np.int32)  # -1 after a word's first use
    for group in range(len(group_offsets) - 1):
        start, stop = group_offsets[group], group_offsets[group + 1]
        taken = 0
        for word in words[start:stop]:
            if slot_of[word] == 0:
                slot_of[word] = -1
            elif slot_of[word] < 0:
                taken += 1
                slot_of[word] = taken
        for position in range(start, stop):
            slots[position] = max(slot_of[words[position]], 0)
        for word in words[start:stop]:
            slot_of[word] = 0
    return slots
