"""Ways in which records have faked an effect.

Each community is large and has no effect, so a bias of a few percent in pace would show. The same
conditions with a planted effect must then be found, so that silence is not bought with blindness.
"""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import earnest
from benchmarks.placebo_accuracy import evidence_on
from earnest.badges.designs.threshold.members import holder_p_values
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.inference.verdict import joint_p_value
from earnest.badges.windows.anchors import lay_out
from earnest.simulate import simulate_community

TRAPS = {
    "bursts and drop-out": {},
    "holders only": {"holders_only": True},
    "nightly awards": {"nightly": True},
    "whole days": {"whole_days": True},
    "deleted actions": {"deleted": 0.2},
    "nightly and deleted": {"nightly": True, "deleted": 0.2},
    "whole days and deleted": {"whole_days": True, "deleted": 0.2},
    "back-filled awards": {"introduced": 900, "launch_recorded": False},
    "mid-history": {"export_from": 900},
    "mid-history without join dates": {"export_from": 900, "joined": False},
    "another badge above": {"second_threshold": 20, "second_share": 0.5},
    "a repeating reward": {"kind": "repeating"},
    "a sum": {"kind": "sum", "threshold": 100},
}


def treatment_of(community, badge="Badge"):
    return Badge(EventLog(community), choose_rule(community, badge)).treatment


def evidence_of(**conditions):
    return evidence_on(simulate_community(**{"threshold": 10} | conditions).community, "Badge")


def p_value_of(evidence):
    return joint_p_value(evidence.effects)


@pytest.mark.parametrize("trap", TRAPS)
def test_no_effect_is_seen_where_there_is_none(trap):
    evidence = evidence_of(holders=4000, **TRAPS[trap])
    # A hundredth, as there are a dozen cases. A trap that is not handled gives far less.
    assert p_value_of(evidence) > 0.01
    p_values = holder_p_values(evidence, evidence.bandwidths[0].neutral)[evidence.tested]
    assert 0.02 < np.mean(p_values < 0.05) < 0.07


@pytest.mark.parametrize("trap", TRAPS)
def test_a_planted_effect_is_still_found(trap):
    shape = "sprint" if "repeating" in trap else "faster"
    evidence = evidence_of(holders=1500, share=0.4, shape=shape, **TRAPS[trap])
    assert p_value_of(evidence) < 0.001
    assert evidence.bandwidths[0].changes["rhythm"].mean > 0


def test_false_alarms_over_many_small_communities():
    alarms = [p_value_of(evidence_of(holders=60, seed=seed)) < 0.05 for seed in range(60)]
    assert sum(alarms) <= 7  # the 99th percentile of 60 runs at 5%


@pytest.mark.parametrize("flaw", ["nightly", "whole_days"])
def test_a_late_award_is_anchored_on_a_typical_action(flaw):
    """The last action before the award is nearly always followed by a pause; others are not."""
    community = simulate_community(
        holders=1500, threshold=40, deleted=0.1, **{flaw: True}
    ).community
    treatment = treatment_of(community)
    traces, holders = treatment.traces, treatment.holders

    def pauses(nth):
        gaps = traces.time_of(holders, nth + 1) - traces.time_of(holders, nth)
        return np.mean(gaps[~np.isnan(gaps)] > 1)

    usual = pauses(treatment.position[holders] - 10)
    last = traces.count_by(holders, np.ceil(treatment.award[holders]))
    assert pauses(last) > usual + 0.3
    assert pauses(treatment.position[holders]) == pytest.approx(usual, abs=0.06)


def test_other_badges_stay_out_of_every_window():
    community = simulate_community(holders=200, threshold=30, second_threshold=60).community
    for badge, clear in zip(community.badges.collect()["badge"], [(1, 40), (40, 999)], strict=True):
        layout = lay_out(treatment_of(community, badge))
        for windows in (layout.awards(), layout.placebos(), layout.stretches()):
            assert windows.opens.min() >= clear[0]
            assert windows.closes.max() <= clear[1]


def test_placebos_keep_clear_of_the_award():
    layout = lay_out(treatment_of(simulate_community(holders=100).community))
    placebos = layout.placebos()
    placebos = placebos[layout.people.holder[placebos.person]]
    assert {-1, 1} == set(np.sign(placebos.level))
    assert ((placebos.closes <= 80 - 26) | (placebos.opens >= 80 + 26)).all()


@pytest.mark.parametrize("recorded", [True, False])
def test_back_filled_holders_are_left_out_and_counted(recorded):
    community = simulate_community(
        holders=300, threshold=10, introduced=900, launch_recorded=recorded
    ).community
    launch = community.awards.select(pl.col("time").min()).collect().item()
    counts = community.actions.filter(pl.col("time") < launch).group_by("user").len().collect()
    result = earnest.badge_influence(community, "Badge")
    assert result.exclusions["met the rule before the badge existed"] == (counts["len"] >= 10).sum()


class TestMidHistory:
    """With no awards table, a count that starts late would invent awards."""

    @staticmethod
    def without_awards(**conditions):
        simulation = simulate_community(users=3000, threshold=10, export_from=1100, **conditions)
        tables = simulation.community.tables | {"awards": simulation.community.awards.clear()}
        return earnest.Community.from_clean(tables, simulation.community.provenance)

    @staticmethod
    def true_awards():
        whole = simulate_community(users=3000, threshold=10).community
        return whole.awards.select("user", true="time").collect()

    @pytest.mark.parametrize("known", [{"joined": True}, {"joined": False, "prior_count": True}])
    def test_every_inferred_award_is_a_true_one(self, known):
        treatment = treatment_of(self.without_awards(**known))
        users = treatment.traces.roster.users.gather(treatment.holders)
        inferred = pl.DataFrame({"user": users, "day": treatment.award[treatment.holders]})
        true = inferred.join(self.true_awards(), on="user", how="left")
        assert len(true) > 100
        np.testing.assert_allclose(true["day"], true["true"].dt.epoch("us") / 86_400e6, atol=1e-6)

    def test_with_neither_only_late_arrivals_are_tested(self):
        community = self.without_awards(joined=False)
        result = earnest.badge_influence(community, "Badge")
        assert result.tested > 0 < result.uncounted
        first = community.actions.select(pl.min("time")).collect().item()
        months = community.select(until=first + timedelta(150))  # too few for newcomers to do 30
        early = earnest.badge_influence(months, action="edit", threshold=30)
        assert (early.verdict, early.cause) == ("untestable", "data begin mid-history")
        assert "`joined` or `prior_count`" in early.reason

    def test_a_whole_history_is_not_mistaken_for_it(self):
        community = simulate_community(holders=100, threshold=10, joined=False).community
        plain = earnest.Community(actions=community.actions.collect())
        assert earnest.badge_influence(plain, action="edit", threshold=10).holders == 100


def test_a_streak_is_tested_against_streaks():
    idle, working = (
        earnest.badge_influence(
            simulate_community(kind="streak", holders=800, share=share).community, "Badge"
        )
        for share in (0, 0.3)
    )
    assert idle.verdict == "inconclusive"
    assert (working.verdict, working.direction) == ("effect", "chase")
    assert working.share_is_lower_bound


def test_a_streak_needs_the_people_who_fell_short():
    community = simulate_community(kind="streak", holders=100, holders_only=True).community
    assert earnest.badge_influence(community, "Badge").cause == "no room for placebos"
