"""Real dumps, against counts made with other tools and against the awards that they record."""

from collections import Counter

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
VOTES = {"beer-2020.7z": 18564, "beer-2014.7z": 5232, "french-meta-2021.7z": 4349}
VOTES |= {"dba-meta-2024.7z": 17644, "travel-2017": 566062}

# Awards on Beer that are both recorded and rebuilt, recorded, and rebuilt.
LEVELS = [
    f"{level} {post}" for level in ("Nice", "Good", "Great") for post in ("Question", "Answer")
]
REBUILT = [
    (LEVELS, (351, 358, 351)),
    (["Necromancer", "Revival", "Enlightened", "Guru"], (144, 151, 148)),
    (["Scholar"], (302, 305, 302)),
    (["Yearling"], (439, 441, 439)),
    (["Mortarboard"], (12, 13, 12)),
    (["Promoter", "Investor", "Benefactor", "Altruist"], (12, 12, 12)),
]


def holders(community, badge):
    return set(community.awards.filter(pl.col("badge") == badge).collect()["user"])


def rebuilt(community, badge):
    """The `user` and `time` of each award that the badge's trace gives."""
    if badge == "Yearling":
        return community.actions.filter(action="reputation:year").collect()
    rule = community.badges.filter(badge=badge).collect().row(0, named=True)
    rows = community.actions.filter(action=rule["action"]).sort("time")
    if rule["kind"] != "score":
        return rows.filter(pl.int_range(pl.len()).over("user") + 1 == rule["threshold"]).collect()
    # A question and its own answer can be posted in one instant.
    posts = community.posts.filter(pl.col("parent").is_null() == (rule["action"] == "question"))
    eligible = posts.join(rows, on=["user", "time"], how="semi").select("post", "user")
    reached = community.votes.filter(pl.col("amount").cum_sum().over("post") >= rule["threshold"])
    return reached.group_by("post").agg(pl.min("time")).join(eligible, on="post").collect()


def agreement(community, badges):
    awards = community.awards.filter(pl.col("badge").is_in(badges))
    recorded = Counter(awards.select("badge", "user").collect().rows())
    found = Counter((badge, user) for badge in badges for user in rebuilt(community, badge)["user"])
    return (recorded & found).total(), recorded.total(), found.total()


def within_a_day(community, badge):
    both = community.awards.filter(badge=badge).collect().join(rebuilt(community, badge), on="user")
    apart = (both["time"].dt.date() - both["time_right"].dt.date()).dt.total_days().abs()
    return (apart <= 1).sum(), len(both)


@pytest.mark.parametrize("name", KNOWN)
def test_known_counts(real, name):
    community = real(name)
    rows = {table: count.read for table, count in community.provenance.rows.items()}
    assert rows.pop("votes") == VOTES[name]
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
    either = pl.col("action").is_null() != pl.col("reason").is_null()
    explained = community.badges.filter(either | (pl.col("kind") == "conferred"))
    assert community.awards.join(explained, on="badge", how="anti").collect().is_empty()


@pytest.mark.parametrize("name", KNOWN)
def test_traces_find_the_recorded_holders(real, name):
    community = real(name)
    traced = community.badges.drop_nulls(["action", "threshold"]).collect()["badge"]
    checked = 0
    for badge in traced:
        recorded = holders(community, badge)
        found = set(rebuilt(community, badge)["user"])
        if len(recorded) >= 10:
            # Deleted posts and comments hide some holders, but make no false ones.
            assert len(found & recorded) >= 0.85 * len(recorded), badge
            assert len(found & recorded) >= 0.9 * len(found), badge
            checked += 1
    assert checked >= 5


@pytest.mark.parametrize(("badges", "expected"), REBUILT, ids=[each[0][0] for each in REBUILT])
def test_awards_are_rebuilt_from_votes(real, badges, expected):
    assert agreement(real("beer-2020.7z"), badges) == expected


def test_tag_badges_are_rebuilt_from_votes(real):
    badges = ["Bronze tag badge", "Silver tag badge", "Gold tag badge"]
    meta = real("dba-meta-2024.7z")
    # Two awards are a holder's second of that class, which the trace does not follow.
    assert agreement(meta, badges) == (13, 15, 13)
    assert all(holders(meta, badge) == set(rebuilt(meta, badge)["user"]) for badge in badges)


def test_first_upvotes_are_dated_to_the_day(real):
    assert within_a_day(real("beer-2020.7z"), "Teacher") == (609, 615)
    assert within_a_day(real("beer-2020.7z"), "Student") == (521, 530)


@pytest.mark.parametrize("name", ["beer-2020.7z", "travel-2017"])
def test_reputation_ends_near_that_in_the_profile(real, name):
    community = real(name)
    totals = community.actions.filter(action="reputation").group_by("user").agg(pl.sum("amount"))
    both = totals.join(community.profiles, on="user").collect()
    assert (both["amount"] == both["reputation"]).mean() > 0.85
