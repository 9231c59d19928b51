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
idle. The chains therefore take every step side by side. Indices are unsigned, which spares
Numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.lanes import ROW, Singles, aligned_zeros, draw, load, store
from earnest.effort.settings import LABELS
from earnest.effort.stanines import Bytes, Census
from earnest.effort.tokens import WordIds

Keys = NDArray[np.uint64]  # of the random streams, one for each chain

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
    shard: Shard, model: Model, phi: Singles, keys: Keys, cells: Bytes, topics: Bytes
) -> None:
    """Draw every word's cell and primary topic anew, in place, in every chain.

    `phi` is (chain, word, primary topic); `cells` and `topics` are (chain, word written).
    """
    words, stanines, slots, posts, groups, census, start = shard
    alpha, beta, beta_prime, gamma, effort_topics = model
    chains, count = np.uint64(len(keys)), len(beta_prime)
    all_beta = np.float32(effort_topics) * beta
    unit, word_prior = _constants(gamma, effort_topics)

    # Grids, one for each chain, and for each of its primary topics or each repeated word.
    in_group, scale = aligned_zeros(len(keys) * GRID), aligned_zeros(len(keys) * GRID)
    in_post, mix = aligned_zeros(count * len(scale)), aligned_zeros(count * len(scale))
    of_word = aligned_zeros((np.max(slots) + 1 if len(slots) else 1) * len(scale))
    of_pair = np.zeros(len(keys) * count * LABELS, np.float32)
    of_topic = np.zeros(len(keys) * count, np.float32)
    of_label = np.zeros(len(keys) * LABELS, np.float32)
    pull, prior_mass = np.zeros_like(of_topic), np.zeros(LABELS, np.float32)

    def add(counts: Singles, grid: int, cell: int, amount: np.float32) -> None:
        # A whole row is written, because a vector load stalls on a recent narrower store.
        row = grid * GRID + (cell & -ROW)
        store(counts, row, load(counts, row, ROW) + load(unit, cell % ROW * ROW, ROW) * amount)

    def count_in_group(chain: int, slot: int, cell: int, amount: np.float32) -> None:
        add(in_group, chain, cell, amount)
        add(of_word, slot * len(keys) + chain, cell, amount * np.float32(slot > 0))

    def count_in_post(chain: int, topic: int, cell: int, amount: np.float32) -> None:
        own_topic, label = chain * count + topic, cell // ROW
        add(in_post, own_topic, cell, amount)
        of_topic[np.uint64(own_topic)] += amount
        of_label[np.uint64(chain * LABELS + label)] += amount
        of_pair[np.uint64(own_topic * LABELS + label)] += amount

    def refresh_mix(pair: int) -> None:
        total = of_pair[np.uint64(pair)] + all_beta
        store(mix, pair * ROW, (load(in_post, pair * ROW, ROW) + beta) / total)

    def refresh_scale(chain: int, label: int) -> None:
        row = chain * LABELS + label
        total = load(in_group, row * ROW, ROW) + prior_mass[np.uint64(label)]
        store(scale, row * ROW, (of_label[np.uint64(row)] + alpha) / total)

    def move(at: int, amount: np.float32) -> None:
        slot = slots[at]
        for each in range(chains):
            chain, cell, topic = np.int64(each), cells[each, at], topics[each, at]
            count_in_group(chain, slot, cell, amount)
            count_in_post(chain, topic, cell, amount)
            refresh_mix((chain * count + topic) * LABELS + cell // ROW)
            refresh_scale(chain, cell // ROW)

    def draw_cells(at: int) -> None:
        word, slot, stanine = np.uint32(words[at]), slots[at], stanines[at]
        for each in range(chains):
            chain = np.int64(each)
            first = chain * count
            for j in range(count):
                own = np.uint64(first + j)
                pull[own] = (of_topic[own] + beta_prime[j]) * phi[each, word, j]
            weights = load(mix, first * GRID, GRID) * pull[np.uint64(first)]
            for j in range(1, count):
                weights = weights + load(mix, (first + j) * GRID, GRID) * pull[np.uint64(first + j)]
            seen = load(of_word, (slot * len(keys) + chain) * GRID, GRID)
            fit = (seen + load(word_prior, stanine * GRID, GRID)) * load(scale, chain * GRID, GRID)
            for_column, for_row = uniforms(keys[each], 2 * (start + np.int64(at)))
            cells[each, at] = draw(weights * fit, for_column, for_row)

    def draw_topics(at: int) -> None:
        for each in range(chains):
            first, cell, total = np.int64(each) * count, cells[each, at], np.float32(0)
            for j in range(count):
                total += pull[np.uint64(first + j)] * mix[np.uint64((first + j) * GRID + cell)]
                pull[np.uint64(first + j)] = total
            target = total * uniforms(keys[each], 2 * (start + np.int64(at)) + 1)[0]
            topic = 0
            for j in range(count - 1):
                topic += pull[np.uint64(first + j)] < target
            topics[each, at] = topic

    def count_group(group: int, amount: np.float32) -> None:
        for at in range(np.uint64(posts[groups[group]]), np.uint64(posts[groups[group + 1]])):
            for each in range(chains):
                count_in_group(np.int64(each), slots[at], cells[each, at], amount)

    one = np.float32(1)
    for group in range(len(groups) - 1):
        for label in range(LABELS):
            mass = 0.0
            for stanine in range(len(gamma)):
                mass += census[group, stanine] * gamma[stanine, label]
            prior_mass[label] = mass
        count_group(group, one)

        for post in range(groups[group], groups[group + 1]):
            places = range(np.uint64(posts[post]), np.uint64(posts[post + 1]))
            for counts in (in_post, of_pair, of_topic, of_label):
                counts.fill(0)
            for at in places:
                for each in range(chains):
                    count_in_post(np.int64(each), topics[each, at], cells[each, at], one)
            for pair in range(len(of_pair)):
                refresh_mix(pair)
            for row in range(len(of_label)):
                refresh_scale(row // LABELS, row % LABELS)

            for at in places:
                move(at, -one)
                draw_cells(at)
                draw_topics(at)
                move(at, one)

        count_group(group, -one)


@compiled
def _constants(gamma: Floats, effort_topics: int) -> tuple[Singles, Singles]:
    """The identity matrix, and a grid of γ for each stanine. Spare columns keep zero weight."""
    unit, word_prior = aligned_zeros(ROW * ROW), aligned_zeros(len(gamma) * GRID)
    for column in range(effort_topics):
        unit[column * ROW + column] = 1
        for row in range(len(gamma) * LABELS):
            word_prior[row * ROW + column] = gamma[row // LABELS, row % LABELS]
    return unit, word_prior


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
