"""Shares, probabilities and payoffs against planted truth."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import earnest
from earnest.community.days import dates
from earnest.simulate import simulate_community, simulate_paper


@cache
def run(**conditions):
    simulation = simulate_community(**{"holders": 500, "share": 0.3} | conditions)
    result = earnest.badge_influence(simulation.community, "Badge")
    members = result.members.join(simulation.truth, on="user").drop_nulls("probability")
    return simulation, result, members.filter(stage="holder"), members.filter(stage="prospect")


def auc(members):
    return roc_auc_score(members["moved"], members["probability"])


@pytest.mark.parametrize(
    ("shape", "direction"),
    [("faster", "chase"), ("sprint", "chase"), ("quit", "chase"), ("lift", "lift")],
)
def test_each_shape_is_recovered(shape, direction):
    _, result, holders, prospects = run(shape=shape, features=1.0)
    assert (result.verdict, result.direction) == ("effect", direction)
    assert result.tested >= 450
    assert result.share.value == pytest.approx(holders["moved"].mean(), abs=0.12)
    assert auc(holders) > 0.87
    assert auc(prospects) > 0.68
    assert set(result.drivers["feature"][:2]) == {"feature_1", "feature_2"}
    runs = [run(shape=shape, features=1.0, seed=seed) for seed in range(4)]
    true = sum(each[0].extra_actions(result.window)["extra"].sum() for each in runs)
    assert sum(each[1].extra_actions.value for each in runs) == pytest.approx(true, rel=0.25)
    assert (result.extra_quitting.low > 0.15) == (shape == "quit")


def test_probabilities_are_calibrated_and_q_values_hold():
    holders = pl.concat(run(seed=seed, features=1.0)[2] for seed in range(4))
    for low, high in ((0, 0.2), (0.2, 0.8), (0.8, 1)):
        band = holders.filter(pl.col("probability").is_between(low, high))
        assert band["moved"].mean() == pytest.approx(band["probability"].mean(), abs=0.1)
    discovered = holders.filter(pl.col("q_value") < 0.1)
    assert len(discovered) > 200
    assert discovered["moved"].mean() > 0.88


def test_the_curve_leaves_the_band_only_with_an_effect():
    def outside(result):
        curve = result.curve.filter(axis="actions")
        return (~curve["observed"].is_between(curve["low"], curve["high"])).mean()

    chased = run(shape="faster", features=1.0)[1]
    near = chased.curve.filter(pl.col("offset").abs() < 26, axis="actions")
    assert ((near["observed"] > near["placebo"]) == (near["offset"] < 0)).all()
    assert outside(chased) > 0.5
    assert outside(run(share=0.0)[1]) < 0.2


def test_windows_can_be_checked_against_the_actions():
    simulation, result, _, _ = run(share=0.0)
    awards = result.windows.filter(~pl.col("placebo"))
    joined = awards.join(simulation.community.awards.collect(), on="user")
    assert (joined["anchor"] - joined["time"]).abs().dt.total_seconds().max() == 0
    assert awards["before"].unique().to_list() == [26]
    placebos = result.windows.filter("placebo")
    assert np.average(placebos["statistic"] ** 2, weights=placebos["weight"]) == pytest.approx(1)
    assert result.window in result.sensitivity["window"].to_list()
    assert len(result.sensitivity) == 3


def test_features_that_predict_nothing_give_about_the_base_rate():
    runs = [run(shape="quit", seed=seed) for seed in range(8)]
    plain = [each for each in runs if not each[3]["informative"].any()]
    assert len(plain) >= 6  # they pass by chance one time in twenty: the 99th percentile of 8 is 2
    for _, result, _, prospects in plain:
        assert (prospects["probability"] - result.share.value).abs().max() < 0.01
        assert any("base rate" in note for note in result.notes)


def test_a_small_site_gets_no_confident_number():
    _, result, holders, _ = run(holders=30, threshold=10, share=0.0)
    assert (result.verdict, result.share.low, result.drivers) == ("inconclusive", 0, None)
    assert result.share.high > 0.3
    assert result.detectable_share > 0.4
    assert result.extra_actions.low <= 0 <= result.extra_actions.high
    assert not holders["informative"].any()


def test_a_large_site_can_show_that_nothing_is_there():
    _, result, _, _ = run(holders=5000, share=0.0)
    assert result.verdict == "no-effect"
    assert result.share.high < 0.05


def test_actions_that_are_only_brought_forward_are_no_gain():
    """Chasers do the last 13 actions at triple pace, then rest until they are back on schedule."""
    random, rows = np.random.default_rng(0), []
    for user in range(600):
        gaps = random.exponential(0.5, 200)
        if user % 2:
            gaps[67:80] /= 3
            gaps[80:93] *= 5 / 3
        rows.append(pl.DataFrame({"user": str(user), "time": dates(18_000 + gaps.cumsum())}))
    community = earnest.Community(actions=pl.concat(rows))
    result = earnest.badge_influence(community, action="action", threshold=80)
    assert (result.verdict, result.direction) == ("effect", "chase")
    hurried = 300 * 13 * 2 / 3
    assert abs(result.extra_actions.value) < 0.35 * hurried


def test_chasing_and_lift_that_cancel_are_both_found():
    halves = [
        simulate_community(users=3000, share=0.4, shape=shape, part=part)
        for part, shape in enumerate(["sprint", "lift"])
    ]
    first = halves[0].community
    tables = {
        name: pl.concat(half.community.tables[name] for half in halves)
        for name in ("actions", "awards")
    }
    community = earnest.Community.from_clean(tables | {"badges": first.badges}, first.provenance)
    result = earnest.badge_influence(community, "Badge")
    assert (result.verdict, result.direction) == ("effect", "both")
    for half, direction in zip(halves, ["chase", "lift"], strict=True):
        told = result.members.join(half.truth.filter("moved"), on="user")["direction"].drop_nulls()
        assert len(told) > 80
        assert (told == direction).mean() > 0.95


@pytest.mark.parametrize("substitution", [0.0, 0.8])
def test_other_actions_that_are_given_up_show(substitution):
    _, result, _, _ = run(
        holders=1500, shape="sprint", other_action="answer", substitution=substitution
    )
    action, _, low, high = result.other_actions.row(0)
    assert action == "answer"
    assert (high < 0) if substitution else (low < 0 < high)


def test_the_papers_basic_setting():
    scores = []
    for seed in range(3):
        simulation = simulate_paper(seed=seed)
        result = earnest.badge_influence(simulation.community, simulation.truth["badge"][0])
        members = result.members.join(simulation.truth, on="user").drop_nulls("probability")
        scores.append([auc(members.filter(stage=stage)) for stage in ("holder", "prospect")])
    validation, prediction = np.mean(scores, axis=0)
    assert validation > 0.83
    assert prediction > 0.72
