import doctest
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest.badges.assessment import adjust
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.inference.verdict import holm
from earnest.badges.members.features import features_at
from earnest.community.days import dates
from earnest.simulate import simulate_community
from earnest.studies import questions


def altered(community, **tables):
    return earnest.Community.from_clean(community.tables | tables, community.provenance)


def with_rule(community, **columns):
    changes = {name: pl.lit(value) for name, value in columns.items()}
    return altered(community, badges=community.badges.with_columns(**changes))


@pytest.fixture(scope="module")
def community():
    return simulate_community(holders=120, threshold=20, share=0.5, other_action="answer").community


@pytest.fixture(scope="module")
def result(community):
    return earnest.badge_influence(community, "  badge ")


def test_the_docstring_example_runs():
    outcome = doctest.testmod(questions)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_every_holder_and_prospect_has_one_row(community, result):
    awarded = community.awards.collect()["user"]
    holders, prospects = (result.members.filter(stage=stage) for stage in ("holder", "prospect"))
    assert sorted(holders["user"]) == sorted(awarded)
    assert result.holders == 120 == result.tested + sum(result.exclusions.values())
    assert (holders["reason"].is_null() == holders["p_value"].is_not_null()).all()
    assert (holders["q_value"] >= holders["p_value"]).all()

    done = community.actions.group_by("user").agg(
        edits=(pl.col("action") == "edit").sum(), last=pl.col("time").max()
    )
    users = community.users.select("user").join(done, on="user", how="left").collect()
    assert prospects.height == users.height - 120
    joined = prospects.join(users, on="user")
    assert (joined["remaining"] == 20 - joined["edits"].fill_null(0)).all()
    assert (joined["last_active"] - joined["last"]).abs().max() < timedelta(seconds=1)


def test_row_order_and_workers_change_nothing(community, result):
    tables = community.tables.items()
    shuffled = {
        name: table.collect().sample(fraction=1, shuffle=True, seed=1) for name, table in tables
    }
    again = earnest.badge_influence(altered(community, **shuffled), "Badge", workers=1)
    assert_frame_equal(again.members, result.members)
    assert_frame_equal(again.summary(), result.summary())


def test_without_awards_the_award_is_the_threshold_action(community, result):
    bare = altered(community, awards=community.awards.clear())
    for again in (
        earnest.badge_influence(bare, "Badge"),
        earnest.badge_influence(community, action="EDIT", threshold=20),
    ):
        assert (again.holders, again.p_value) == (result.holders, pytest.approx(result.p_value))
        assert again.agreement is None
    assert result.agreement == 1


def test_default_features_cannot_see_the_future(community):
    def features(community):
        treatment = Badge(EventLog(community), choose_rule(community, "Badge")).treatment
        return features_at(treatment, timed.filter(kept), users, np.full(50, moment))

    users, moment = np.arange(50), 19_000.0
    timed = community.actions.select("user", "time", length=pl.col("time").dt.hour()).collect()
    kept = pl.lit(True)
    whole = features(community)
    kept = pl.col("time") < dates(np.array([moment]))[0]
    past = features(altered(community, actions=community.actions.filter(kept)))
    assert whole.names == past.names
    assert {"tenure", "recent pace", "answer share of actions", "length"} <= set(whole.names)
    assert (whole.values.std(axis=0) > 0).sum() >= 4
    np.testing.assert_allclose(whole.values, past.values)


@pytest.mark.parametrize(
    ("change", "cause", "words"),
    [
        ({"kind": "period"}, "earned within a period", "per period"),
        ({"kind": "compound"}, "earned by several conditions", "compound"),
        ({"kind": "manual"}, "too few holders", "got it unprompted"),
        ({"kind": "sum"}, "action not in the data", "`amount`"),
        ({"action": "vote"}, "action not in the data", "'vote'"),
        ({"threshold": None}, "rule unknown", "threshold"),
        ({"threshold": 50}, "awards disagree with the rule", "come at 20, and the rule says 50"),
        ({"threshold": 8}, "awards disagree with the rule", "Check its threshold"),
        ({"action": "answer", "threshold": 200}, "awards disagree with the rule", "Only"),
    ],
)
def test_a_rule_that_cannot_be_tested_is_refused_by_name(community, change, cause, words):
    refused = earnest.badge_influence(with_rule(community, **change), "Badge")
    assert (refused.verdict, refused.cause, refused.p_value) == ("untestable", cause, None)
    assert words in refused.reason
    assert refused.holders == refused.members["reason"].count() == 120
    assert refused.profile["overview"]["holders"].item() == 120


def test_a_badge_whose_action_is_not_logged_keeps_an_unknown_rule(community):
    others = altered(community, actions=community.actions.filter(action="answer"))
    result = earnest.badge_influence(with_rule(others, badge="Another"), "Badge")
    assert (result.rule.kind, result.method, result.verdict) == (None, "arrival", "inconclusive")
    assert result.holders == 120


