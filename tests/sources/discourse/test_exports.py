"""Discourse's exported posts, and the documented queries on a real PostgreSQL."""

import gzip
import json
import re
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest.cleaning.discourse import LIKED_BACK
from earnest.sources.catalogue import builtin
from tests.sources.discourse.forum import QUERIES, exported


def test_the_queries_export_what_members_did_in_public(export):
    # One public post names a member.
    assert [
        row for f in export.iterdir() for row in f.open() if "SECRET" in row and "tea" not in row
    ] == []
    forum = earnest.load(export)
    assert forum.provenance.notes == ("The text of restricted posts is left out (1).",)
    assert forum.provenance.skips() == []
    assert dict(forum.actions.group_by("action").len().collect().rows()) == {
        "topic": 41,
        "reply": 4_762,
        "badge post": 4_804,  # with two moderators' posts, a withdrawn one and a hidden one
        "badge post:score-1": 56,
        "post with 1+ likes": 4_812,  # with the restricted, private, deleted and hidden ones
        "post with 2+ likes": 1,
        "post with 5+ likes": 1,
        "21 liked posts and 10 likes given": 2,
        "like": 56,
        "other like": 3,  # restricted, unlisted, and where no badges are allowed
        "day out of likes": 1,
        "visit": 3,
        "edit": 5,
        "edit:own": 1,
        "edit:wiki": 1,
        "reply:accepted": 10,  # none in one's own topic, or outside the badge posts
    }
    assert forum.sizes()["votes"] == 53  # no flag and no withdrawn like, but a bot's like counts
    assert forum.users.collect()["joined"].count() == 120


def test_an_export_with_fewer_actions_says_what_it_lacks(database, tmp_path):
    kept = "SELECT * FROM ({}) a WHERE action ~ '^(like|other like|post with|day out|visit)'"
    queries = {name: QUERIES[name] for name in ("posts.csv", "awards.csv", "users.csv")}
    queries["actions.csv"] = kept.format(QUERIES["actions.csv"])
    forum = earnest.load(exported(database, tmp_path, queries))
    rules = forum.badges.collect().rows_by_key("badge", named=True, unique=True)
    assert rules["Appreciated"]["action"] == "post with 1+ likes"
    assert rules["Editor"]["reason"].startswith("The data have no 'edit:own' actions. Give Earnest")


def test_the_export_shows_the_rush_for_a_built_in_badge(export):
    forum = earnest.load(export)
    result = earnest.badge_influence(forum, "Appreciated")
    assert (result.verdict, result.holders) == ("effect", 120)
    assert "daily job" in result.rule.caveat
    assert earnest.badge_influence(forum, "Editor").verdict == "untestable"


@pytest.mark.parametrize("likes", [1, 2, 5])
def test_liked_posts_are_counted_as_discourse_counts_them(database, likes):
    varied = "BEGIN; UPDATE posts SET like_count = id % 7;"
    theirs = f"SELECT user_id FROM posts WHERE like_count >= {likes} AND user_id > 0"
    ours = f"SELECT user_id FROM ({QUERIES['actions.csv']}) a WHERE action LIKE '% {likes}+ likes'"
    found = [database.psql(f"{varied} {query} ORDER BY 1;") for query in (ours, theirs)]
    assert found[0] == found[1]


def test_restricted_text_is_read_only_on_request(database, export, tmp_path):
    query = re.sub(r"CASE .* AS cooked", "p.cooked", QUERIES["posts.csv"])
    (tmp_path / "posts.csv").write_bytes(database.psql(query))
    assert earnest.load(tmp_path).posts.collect().equals(earnest.load(export).posts.collect())
    assert "SECRET" in earnest.load(tmp_path, restricted_text=True).names("posts", "text")


def test_whole_tables_say_who_may_read_a_post(database, export, tmp_path):
    for table in ("posts", "topics", "categories"):
        (tmp_path / f"{table}.csv").write_bytes(database.psql(f"SELECT * FROM {table} ORDER BY id"))
    posts, queried = (
        earnest.load(each).posts.drop("minutes").collect() for each in (tmp_path, export)
    )
    # The queries leave out a post with no author, and one whose topic is gone.
    assert_frame_equal(posts.filter(~pl.col("post").is_in(["4806", "4807"])), queried)
    assert posts.filter(post="4807")["text"].to_list() == [None]


