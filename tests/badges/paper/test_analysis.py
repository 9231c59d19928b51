from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest.badges.paper.false_alarms import Rate, _mix
from earnest.options.paper import METHODS
from earnest.simulate import plant, simulate_community, simulate_paper
from earnest.studies.badge_paper import paper_methods

START = datetime(2020, 1, 1, tzinfo=UTC)


def community_of(days_by_user, end, threshold=10, **tables):
    """Users who act on the given days, are observed from day 0 to `end`, and have one feature."""
    actions = [(user, START + timedelta(day)) for user, own in days_by_user.items() for day in own]
    users = {
        "user": list(days_by_user),
        "start": START,
        "end": START + timedelta(end),
        "prior_count": 0,
        "x": np.random.default_rng(0).normal(size=len(days_by_user)),
    }
    return earnest.Community(
        actions=pl.DataFrame(actions, schema=["user", "time"], orient="row"),
        users=pl.DataFrame(users),
        badges=pl.DataFrame({"badge": "Ten", "action": "action", "threshold": threshold}),
        **tables,
    )


def steady(users, actions=30):
    random = np.random.default_rng(1)
    return {f"u{user}": np.sort(random.uniform(0, 100, actions)) for user in range(users)}


def assert_sound(result):
    for table in (result.members, result.timelines, *result.details.values()):
        assert all(column.is_finite().all() for column in table.select(pl.selectors.float()))
    assert 0 <= result.raw_share <= 1


@pytest.fixture(scope="module")
def strong():
    simulation = simulate_community(holders=600, share=0.7, pace=10.0, features=1.0)
    return simulation, paper_methods(simulation.community, "Badge")


def test_a_strong_effect_is_found_and_its_share_is_not_overstated(strong):
    simulation, results = strong
    moved = simulation.truth.filter("holder")["moved"].mean()
    for result in results:
        assert (result.verdict, result.direction) == ("effect", "chase")
        assert result.raw_share > result.false_alarm_rate
        assert result.share_is_lower_bound
        assert 0 < result.share.low < result.share.value < min(moved, result.raw_share)


def test_a_real_effect_is_not_counted_as_false_alarms():
    simulation = simulate_paper(delta_rate=4.0)
    result = earnest.badge_influence(simulation.community, "Centurion", method="chi2")
    assert result.verdict == "effect"
    assert result.false_alarm_rate == pytest.approx(0.05, abs=0.025)


def test_a_lift_is_told_from_a_chase():
    simulation = simulate_community(holders=400, share=0.7, pace=6.0, shape="lift")
    result = earnest.badge_influence(simulation.community, "Badge", method="bootstrap")
    assert (result.verdict, result.direction) == ("effect", "lift")


def test_each_method_fills_its_own_columns(strong):
    for result in strong[1]:
        holders, prospects = result.members.partition_by("stage")
        has_test, has_model = result.method != "poisson", result.method not in ("chi2", "bootstrap")
        assert holders["p_value"].count() == result.tested * has_test
        assert holders["probability"].count() == result.tested * has_model
        assert prospects["probability"].count() == prospects.height * has_model
        assert holders["direction"].count() == round(result.raw_share * result.tested)


@pytest.mark.parametrize("method", ["poisson", "two-phase-bootstrap"])
def test_one_method_alone_on_shuffled_rows_is_the_same(strong, method):
    community = strong[0].community
    tables = {
        name: table.collect().sample(fraction=1, shuffle=True, seed=0)
        for name, table in community.tables.items()
    }
    shuffled = earnest.Community.from_clean(tables, community.provenance)
    alone = earnest.badge_influence(shuffled, "Badge", method=method, workers=1)
    together = strong[1][METHODS.index(method)]
    assert (alone.reason, alone.p_value) == (together.reason, together.p_value)
    assert_frame_equal(alone.members, together.members, check_exact=True)


