from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import earnest
from earnest.effort.hypotheses import _verdict, welch
from earnest.simulate.text import simulate_posts, write_texts


def test_welch_agrees_with_scipy():
    rng = np.random.default_rng(0)
    above, below = rng.normal(0, 1, 12), rng.normal(0.5, 2, 30)
    found = welch(above, below)
    sides = {"p_two_sided": "two-sided", "p_lower": "less", "p_higher": "greater"}
    for name, side in sides.items():
        expected = stats.ttest_ind(above, below, equal_var=False, alternative=side)
        assert (found["t"], found[name]) == pytest.approx((expected.statistic, expected.pvalue))


def verdicts(novelty_of_fast, **options):
    """Odd users answer within an hour and even ones after a day. The slow have a novelty of 0.5."""
    answers = simulate_posts(120, 3_000, seed=3).select("post", "user", "time")
    fast = answers["user"].cast(int).to_numpy() % 2 == 1
    novelty = np.where(fast, novelty_of_fast, 0.5)
    answers = answers.with_columns(
        text=write_texts(answers["user"], seed=3, novelty=novelty)["text"],
        parent="q" + pl.col("post"),
    )
    wait = pl.Series([timedelta(hours=1 if quick else 24) for quick in fast])
    questions = answers.select(post="parent", time=pl.col("time") - wait, user=pl.lit("asker"))
    posts = pl.concat([answers, questions.with_columns(text=pl.lit("help"))], how="diagonal")
    result = earnest.contribution_effort(earnest.Community(posts=posts), model="astan")
    return dict(result.hypotheses(**options)["hypothesis", "verdict"].rows())


def test_a_planted_link_between_speed_and_effort_is_found_in_its_direction():
    assert verdicts(0.1)["HT2"] == "supported"
    assert verdicts(0.1, shuffles=0)["HT2"] == "as expected, no control"
    assert verdicts(0.9)["HT2"] == "opposite"
    assert verdicts(0.5)["HT2"] == "no difference found"


def test_nothing_is_supported_where_no_author_has_habits():
    posts = simulate_posts(300, 3_000, seed=4, words_per_subject=400).drop("subject", "novelty")
    posts = posts.with_columns(pl.col("text").shuffle(seed=0))
    result = earnest.contribution_effort(earnest.Community(posts=posts), model="astan")
    assert "supported" not in set(result.hypotheses(shuffles=3)["verdict"])


@pytest.mark.parametrize("t", [-3, 3])
def test_a_difference_that_the_control_shares_is_no_finding_in_either_direction(t):
    assert _verdict({"t": t, "p_two_sided": 0.003, "p_beyond_control": 0.5}) == "not beyond control"