def test_pages_of_an_export_can_be_joined(database, export, tmp_path):
    pages = (
        database.psql(f"{QUERIES['posts.csv']} LIMIT 3000 OFFSET {start}") for start in (0, 3000)
    )
    (tmp_path / "posts.csv").write_bytes(b"".join(pages))
    assert earnest.load(tmp_path).posts.collect().equals(earnest.load(export).posts.collect())


def test_each_built_in_badge_has_a_reason_or_a_trace_that_the_queries_export(export):
    rules = builtin("discourse").filter(~pl.col("kind").is_in(["conferred", "manual"]))
    assert (rules["action"].is_null() != rules["reason"].is_null()).all()
    assert set(rules.filter(kind="score")["action"]) == {"topic", "reply"}
    exports = set(earnest.load(export).names("actions", "action")) | set(LIKED_BACK)
    assert set(rules["action"].drop_nulls()) <= exports
    for posts, likes in LIKED_BACK.values():
        assert f"({posts}, {likes})" in QUERIES["actions.csv"]


def test_a_whole_posts_table_is_sifted(tmp_path):
    rows = [
        (1, -1, 1, 1, 1, None),
        (2, 5, 1, 2, 1, None),
        (3, 5, 1, 3, 4, None),
        (4, 5, 1, 4, 3, None),
        (5, 5, 1, 5, 1, datetime(2024, 2, 1)),
        (6, 6, 2, 7, 1, None),
        (7, 6, 3, 1, 1, None),
    ]
    columns = ["id", "user_id", "topic_id", "post_number", "post_type", "deleted_at"]
    pl.DataFrame(rows, columns, orient="row").with_columns(
        created_at=datetime(2024, 1, 31),
        updated_at=datetime(2024, 3, 1),
        username=pl.lit("ada"),
        raw=pl.lit("*hi*"),
        cooked=pl.lit("<em>hi</em>"),
    ).write_csv(tmp_path / "posts.csv")
    (tmp_path / "awards.csv").write_text(
        "user_id,badge,granted_at\n5,first like,2024-02-01\n"
        "6,Editor,2024-02-01\n-2,Editor,2024-02-01"
    )
    (tmp_path / "badges.csv").write_text("badge,action,threshold\nEditor,reply,3")
    forum = earnest.load(tmp_path)
    assert forum.posts.select("post", "parent", "text").collect().rows() == [
        ("2", "1", "<em>hi</em>"),
        ("6", "topic 2", "<em>hi</em>"),
        ("7", None, "<em>hi</em>"),
    ]
    reasons = ["deleted", "small action", "system user", "whisper"]
    assert forum.provenance.rows["posts"].skipped == dict.fromkeys(reasons, 1)
    assert forum.provenance.rows["awards"].skipped == {"system user": 1}
    rules = forum.badges.collect().rows_by_key("badge", named=True, unique=True)
    assert rules["Editor"]["action"] == "reply"
    assert "no 'like' actions" in rules["first like"]["reason"]


def test_a_real_forum_loads_as_it_is(real, real_data):
    forum = real("discourse-forum")
    posts = forum.posts.collect()
    assert forum.provenance.rows["posts"].read == 4_661
    assert (posts.height, posts["user"].n_unique()) == (4_659, 459)
    assert forum.sizes()["actions"] == 4_659
    with gzip.open(real_data / "discourse-forum" / "posts.jsonl.gz") as lines:
        written = [json.loads(line) for line in lines]
    first = {post["topic_id"]: str(post["id"]) for post in written if post["post_number"] == 1}
    parents = dict(posts.select("post", "parent").rows())
    for post in written:
        if post["user_id"] > 0 and post["post_number"] > 1:
            topic = post["topic_id"]
            assert parents[str(post["id"])] == first.get(topic, f"topic {topic}")
