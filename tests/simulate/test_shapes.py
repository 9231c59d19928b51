"""The shapes that add or borrow actions, and the worlds that are built to fool an analysis."""

from dataclasses import fields
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest.simulate import plant, simulate_community, simulate_paper
from earnest.simulate.conditions import Conditions
from earnest.simulate.kinds import KINDS
from earnest.simulate.shapes import SHAPES
from tests.simulate.test_community import STEADY, actions_under, dispersion, numbered

EVEN = {"weekly": False, "seasons": False}
SITTING = 2 / 24


def simulated(shape, **conditions):
    chosen = {"users": 1500, "threshold": 20, "share": 0.5, "shape": shape} | EVEN | conditions
    return simulate_community(**chosen)


def planted(shape):
    source = simulate_community(users=1500, threshold=20).community
    return plant(source, "edit", 20, 0.5, shape=shape, badge="Badge")


def additions(simulation):
    """The recorded actions that the world without the badge lacks. It has no others."""
    actions = numbered(simulation.community.actions).with_columns(pl.col("time").dt.round("1ms"))
    without = simulation.without_badge.with_columns(pl.col("time").dt.round("1ms"))
    added = actions.join(without, on=["user", "time"], how="anti").join(simulation.truth, on="user")
    assert added.height == actions.height - without.height > 50
    assert added["moved"].all()
    return added


@pytest.mark.parametrize("make", [simulated, planted])
class TestAddedActions:
    def test_a_top_up_is_two_to_five_actions_in_the_last_sitting(self, make):
        added = additions(make("top-up"))
        assert set(added.group_by("user").len()["len"]) == {2, 3, 4, 5}
        assert (added["gap"] < SITTING).all()
        assert added.group_by("user").min()["nth"].is_between(16, 22).all()

    def test_the_last_week_holds_its_additions(self, make):
        added = additions(make("last-week"))
        assert (added["earned"] - added["time"]).is_between(timedelta(-1e-6), timedelta(7)).all()
        assert (added["gap"] > SITTING).mean() > 0.7

    def test_those_who_carry_on_stop_at_the_threshold(self, make):
        simulation = make("carry-on")
        added = additions(simulation)
        assert added["nth"].is_between(16, 20).all()
        totals = numbered(simulation.community.actions).group_by("user").len()
        assert (totals.join(added, on="user", how="semi")["len"] == 20).mean() > 0.8
        counted = simulation.extra_actions(8)["extra"].sum()
        assert counted == added.filter("holder").height

    def test_those_who_return_would_have_been_gone(self, make):
        simulation = make("return")
        firsts = additions(simulation).group_by("user").first()
        assert firsts["gap"].is_between(1, 30).all()
        truth = simulation.comebacks(8).drop_nulls()
        gained = truth.filter(pl.col("return") != pl.col("return_without"))
        assert set(gained["user"]) == set(firsts["user"]) & set(truth["user"])
        assert gained["return"].all()


def test_return_and_retention_are_counted_as_they_are_defined():
    simulation = simulated("quit", users=400)
    truth = simulation.comebacks(8, retention=(10, 50)).join(simulation.truth, on="user")
    for row in truth.filter(moved=False).drop_nulls().iter_rows(named=True):
        own = simulation.without_badge.filter(user=row["user"])["time"]
        days = np.array([(time - row["earned"]) / timedelta(1) for time in own[19:]])
        rose = days[np.argmax(np.diff(days, append=np.inf) > SITTING)]
        assert row["return"] == row["return_without"] == any((days > rose) & (days <= rose + 30))
        assert row["retention"] == any((days > 10) & (days <= 50))
    quitters = truth.filter("moved")
    assert quitters["return"].sum() == 0 < quitters["return_without"].sum()


def test_borrowed_time_is_given_back_in_full():
    simulation = simulated("borrow", users=400, stretch=6)
    both = numbered(simulation.community.actions).join(
        numbered(simulation.without_badge), on=["user", "nth"], how="full"
    )
    lead = both.select("nth", lead=pl.col("day_right") - pl.col("day")).drop_nulls()
    by_count = dict(lead.group_by("nth").mean().rows())
    assert by_count[20] > by_count[23] > 1
    assert max(abs(by_count[nth]) for nth in (14, 26, 40)) < 1e-6