@pytest.mark.parametrize(
    ("threshold", "cause"),
    [(1, "earned by a first action"), (2, "threshold too low"), (10**6, "too few holders")],
)
def test_thresholds_without_a_test(community, threshold, cause):
    assert earnest.badge_influence(community, action="edit", threshold=threshold).cause == cause


def test_a_rule_that_few_of_those_who_meet_it_are_awarded_for_is_refused(community):
    few = altered(community, awards=community.awards.sort("user").head(25))
    assert "met the rule and got no award" in earnest.badge_influence(few, "Badge").reason


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"badge": "Bagde"}, "Did you mean 'Badge'"),
        ({"action": "edits", "threshold": 5}, "Did you mean 'edit'"),
        ({"action": "edit"}, "both an action and a threshold"),
        ({"action": "edit", "threshold": -1}, "must be above 0"),
        ({"action": "edit", "threshold": 5, "kind": "streek"}, "Did you mean 'streak'"),
        ({"badge": "Badge", "method": "plasebo"}, "Did you mean 'placebo'"),
        ({"badge": "Badge", "features": "all"}, "no set of features"),
        ({"badge": "Badge", "windo": 3}, "Did you mean 'window'"),
        ({"badge": "Badge", "window": 0}, "window must be at least 1"),
        ({"badge": "Badge", "horizon": 0}, "horizon must be"),
        ({"badge": "Badge", "negligible": 5}, "above 0 and under 1"),
        ({"badge": "Badge", "seed": -1}, "seed must be at least 0"),
        ({"badge": "Badge", "timed_features": pl.DataFrame({"x": [1]})}, "`user`, `time`"),
    ],
)
def test_bad_arguments_get_a_message(community, arguments, words):
    with pytest.raises(earnest.InputError, match=words):
        earnest.badge_influence(community, **arguments)


def test_a_path_is_not_a_community_and_a_name_is_not_a_list(community):
    with pytest.raises(earnest.InputError, match=r"earnest\.load"):
        earnest.badge_influence("dump.7z", "Badge")
    with pytest.raises(earnest.InputError, match="badges must be a list"):
        earnest.all_badges(community, "Badge")


def test_holm_matches_a_worked_example():
    np.testing.assert_allclose(holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])


def test_a_weak_effect_among_many_badges_is_withdrawn(result):
    def with_p_value(p):
        test = replace(result.effect("share_moved"), p_value=p, weight=1.0)
        return replace(result, found=replace(result.found, effects=(test,)))

    strong, weak, *_ = adjust([with_p_value(p) for p in (0.001, 0.03, 0.5, 0.9, None)])
    assert strong.drivers is not None
    assert (strong.verdict, strong.q_value) == ("effect", pytest.approx(0.004))
    assert (weak.verdict, weak.q_value) == ("inconclusive", pytest.approx(0.09))
    assert (weak.direction, weak.drivers, weak.share.low) == (None, None, 0)
    assert not weak.members["informative"].any()


def test_inspection_agrees_with_the_analysis(community, result):
    row = earnest.inspect(community).summary().row(0, named=True)
    assert (row["usable"], row["design"], row["reason"]) == (result.tested, "placebo", None)
    assert row["detectable_share"] == result.detectable_share


def test_a_holdout_comes_first_with_the_placebo_beside_it():
    community = simulate_community(users=1500, threshold=20, share=0.5, holdout=0.5).community
    result = earnest.badge_influence(community, "Badge")
    assert [each.method for each in (result, *result.beside)] == ["holdout", "placebo"]
    held_out = community.users.filter(arm="holdout").collect()
    assert result.beside[0].members.join(held_out, on="user").is_empty()


def test_all_badges_is_a_list_that_looks_up_by_name_and_gives_one_table(community, result):
    gifts = community.awards.head(3).with_columns(badge=pl.lit("Gift"))
    found = earnest.all_badges(altered(community, awards=pl.concat([community.awards, gifts])))
    assert isinstance(found, list)
    assert [found["badge"], found["Gift"]] == found[:] == [found[0], found[-1]]
    assert ("Gift" in found, found[0] in found, "Gif" in found) == (True, True, False)
    assert found.to_pandas()["holders"].tolist() == [120, 3]
    assert_frame_equal(found.effects, result.effects)
    assert "Gift" in repr(found)
    assert len(earnest.all_badges(community, names=["Badge", "badge"])) == 1
    with pytest.raises(earnest.InputError, match="Did you mean 'Gift'"):
        found["Gif"]


def test_a_community_shows_its_first_rows_and_gives_pandas_any_table(community):
    awards = community.awards.collect()
    assert community.to_pandas("awards")["user"].tolist() == awards["user"].to_list()
    assert_frame_equal(community.head("awards", 2), awards.head(2))
    assert awards["user"][0] in community._repr_html_()
    with pytest.raises(earnest.InputError, match="Did you mean 'awards'"):
        community.to_pandas("award")
