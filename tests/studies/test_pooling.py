"""Several communities, from Python."""

import gc
import weakref
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from benchmarks import conferred_worlds
from benchmarks.pooling_accuracy import dealt
from earnest import InputError
from earnest.badges.inference.calibration import variance_of
from earnest.badges.inference.random_effects import random_effects
from earnest.simulate import simulate_community
from earnest.studies import pooling


def site(seed, name=None, holders=30, threshold=10, **conditions):
    community = simulate_community(holders=holders, threshold=threshold, seed=seed, **conditions)
    provenance = replace(community.community.provenance, source=name or f"site {seed}")
    return earnest.Community.from_clean(community.community.tables, provenance)


def influence(*sites, **options):
    return earnest.badge_influence(earnest.load(sites), "Badge", **options)


@pytest.fixture(scope="module")
def pair():
    return site(1), site(2, holders=60)


def test_sites_too_small_for_a_verdict_show_an_effect_together():
    found = influence(*(site(seed, holders=17, share=0.7, pace=5) for seed in range(8)))
    assert set(found.communities["cause"]) == {"too few holders"}
    assert (found.verdict, found.direction, found.counted) == ("effect", "chase", 8)
    assert "8 communities with too few holders" in found.describe()
    assert len(found.plot().get_yticks()) == 1 + 8


def test_a_site_dealt_into_parts_gives_what_it_gave_whole():
    whole = site(0, holders=800)
    one, parts = earnest.badge_influence(whole, "Badge"), influence(*dealt(whole, 6, 0))
    assert (parts.holders, parts.verdict) == (800, one.verdict)
    for outcome in ("pace_rhythm", "pace_sittings", "stopping"):
        # The whole site's estimate is of its own holders, and allows for no other sites.
        alone = one.effect(outcome)
        pooled = random_effects(parts.pools[outcome].own, alike=True).effect
        assert pooled.estimate == pytest.approx(alone.estimate, abs=alone.std_error)
        assert pooled.sampling_error == pytest.approx(alone.sampling_error, rel=0.25)
    rhythm = one.effect("pace_rhythm")
    assert variance_of(rhythm.placebos) == pytest.approx(rhythm.placebo_error**2)


def test_each_is_analysed_as_if_alone_whatever_the_workers(pair):
    found = influence(*pair, workers=2)
    assert_frame_equal(found.effects, influence(*pair, workers=1).effects)
    alone = earnest.badge_influence(pair[0], "Badge").effects.drop("community")
    assert_frame_equal(found.effects.filter(community="site 1").select(alone.columns), alone)
    assert found.holders == 90  # though the two have the same ids
    assert found.effects.filter(outcome="return")["community"].to_list() == [
        None,
        "site 1",
        "site 2",
    ]


def test_conferred_badges_are_pooled_from_small_sites():
    worlds = (conferred_worlds.arrived(conferred_worlds.at_random, seed, 54) for seed in range(6))
    found = influence(*(conferred_worlds.answered(each, "Badge", 0.8, 0) for each in worlds))
    assert set(found.communities["verdict"]) == {"untestable"}
    assert (found.method, found.verdict, found.direction) == ("arrival", "effect", "rise")


def test_one_name_with_two_rules_is_two_badges(pair):
    sites = earnest.load([*pair, site(3, threshold=20)])
    found = earnest.all_badges(sites).summary().sort("badge")
    assert found.select("badge", "communities").rows() == [
        ("Badge (count edit 10)", 2),
        ("Badge (count edit 20)", 1),
    ]
    with pytest.raises(InputError, match="for different things"):
        earnest.badge_influence(sites, "Badge")


def test_the_same_members_count_once(pair):
    earlier = pair[1].select(until=pair[1].actions.select(pl.median("time")).collect().item())
    found = influence(earlier, *pair)
    assert found.repeats == {"site 2": "site 2 (2)"}
    assert found.effect("return") == influence(*pair).effect("return")


def test_an_id_is_excluded_from_one_source_only(pair):
    holder = pair[0].awards.join(pair[1].awards, on="user").collect()["user"][0]
    sites = earnest.load(pair)
    found = earnest.badge_influence(sites.select(exclude=f"site 1:{holder}"), "Badge")
    assert found.communities["holders"].to_list() == [29, 60]
    with pytest.raises(InputError, match="different person in each source"):
        sites.select(exclude=holder)


def test_a_fault_in_one_source_loses_nothing_else(pair, monkeypatch):
    def load(source, **options):
        raise RuntimeError(f"cannot reach {source}")

    monkeypatch.setattr(pooling, "load", load)
    with pytest.warns(UserWarning, match="was left out") as said:
        found = influence("postgresql://ada:hunter2@db/forum", *pair)
    assert "hunter2" not in str(said[0].message)
    assert found.holders == 90


def test_a_badge_that_some_lack_is_pooled_over_the_rest(pair):
    sites = earnest.load([pair[0], site(4, badge="Other")])
    assert [*earnest.badge_influence(sites, "badge").contributions] == ["site 1"]
    with pytest.raises(InputError, match="Did you mean 'Other'"):
        earnest.badge_influence(sites, "Othr")


@pytest.mark.parametrize("sources", [[], [3], [["a"]]])
def test_bad_lists_are_refused(sources):
    with pytest.raises(InputError):
        earnest.load(sources)


def test_no_community_stays_in_memory(monkeypatch):
    alive, most = weakref.WeakSet(), []

    def load(source, **options):
        gc.collect()
        most.append(len(alive))
        alive.add(community := site(int(source), holders=22))
        return community

    monkeypatch.setattr(pooling, "load", load)
    result = earnest.analyse(earnest.load(["1", "2", "3"]), workers=1, draws=20, restarts=1)
    assert most == [0, 0, 0]
    assert all(part.own.members.is_empty() for part in result["Badge"].contributions.values())
    assert len(result.communities["site 2"]["Badge"].members.filter(stage="holder")) == 22


def test_real_sites_share_a_badge_whatever_tables_they_lack(real):
    names = ("network/cardano.7z", "network/3dprinting.7z")
    found = earnest.all_badges(earnest.load([*map(real, names)]), ["Commentator", "Teacher"])
    assert found.summary().select("badge", "communities").sort("badge").rows() == [
        ("Commentator", 2),
        ("Teacher", 2),
    ]
    assert (found["Commentator"].holders, found["Commentator"].counted) == (45 + 140, 2)
