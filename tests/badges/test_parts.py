"""A community that is too large to analyse whole, by lowering what counts as large."""

import gc
import pickle
import weakref

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from benchmarks import large_site
from earnest.badges.designs import panels
from earnest.badges.designs.conferred.neighbours import Pool
from earnest.badges.events import parts
from earnest.badges.events.log import EventLog
from earnest.badges.profile import profiles
from earnest.community import histories, shelf
from earnest.options.badges import BadgesOptions
from earnest.simulate import simulate_community
from earnest.studies.run import analyse_badges

BADGES = ["Commentator", "Regular", "Excavator", "Nice Answer", "Famous Question", "Informed"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large") / "store"
    large_site.write_site(folder, 0.001)
    return earnest.load(folder)


@pytest.fixture
def large(monkeypatch):
    def lower(members, holders=10**9):
        monkeypatch.setattr(parts, "LARGE", members)
        monkeypatch.setattr(panels, "MOST_HOLDERS", holders)
        monkeypatch.setattr(shelf, "IN_MEMORY", 10_000)
        monkeypatch.setattr(histories, "_BLOCK", 5000)

    return lower


def test_a_panel_that_is_not_thinned_finds_what_the_whole_does(large):
    """Members who never did the action change nothing, and shards list them as the whole would."""
    community = simulate_community(holders=300, threshold=20, share=0.4, features=1.0).community
    idle = community.users.with_columns(user="idle " + pl.col("user"))
    tables = community.tables | {"users": pl.concat([community.users, idle])}
    community = earnest.Community.from_clean(tables, community.provenance)
    whole = earnest.badge_influence(community, "Badge")
    expected = whole.members
    large(400)
    found = earnest.badge_influence(community, "Badge")
    assert (whole.listing, found.stride, found.verdict) == (None, 1, "effect")
    assert len([*found.members_in_pieces("prospect")]) > 2
    assert_frame_equal(found.summary(), whole.summary())
    assert_frame_equal(found.members, expected)
    assert found.exclusions == whole.exclusions
    assert_frame_equal(pickle.loads(pickle.dumps(found)).members, expected)


def test_a_sample_says_so_and_its_totals_are_the_whole_communitys(large):
    simulation = simulate_community(holders=3000, threshold=20, share=0.4, shape="faster")
    whole = earnest.badge_influence(simulation.community, "Badge")
    large(2000, holders=800)
    found = earnest.badge_influence(simulation.community, "Badge")
    assert (found.stride, found.holders, found.verdict) == (4, whole.holders, "effect")
    assert found.holders_a_year == whole.holders_a_year
    assert "a random 1 in 4 members" in found.summary()["reason"][0]
    assert 4 * found.tested == pytest.approx(whole.tested, rel=0.1)
    assert found.exposed == pytest.approx(whole.exposed, rel=0.1)
    assert found.share.low < simulation.truth.filter("holder")["moved"].mean() < found.share.high
    assert 0.5 * whole.extra_actions.value < found.extra_actions.value
    assert found.extra_actions.low < whole.extra_actions.value < found.extra_actions.high
    same = ["user", "stage", "remaining", "last_active"]
    assert_frame_equal(found.members[same], whole.members[same])
    assert found.exclusions["not in the sample"] == pytest.approx(0.75 * whole.holders, rel=0.05)
    assert found.members["p_value"].count() == found.tested
    assert found.members.filter(stage="prospect")["probability"].null_count() == 0


def test_every_design_runs_on_panels_and_everyone_is_written(site, large, tmp_path):
    large(5000, holders=400)
    results = earnest.all_badges(site, BADGES, workers=2)
    methods = [each.method for each in results]
    assert methods == ["placebo", "placebo", "launch", "vote", "arrival", "none"]
    run = analyse_badges(site, BadgesOptions(badges=BADGES, workers=1))
    assert_frame_equal(results.effects, run.badges.effects)
    run.write(tmp_path / "out")
    rows = pl.read_csv(tmp_path / "out" / "members.csv", infer_schema=False)
    site = run.health.mended(site)
    awards = site.awards.filter(pl.col("badge").is_in(BADGES)).select("badge", "user").unique()
    holders = rows.filter(stage="holder")["badge", "user"]
    assert_frame_equal(holders, awards.collect(), check_row_order=False)
    assert {each.badge: each.holders for each in results} == dict(
        holders["badge"].value_counts().rows()
    )
    commentator = rows.filter(badge="Commentator")
    assert len(commentator) == commentator["user"].n_unique() == site.sizes()["users"]
    done = site.actions.filter(action="comment").group_by("user").len().collect()
    prospects = commentator.filter(stage="prospect").join(done, on="user", how="left")
    assert (prospects["remaining"].cast(float) == 10 - prospects["len"].fill_null(0)).all()

    run.write(tmp_path / "shared", pseudonyms=True)
    shared = pl.read_csv(tmp_path / "shared" / "members.csv", infer_schema=False)
    assert len(shared) == len(rows)
    assert shared["user"].str.starts_with("U-").all(ignore_nulls=False)
    assert "last_active" not in shared
    assert shared.equals(shared.sort("badge", "stage", "user"))


def test_a_part_goes_as_soon_as_it_has_served(site, large, monkeypatch):
    large(5000, holders=400)
    made, among = [], EventLog.among

    def watched(*arguments):
        made.append(weakref.ref(part := among(*arguments)))
        return part

    monkeypatch.setattr(EventLog, "among", watched)
    gc.disable()
    try:
        results = earnest.all_badges(site, BADGES)
        assert all(len(each.members) for each in results)
        assert len(made) > len(BADGES)
        assert [each() for each in made] == [None] * len(made)
    finally:
        gc.enable()


def test_controls_are_not_drawn_from_the_holders_whom_a_panel_adds(site, large):
    large(2000)
    log = EventLog(site)
    part = panels.Panel(1, badge="Famous Question").of(log)
    usual = np.flatnonzero(parts.drawn(log, parts.typical_stride(log)))
    assert len(part.roster) > len(usual) + 100
    assert np.isin(part.people[Pool.of(part.activity, part.typical).users], usual).all()


def test_profiles_add_up_over_shards(site, large):
    whole = profiles(EventLog(site))
    large(6000)
    found = profiles(EventLog(site))
    for badge in BADGES:
        for name, table in whole[badge].items():
            assert_frame_equal(found[badge][name], table)
