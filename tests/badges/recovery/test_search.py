from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import earnest
from benchmarks import rules_accuracy
from benchmarks.rules_accuracy import hidden, with_tables
from earnest.badges.recovery.levels import Standings, threshold_of
from earnest.simulate import simulate_community


@pytest.fixture(scope="module")
def community():
    return simulate_community(holders=150, threshold=12, other_action="vote").community


@pytest.fixture(scope="module")
def ruleless(community):
    return with_tables(community, badges=community.badges.clear())


@pytest.mark.parametrize("record", ["exact", "nightly", "nightly, whole days", "late launch"])
@pytest.mark.parametrize("kind", rules_accuracy.THRESHOLDS)
def test_a_hidden_rule_is_found_among_other_actions(kind, record):
    assert rules_accuracy.recovered(kind, 1, **rules_accuracy.RECORDS[record]) == "right"


def test_no_rule_is_made_up_for_awards_that_follow_none():
    for world in rules_accuracy.simulated_nulls(0):
        found = rules_accuracy.made_up(world, 0)
        assert len(found) >= 10
        assert set(found.values()) == {"none"}


def test_the_threshold_is_where_waiting_ends_not_where_most_awards_are():
    reached = np.repeat([8.0, 9.0, 10.0], [30, 50, 20])
    standings = Standings(opened=np.zeros(100), waited=reached - 1, reached=reached)
    threshold, evidence = threshold_of(standings, 1.0, 0.01)
    assert (threshold, evidence.fitting, evidence.early, evidence.missed) == (10, 20, 80, 0)


def test_an_action_that_is_only_one_way_to_the_badge_is_not_its_rule():
    reached = np.tile([1.0, 1.0, 1.0, 0.0, 0.0], 40)
    standings = Standings(opened=np.zeros(200), waited=np.zeros(200), reached=reached)
    assert threshold_of(standings, 1.0, 0.01) is None


def test_few_at_each_edge_are_enough_together():
    reached, waited = np.repeat([101.0, 130.0], [8, 40]), np.repeat([97.0, 60.0], [4, 44])
    standings = Standings(opened=np.zeros(48), waited=waited, reached=reached)
    assert threshold_of(standings, 7.0, 1.5)[0] == 100


def test_a_rule_that_fits_first_awards_and_not_later_ones_is_not_named(community):
    edits = community.actions.filter(action="edit").sort("time").collect()
    kept = pl.col("user").is_first_distinct() | (np.random.default_rng(0).random(len(edits)) < 0.8)
    awards = edits.select("user", badge=pl.lit("Badge"), time="time")
    assert hidden(with_tables(community, awards=awards))["Badge"].terms == ("repeating", "edit", 1)
    assert hidden(with_tables(community, awards=awards.filter(kept)))["Badge"].kind is None


def test_an_inferred_rule_bears_what_the_source_knows_of_its_action(ruleless):
    source = replace(ruleless.provenance, caveats={"edit": "Edits are rebuilt."})
    known = earnest.Community.from_clean(ruleless.tables, source)
    assert hidden(known)["Badge"].caveat == "Edits are rebuilt."


def test_of_the_sums_that_fit_alike_the_roundest_is_named():
    reached = np.linspace(500.37, 520, 60)
    standings = Standings(opened=np.zeros(60), waited=reached - 21, reached=reached)
    assert threshold_of(standings, 10.0, 0.01)[0] == 500


@pytest.mark.parametrize("hours", [-5, 1, 9])
def test_awards_in_another_time_zone_do_not_shift_the_threshold(community, hours):
    awards = community.awards.with_columns(pl.col("time") + pl.duration(hours=hours))
    assert hidden(with_tables(community, awards=awards))["Badge"].terms == ("count", "edit", 12)


def test_an_award_that_is_logged_as_an_action_is_not_its_own_rule(community):
    logged = community.awards.select("user", "time", action=pl.lit("awarded"), count=1)
    actions = pl.concat([community.actions, logged], how="diagonal_relaxed")
    assert hidden(with_tables(community, actions=actions))["Badge"].action == "edit"


def test_many_holders_are_sampled():
    rule = hidden(simulate_community(holders=4500, threshold=3).community)["Badge"]
    assert rule.terms == ("count", "edit", 3)
    assert rule.evidence.sampled
    assert 1000 < rule.evidence.fitting < 2000


def test_an_inferred_rule_is_tested_as_a_given_one_is(community, ruleless):
    given, inferred = (earnest.badge_influence(each, "Badge") for each in (community, ruleless))
    assert given.effects.equals(inferred.effects)
    columns = "rule_source", "action", "threshold"
    assert given.summary().select(columns).row(0) == ("given", "edit", 12)
    assert inferred.summary().select(columns).row(0) == ("inferred", "edit", 12)
    assert "Of 149 members who met that rule, 149 got the badge" in inferred.describe()
    assert "threshold 12" in " ".join(earnest.inspect(ruleless).describe().split())


def test_a_part_that_the_user_gives_makes_the_rule_theirs(ruleless):
    rule = earnest.badge_influence(ruleless, "Badge", threshold=13).rule
    assert (rule.action, rule.rule_source, rule.evidence) == ("edit", "given", None)


@pytest.mark.parametrize(("kind", "source"), [("count", "inferred"), ("manual", "given")])
def test_a_listed_badge_is_inferred_unless_its_kind_rules_that_out(community, kind, source):
    listed = with_tables(community, badges=pl.DataFrame({"badge": ["Badge"], "kind": kind}))
    assert earnest.badge_influence(listed, "Badge").rule.rule_source == source


@pytest.mark.parametrize("wrong", [{"threshold": 30}, {"action": "vote"}, {"kind": "streak"}])
def test_a_contradicted_rule_is_refused_and_the_fitting_one_named(community, wrong):
    result = earnest.badge_influence(community, "Badge", **wrong)
    assert result.verdict == "untestable"
    assert "fit action “edit”, kind “count”, threshold 12." in result.reason


def test_the_evidence_is_written_also_under_pseudonyms(ruleless, tmp_path):
    earnest.analyse(ruleless).write(tmp_path / "out", pseudonyms=True)
    row = pl.read_csv(tmp_path / "out" / "rules.csv").row(0, named=True)
    assert (row["action"], row["threshold"], row["used"], row["missed"]) == ("edit", 12, True, 0)
    assert "inferred from the awards: action" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("name", ["beer-2020.7z", "travel-2017"])
def test_commentator_is_found_on_real_sites(real, name):
    assert hidden(real(name))["Commentator"].terms == ("count", "comment", 10)
