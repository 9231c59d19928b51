"""The sampler against the model, written out here with none of its code."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import earnest
from earnest.effort.corpus import Groups
from earnest.effort.jet import shards
from earnest.effort.jet.gibbs import sweep
from earnest.effort.jet.lanes import ROW
from earnest.effort.jet.sampler import draw_topics, model_of
from earnest.effort.jet.stanines import Stanines
from earnest.effort.settings import Priors, Settings
from earnest.effort.text.tokens import Tokens, offsets_of
from earnest.options.effort import EffortOptions


class Problem:
    """Groups of posts of word numbers, with a random stanine for every group and word."""

    def __init__(self, groups, size, settings):
        self.settings, self.size = settings, size
        posts = [post for group in groups for post in group]
        self.word = np.concatenate(posts).astype(np.int32)
        self.post = np.repeat(range(len(posts)), [len(post) for post in posts])
        self.group = np.repeat(range(len(groups)), [len(group) for group in groups])[self.post]
        stanine = np.random.default_rng(0).integers(10, size=(len(groups), size))
        curve = stats.norm.pdf(np.arange(1, 10), stanine[..., None])
        weight = np.where(stanine[..., None] > 0, curve / curve.mean(-1, keepdims=True), 1)
        self.gamma = settings.priors.effort_words * weight  # (group, word, label)

        offsets = offsets_of([len(post) for post in posts])
        bounds = offsets_of([len(group) for group in groups])
        census = np.array([np.bincount(row, minlength=10) for row in stanine], np.int32)
        [self.shard] = shards.split(
            Tokens(self.word, offsets, np.arange(size)),
            Groups(bounds, offsets[bounds], np.zeros(len(groups), bool)),
            Stanines(stanine[self.group, self.word].astype(np.uint8), census),
            repeats=np.ones(len(self.word), np.uint8),
            workers=1,
        )

    def order(self, phi, rng):
        keys = rng.integers(2**64, size=len(phi), dtype=np.uint64)
        return shards.Order(
            model_of(self.settings), keys, np.array(phi, np.float32, order="C"), None
        )

    def posterior(self):
        """Every assignment (j, e, k) of every word, and its probability by the chain rule."""
        alpha, beta, beta_prime, _, gamma_prime = vars(self.settings.priors).values()
        topics, count = self.settings.effort_topics, len(self.word)
        axes = np.ix_(*[range(size) for size in (5, 9, topics) * count])
        j, e, k = axes[0::3], axes[1::3], axes[2::3]
        joint = 1.0
        for i, (word, post, group) in enumerate(zip(self.word, self.post, self.group, strict=True)):

            def n(among, *same, i=i):
                """The earlier words in `among` that have this word's value of each of `same`."""
                total = 0
                for other in np.flatnonzero(among[:i]):
                    match = True
                    for values in same:
                        match = match & (values[other] == values[i])
                    total = total + match
                return total

            d, g, w = self.post == post, self.group == group, self.word == word
            joint = joint * (
                (n(d, j) + beta_prime)
                * ((n(w, j) + gamma_prime) / (n(w | ~w, j) + self.size * gamma_prime))
                * (n(d, e) + alpha)
                * ((n(d, j, e, k) + beta) / (n(d, j, e) + topics * beta))
                * (n(g & w, e, k) + self.gamma[group, word][e[i]])
                / (n(g, e, k) + self.gamma[group].sum(0)[e[i]])
            )
        joint = np.broadcast_to(joint, np.broadcast_shapes(*(axis.shape for axis in axes)))
        return (j, e, k), joint / joint.sum()

    def conditional(self, i, j, e, k, phi):
        """p(j, e, k) of word `i` given all the others, and the primary topics."""
        alpha, beta, beta_prime, _, _ = vars(self.settings.priors).values()

        def n(among):
            counts = np.zeros((5, 9, 15))
            among = among & (np.arange(len(j)) != i)
            np.add.at(counts, (j[among], e[among], k[among]), 1)
            return counts

        in_group = self.group == self.group[i]
        post, group = n(self.post == self.post[i]), n(in_group).sum(0)
        word = n(in_group & (self.word == self.word[i])).sum(0)
        gamma = self.gamma[self.group[i], :, :, None]
        p = (
            ((post.sum((1, 2)) + beta_prime) * phi[self.word[i]])[:, None, None]
            * (post.sum((0, 2)) + alpha)[:, None]
            * ((post + beta) / (post.sum(2, keepdims=True) + 15 * beta))
            * ((word + gamma[self.word[i]]) / (group + gamma.sum(0)))
        )
        return p / p.sum()


def events(j, e, k):
    """Each word's label, and each way that two words can agree."""
    for labels in e:
        yield from (labels == label for label in range(9))
    for a, b in combinations(range(len(j)), 2):
        same_j, same_e, same_k = j[a] == j[b], e[a] == e[b], k[a] == k[b]
        yield from (same_j, same_e, same_k, same_e & same_k, same_j & same_e & same_k)


