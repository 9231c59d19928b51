"""Faults are planted in sound logs, and must be found where they were put."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from benchmarks.designs_accuracy import COUNT, FIRST
from benchmarks.faults_accuracy import FAULTS, LAUNCH, launch_verdict, spoilt
from earnest.community.health import check_health
from earnest.simulate import simulate_community

START = datetime(2022, 3, 7, tzinfo=UTC)


def changed(community, **tables):
    return earnest.Community.from_clean(community.tables | tables, community.provenance)


def planted(site, fault, days, start=START):
    return spoilt(site, fault, start, days, np.random.default_rng(1))


@pytest.fixture(scope="module")
def site():
    return simulate_community(users=5000, threshold=20, other_action="post").community


@pytest.mark.parametrize(
    "conditions", [{}, {"users": 200}, {"whole_days": True}, {"holders_only": True}]
)
def test_a_sound_log_has_no_faults(conditions):
    for seed in range(4):
        health = check_health(simulate_community(seed=seed, **conditions).community)
        assert (len(health.faults), len(health.bots)) == (0, 0)


@pytest.mark.parametrize(
    "name", ["beer-2020.7z", "dba-meta-2024.7z", "travel-2017", "wikipedia-thanks"]
)
def test_the_lulls_and_keen_members_of_real_sites_are_no_faults(real, name):
    health = check_health(real(name))
    assert (len(health.faults), len(health.bots)) == (0, 0)


def test_a_closed_weekend_and_a_step_in_level_are_no_gaps(site):
    weekdays = site.actions.filter(pl.col("time").dt.weekday() < 6)
    halved = site.actions.filter((pl.col("time") < START) | (pl.int_range(pl.len()) % 5 == 0))
    for actions in (weekdays, halved):
        assert check_health(changed(site, actions=actions)).faults.is_empty()


@pytest.mark.parametrize("days", [2, 10, 400])
def test_a_gap_is_found_to_the_day(site, days):
    found = check_health(planted(site, "gap", days)).faults
    assert found.drop("size").rows() == [("gap", None, START, START + timedelta(days))]
    lost = site.actions.filter(pl.col("time").is_between(START, START + timedelta(days))).collect()
    visits = lost.n_unique(["user", pl.col("time").dt.date()])
    # The quieter side is the standard, and the site grows.
    assert 0.5 * visits < found["size"].item() < 1.25 * visits


def test_an_action_that_stops_being_recorded_has_a_gap_of_its_own(site):
    actions = site.actions.filter((pl.col("action") == "edit") | (pl.col("time") < START))
    health = check_health(changed(site, actions=actions))
    assert health.outages("post")["start"].to_list() == [START]
    assert health.outages("edit").is_empty()


@pytest.mark.parametrize("fault", ["batch", "slow batch", "partial batch"])
def test_a_batch_is_found_with_the_days_that_it_came_from(site, fault):
    batch = (
        check_health(planted(site, fault, 12))
        .outages("edit")
        .filter(fault="batch")
        .row(0, named=True)
    )
    assert START + timedelta(12) <= batch["end"] <= START + timedelta(15.1)
    assert batch["end"] - batch["start"] > timedelta(3)


def test_overlapping_exports_are_counted_once(site):
    doubled = planted(site, "overlap", 30)
    health = check_health(doubled)
    assert health.faults["fault", "size"].rows() == [("repeats", 2)] * 2
    assert_frame_equal(health.mended(doubled).actions, site.actions, check_row_order=False)


def test_actions_that_come_ten_at_a_time_are_no_repeats(site):
    tens = changed(site, actions=pl.concat([site.actions.filter(action="post")] * 10))
    assert check_health(tens).faults.is_empty()


@pytest.mark.parametrize("bots", [1, 15])
def test_bots_are_named_and_change_no_result(site, bots):
    hours = pl.datetime_range(
        datetime(2020, 6, 1), datetime(2023, 6, 1), "1h", time_zone="UTC", eager=True
    )
    names = pl.DataFrame({"user": [f"bot{n}" for n in range(bots)]})
    rows = names.join(hours.to_frame("time"), how="cross").with_columns(
        action=pl.lit("edit"), count=pl.lit(1, pl.Int32)
    )
    plain = changed(site, awards=site.awards.clear())
    infested = changed(plain, actions=pl.concat([site.actions, rows.lazy()], how="diagonal"))
    assert sorted(check_health(infested).bots["user"]) == sorted(names["user"])
    results = (earnest.badge_influence(each, "Badge") for each in (infested, plain))
    assert_frame_equal(*(each.summary() for each in results))


@pytest.mark.parametrize(
    ("fault", "words"), [("gap", "gap from 2022-06-11 to 2022-06-20"), ("batch", "batch of rows")]
)
def test_a_launch_beside_a_fault_is_declined_by_name(fault, words, tmp_path):
    site = simulate_community(**FIRST | {"users": 8000}).community
    found = earnest.analyse(planted(site, fault, 10, LAUNCH - timedelta(13)))
    assert found["Badge"].verdict == "untestable"
    assert words in found["Badge"].reason
    found.write(tmp_path)
    assert fault in pl.read_csv(tmp_path / "health.csv")["fault"]
    assert f"A {fault} " in (tmp_path / "report.html").read_text()


def test_a_launch_keeps_its_windows_and_placebos_clear_of_a_fault_further_off():
    site = simulate_community(**COUNT | {"share": 0.8}).community
    start = LAUNCH + timedelta(22)
    result = earnest.badge_influence(planted(site, "gap", 10, start), "Badge")
    launch = next(each for each in (result, *result.beside) if each.method == "launch")
    assert (launch.verdict, launch.horizon) == ("effect", 21)
    placebos = launch.details["dates"].filter("placebo")["date"]
    assert not placebos.is_between(start - timedelta(20), start + timedelta(30)).any()


def test_faults_near_idle_launches_are_no_effects():
    small = FIRST | {"users": 8000}
    verdicts = [launch_verdict(small, fault, seed) for seed, fault in enumerate(FAULTS[1:] * 6)]
    assert verdicts.count("effect") <= 4  # five or more would come under 4% of the time
    assert verdicts.count("inconclusive") >= 12


def test_awards_that_crowd_about_a_gap_are_declined_and_others_are_left_out():
    def result(**conditions):
        site = simulate_community(holders=400, threshold=20, **conditions).community
        middle = site.awards.select(pl.col("time").median().dt.truncate("1d")).collect().item()
        return earnest.badge_influence(planted(site, "gap", 10, middle), "Badge")

    assert result(days=70, rate=1.0).cause == "a gap in the log"
    spread = result(days=700)
    assert spread.verdict != "untestable"
    assert spread.exclusions["awarded during a gap or a batch in the log"] > 0


def test_rows_lost_from_one_arm_are_no_effect():
    site = simulate_community(users=6000, threshold=500, rate=0.1, days=200, holdout=0.3).community
    treated = pl.col("user").is_in(site.users.filter(arm="treated").collect()["user"].implode())
    start = datetime(2020, 4, 1, tzinfo=UTC)
    lost = treated & pl.col("time").is_between(start, start + timedelta(40))
    result = earnest.badge_influence(changed(site, actions=site.actions.filter(~lost)), "Badge")
    assert (result.method, result.verdict) == ("holdout", "inconclusive")