def test_bursts_raise_false_alarms_but_no_verdict():
    conditions = [
        {},
        {"holders_only": True},
        {"nightly": True, "deleted": 0.1},
        {"whole_days": True},
    ]
    runs = [
        paper_methods(
            simulate_community(holders=200, threshold=30, seed=seed, **each).community, "Badge"
        )
        for each in conditions
        for seed in range(3)
    ]
    for results in zip(*runs, strict=True):
        # At a rate of 5%, more than two in twelve has a chance of 2%.
        assert sum(result.verdict == "effect" for result in results) <= 2
    raw, false = np.mean([(run[1].raw_share, run[1].false_alarm_rate) for run in runs], axis=0)
    assert raw > 0.6
    assert false == pytest.approx(raw, abs=0.04)


@pytest.mark.parametrize("threshold", [17, 25, 40, 60])
def test_no_effect_where_travel_has_no_badge(real, threshold):
    results = paper_methods(real("travel-2017"), action="comment", threshold=threshold)
    assert {result.verdict for result in results} == {"inconclusive"}
    for result in results[:3]:
        assert result.raw_share > 0.2
        assert result.false_alarm_rate == pytest.approx(result.raw_share, abs=0.1)


def test_an_effect_planted_in_travel_is_found(real):
    planted = plant(real("travel-2017"), "comment", 25, 0.6, pace=10.0)
    assert {result.verdict for result in paper_methods(planted.community, "Planted")} == {"effect"}


def test_errors_are_those_of_resampling_people():
    random = np.random.default_rng(0)
    habit = random.random(150)
    real, placebo = random.random((2, 150)) < habit
    people = np.arange(150)
    difference = _mix((1, Rate.of(real, people)), (-1, Rate.of(placebo, people)))
    draws = random.integers(150, size=(4000, 150))
    resampled = (real[draws].mean(axis=1) - placebo[draws].mean(axis=1)).std()
    assert difference.error == pytest.approx(np.hypot(resampled, 0.01), rel=0.04)


def test_holders_who_all_stop_at_the_award_allow_no_placebo():
    for result in paper_methods(community_of(steady(40, actions=10), end=400), "Ten"):
        assert_sound(result)
        assert result.raw_share > 0.9
        assert (result.verdict, result.cause) == ("inconclusive", "no placebo")
        assert "The data allow no placebo threshold: there are too few actions" in result.reason
        assert result.share is result.false_alarm_rate is result.p_value is None


@pytest.mark.parametrize(
    ("actions", "message"),
    [(10, "fewer than 20 holders have enough actions"), (14, "too few holders go on")],
)
def test_too_few_who_go_on_allow_no_placebo(actions, message):
    traces = steady(40, actions) | steady(5, actions=30)
    result = earnest.badge_influence(community_of(traces, end=400), "Ten", method="chi2")
    assert message in result.reason


def test_a_streak_allows_no_placebo():
    community = simulate_community(holders=60, kind="streak").community
    result = earnest.badge_influence(community, "Badge", method="chi2")
    assert "a streak rule has no neighbouring count" in result.reason
    assert result.verdict == "inconclusive"


def test_tied_times_are_tested_and_empty_windows_are_counted():
    traces = {user: np.repeat(days[::3], 3) for user, days in steady(60).items()}
    traces["at once"] = [0.0] * 12
    for result in paper_methods(community_of(traces, end=100), "Ten"):
        assert_sound(result)
        assert result.tested == 60
        assert sum(result.exclusions.values()) == 1


def test_the_window_is_cut_at_its_length_and_counts_the_earning_action_before():
    days = np.concatenate([np.arange(1, 11), [15.123457, 25, 40]])
    community = community_of({f"u{user}": days for user in range(20)}, end=100)
    result = earnest.badge_influence(community, "Ten", method="chi2", window_days=7.5)
    window = result.details["timeline"].row(0, named=True)
    assert (window["opens"], window["closes"]) == pytest.approx((-7.5, 7.5))
    assert (window["rate_before"], window["rate_after"]) == pytest.approx((8 / 7.5, 1 / 7.5))


def test_too_few_holders_are_untestable():
    result = earnest.badge_influence(community_of(steady(5), end=100), "Ten", method="poisson")
    assert (result.verdict, result.cause, result.members.height) == (
        "untestable",
        "too few holders",
        5,
    )
