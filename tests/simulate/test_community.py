from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import earnest
from earnest.simulate import simulate_community

START = datetime(2020, 1, 6, tzinfo=UTC)
HABITS = ("sittings", "weekly", "waves", "seasons", "dropout", "unequal", "growth")
STEADY = dict.fromkeys(HABITS, False)
DAY = ((pl.col("time") - START).dt.total_microseconds() / 86_400e6).alias("day")


def numbered(actions):
    return (
        actions.lazy()
        .sort("user", "time")
        .with_columns(DAY, nth=pl.int_range(1, pl.len() + 1).over("user"))
        .with_columns(gap=pl.col("day").diff().over("user"))
        .collect()
    )


def actions_under(**conditions):
    simulation = simulate_community(**STEADY | {"users": 400, "rate": 0.2} | conditions)
    users = simulation.community.users.select("user", "joined").collect()
    return numbered(simulation.community.actions).join(users, on="user")


def test_with_every_habit_off_members_are_poisson():
    gaps = actions_under()["gap"].drop_nulls()
    assert gaps.mean() == pytest.approx(5, rel=0.03)
    assert gaps.std() == pytest.approx(5, rel=0.03)


def dispersion(actions):
    months = actions.group_by("user", pl.col("day") // 30).len()["len"]
    return months.var() / months.mean()


def seasonality(actions):
    members = actions.filter(pl.col("joined") < START + timedelta(700), pl.col("day") >= 728)
    months = members.filter(pl.col("day") < 1456).group_by(pl.col("day") // 28).len()["len"]
    return months.std() / months.mean()


def spread_of_rates(actions):
    return actions.group_by("user").agg(pl.col("gap").mean().log())["gap"].std()


SIGNS = {
    "sittings": (lambda a: (a["gap"] < 1 / 24).mean(), 0.01, 2 / 3),
    "weekly": (lambda a: (a["time"].dt.weekday() > 5).mean(), 2 / 7, 1 / 6),
    "waves": (dispersion, 1, 4),
    "seasons": (seasonality, 0.03, 0.2),
    "dropout": (lambda a: (a.group_by("user").max()["day"] < 1400).mean(), 0, 0.6),
    "unequal": (spread_of_rates, 0.15, 1),
    "growth": (lambda a: (a.unique("user")["joined"] > START + timedelta(730)).mean(), 0.5, 0.74),
}


@pytest.mark.parametrize("habit", HABITS)
def test_each_habit_shows_only_when_it_is_on(habit):
    sign, off, on = SIGNS[habit]
    tolerance = abs(on - off) / 3
    assert sign(actions_under()) == pytest.approx(off, abs=tolerance)
    assert sign(actions_under(**{habit: True})) == pytest.approx(on, abs=tolerance)


@pytest.mark.parametrize(
    ("shape", "stretch", "first", "last"),
    [("faster", None, 1, 30), ("sprint", None, 21, 30), ("sprint", 4, 27, 30), ("lift", 5, 31, 35)],
)
def test_a_shape_divides_exactly_its_own_gaps_by_the_pace(shape, stretch, first, last):
    simulation = simulate_community(
        users=200,
        threshold=30,
        share=0.5,
        shape=shape,
        stretch=stretch,
        weekly=False,
        seasons=False,
    )
    both = (
        numbered(simulation.community.actions)
        .join(numbered(simulation.without_badge), on=["user", "nth"])
        .join(simulation.truth, on="user")
        .drop_nulls("gap")
    )
    hurried = (both["moved"] & both["nth"].is_between(first, last)).to_numpy()
    assert hurried.sum() > 50
    np.testing.assert_allclose(both["gap"] * np.where(hurried, 3, 1), both["gap_right"], atol=1e-8)


def test_quitters_stop_at_the_award_and_lose_what_they_would_have_done():
    simulation = simulate_community(users=300, threshold=20, share=0.5, shape="quit")
    extra = simulation.extra_actions(5, horizon=60).join(simulation.truth, on="user")
    lost = (
        simulation.without_badge.join(simulation.truth.filter("moved", "holder"), on="user")
        .filter(pl.col("time").is_between("earned", pl.col("earned") + timedelta(60), "right"))
        .height
    )
    assert (extra.filter("moved")["actions"] == 5).all()
    assert extra["extra"].sum() == -lost < 0


def test_extra_actions_match_the_poisson_expectation():
    simulation = simulate_community(**STEADY, holders=1500, threshold=30, rate=1, share=1, days=900)
    extra = simulation.extra_actions(12, horizon=20)
    extra = extra.filter(pl.col("closes") < START + timedelta(900))
    # Twelve actions take four days at triple pace, in which four would have been done.
    assert extra["extra"].mean() == pytest.approx(8, abs=0.25)
    assert extra["actions"].mean() == pytest.approx(32, abs=0.4)


def test_actions_brought_forward_are_no_gain_in_the_end():
    conditions = {"users": 300, "threshold": 20, "share": 1, "days": 36_500, "lifetime": 30}
    gains = [
        simulate_community(**conditions, rate=0.5, brought_forward=sooner)
        .extra_actions(10, horizon=36_500)["extra"]
        .median()
        for sooner in (True, False)
    ]
    assert gains[0] == 0 < gains[1]


def test_windows_can_be_listed():
    simulation = simulate_community(users=200, threshold=20, share=0.5)
    expected = simulation.extra_actions(6, horizon=30)
    assert_frame_equal(simulation.extra_actions(expected["user", "opens"], horizon=30), expected)
    assert_frame_equal(simulation.extra_actions(expected["user", "opens", "closes"]), expected)
    with pytest.raises(earnest.InputError, match="one row per user"):
        simulation.extra_actions(pl.concat([expected, expected]))


def earned_by_hand(kind, goal, rows):
    total, days, times = 0, set(), []
    for nth, (time, amount) in enumerate(rows, 1):
        total += amount or 1
        days.add(time.date())
        run = all(time.date() - timedelta(back) in days for back in range(goal))
        if {"streak": run, "repeating": nth % goal == 0}.get(kind, total >= goal):
            times.append(time)
    return times if kind == "repeating" else times[:1]


@given(
    rule=st.sampled_from(
        [("count", 9), ("repeating", 4), ("first", 1), ("streak", 3), ("sum", 50)]
    ),
    shape=st.sampled_from(["faster", "sprint", "quit", "lift"]),
    seed=st.integers(0, 1000),
)
def test_awards_follow_the_rule_and_the_unmoved_are_untouched(rule, shape, seed):
    kind, goal = rule
    simulation = simulate_community(
        seed=seed, users=30, days=200, rate=0.4, kind=kind, threshold=goal, share=0.5, shape=shape
    )
    actions = simulation.community.actions.sort("user", "time").collect()
    expected = [
        (user, time)
        for (user,), own in actions.group_by("user")
        for time in earned_by_hand(kind, goal, own["time", "amount"].rows())
    ]
    assert sorted(simulation.community.awards.collect()["user", "time"].rows()) == sorted(expected)
    unmoved = pl.col("user").is_in(simulation.truth.filter(moved=False)["user"].implode())
    assert_frame_equal(
        actions["user", "time"].filter(unmoved), simulation.without_badge.filter(unmoved)
    )


def test_a_streak_is_kept_alive_by_adding_actions():
    simulation = simulate_community(users=1500, days=400, kind="streak", share=1, shape="sprint")
    actions = simulation.community.actions.collect()
    assert simulation.without_badge.join(actions, on=["user", "time"], how="anti").is_empty()

    def survival(actions):
        """How often a moved member's run of five days gets a sixth, before they have the badge."""
        chasing = (
            actions.join(simulation.truth.filter("moved"), on="user")
            .filter((pl.col("time") <= pl.col("earned")).fill_null(True))
            .select("user", DAY.floor())
            .unique()
            .sort("user", "day")
        )
        runs = chasing.group_by("user", pl.col("day") - pl.int_range(pl.len())).len()["len"]
        return (runs >= 6).sum() / (runs >= 5).sum()

    # Two in three of the days that would have been missed are saved.
    assert 1 - survival(actions) == pytest.approx(
        (1 - survival(simulation.without_badge)) / 3, abs=0.06
    )


def test_a_launch_backfills_awards_and_changes_nothing_before_it():
    simulation = simulate_community(users=400, threshold=20, share=1, introduced=700)
    launch, community = START + timedelta(700), simulation.community
    earlier = pl.col("time") < launch
    assert_frame_equal(
        community.actions.filter(earlier).select("user", "time").collect(),
        simulation.without_badge.filter(earlier),
    )
    veterans = simulation.truth.filter(pl.col("earned") < launch)
    assert not veterans["moved"].any()
    assert community.awards.filter(time=launch).collect().height == veterans.height > 10
    assert community.badges.collect()["introduced"].item() == launch


def test_flaws_change_the_record_and_not_the_history():
    conditions = {"users": 300, "threshold": 20, "share": 0.3}
    clean = simulate_community(**conditions)
    actions, awards = clean.community.actions.collect(), clean.community.awards.collect()

    def flawed(**flaws):
        return simulate_community(**conditions, **flaws).community

    nightly = flawed(nightly=True).awards.collect().join(awards, on="user")
    assert set(nightly["time"].dt.strftime("%T")) == {"03:00:00"}
    assert (nightly["time"] - nightly["time_right"]).is_between(timedelta(0), timedelta(1)).all()

    by_day = actions.group_by("user", pl.col("time").dt.truncate("1d")).len()
    daily = flawed(whole_days=True).actions.collect()
    assert sorted(daily["user", "time", "count"].rows()) == sorted(by_day.rows())

    thinned = flawed(deleted=0.25)
    assert thinned.actions.collect().height / actions.height == pytest.approx(0.75, abs=0.02)
    assert_frame_equal(thinned.awards.collect(), awards)

    export = flawed(export_from=1000, prior_count=True, joined=False)
    users, kept = export.users.collect(), export.actions.collect()
    assert kept["time"].min() >= START + timedelta(1000)
    assert users["prior_count"].sum() + kept.height == actions.height
    assert users["joined"].is_null().all()

    assert set(flawed(holders_only=True).actions.collect()["user"]) == set(awards["user"])


def test_the_holdout_is_neither_moved_nor_awarded():
    simulation = simulate_community(users=500, threshold=10, share=1, holdout=0.3)
    members = simulation.truth.join(simulation.community.users.collect(), on="user")
    held = members.filter(arm="holdout")
    assert held.height == pytest.approx(150, abs=35)
    assert held["earned"].is_not_null().any()
    assert not (held["moved"] | held["holder"]).any()
    assert simulation.community.awards.collect().join(held, on="user").is_empty()


def test_a_second_badge_has_its_own_sprint():
    simulation = simulate_community(
        **STEADY, users=500, rate=0.2, second_threshold=30, second_share=1
    )
    actions = numbered(simulation.community.actions)
    gaps = dict(actions.group_by(pl.col("nth").is_between(21, 30)).agg(pl.col("gap").mean()).rows())
    assert gaps[False] / gaps[True] == pytest.approx(3, rel=0.06)
    assert set(simulation.truth.filter("moved")["badge"]) == {"Second"}


def test_substitution_thins_the_other_action_only_while_members_hurry():
    simulation = simulate_community(
        **STEADY, users=600, rate=0.2, share=1, other_action="vote", substitution=0.75
    )
    members = simulation.truth.filter("holder").join(simulation.community.users.collect(), "user")
    votes = simulation.community.actions.filter(action="vote").collect().join(members, on="user")
    chasing = (members["earned"] - members["joined"]).dt.total_days().sum()
    since = (START + timedelta(1460) - members["earned"]).dt.total_days().sum()
    assert (votes["time"] < votes["earned"]).sum() / chasing == pytest.approx(0.05, rel=0.08)
    assert (votes["time"] > votes["earned"]).sum() / since == pytest.approx(0.2, rel=0.03)


def test_features_are_the_chosen_distance_apart():
    simulation = simulate_community(users=8000, threshold=3, share=0.5, features=1.5)
    members = simulation.truth.join(simulation.community.users.collect(), on="user")
    means = members.group_by("moved").agg(pl.col("feature_1", "feature_2").mean()).drop("moved")
    assert np.linalg.norm(np.diff(means.to_numpy(), axis=0)) == pytest.approx(1.5, abs=0.08)


@pytest.mark.parametrize("holders", [1, 250])
def test_a_community_can_be_sized_by_its_holders(holders):
    simulation = simulate_community(holders=holders, threshold=10, holdout=0.2)
    assert simulation.community.awards.collect().height == holders


def test_a_seed_fixes_the_output_and_parts_do_not_overlap():
    def actions(**choices):
        return simulate_community(users=50, **choices).community.actions.collect()

    assert_frame_equal(actions(seed=3), actions(seed=3))
    assert actions(seed=3).height != actions(seed=4).height
    assert not set(actions()["user"]) & set(actions(part=1)["user"])


def test_written_tables_load_as_the_same_community(tmp_path):
    simulation = simulate_community(
        users=60, kind="sum", threshold=90, introduced=500, holdout=0.3, features=1, text=True
    )
    simulation.write(tmp_path)
    loaded = earnest.load(tmp_path)
    for name in ("actions", "awards", "badges", "users", "posts"):
        ours, theirs = simulation.community.tables[name], loaded.tables[name]
        assert_frame_equal(ours.collect(), theirs.collect(), check_row_order=False)
    assert pl.read_csv(tmp_path / "truth.csv")["moved"].equals(simulation.truth["moved"])


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"sitings": False}, "no option 'sitings'. Did you mean 'sittings'"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"share": 30}, "share must be at least 0 and at most 1, not 30"),
        ({"users": 0}, "users must be at least 1"),
        ({"lifetime": float("nan")}, "lifetime must be a finite number"),
        ({"kind": "manual"}, "no kind of rule 'manual'"),
        ({"shape": "slower"}, "no shape 'slower'"),
        ({"introduced": 1460}, "introduced must be a day before the last"),
        ({"kind": "first", "threshold": 2}, "has a threshold of 1"),
        ({"other_action": "edit"}, "must differ"),
        ({"substitution": 0.5}, "needs an other_action"),
        ({"second_share": 0.5}, "needs a second_threshold"),
        ({"cheaper": True}, "cheaper needs text"),
        ({"kind": "streak", "second_threshold": 5, "second_share": 1}, "cannot be combined"),
        ({"holders": 5, "part": 1}, "sized by users"),
        ({"holders": 5, "rate": 1e-5}, "Almost nobody earns"),
    ],
)
def test_impossible_conditions_are_named(conditions, message):
    with pytest.raises(earnest.InputError, match=message):
        simulate_community(**conditions)


@pytest.mark.parametrize("conditions", [{"action": "comment"}, {"rate": 1e-6}, {"deleted": 1}])
def test_text_needs_neither_posts_nor_any_action(conditions):
    community = simulate_community(users=5, text=True, cheaper=True, **conditions).community
    assert community.posts.collect().is_empty()
    assert community.comments.collect().height == community.actions.collect().height
