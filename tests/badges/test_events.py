"""Local days, names, and how awards are checked against their rule."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest.simulate import simulate_community

MIDDLE = datetime(2022, 1, 1, tzinfo=UTC)


def frames(community, *names):
    tables = {name: community.tables[name].collect() for name in names}
    return {name: table.select(c for c in table if c.count()) for name, table in tables.items()}


def on_the_clock_of(zone):
    """The same readings of the clock, in another zone."""
    naive = pl.selectors.datetime().dt.replace_time_zone(None)
    return naive.dt.replace_time_zone(
        zone, ambiguous="earliest", non_existent="null"
    ).dt.convert_time_zone("UTC")


@pytest.fixture(scope="module")
def streaks():
    site = simulate_community(holders=400, kind="streak", threshold=5, share=0.5).community
    return frames(site, "actions", "badges", "users")


def test_a_streak_follows_the_zone_of_the_site_or_of_each_member(streaks):
    def result(tables, **options):
        return earnest.badge_influence(earnest.Community(**tables, **options), "Badge")

    truth, zones = result(streaks), ["Etc/GMT+8", "Asia/Tokyo"]
    west, east = (
        {n: t.with_columns(on_the_clock_of(z)) for n, t in streaks.items()} for z in zones
    )
    odd = pl.col("user").str.contains("[13579]$")
    mixed = streaks | {
        n: pl.concat([west[n].filter(odd), east[n].filter(~odd)]) for n in ("actions", "users")
    }
    mixed["users"] = mixed["users"].with_columns(timezone=pl.when(odd).then(pl.lit("UTC-8")))
    assert truth.verdict == "effect"
    assert result(west).holders != truth.holders
    for found in (result(west, timezone=zones[0]), result(mixed, timezone=zones[1])):
        assert (found.verdict, found.holders) == ("effect", truth.holders)
        assert found.share.value == pytest.approx(truth.share.value, abs=0.02)


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Los_Angeles", "Pacific/Auckland"])
def test_bare_dates_mean_the_same_days_in_any_zone(streaks, zone):
    dated = streaks | {"actions": streaks["actions"].with_columns(pl.col("time").dt.date())}
    holders = (
        earnest.badge_influence(earnest.Community(**dated, timezone=each), "Badge").holders
        for each in ("UTC", zone)
    )
    assert next(holders) == pytest.approx(next(holders), abs=2)

    site = simulate_community(holders=200, threshold=10, share=0.6).community
    tables = frames(site, "actions", "awards", "badges", "users")
    tables = {
        n: t.with_columns(pl.selectors.datetime().dt.replace_time_zone(None))
        for n, t in tables.items()
    }
    tables["awards"] = tables["awards"].with_columns(pl.col("time").dt.date())
    plain, local = (
        earnest.badge_influence(earnest.Community(**tables, timezone=each), "Badge")
        for each in ("UTC", zone)
    )
    assert (local.verdict, local.agreement, local.tested) == ("effect", 1, plain.tested)
    assert_frame_equal(local.profile["monthly"], plain.profile["monthly"])


def test_a_launch_and_a_month_of_effort_are_dated_locally():
    site = simulate_community(users=6000, kind="first", introduced=900).community
    tables = frames(site, "actions", "badges", "users")
    tables["badges"] = tables["badges"].with_columns(pl.col("introduced").dt.date())
    result = earnest.badge_influence(earnest.Community(**tables, timezone="Asia/Tokyo"), "Badge")
    assert "launch on 2022-06-24" in result.reason
    posts = pl.DataFrame({"post": [1], "user": [1], "time": ["2024-03-01"], "text": ["hop barley"]})
    effort = earnest.contribution_effort(
        earnest.Community(posts=posts, timezone="Asia/Tokyo"), model="astan"
    )
    assert str(effort.posts["period"].item()) == "2024-03-01"


def test_a_given_launch_is_believed_on_any_platform():
    site = simulate_community(users=6000, kind="first", introduced=900).community
    for source, method in (("given", "launch"), ("catalogue", "none")):
        badges = site.badges.with_columns(rule_source=pl.lit(source))
        tables = site.tables | {"badges": badges, "awards": site.awards.clear()}
        forum = earnest.Community.from_clean(tables, replace(site.provenance, platform="discourse"))
        assert earnest.badge_influence(forum, "Badge").method == method


def test_a_colon_in_an_actions_name_changes_nothing():
    def result(prefix):
        names = {"action": f"{prefix}edit", "other_action": f"{prefix}answer"}
        site = simulate_community(holders=200, threshold=20, share=0.6, **names).community
        return earnest.badge_influence(site, "Badge")

    plain, odd = result(""), result("forum:")
    assert odd.other_actions["action"].to_list() == ["forum:answer"]
    assert_frame_equal(odd.other_actions.drop("action"), plain.other_actions.drop("action"))
    assert "forum:answer share of actions" in odd.drivers["feature"]
    assert "qualifying" not in repr(odd)


@pytest.mark.parametrize(
    ("threshold", "flaws"),
    # Late awards of members with one deleted action would look just like a threshold of 31.
    [(31, {}), *product([25, 29, 40], [{}, {"nightly": True}, {"whole_days": True}])],
)
def test_awards_at_another_count_are_no_agreement(threshold, flaws):
    site = simulate_community(holders=200, threshold=30, **flaws).community
    result = earnest.badge_influence(site, "Badge", threshold=threshold)
    assert result.verdict == "untestable"
    assert result.agreement < 0.5
    assert f"come at 30, and the rule says {threshold}" in result.reason


@pytest.mark.parametrize("threshold", [3, 10, 80])
@pytest.mark.parametrize("flaws", [{"deleted": 0.1}, {"deleted": 0.2, "nightly": True}])
def test_deleted_actions_are_no_other_count(threshold, flaws):
    site = simulate_community(holders=300, threshold=threshold, **flaws).community
    assert earnest.inspect(site).summary()["reason"].item() is None


def test_since_limits_the_check_to_the_rule_of_today():
    old, new = (
        simulate_community(users=6000, threshold=t, rate=0.06, growth=False).community
        for t in (10, 30)
    )
    before = old.awards.filter(pl.col("time") < MIDDLE + timedelta(200))
    after = new.awards.join(before, on="user", how="anti")
    site = earnest.Community.from_clean(
        new.tables | {"awards": pl.concat([before, after])}, new.provenance
    )
    assert earnest.badge_influence(site, "Badge").verdict == "untestable"
    result = earnest.badge_influence(site.select(since=MIDDLE + timedelta(200)), "Badge")
    assert (result.agreement, result.method) == (1, "placebo")


def test_where_the_start_is_in_doubt_those_who_come_well_after_it_are_tested():
    whole = simulate_community(users=9000, threshold=20, growth=False)
    actions = whole.community.actions.filter(pl.col("time") >= MIDDLE).drop("amount").collect()
    result = earnest.badge_influence(
        earnest.Community(actions=actions), action="edit", threshold=20
    )
    holders = result.members.filter(stage="holder").select("user")
    earlier = whole.community.actions.filter(pl.col("time") < MIDDLE).collect()
    assert result.tested > 200
    assert len(holders.join(earlier, on="user", how="semi")) < 0.05 * len(holders)
    assert any("may begin mid-history" in note for note in result.notes)
