from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest.effort.corpus import Corpus, Groups
from earnest.effort.jet.stanines import label_weights, stanines
from earnest.effort.settings import Settings
from earnest.effort.text.tokens import Tokens, offsets_of
from earnest.options.effort import EffortOptions

SIZE = 8

posts = st.lists(st.integers(0, SIZE - 2), max_size=9)
careers = st.lists(st.lists(posts, min_size=1, max_size=8), min_size=1, max_size=6)
communities = st.lists(careers, min_size=1, max_size=3)


def computed(authors, **options):
    """Authors, each a list of periods, each a list of posts."""
    periods = [period for career in authors for period in career]
    texts = [post for period in periods for post in period]
    offsets, bounds = offsets_of([len(t) for t in texts]), offsets_of([len(p) for p in periods])
    words = np.array([word for text in texts for word in text], np.int32)
    continues = np.array([index > 0 for career in authors for index in range(len(career))])
    tokens = Tokens(words, offsets, pl.Series(range(SIZE)))
    overall = Corpus.of(pl.DataFrame({"id": range(len(texts))}), tokens).texts_by_word
    groups = Groups(bounds, offsets[bounds], continues)
    return stanines(tokens, groups, overall, Settings.of(EffortOptions(**options)))


def scale(z):
    return int(np.clip(np.floor(2 * z + 5.5), 1, 9))


def assert_matches(found, authors, stanine):
    of_word, census = [], []
    for author, career in enumerate(authors):
        for index, period in enumerate(career):
            levels = [stanine(author, index, word) for word in range(SIZE)]
            of_word += [levels[word] for post in period for word in post]
            census.append(np.bincount(levels, minlength=10).tolist())
    assert found.of_word.tolist() == of_word
    assert found.census.tolist() == census


@given(communities, st.integers(1, 3))
def test_the_papers_stanines_follow_their_definition(authors, memory):
    def stanine(author, index, word):
        *past, now = [sum(post.count(word) for post in p) for p in authors[author][: index + 1]]
        if index < memory or not any(past := past[-memory:]):
            return 0
        return scale((now - np.mean(past)) / max(np.std(past), 0.5))

    assert_matches(computed(authors, preset="paper", memory=memory), authors, stanine)


@pytest.mark.parametrize("model", ["astan", "stan"])
@given(authors=communities)
def test_familiarity_follows_its_definition(model, authors):
    def uses(periods):
        return Counter(word for period in periods for post in period for word in set(post))

    def stanine(author, index, word):
        earlier = uses(authors[author][:index])
        compared = [c for other, c in enumerate(authors) if other != author or model == "stan"]
        others = uses(period for career in compared for period in career)
        expected = earlier.total() / (others.total() + SIZE) * (others[word] + 1)
        level = scale(np.log((earlier[word] + 0.5) / (expected + 0.5)))
        return 0 if level == 5 and not earlier[word] else level

    assert_matches(computed(authors, model=model), authors, stanine)


@given(careers, careers, careers)
def test_familiarity_ignores_what_the_author_writes_later(career, later, other):
    before, after = computed([career, other]), computed([career + later, other])
    words = sum(len(post) for period in career for post in period)
    assert before.of_word[:words].tolist() == after.of_word[:words].tolist()
    assert before.census[: len(career)].tolist() == after.census[: len(career)].tolist()


def test_label_weights_peak_at_the_stanine_and_average_one():
    weights = label_weights()
    assert weights.mean(axis=1) == pytest.approx(1)
    assert (weights[0] == 1).all()
    assert weights[1:].argmax(axis=1).tolist() == list(range(9))
    assert weights[5, 5] / weights[5, 4] == pytest.approx(np.exp(-0.5))
