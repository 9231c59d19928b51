from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.designs_accuracy import (
    COUNT,
    FIRST,
    badge_of,
    fictitious_launches,
    fitted,
    launch,
    measure,
)
from earnest import Community
from earnest.badges.designs.launch.contrasts import action_contrasts
from earnest.badges.events.launches import launch_of, rule_met
from earnest.community.days import day_of
from earnest.simulate import simulate_community

LAUNCH = datetime(2020, 1, 6, tzinfo=UTC) + timedelta(900)
SMALL = COUNT | {"users": 1500}


def simulated(conditions, **more):
    return simulate_community(**conditions | more).community


def changed(community, **tables):
    return Community.from_clean(community.tables | tables, community.provenance)


def analysed(community, badge="Badge"):
    return fitted(launch, community, badge)


def treatment_of(community, badge):
    return badge_of(community, badge).treatment


def test_a_launch_is_given_or_inferred_from_backfilled_awards():
    def found(**more):
        return launch_of(treatment_of(simulated(SMALL, **more), "Badge"))

    assert found() == found(launch_recorded=False) == day_of(LAUNCH)
    assert found(launch_recorded=False, nightly=True, whole_days=True) == day_of(LAUNCH)
    assert found(introduced=None) is None
    assert found(introduced=None, nightly=True, deleted=0.3, export_from=600) is None
    assert found(introduced=3) is None


def test_an_awards_table_that_starts_late_is_no_launch():
    community = simulated(SMALL, introduced=None)
    cut = changed(community, awards=community.awards.filter(pl.col("time") > LAUNCH))
    assert launch_of(treatment_of(cut, "Badge")) is None


def test_a_catalogue_date_is_only_a_lower_bound():
    def on_a_site(community):
        badges = community.badges.with_columns(
            introduced=LAUNCH - timedelta(870), rule_source=pl.lit("catalogue")
        )
        return launch_of(treatment_of(changed(community, badges=badges), "Badge"))

    assert on_a_site(simulated(SMALL)) == day_of(LAUNCH)
    assert on_a_site(simulated(SMALL, introduced=None, threshold=80, rate=0.02)) is None


def test_contrasts_match_a_direct_count():
    treatment = treatment_of(simulated(SMALL, users=300), "Badge")
    traces, passed = treatment.traces, rule_met(treatment)
    edges = traces.roster.first_day + 7.0 * np.arange(10, 200)
    found = action_contrasts(traces, np.full(300, -np.inf), passed, edges, 3)

    done = np.array([traces.count_by(np.arange(300), np.full(300, edge)) for edge in edges])
    counts, veteran = done[3:] - done[:-3], passed < edges[:-3, None]
    groups = [
        np.minimum(own, np.quantile(own[own > 0], 0.95, method="inverted_cdf"))
        for own in (counts * ~veteran, counts * veteran)
    ]
    parts = np.array([group[date] for group in groups for date in (147, 150)])
    np.testing.assert_allclose(found.totals[150], parts.sum(axis=1))
    influence = [-1, 1, 1, -1] @ (parts / parts.sum(axis=1, keepdims=True))
    assert found.variance[150] == pytest.approx((influence**2).sum())


@pytest.mark.parametrize("conditions", [SMALL, FIRST | {"users": 6000}], ids=["count", "first"])
def test_growth_seasons_and_dropout_are_no_effect(conditions):
    found = measure(launch, conditions, runs=25)
    assert found["tested"] == 25
    assert found["effect"] <= 3 / 25


@pytest.mark.parametrize("conditions", [COUNT, FIRST], ids=["count", "first"])
def test_a_planted_rise_is_found_at_about_its_size(conditions):
    found = measure(launch, conditions | {"share": 0.6}, runs=6)
    assert found["effect"] >= 5 / 6
    assert found["extra"] == pytest.approx(found["true"], rel=0.25)


def test_the_result_tells_a_fall_and_accounts_for_every_holder():
    result = analysed(simulated(COUNT, share=1, pace=0.3))
    assert (result.method, result.verdict, result.direction) == ("launch", "effect", "fall")
    assert result.rate_ratio.low < 0.35 < result.rate_ratio.high < 1
    assert result.extra_actions.high < 0
    assert result.tested + sum(result.exclusions.values()) == result.holders
    after = result.curve.filter(pl.col("offset") > 0)
    assert (after["observed"] < after["low"]).all()


def test_a_surge_of_the_whole_site_at_the_launch_is_no_effect():
    site = simulated(COUNT)
    # Everyone does half as much again from the launch on, veterans included.
    echo = site.actions.filter(pl.col("time") >= LAUNCH)
    louder = pl.concat([site.actions, echo.gather_every(2)])
    busier = changed(site, actions=louder, awards=site.awards.clear())
    result = analysed(busier)
    assert result.rate_ratio.value / analysed(site).rate_ratio.value == pytest.approx(1, abs=0.1)


def test_a_rush_of_newcomers_is_not_a_higher_hazard():
    site, crowd = simulated(FIRST, rate=0.3), simulated(FIRST, rate=0.3, part=1)
    rush = crowd.users.filter(pl.col("joined") >= LAUNCH)
    tables = {
        name: pl.concat([site.tables[name], crowd.tables[name].join(rush, on="user", how="semi")])
        for name in ("users", "actions", "awards")
    }
    assert analysed(changed(site, **tables)).rate_ratio.value == pytest.approx(1, abs=0.35)
    blind = analysed(changed(site, **tables | {"users": tables["users"].drop("joined")}))
    assert (blind.verdict, blind.cause) == ("untestable", "no joining dates")


def test_without_joining_dates_those_seen_at_other_actions_are_at_risk():
    def verdict(**more):
        site = simulated(FIRST, joined=False, other_action="visit", other_rate=20, **more)
        return analysed(site).verdict

    assert (verdict(), verdict(share=0.6)) == ("inconclusive", "effect")


def test_a_badge_gets_no_credit_for_a_lower_one_launched_with_it():
    community = simulated(COUNT, share=1, second_threshold=40)
    assert analysed(community).verdict == "effect"
    higher = analysed(community, "Second")
    assert higher.rate_ratio.low < 1 < higher.rate_ratio.high
    assert any("Badge" in note for note in higher.notes)


def test_it_does_not_apply_without_a_launch_or_to_holders_only():
    assert analysed(simulated(SMALL, introduced=None)) is None
    assert analysed(simulated(SMALL, holders_only=True)) is None


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ({"users": 150}, "of its holders were on their way"),
        (
            {"kind": "first", "threshold": 1, "share": 1, "pace": 100, "rate": 1e-4},
            "too few of those",
        ),
        ({"introduced": 1457}, "not a whole week"),
        ({"days": 100, "introduced": 50, "rate": 0.5}, "too few other dates"),
    ],
)
def test_thin_data_are_untestable_with_the_cause(conditions, words):
    result = analysed(simulated(SMALL, **conditions))
    assert result.verdict == "untestable"
    assert words in result.reason


def test_travel_dates_curious_and_finds_no_more_than_chance_elsewhere(real):
    travel = real("travel-2017")
    assert "launch on 2014-07-02" in analysed(travel, "Curious").reason
    verdicts = [each.verdict for each in fictitious_launches(travel, "comment", 17)]
    assert verdicts.count("untestable") <= 2
    assert verdicts.count("effect") <= 3
