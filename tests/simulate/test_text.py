import numpy as np
import polars as pl

from earnest.effort import tokenize
from earnest.effort.text.vocabulary import lexicon_of, uses
from earnest.simulate.text import simulate_posts, subject_words, write_texts


def words_of(texts):
    tokens = tokenize(texts["text"])
    return lexicon_of(uses(tokens), "english").content_words(tokens)


def test_every_planted_word_survives_the_filters_as_a_word_of_its_own():
    lexicon = [word for words in subject_words(500).values() for word in words]
    assert sorted(lexicon) == words_of({"text": pl.Series(lexicon)}).vocabulary.to_list()


def test_each_text_has_the_length_asked_for():
    texts = write_texts(["a", "b", "a"], seed=0, length=[3, 50, 0])
    assert words_of(texts).lengths.tolist() == texts["length"].to_list() == [3, 50, 1]


def test_novelty_leads_an_author_out_of_their_habits():
    habitual, novel = (write_texts(["a"] * 100, seed=0, novelty=share) for share in (0, 1))
    assert len(words_of(habitual).vocabulary) <= 5 * 8
    assert len(words_of(novel).vocabulary) > 390


def test_nine_words_in_ten_are_on_the_subject_and_the_rest_on_any():
    text, subject = write_texts(["a"], seed=1, length=5_000).row(0)[:2]
    found = words_of({"text": pl.Series([text])})
    on_subject = found.vocabulary.gather(found.words).is_in(subject_words()[subject])
    assert np.isclose(on_subject.mean(), 0.92, atol=0.015)


def test_posts_depend_on_the_seed_alone():
    first, again, other = (simulate_posts(30, 100, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert first["user"].n_unique() == 30
