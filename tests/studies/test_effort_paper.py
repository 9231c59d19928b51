import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import earnest
from earnest.cli import app
from earnest.effort.transplant import transplant
from earnest.parts import Parts
from earnest.simulate.text import simulate_posts
from earnest.studies.effort_paper import reproduce_effort, stability


@pytest.fixture(scope="module")
def posts():
    return simulate_posts(20, 600, seed=0, months=12).drop("subject", "novelty")


@pytest.fixture(scope="module")
def corpus(posts):
    return earnest.contribution_effort(earnest.Community(posts=posts), model="astan").corpus


def test_the_command_writes_table_1_for_both_models_and_presets(posts, tmp_path):
    (tmp_path / "in").mkdir()
    posts.write_csv(tmp_path / "in" / "posts.csv")
    arguments = f"reproduce effort {tmp_path}/in -o {tmp_path}/out --sweeps 8 --shuffles 1"
    run = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert run.stdout.count("αJET HT3") == 2
    tests, models = (pl.read_csv(tmp_path / "out" / name) for name in ("table-1.csv", "models.csv"))
    assert len(tests.unique(["preset", "model", "hypothesis"])) == 12
    tested = tests.drop_nulls("t")
    assert set(tested["hypothesis"]) == {"HT1", "HT3"}  # nothing here is an answer
    assert np.allclose(tested["p_lower"] + tested["p_higher"], 1)
    auc = dict(models.filter(preset="default")["model", "transplant_auc"].rows())
    assert auc["ajet"] > 0.8 > 0.65 > auc["jet"]


def test_a_community_too_small_for_any_test_says_so(posts):
    found = reproduce_effort(earnest.Community(posts=posts.head(2)), presets=["paper"], sweeps=8)
    assert set(found.tests["verdict"]) == {"untestable"}
    assert "transplant AUC n/a, stability n/a" in found.describe()


@pytest.mark.parametrize("share", [0, 0.5])
def test_stability_measures_the_variance_between_periods(corpus, share):
    rng = np.random.default_rng(0)
    period = (
        corpus.whole().texts.select(pl.struct("user", "period").rle_id()).to_series().to_numpy()
    )
    author = corpus.whole().texts["user"].rle_id().to_numpy()
    effort = author + rng.normal(0, share**0.5, len(period))[period]
    effort += rng.normal(0, (1 - share) ** 0.5, len(period))
    found, p_value = stability(corpus, Parts.of([pl.DataFrame({"effort": effort})]), seed=0)
    assert found == pytest.approx(share, abs=0.1)
    assert (p_value < 0.01) == (share > 0)


def test_a_transplant_moves_about_a_seventh_and_its_auc_is_the_usual_one(corpus):
    swap = transplant(corpus, 0)
    assert 0.1 < swap.foreign.mean() <= 1 / 7
    assert sorted(swap.corpus.whole().tokens.lengths) == sorted(corpus.whole().tokens.lengths)
    effort = swap.foreign + np.random.default_rng(0).integers(4, size=len(swap.foreign))
    expected = roc_auc_score(swap.foreign[swap.judged], effort[swap.judged])
    assert swap.auc(pl.Series(effort)) == pytest.approx(expected)
