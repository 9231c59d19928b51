"""Real dumps, against counts made with other tools and against the awards that they record."""

import polars as pl
import pytest

KNOWN = {
    "beer-2020.7z": (
        {"posts": 3471, "comments": 3509, "posthistory": 9071, "users": 6863, "badges": 9367},
        64,
    ),
    "beer-2014.7z": (
        {"posts": 954, "comments": 954, "posthistory": 2306, "users": 1265, "badges": 1918},
        26,
    ),
    "french-meta-2021.7z": (
        {"posts": 781, "comments": 1305, "posthistory": 2881, "users": 1703, "badges": 4002},
        31,
    ),
    "dba-meta-2024.7z": ({"posts": 2346, "comments": 4512, "badges": 18707}, 79),
    "travel-2017": ({"posts": 72181, "comments": 157989, "users": 44203, "badges": 108812}, 1445),
}


def holders(community, badge):
    return set(community.awards.filter(pl.col("badge") == badge).collect()["user"])


@pytest.mark.parametrize("name", KNOWN)
def test_known_counts(real, name):
    community = real(name)
    rows = {table: count.read for table, count in community.provenance.rows.items()}
    assert (rows, len(holders(community, "Commentator"))) == KNOWN[name]
    assert community.provenance.whole_history


def test_further_known_values(real):
    beer = real("beer-2020.7z")
    answers = beer.posts.collect()["parent"]
    assert (answers.null_count(), answers.count()) == (1029, 2277)
    assert len(holders(beer, "Strunk & White")) == 1
    assert real("travel-2017").provenance.rows["comments"].skipped == {"no user": 1595}
    assert real("beer-2014.7z").profiles.collect()["age"].count() > 0
    tags = real("dba-meta-2024.7z").posts.collect()["tags"]
    assert "discussion" in tags.explode(empty_as_null=True)


@pytest.mark.parametrize("name", KNOWN)
def test_every_awarded_badge_has_a_trace_or_a_reason(real, name):
    community = real(name)
    explained = community.badges.filter(pl.col("action").is_null() != pl.col("reason").is_null())
    assert community.awards.join(explained, on="badge", how="anti").collect().is_empty()


@pytest.mark.parametrize("name", KNOWN)
def test_traces_find_the_recorded_holders(real, name):
    community = real(name)
    counts = community.actions.group_by("action", "user").len().collect()
    traced = community.badges.drop_nulls("action").select("badge", "action", "threshold").collect()
    checked = 0
    for badge, action, threshold in traced.iter_rows():
        recorded = holders(community, badge)
        found = set(counts.filter(pl.col("action") == action, pl.col("len") >= threshold)["user"])
        if len(recorded) >= 10:
            # Deleted posts and comments hide some holders, but make no false ones.
            assert len(found & recorded) >= 0.85 * len(recorded), badge
            assert len(found & recorded) >= 0.9 * len(found), badge
            checked += 1
    assert checked >= 5