def test_coming_sooner_leaves_sittings_as_they_were():
    simulation = simulated("sooner", users=300, share=1, pace=1.25)
    both = numbered(simulation.community.actions).join(
        numbered(simulation.without_badge), on=["user", "nth"]
    )
    both = both.drop_nulls("gap")
    hurried = ((both["nth"] > 20) & (both["gap_right"] > SITTING)).to_numpy()
    np.testing.assert_allclose(
        both["gap"] * np.where(hurried, 1.25, 1), both["gap_right"], atol=1e-8
    )


def test_larger_actions_change_amounts_and_no_times():
    simulation = simulated("larger", users=600, kind="sum", threshold=300, share=1, pace=2)
    actions = numbered(simulation.community.actions)
    assert_frame_equal(actions["user", "time"], simulation.without_badge)
    before = pl.col("amount").cum_sum().over("user") - pl.col("amount")
    means = actions.group_by(near=before.is_between(200, 299)).agg(pl.col("amount").mean())
    assert dict(means.rows()) == pytest.approx({False: 10, True: 20}, rel=0.08)


def test_excitation_clumps_actions_and_keeps_their_rate():
    excited = actions_under(excitation=0.7)
    assert excited.height == pytest.approx(actions_under().height, rel=0.08)
    assert dispersion(excited) > 4


def test_a_daily_habit_keeps_to_its_half_hour():
    hours = actions_under(daily=True).group_by("user").agg(hour=(pl.col("day") % 1) * 24)["hour"]
    assert (hours.list.max() - hours.list.min()).max() <= 0.5


def test_batches_have_one_size():
    ends = actions_under(batch=5, rate=0.05).filter(pl.col("gap") > SITTING)["nth"] - 1
    assert set(ends % 5) == {0}


def test_a_cap_and_a_wall_are_reached_and_never_passed():
    actions = actions_under(rate=3, days=100, daily_cap=4, wall=120)
    assert actions.group_by("user", pl.col("day").floor()).len()["len"].max() == 4
    assert actions["nth"].max() == 120


def test_terms_end_in_a_rush_and_a_lull():
    day = actions_under(terms=True)["day"] % 182
    assert day.is_between(98, 112).sum() / day.is_between(84, 98).sum() == pytest.approx(3, rel=0.1)
    assert (day > 112).mean() < 0.04


def test_a_first_sitting_has_about_its_size():
    breaks = actions_under(first_sitting=10, rate=0.02).filter(pl.col("gap") > SITTING)
    sizes = breaks.group_by("user").min()["nth"] - 1
    assert sizes.is_between(9, 11).mean() > 0.98


def test_bots_stop_at_the_threshold():
    accounts = actions_under(bots=0.2, threshold=15).group_by("user").agg(pl.len(), pl.std("gap"))
    bots = accounts.filter(pl.col("gap") < 1e-6)
    assert bots.height == pytest.approx(80, abs=20)
    assert set(bots["len"]) == {15}


@pytest.mark.parametrize(("direction", "ratio"), [("text", 14 / 6), ("authors", 6 / 14)])
def test_the_paper_runs_in_either_direction(direction, ratio):
    community = simulate_paper(delta_rate=4, share=1, direction=direction).community
    users = community.users.join(community.awards, on="user").collect()
    sides = community.actions.collect().join(users, on="user", suffix="_award")
    counts = sides.group_by("user").agg(after=(pl.col("time") > pl.col("time_award")).sum())
    users = users.join(counts, on="user")
    before = 100 / (users["time"] - users["start"]).dt.total_seconds()
    after = users["after"] / (users["end"] - users["time"]).dt.total_seconds()
    assert before.mean() / after.mean() == pytest.approx(ratio, rel=0.08)


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"shape": "top-up", "kind": "streak"}, "needs the kind count"),
        ({"shape": "larger"}, "needs the kind sum"),
        ({"shape": "return", "second_threshold": 5, "second_share": 1}, "cannot be combined"),
    ],
)
def test_a_shape_names_what_it_cannot_go_with(conditions, message):
    with pytest.raises(earnest.InputError, match=message):
        simulate_community(**STEADY, **conditions)


def test_the_help_names_every_kind_and_shape():
    helps = str([each.metadata for each in fields(Conditions)])
    assert ", ".join(KINDS) in helps
    assert ", ".join(SHAPES) in helps
