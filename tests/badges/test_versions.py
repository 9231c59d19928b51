"""Badges that were retired, and rules that changed."""

from datetime import UTC, datetime

import polars as pl
import pytest

import earnest
from earnest.community.store import save
from earnest.errors import InputError
from earnest.simulate import simulate_community

CHANGE = datetime(2022, 10, 1, tzinfo=UTC)
LOWERED = datetime(2023, 5, 29, tzinfo=UTC)
OLD = "Badge (until 2022-10-01)"
TIME = pl.col("time")


@pytest.fixture(scope="module")
def tables():
    community = simulate_community(holders=500, threshold=20).community
    actions = community.actions.select("user", "time", "action").sort("time").collect()
    # Whoever joined before the first action could not be counted without their awards.
    users = community.users.select("user", pl.col("joined").clip(actions["time"].min())).collect()
    return {"actions": actions, "users": users}


def nth(tables, count):
    rows = tables["actions"].filter(TIME.cum_count().over("user") == count)
    return rows.select("user", "time", badge=pl.lit("Badge"))


def rules(**columns):
    return pl.DataFrame({"badge": "Badge", "action": "edit", **columns})


def test_a_retired_badge_is_judged_on_the_time_when_it_was_offered(tables):
    awards = nth(tables, 20).filter(TIME < CHANGE)
    retired = earnest.Community(**tables, awards=awards, badges=rules(threshold=20, retired=CHANGE))
    cut = earnest.Community(**tables, awards=awards, badges=rules(threshold=20))
    result = earnest.badge_influence(retired, "Badge")
    expected = earnest.badge_influence(cut.select(until="2022-09-30"), "Badge")
    assert result.tested > 100
    assert result.p_value == pytest.approx(expected.p_value)
    assert set(result.members["stage"]) == {"holder"}
    assert result.summary()["retired"].item() == CHANGE


def test_a_retirement_survives_a_store(tables, tmp_path):
    community = earnest.Community(**tables, badges=rules(threshold=20, retired="2022-10-01"))
    save(community, tmp_path / "store")
    assert earnest.load(tmp_path / "store").badges.collect()["retired"].item() == CHANGE


def test_a_badge_retired_before_the_data_says_so(tables):
    community = earnest.Community(**tables, badges=rules(threshold=20, retired="2019-01-01"))
    assert "retired on 2019-01-01" in earnest.badge_influence(community, "Badge").reason


@pytest.mark.parametrize("recorded", [True, False])
def test_each_version_of_a_rule_is_tested_on_its_own_awards(tables, recorded, tmp_path):
    old = nth(tables, 10).filter(TIME < CHANGE)
    new = nth(tables, 20).join(old, on="user", how="anti")
    awards = {"awards": pl.concat([old, new])} if recorded else {}
    badges = rules(threshold=[20, 10], introduced=[CHANGE, None])
    run = earnest.analyse(earnest.Community(**tables, **awards, badges=badges))
    before, after = run[OLD], run["Badge"]
    assert (before.rule.threshold, before.holders) == (10, len(old))
    assert (after.rule.threshold, after.holders) == (20, len(old) + len(new))
    assert before.agreement == after.agreement == (1 if recorded else None)
    assert before.tested > 0.5 * len(old)
    assert 0.5 * len(new) < after.tested <= len(new)
    assert not after.beside
    assert not run.badges.ladders
    run.write(tmp_path / "out", pseudonyms=True)
    assert set(pl.read_csv(tmp_path / "out" / "badges.csv")["badge"]) == {OLD, "Badge"}


@pytest.fixture(scope="module")
def lowered(tables):
    old = nth(tables, 20).filter(TIME < LOWERED)
    new = nth(tables, 10).with_columns(TIME.clip(LOWERED))
    return pl.concat([old, new.join(old, on="user", how="anti")])


def test_a_threshold_that_no_longer_holds_is_not_inferred(tables, lowered):
    community = earnest.Community(**tables, awards=lowered)
    assert earnest.badge_influence(community, "Badge").rule.kind is None


def test_the_date_of_a_change_is_enough_to_infer_both_rules(tables, lowered):
    badges = pl.DataFrame({"badge": "Badge", "introduced": [None, LOWERED]})
    results = earnest.all_badges(earnest.Community(**tables, awards=lowered, badges=badges))
    assert [(each.rule.threshold, each.agreement) for each in results] == [(10, 1), (20, 1)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"threshold": [10, 20], "introduced": CHANGE}, "more than one row"),
        ({"threshold": 10, "introduced": CHANGE, "retired": "2021-01-01"}, "not after its launch"),
    ],
)
def test_dates_that_cannot_be_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        earnest.Community(badges=rules(**columns))
