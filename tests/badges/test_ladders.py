from dataclasses import replace

import polars as pl
import pytest

import earnest
from earnest.badges.inference.combination import combine
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import verdict_on
from earnest.badges.ladders import ladders_of
from earnest.simulate import simulate_community


def level(estimate, sampling=1.0, placebo=0.0, **more):
    return [Effect.wald("pace", estimate, sampling, placebo, people=100, weight=1.0, **more)]


def test_levels_are_weighted_by_their_precision():
    (joint,) = combine([level(1.0, 1.0), level(6.0, 2.0)])
    assert (joint.estimate, joint.std_error) == pytest.approx((2.0, 0.8**0.5))
    assert (joint.weight, joint.people) == (1, 200)


def test_levels_too_weak_alone_can_show_an_effect_together():
    assert verdict_on(level(1.7)) == "inconclusive"
    assert verdict_on(combine([level(1.7)] * 3)) == "effect"


def test_more_levels_do_not_cure_an_error_that_they_share():
    assert verdict_on(combine([level(1.7, 0.01, 1.0)] * 9)) == "inconclusive"


def test_a_designs_own_stricter_p_values_are_respected():
    assert verdict_on(combine([level(3.0, p_value=0.4)] * 3)) == "inconclusive"


def test_a_ladder_gets_one_answer_beside_those_of_its_levels(tmp_path):
    conditions = {"share": 0.4, "shape": "sprint", "second_threshold": 60, "second_share": 0.4}
    run = earnest.analyse(simulate_community(holders=300, threshold=20, **conditions).community)
    (ladder,) = run.badges.ladders
    assert ([rule.badge for rule in ladder.levels], ladder.verdict) == (
        ["Badge", "Second"],
        "effect",
    )
    words = "Badge and Second, taken together as levels of one ladder: changed behaviour"
    assert words in run.describe()
    run.write(tmp_path / "out")
    assert words in (tmp_path / "out" / "report.html").read_text()
    table = pl.read_csv(tmp_path / "out" / "ladders.csv")
    assert table.select("thresholds", "verdict").unique().rows() == [("20 60", "effect")]


def test_a_ladder_pays_for_the_other_badges_of_its_run():
    conditions = {"share": 0.2, "shape": "sprint", "second_threshold": 60, "second_share": 0.2}
    community = simulate_community(holders=300, threshold=20, **conditions).community
    levels = earnest.all_badges(community)
    others = [
        replace(
            levels[0],
            rule=replace(levels[0].rule, badge=action, action=action),
            found=replace(levels[0].found, effects=tuple(level(0.0))),
        )
        for action in ("vote", "flag", "edit")
    ]
    (alone,), (among,) = ladders_of(levels), ladders_of([*levels, *others])
    assert 0 < alone.q_value == alone.p_value < 0.25
    assert among.q_value == pytest.approx(4 * alone.p_value, abs=0)
