from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from earnest import EffortResult, contribution_effort
from earnest.effort.jet import sampler, scoring, start
from earnest.effort.jet.topics import topic_agreement
from earnest.effort.settings import Settings
from earnest.options.effort import EffortOptions


def on_subject(found, truth):
    pairs = found.posts.join(truth, on="post").group_by("topic", "subject").len()
    return pairs.group_by("topic").agg(pl.col("len").max())["len"].sum() / len(truth)


def test_only_the_default_preset_without_a_number_may_stop_early():
    assert Settings.of(EffortOptions()).stops == [8, 16, 32, 64, 128]
    assert Settings.of(EffortOptions(sweeps=64)).stops == [64]
    assert Settings.of(EffortOptions(preset="paper")).stops == [120]


def test_an_early_stop_agrees_with_a_long_run(planted, result, truth):
    assert result.settings.sweeps <= 16
    long = contribution_effort(planted, sweeps=128, seed=1)
    assert long.settings.sweeps == 128
    short, long = (each.posts.drop_nulls("effort") for each in (result, long))
    assert np.corrcoef(short["effort"], long["effort"])[0, 1] > 0.998
    assert short["effort_sd"].mean() == pytest.approx(long["effort_sd"].mean(), rel=0.02)
    assert on_subject(result, truth) > 0.99


def test_sampling_goes_on_while_the_topics_improve(planted, truth, monkeypatch):
    def blank(tokens, settings):
        return np.zeros((settings.chains, len(tokens.vocabulary), settings.topics))

    monkeypatch.setattr(sampler, "first_topics", blank)
    assert on_subject(contribution_effort(planted, sweeps=8), truth) < 0.9
    assert on_subject(contribution_effort(planted), truth) > 0.99


def test_a_run_that_went_on_is_the_run_of_that_many_sweeps(planted, result, monkeypatch, tmp_path):
    wanted = 1 - (1 - result.convergence.agreement) * 0.6
    monkeypatch.setattr(scoring, "STABLE_AGREEMENT", wanted)
    found = contribution_effort(planted, workers=3)
    assert 8 < found.settings.sweeps < 128
    assert found.convergence.agreement >= wanted
    fixed = contribution_effort(planted, sweeps=found.settings.sweeps, workers=1)
    for table in ("posts", "topics", "topic_effort"):
        assert_frame_equal(getattr(found, table), getattr(fixed, table), check_exact=True)
    found.save(tmp_path / "saved")
    assert EffortResult.load(tmp_path / "saved").settings == found.settings


@pytest.mark.parametrize("chains", [1, 17])
def test_every_chain_starts_from_topics_of_its_own(result, chains):
    tokens = result.corpus.whole().tokens
    words = tokens.words.copy()
    found = start.first_topics(tokens, replace(result.settings, chains=chains))
    assert len({chain.tobytes() for chain in found}) == chains
    assert np.allclose(found.sum(axis=2), np.bincount(words), rtol=1e-3)
    assert np.array_equal(tokens.words, words)


def test_a_large_corpus_starts_from_a_sample_of_its_texts(result, monkeypatch):
    tokens = result.corpus.whole().tokens
    monkeypatch.setattr(start, "_MOST_WORDS", len(tokens.words) // 2)
    found = start.first_topics(tokens, result.settings)[0]
    assert found.sum() == pytest.approx(len(tokens.words) / 3, rel=0.1)
    assert topic_agreement(np.array([found, result.fit.topic_words.T]), 0).min() > 0.8
