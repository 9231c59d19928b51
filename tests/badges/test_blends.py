"""Rules whose action is made of several."""

import numpy as np
import polars as pl
import pytest

import earnest
from earnest.rules.blend import terms_of
from earnest.simulate import simulate_community

POINTS = {"answer": 10, "comment": 2}


@pytest.fixture(scope="module")
def tables():
    """A sprint for a sum, whose actions are then told apart as two kinds with no amounts."""
    simulation = simulate_community(holders=300, threshold=30, shape="sprint", share=0.6)
    actions = simulation.community.actions.collect().select("user", "time")
    kinds = np.random.default_rng(0).choice(list(POINTS), len(actions), p=[0.1, 0.9])
    actions = actions.with_columns(action=kinds)
    return {
        "actions": actions,
        "users": simulation.community.users.select("user", prior_count=0).collect(),
    }


def rule(action, threshold, **more):
    return pl.DataFrame({"badge": "Gold", "action": action, "threshold": threshold, **more})


def test_points_from_several_kinds_are_the_sum_written_out(tables):
    blended = earnest.Community(**tables, badges=rule("10*Answer + 2 × comment", 80))
    amounts = pl.col("action").replace_strict(POINTS)
    written = tables["actions"].with_columns(amount=amounts, action=pl.lit("points"))
    plain = earnest.Community(
        **tables | {"actions": written}, badges=rule("points", 80, kind="sum")
    )
    found, expected = (earnest.badge_influence(each, "Gold") for each in (blended, plain))
    totals = written.group_by("user").agg(pl.sum("amount"))
    assert found.holders == (totals["amount"] >= 80).sum()
    assert (found.rule.kind, found.verdict) == ("sum", "effect")
    assert found.p_value == pytest.approx(expected.p_value)
    assert found.extra_actions == pytest.approx(expected.extra_actions)
    assert found.other_actions.is_empty()


def test_a_count_of_several_kinds_can_be_asked_about(tables):
    whole = tables["actions"].with_columns(action=pl.lit("act"))
    found, expected = (
        earnest.badge_influence(
            earnest.Community(**tables | {"actions": rows}), action=action, threshold=30
        )
        for rows, action in ((tables["actions"], "answer + comment"), (whole, "act"))
    )
    assert (found.rule.kind, found.holders) == ("count", expected.holders)
    assert found.extra_actions == pytest.approx(expected.extra_actions)


def test_a_misspelt_part_is_named(tables):
    community = earnest.Community(**tables, badges=rule("answer + coment", 30))
    assert "'coment'" in earnest.badge_influence(community, "Gold").reason
    with pytest.raises(earnest.InputError, match="'anser'"):
        earnest.badge_influence(community, action="2*anser + comment", threshold=5)


@pytest.mark.parametrize("name", ["c++ question", "5*star", "+1"])
def test_an_action_of_the_data_is_never_taken_apart(name):
    assert terms_of(name, [name, "star"]) == [(name, None)]