@pytest.mark.parametrize("groups", [[[[0, 1], [0]]], [[[0, 0]], [[0]]]])
def test_frequencies_match_the_enumerated_posterior(groups):
    settings = replace(
        Settings.of(EffortOptions()), priors=Priors(0.3, 0.2, 0.4, 0.15, 0.25), effort_topics=2
    )
    problem, rng = Problem(groups, 4, settings), np.random.default_rng(1)
    state, counts = shards.begin(problem.shard, None, problem.order(np.ones((50, 4, 5)), rng))
    seen = []
    for number in range(420):
        phi = [draw_topics(chain, settings.priors.primary_words, rng) for chain in counts]
        order = problem.order(phi, rng)._replace(half=0, afresh=number == 20)
        state, counts = shards.advance(problem.shard, state, order)
        seen.append(list(events(state.topics.T, *np.divmod(state.cells.T, ROW))))
    by_chain = np.mean(seen[20:], axis=0)

    assignments, probability = problem.posterior()
    exact = np.array([(probability * event).sum() for event in events(*assignments)])
    error = np.maximum(stats.sem(by_chain, axis=1), np.sqrt(exact / 20_000))
    assert np.abs((by_chain.mean(axis=1) - exact) / error).max() < 4
    assert error.max() < 0.01  # the test could tell

    # The sums are of expected labels, and still give the first post's mean label and its square.
    first = (assignments[1][0] + assignments[1][1]) / 2
    means, _, squares = state.post_labels[:, 0, :, 0].T / 400
    for found, value in ((means, first), (squares, first**2)):
        assert found.mean() == pytest.approx((probability * value).sum(), abs=4 * stats.sem(found))
        assert stats.sem(found) < 0.02 * found.mean()


@pytest.mark.parametrize(
    "priors", [Priors(0.3, 0.05, 0.4, 0.02, 1), Settings.of(EffortOptions(preset="paper")).priors]
)
def test_every_draw_follows_its_full_conditional(priors):
    """With 15 effort topics, in two chains, over enough words for any miscount to build up."""
    rng = np.random.default_rng(2)
    groups = [
        [rng.zipf(1.3, rng.integers(0, 50)) % 60 for _ in range(posts)] for posts in (6, 1, 12, 3)
    ]
    problem = Problem(groups, 80, replace(Settings.of(EffortOptions()), priors=priors))
    phi = rng.uniform(0.05, 1, (2, 80, 5))
    state, _ = shards.begin(problem.shard, None, problem.order(phi, rng))
    quantiles = []
    for _ in range(3):
        after, _ = shards.advance(problem.shard, state, problem.order(phi, rng))
        for chain in range(2):
            now = np.array([state.topics[chain], *np.divmod(state.cells[chain], ROW)])
            drawn = np.array([after.topics[chain], *np.divmod(after.cells[chain], ROW)])
            for i in range(len(problem.word)):
                p = problem.conditional(i, *now, phi[chain])
                now[:, i] = drawn[:, i]
                own = p[tuple(drawn[:, i])]
                quantiles.append(p[p < own].sum() + rng.random() * p[p == own].sum())
        state = after
    assert stats.kstest(quantiles, "uniform").pvalue > 0.001


def test_topics_follow_their_dirichlet_posterior():
    counts, rng = np.array([[3, 0], [1, 2], [0, 5]]), np.random.default_rng(3)
    phi = np.array([draw_topics(counts, 0.5, rng) for _ in range(2_000)], float)
    first, second = (rng.dirichlet(column + 0.5, 2_000) for column in counts.T)
    for word in range(3):  # only the ratio between a word's topics matters
        ours, exact = phi[:, word, 0] / phi[:, word, 1], first[:, word] / second[:, word]
        assert stats.ks_2samp(ours, exact).pvalue > 0.001


def test_a_word_keeps_its_topics_at_the_papers_tiny_prior():
    phi = draw_topics(np.array([[9, 0, 0], [1, 4, 0], [0, 1, 0]]), 1e-7, np.random.default_rng(4))
    assert np.isfinite(phi).all()
    assert (phi[:, :2] > 0).tolist() == [[True, False], [True, True], [False, True]]


def test_a_step_leaves_its_arguments_as_they_were():
    problem, rng = (
        Problem([[[0, 1, 1], [2]]], 3, Settings.of(EffortOptions())),
        np.random.default_rng(5),
    )
    order = problem.order(np.ones((2, 3, 5)), rng)
    state, _ = shards.begin(problem.shard, None, order)
    before = [field.copy() for field in state]
    for half in (None, 0):
        shards.advance(problem.shard, state, order._replace(half=half))
    assert all(map(np.array_equal, before, state))


def test_the_sweep_is_compiled_once_for_every_model(planted):
    for options in ({"model": "jet", "workers": 3}, {"preset": "paper", "chains": 1}):
        earnest.contribution_effort(planted, sweeps=8, **options)
    assert set(Counter(len(signature[1][2]) for signature in sweep.signatures).values()) == {1}
