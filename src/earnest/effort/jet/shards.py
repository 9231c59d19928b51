"""What happens where a shard lives: its chains move on, and their draws are added up."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earnest.arrays import Floats, Ints, compiled
from earnest.effort.corpus import Groups
from earnest.effort.jet.gibbs import Model, Shard, scatter, sweep
from earnest.effort.jet.lanes import ROW, Singles, get, put
from earnest.effort.jet.stanines import Bytes, Stanines
from earnest.effort.jet.streams import Keys
from earnest.effort.jet.weighting import WEIGHT
from earnest.effort.text.tokens import Tokens, WordIds

TopicCounts = NDArray[np.int32]  # n[j,w], as (chain, word, primary topic)

_MOST_WORDS = 1_000_000  # in a shard, unless one group has more


class State(NamedTuple):
    """Where the chains are, and sums over the kept draws, with labels counted from 0.

    A word counts with the label that it was expected to draw, which has the same mean as the one
    that it drew, and far less noise. The last axis runs over words in the first three fields, and
    over posts in the others.
    """

    cells: Bytes  # (chain, word)
    topics: Bytes  # (chain, word)
    word_labels: Singles  # (word,)
    post_labels: Floats  # (chain, half of the kept draws, the three sums of `_record`, post)
    topic_labels: Singles  # (chain, primary topic, weight and weighted label, post)


class Order(NamedTuple):
    """All that travels to the shards for one sweep."""

    model: Model
    keys: Keys
    phi: Singles  # (chain, word, primary topic)
    half: int | None  # which half of the kept draws this is; None during burn-in
    afresh: bool = False  # whether the draws kept so far have become burn-in


def split(
    tokens: Tokens, groups: Groups, stanines: Stanines, repeats: Bytes, workers: int
) -> list[Shard]:
    """Cut the corpus between groups, into an equal number of like-sized shards per worker."""
    total = len(tokens.words)
    count = workers * -(-total // (workers * _MOST_WORDS))
    cuts = np.searchsorted(groups.words, np.arange(1, count) * total / count)
    slots = _number_slots(tokens.words, groups.words, len(tokens.vocabulary))
    shards = []
    for first, last in pairwise(np.unique([0, *cuts, len(groups.continues)])):
        span = slice(groups.words[first], groups.words[last])
        shards.append(
            Shard(
                tokens.words[span],
                stanines.of_word[span],
                repeats[span],
                slots[span],
                tokens.offsets[groups.texts[first] : groups.texts[last] + 1] - span.start,
                groups.texts[first : last + 1] - groups.texts[first],
                stanines.census[first:last],
                int(span.start),
            )
        )
    return shards


def join(states: list[State]) -> State:
    """The shards' states as one, which no longer depends on how the corpus was cut."""
    return State(*(np.concatenate(field, axis=-1) for field in zip(*states, strict=True)))


def join_sums(states: list[State]) -> State:
    """Like `join`, without where the chains are, which is most of the memory."""
    return join([each._replace(cells=each.cells[:0], topics=each.topics[:0]) for each in states])


def share_out(state: State, shards: list[Shard]) -> list[State]:
    """Undo `join`, for any set of shards."""
    words = np.cumsum([len(shard.words) for shard in shards[:-1]], dtype=np.int64)
    posts = np.cumsum([len(shard.posts) - 1 for shard in shards[:-1]], dtype=np.int64)
    pieces = (
        np.split(np.asarray(field), cuts, axis=-1)
        for field, cuts in zip(state, (words, words, words, posts, posts), strict=True)
    )
    return [State(*map(np.ascontiguousarray, fields)) for fields in zip(*pieces, strict=True)]


def begin(shard: Shard, state: State | None, order: Order) -> tuple[State, TopicCounts]:
    """Start the chains, unless they come from a checkpoint."""
    if state is None:
        chains, _, topics = order.phi.shape
        words, posts = len(shard.words), len(shard.posts) - 1
        state = State(
            np.empty((chains, words), np.uint8),
            np.empty((chains, words), np.uint8),
            np.zeros(words, np.float32),
            np.zeros((chains, 2, 3, posts)),
            np.zeros((chains, topics, 2, posts), np.float32),
        )
        for chain, key in enumerate(order.keys):
            scatter(shard, order.model, key, state.cells[chain], state.topics[chain])
    return state, _count_topics(shard.words, state.topics, *order.phi.shape[1:])


def advance(shard: Shard, before: State, order: Order) -> tuple[State, TopicCounts]:
    """One sweep of every chain."""
    sums: list[Any] = [before.word_labels, before.post_labels, before.topic_labels]
    if order.half is not None:
        sums = [np.zeros_like(each) if order.afresh else each.copy() for each in sums]
    state = State(before.cells.copy(), before.topics.copy(), *sums)
    expected = np.empty(state.cells.shape, np.float32)
    sweep(shard, order.model, order.phi, order.keys, state.cells, state.topics, expected)
    if order.half is not None:
        for chain, drawn in enumerate(zip(state.cells, state.topics, expected, strict=True)):
            own = state.post_labels[chain, order.half], state.topic_labels[chain]
            _record(shard.posts, shard.repeats, *drawn, state.word_labels, *own)
    return state, _count_topics(shard.words, state.topics, *order.phi.shape[1:])


@compiled
def _number_slots(words: WordIds, group_offsets: Ints, size: int) -> NDArray[np.int32]:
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


@compiled
def _count_topics(words: WordIds, topics: Bytes, size: int, count: int) -> TopicCounts:
    counts = np.zeros((len(topics), size, count), np.int32)
    for chain in range(len(topics)):
        for position in range(len(words)):
            counts[chain, np.uint32(words[position]), topics[chain, position]] += 1
    return counts


@compiled
def _record(
    posts: Ints,
    repeats: Bytes,
    cells: Bytes,
    topics: Bytes,
    expected: Singles,
    word_labels: Singles,
    post_labels: Floats,
    topic_labels: Singles,
) -> None:
    """A post's mean label is M + D, where M is the mean expected, and D the luck of the draws.

    Its sums are of M, of D, and of (M + D)² without the products of two words' luck, which have
    a mean of zero and most of the noise.
    """
    by_topic = np.zeros((len(topic_labels), 2))
    for post in range(len(posts) - 1):
        whole = total = luck = squares = 0.0
        for at in range(get(posts, post), get(posts, post + 1)):
            weight, label, topic = WEIGHT[get(repeats, at)], get(expected, at), get(topics, at)
            put(word_labels, at, get(word_labels, at) + label)
            by_topic[topic, 0] += weight
            by_topic[topic, 1] += weight * label
            own = weight * (get(cells, at) // ROW - label)
            whole, total = whole + weight, total + weight * label
            luck, squares = luck + own, squares + own * own
        for topic in range(len(by_topic)):
            for kind in range(2):
                topic_labels[topic, kind, post] += by_topic[topic, kind]
                by_topic[topic, kind] = 0
        if whole:
            post_labels[0, post] += total / whole
            post_labels[1, post] += luck / whole
            post_labels[2, post] += (total * (total + 2 * luck) + squares) / (whole * whole)
