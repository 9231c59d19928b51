"""What people do at a threshold other than hurry, and what looks like it."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import earnest
from benchmarks.placebo_accuracy import PAYOFFS, SITES, evidence_on, judge, payoff
from benchmarks.worlds import NULLS, visits
from earnest.badges.designs.threshold import evidence
from earnest.badges.events.log import EventLog
from earnest.simulate import simulate_community
from earnest.studies.badge_paper.synthetic import trial


@cache
def run(**conditions):
    simulation = simulate_community(**{"holders": 2000, "threshold": 20, "share": 0.5} | conditions)
    return simulation, earnest.badge_influence(simulation.community, "Badge")


WORDS = {
    "top-up": "kept a sitting going",
    "last-week": "sped up for the badge",
    "carry-on": "went on to the threshold and stopped there",
    "return": "came back after the award",
    "borrow": "mainly acted earlier",
    "quit": "stopped altogether",
}


@pytest.mark.parametrize("shape", WORDS)
def test_each_pattern_is_found_named_and_sized(shape):
    simulation, result = run(shape=shape)
    assert result.verdict == "effect"
    assert WORDS[shape] in result.reason
    assert not any(WORDS[other] in result.reason for other in {"quit", "carry-on"} - {shape})
    actions, true = (
        result.effect("actions"),
        simulation.extra_actions(result.window)["extra"].mean(),
    )
    assert actions.low < true < actions.high
    assert actions.sampling_error < 0.75
    assert result.share.low > 0


@pytest.mark.parametrize("shape", ["return", "quit", "carry-on"])
def test_return_is_set_against_what_the_same_people_would_have_done(shape):
    simulation, result = run(shape=shape)
    truth, found = simulation.comebacks(result.window), result.effect("return")
    true = truth["return"].mean() - truth["return_without"].mean()
    assert found.low < true < found.high
    assert found.baseline == pytest.approx(truth["return_without"].mean(), abs=0.04)
    assert (found.low < 0 < found.high) == (shape == "carry-on")


def test_going_on_to_the_threshold_brings_nobody_back_who_stays_for_other_things():
    community = run(shape="carry-on")[0].community
    actions = community.actions.select("user", "time", "action").collect()
    span = actions.group_by("user", maintain_order=True).agg(
        time=pl.datetime_ranges(pl.min("time"), actions["time"].max(), "10d").first()
    )
    visiting = span.explode("time").with_columns(action=pl.lit("visit"))
    tables = community.tables | {"actions": pl.concat([actions, visiting])}
    kept = {name: tables[name] for name in ("actions", "awards", "users", "badges")}
    found = earnest.badge_influence(earnest.Community(**kept), "Badge").effect("return")
    assert found.baseline > 0.99
    assert abs(found.estimate) < 0.005


def test_holders_alone_cannot_tell_carrying_on_from_quitting():
    simulation, result = run(shape="carry-on", share=1, holders_only=True)
    assert result.extra_actions.low < 0 < simulation.extra_actions(16)["extra"].sum()
    assert result.extra_actions.high > 0
    assert result.effect("sitting_ends") is None


def test_a_sample_of_the_non_holders_is_not_people_going_on():
    community = run(share=0, holders=6000)[0].community
    holders = community.awards.collect()["user"].implode()
    kept = pl.col("user").is_in(holders) | pl.col("user").str.ends_with("7")
    tables = community.tables | {"actions": community.actions.filter(kept)}
    found = judge(earnest.Community.from_clean(tables, community.provenance), "Badge")
    assert not any(found[each] for each in ("effect", "declined", "actions not 0"))


def test_more_holders_narrow_the_interval():
    small, large = (payoff(run(share=0, holders=n)[0], "Badge") for n in (600, 6000))
    assert large["half width"] < small["half width"] / 2


def test_retention_takes_its_days():
    simulation, usual = run(shape="quit")
    truth = simulation.comebacks(16, retention=(100, 130))
    for days in ("100:130", (100, 130)):
        found = earnest.badge_influence(simulation.community, "Badge", retention=days)
        effect = found.effect("retention")
        assert (
            effect.low < truth["retention"].mean() - truth["retention_without"].mean() < effect.high
        )
        assert effect.baseline < usual.effect("retention").baseline - 0.1


@pytest.mark.parametrize("days", ["30", "90:30", "a:b", "-1:5", "1:inf", "nan:3", (1, 2, 3)])
def test_days_that_are_no_span_are_named(days):
    with pytest.raises(earnest.InputError, match="retention must be two days"):
        earnest.badge_influence(run(shape="quit")[0].community, "Badge", retention=days)


def test_no_effect_says_how_small_and_needs_every_bound():
    community = simulate_community(holders=5000).community
    loose, strict = (
        earnest.badge_influence(community, "Badge", negligible_return=size)
        for size in (0.05, 0.001)
    )
    assert (loose.verdict, strict.verdict) == ("no-effect", "inconclusive")
    assert "points at most" in loose.reason


def test_larger_actions_show_in_a_sum():
    conditions = {"kind": "sum", "threshold": 400, "shape": "larger", "pace": 2, "holders": 1000}
    working, idle = (run(share=share, **conditions)[1] for share in (0.4, 0))
    assert "made larger contributions" in working.reason
    assert idle.effect("large_actions").low < 0 < idle.effect("large_actions").high


@pytest.mark.parametrize(
    ("conditions", "note"),
    [
        ({"wall": 30}, "stop at 30 actions"),
        ({"bots": 0.02}, "Left out as scripted"),
        ({"first_sitting": 10}, "First sittings have a usual length"),
    ],
)
def test_a_look_alike_is_worked_around_and_named(conditions, note):
    idle, working = (run(share=share, shape="top-up", **conditions)[1] for share in (0, 0.5))
    assert idle.verdict in ("inconclusive", "no-effect")
    assert idle.extra_actions.low <= 0 <= idle.extra_actions.high
    assert any(note in each for each in idle.notes)
    assert working.verdict == "effect"


def test_ordinary_worlds_have_no_look_alike():
    for conditions in ({"share": 0}, *({"shape": shape} for shape in WORDS)):
        assert not any(vars(run(**conditions)[1].found.look_alikes).values())


def test_first_sittings_that_end_at_the_threshold_are_declined():
    result = run(share=0, first_sitting=20, holders=300)[1]
    assert (result.verdict, result.cause) == ("untestable", "first sittings end near the threshold")
    assert "with so few" not in result.reason


def test_holders_who_are_nearly_all_scripts_are_declined():
    community = simulate_community(users=200, threshold=20, rate=0.005, bots=0.3).community
    assert earnest.badge_influence(community, "Badge").cause == "holders are scripted accounts"


def test_steep_drift_is_not_blamed_on_too_few_holders():
    result = earnest.badge_influence(NULLS["a rush that fades"](1000, 20, 0), "Badge")
    assert result.verdict == "inconclusive"
    assert "more holders would not help" in result.reason


@pytest.mark.parametrize("size", [3, 7])
def test_sittings_of_a_usual_length_are_no_top_up(size):
    found = evidence_on(visits(6000, 10, 0, size=size), "Badge").by_count
    assert min(found[name].p_value for name in ("sitting_ends", "bunching")) > 0.01


def test_imputations_are_pooled(monkeypatch):
    community = simulate_community(
        holders=300, threshold=20, whole_days=True, deleted=0.1
    ).community

    def spread():
        results = (earnest.badge_influence(community, "Badge", seed=seed) for seed in range(5))
        return pl.Series([each.effect("pace_rhythm").estimate for each in results]).std()

    pooled = spread()
    monkeypatch.setattr(evidence, "IMPUTATIONS", (1, 1))
    assert pooled < 0.7 * spread()


def test_two_full_days_under_a_cap_are_no_change_of_pace():
    capped = NULLS["a daily cap of five"](10_000, 10, 4)
    tests = earnest.badge_influence(capped, "Badge").details["tests"]
    assert tests.filter(test="sittings")["p_value"].item() > 0.05


def test_coming_back_for_a_little_is_not_retention():
    assert payoff(run(shape="return")[0], "Badge")["retention covered"]


@pytest.mark.parametrize("world", NULLS)
def test_a_daily_cap_is_found_where_there_is_one(world):
    log = EventLog(NULLS[world](200, 10, 0))
    assert log.traces(log.roster.actions[0]).capped.any() == ("cap" in world)


def test_a_sitting_that_fills_a_daily_cap_is_foreseen_to_end():
    rates = evidence_on(
        NULLS["a daily cap of five"](4000, 15, 0), "Badge"
    ).payoff.counts.sitting_ends()
    full = np.isin(rates.counts, (5, 10))
    np.testing.assert_allclose(rates.rates[full], expit(rates.foreseen[full]), atol=0.02)


def test_being_done_sooner_lowers_the_return():
    conditions = PAYOFFS["the whole future earlier"] | SITES["brisk"]
    simulation = simulate_community(holders=3000, threshold=20, share=0.5, **conditions)
    found = payoff(simulation, "Badge")
    assert found["return covered"]
    assert found["retention covered"]


def test_a_lift_is_seen_when_the_award_lags_the_rule():
    """Under this trend the paper's awards come about 14 actions after the hundredth."""
    drawn = [trial(seed=seed, trend=0.02, direction="authors") for seed in range(2)]
    assert np.mean([each.score("placebo").validation for each in drawn]) > 0.7
