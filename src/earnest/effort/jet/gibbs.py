"""One Gibbs sweep of JET or αJET, given the primary topics φ.

Each word w of post d in group g draws its primary topic j, label e and effort topic k together:

    p(j, e, k) ∝ (n[d,j] + β′) φ[j,w]                                  pull[j]
               · (n[d,j,e,k] + β) / (n[d,j,e] + Kβ)                    mix[j, e, k]
               · (n[d,e] + α) / (n[g,e,k] + Σ_v γ[g,e,v])              scale[e, k]
               · (n[g,e,k,w] + γ[g,e,w])

The 9 × 15 pairs (e, k) are the cells of a grid with rows of 16, which is handled as one vector.
The cell is drawn with j summed out, and then j given the cell. Counts exist only for the post and
the group at hand, and n[g,e,k,w] only for the words that the group uses more than once.

Each word waits on the counts that the last one left, so one group leaves the processor mostly
idle. But groups are independent, as chains are. So four *seats* take every step side by side, and
each takes up the next group of some chain when it has finished its own.
"""

from typing import Any, NamedTuple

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

_SEATS = 4

# A seat's counts lie together, at fixed offsets, so that one register finds them all.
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

# Where a seat is: its word, the ends of its post and of its random numbers, and whose post it is.
_AT, _END, _FRESH, _POST, _GROUP, _CHAIN = range(6)
# And that word's cell, primary topic, and grid of n[g,e,k,w].
_CELL, _TOPIC, _OF_WORD = range(6, 9)
_PLACE_SIZE = 9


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
    seat_size = _TOPICS + count * _TOPIC_SIZE
    space, noise = aligned_zeros(_SEATS * seat_size), aligned_zeros(_SEATS * 4 * AHEAD)
    places = np.zeros(_SEATS * _PLACE_SIZE, np.int64)
    # Slot 0 takes the counts of words used once. They are read from the last, which stays empty.
    empty_slot = 1
    for slot in slots:
        empty_slot = max(empty_slot, slot + 1)
    of_word = aligned_zeros((empty_slot + 1) * _SEATS * GRID)

    def place(seat: int, field: int) -> Any:
        return get(places, seat * _PLACE_SIZE + field)

    def go(seat: int, field: int, value: int) -> None:
        put(places, seat * _PLACE_SIZE + field, value)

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

    def move(seat: int, amount: float) -> None:
        """Count a word in or out. Whole rows are written: a vector load stalls on less."""
        own, cell = seat * seat_size, place(seat, _CELL)
        topic, label, row = (
            own + _TOPICS + place(seat, _TOPIC) * _TOPIC_SIZE,
            cell // ROW,
            cell & -ROW,
        )
        change = load(unit, cell % ROW * ROW, ROW) * amount
        add(space, topic + _IN_POST + row, change)
        add(space, own + _IN_GROUP + row, change)
        add(of_word, place(seat, _OF_WORD) + row, change)
        bump(space, topic + _WORDS, amount)
        bump(space, topic + _PAIRS + label, amount)
        bump(space, own + _LABELS + label, amount)
        remix(topic, label)
        refresh(own, label)

    def pick_up(seat: int) -> None:
        at = place(seat, _AT)
        go(seat, _CELL, get(cells, place(seat, _CHAIN) * len(words) + at))
        go(seat, _TOPIC, get(topics, place(seat, _CHAIN) * len(words) + at))
        go(seat, _OF_WORD, (get(slots, at) * _SEATS + seat) * GRID)

    def draw_cell(seat: int) -> None:
        own, at, chain = seat * seat_size, place(seat, _AT), place(seat, _CHAIN)
        first, chance = own + _TOPICS, (chain * phi.shape[1] + get(words, at)) * count
        pull = (get(space, first + _WORDS) + beta_prime[0]) * get(phi, chance)
        weights = load(space, first + _MIX, GRID) * pull
        put(space, first + _PULL, pull)
        for j in range(1, count):
            topic = first + j * _TOPIC_SIZE
            pull = (get(space, topic + _WORDS) + beta_prime[0]) * get(phi, chance + j)
            weights = weights + load(space, topic + _MIX, GRID) * pull
            put(space, topic + _PULL, pull)
        slot = get(slots, at) or empty_slot
        fit = load(of_word, (slot * _SEATS + seat) * GRID, GRID) + load(
            word_prior, get(stanines, at) * GRID, GRID
        )
        weights = weights * (fit * load(space, own + _SCALE, GRID))
        luck = seat * 4 * AHEAD + at % AHEAD
        cell, label = draw(weights, get(noise, luck), get(noise, luck + AHEAD))
        go(seat, _CELL, cell)
        put(cells, chain * len(words) + at, cell)
        put(expected, chain * len(words) + at, label)

    def draw_topic(seat: int) -> None:
        at, cell, first = place(seat, _AT), place(seat, _CELL), seat * seat_size + _TOPICS
        total = np.float32(0)
        for topic in range(first, first + count * _TOPIC_SIZE, _TOPIC_SIZE):
            total += get(space, topic + _PULL) * get(space, topic + _MIX + cell)
            put(space, topic + _PULL, total)
        target, j = total * get(noise, (seat * 4 + 2) * AHEAD + at % AHEAD), 0
        for earlier in range(count - 1):
            j += get(space, first + earlier * _TOPIC_SIZE + _PULL) < target
        go(seat, _TOPIC, j)
        put(topics, place(seat, _CHAIN) * len(words) + at, j)

    def open_group(seat: int, group: int, chain: int) -> None:
        own = seat * seat_size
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
            bump(of_word, (get(slots, at) * _SEATS + seat) * GRID + cell, 1)

    def close_group(seat: int, group: int, chain: int) -> None:
        for at in range(posts[groups[group]], posts[groups[group + 1]]):
            cell = get(cells, chain * len(words) + at)
            put(of_word, (get(slots, at) * _SEATS + seat) * GRID + cell, 0)

    def open_post(seat: int, post: int, chain: int) -> None:
        own = seat * seat_size
        for at in range(own + _LABELS, own + seat_size):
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

    def next_post(seat: int, taken: int) -> int:
        """Move on to the next post, and count the (group, chain) pairs that seats have `taken`."""
        group, chain, post = place(seat, _GROUP), place(seat, _CHAIN), place(seat, _POST) + 1
        if group < 0 or post == groups[group + 1]:
            if group >= 0:
                close_group(seat, group, chain)
            group, chain, taken = taken // chains, taken % chains, taken + 1
            go(seat, _GROUP, group)
            if group >= len(census):
                return taken
            post = groups[group]
            open_group(seat, group, chain)
            go(seat, _CHAIN, chain)
            go(seat, _FRESH, 0)
        open_post(seat, post, chain)
        go(seat, _POST, post)
        go(seat, _AT, posts[post])
        go(seat, _END, posts[post + 1])
        return taken

    taken, busy = 0, (1 << _SEATS) - 1  # a bit for each seat
    for seat in range(_SEATS):
        go(seat, _GROUP, -1)
    while True:
        steps = AHEAD  # that every seat can take before its post or its random numbers end
        for seat in range(_SEATS):
            while busy >> seat & 1 and place(seat, _AT) == place(seat, _END):
                taken = next_post(seat, taken)
                busy ^= (place(seat, _GROUP) >= len(census)) << seat
            if busy >> seat & 1:
                at = place(seat, _AT)
                if at >= place(seat, _FRESH):
                    fill(noise, seat, keys[place(seat, _CHAIN)], start + at - at % AHEAD)
                    go(seat, _FRESH, at - at % AHEAD + AHEAD)
                steps = min(steps, place(seat, _END) - at, place(seat, _FRESH) - at)
        if not busy:
            return
        for _ in range(steps):
            for seat in range(_SEATS):
                if busy >> seat & 1:
                    pick_up(seat)
                    move(seat, -1)
            for seat in range(_SEATS):
                if busy >> seat & 1:
                    draw_cell(seat)
            for seat in range(_SEATS):
                if busy >> seat & 1:
                    draw_topic(seat)
            for seat in range(_SEATS):
                if busy >> seat & 1:
                    move(seat, 1)
                    go(seat, _AT, place(seat, _AT) + 1)


@compiled
def _constants(gamma: Floats, effort_topics: int) -> tuple[Singles, Singles]:
    """The identity matrix, and a grid of γ for each stanine. Spare columns keep zero weight."""
    unit, word_prior = aligned_zeros(ROW * ROW), aligned_zeros(len(gamma) * GRID)
    for column in range(effort_topics):
        unit[column * ROW + column] = 1
        for row in range(len(gamma) * LABELS):
            word_prior[row * ROW + column] = gamma[row // LABELS, row % LABELS]
    return unit, word_prior
