"""Discourse's posts, its built-in badges, and the documented queries on a real PostgreSQL."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

import earnest
from earnest.sources.catalogue import builtin

PAGE = (Path(__file__).parents[2] / "docs" / "discourse.md").read_text("utf-8")
QUERIES = dict(re.findall(r"### (\w+\.csv)\n\n```sql\n(.*?)```", PAGE, re.DOTALL))

# The columns of Discourse's tables that the queries touch, with their real names and types.
SCHEMA = """
CREATE TABLE users (id integer, username varchar(60), created_at timestamp DEFAULT '2023-01-01');
CREATE TABLE categories (id integer, read_restricted boolean, allow_badges boolean DEFAULT true);
CREATE TABLE topics (
  id integer, archetype varchar DEFAULT 'regular', deleted_at timestamp,
  category_id integer DEFAULT 1, visible boolean DEFAULT true);
CREATE TABLE posts (
  id serial, user_id integer, topic_id integer, post_number integer DEFAULT 2,
  cooked text DEFAULT 'SECRET', created_at timestamp DEFAULT '2023-02-01',
  like_count integer DEFAULT 1, post_type integer DEFAULT 1, deleted_at timestamp,
  user_deleted boolean DEFAULT false, hidden boolean DEFAULT false);
CREATE TABLE post_actions (
  id serial, post_id integer, user_id integer, post_action_type_id integer DEFAULT 2,
  deleted_at timestamp, created_at timestamp DEFAULT '2023-02-02');
CREATE TABLE badges (id integer, name varchar);
CREATE TABLE user_badges (id serial, badge_id integer, user_id integer, granted_at timestamp);
CREATE TABLE given_daily_likes (user_id integer, given_date date, limit_reached boolean);
CREATE TABLE user_visits (user_id integer, visited_at date);
"""

# 120 members write 40 liked posts each, every few days, but rush the six up to their twentieth.
FORUM = """
SELECT setseed(0.25);
INSERT INTO users (id, username) SELECT u, 'SECRET' FROM generate_series(-2, 120) u WHERE u <> 0;
INSERT INTO topics (id) SELECT generate_series(1, 40);
INSERT INTO posts (user_id, topic_id, post_number, cooked, created_at)
SELECT u, n, u, E'<p>Café, "au lait"\\n</p>', timestamp '2023-01-02' + interval '1 day' *
  sum(gap * CASE WHEN n BETWEEN 16 AND 21 THEN 0.1 ELSE 1 END) OVER (PARTITION BY u ORDER BY n)
FROM (SELECT u, n, -4 * ln(1 - random()) AS gap
      FROM generate_series(1, 120) u, generate_series(1, 40) n) gaps;
INSERT INTO badges VALUES (33, 'Appreciated'), (10, 'Editor'), (101, 'Our own');
INSERT INTO user_badges (badge_id, user_id, granted_at)
SELECT 33, user_id, date_trunc('day', created_at) + interval '1 day' FROM posts WHERE topic_id = 21;
INSERT INTO user_badges (badge_id, user_id, granted_at)
VALUES (10, 1, '2023-02-01'), (101, 1, '2023-02-01'), (10, -1, '2023-02-01');

INSERT INTO categories VALUES (1, false), (2, true);
INSERT INTO topics VALUES (41, 'private_message', NULL, NULL), (42, 'regular', '2023-03-01', 1),
  (43, 'regular', NULL, 2);
INSERT INTO posts (user_id, topic_id, post_number) VALUES (1, 43, 1);
INSERT INTO posts (user_id, topic_id) VALUES (1, 41), (1, 42), (-1, 1), (-2, 1);
INSERT INTO posts (user_id, topic_id, post_type) VALUES (1, 1, 2), (1, 1, 3), (1, 1, 4);
INSERT INTO posts (user_id, topic_id, deleted_at, user_deleted, hidden)
VALUES (1, 1, '2023-03-01', false, false), (1, 1, NULL, true, false), (1, 1, NULL, false, true);

INSERT INTO post_actions (post_id, user_id) VALUES (1, 2), (2, 3), (1, -2);
INSERT INTO post_actions (post_id, user_id) SELECT id, 2 FROM posts WHERE id > 4800 AND user_id > 0;
INSERT INTO post_actions (post_id, user_id, post_action_type_id, deleted_at)
VALUES (1, 4, 8, NULL), (1, 4, 2, '2023-03-01');
INSERT INTO given_daily_likes VALUES (2, '2023-02-02', true), (2, '2023-02-03', false);
INSERT INTO user_visits VALUES (2, '2023-02-02'), (2, '2023-02-03'), (2, '2023-02-04');
"""


@pytest.fixture(scope="module")
def psql():
    """Runs SQL on a server of this test's own, which listens only on a socket in its folder."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not programs:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, sql=None):
            command = [programs[-1].with_name(program), *arguments]
            options = {"user": user, "cwd": folder, "env": {"PGCLIENTENCODING": "UTF8"}}
            return subprocess.run(command, input=sql, stdout=subprocess.PIPE, check=True, **options)

        data = f"{folder}/data"
        run("initdb", data, "--no-sync", "--encoding=UTF8", "--no-locale", "--username=postgres")
        run("pg_ctl", "start", "-D", data, "-l", "log", "-o", f"-h '' -k {folder} -F")
        client = ("psql", "-X", "--csv", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "postgres")
        try:
            yield lambda sql: run(*client, sql=sql.encode()).stdout
        finally:
            run("pg_ctl", "stop", "-D", data, "-m", "immediate")


@pytest.fixture(scope="module")
def export(psql, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forum")
    psql(SCHEMA + FORUM)
    for name, query in QUERIES.items():
        (folder / name).write_bytes(psql(query))
    return folder


def test_the_queries_export_what_members_did_in_public(export):
    assert not any(b"SECRET" in file.read_bytes() for file in export.iterdir())
    forum = earnest.load(export)
    assert forum.provenance.notes == ("The text of restricted posts is left out (1).",)
    assert forum.provenance.skips() == []
    assert dict(forum.actions.group_by("action").len().collect().rows()) == {
        "topic": 41,
        "reply": 4_760,
        "post with 1+ likes": 4_809,  # with the restricted, private, deleted and hidden ones
        "like": 6,  # with those of two moderators' posts, a withdrawn one and a hidden one
        "other like": 1,
        "day out of likes": 1,
        "visit": 3,
    }
    assert forum.names("votes", "post") == ["1", "2"]
    assert forum.sizes()["votes"] == 3  # no flag and no withdrawn like, but a bot's like counts
    assert forum.users.collect()["joined"].count() == 120
    assert set(forum.posts.collect()["text"]) == {'<p>Café, "au lait"\n</p>', None}
    assert sorted(forum.badges.collect()["badge"]) == ["Appreciated", "Editor"]


def test_the_export_shows_the_rush_for_a_built_in_badge(export):
    forum = earnest.load(export)
    result = earnest.badge_influence(forum, "Appreciated")
    assert (result.verdict, result.holders) == ("effect", 120)
    assert "daily job" in result.rule.caveat
    assert earnest.badge_influence(forum, "Editor").verdict == "untestable"


@pytest.mark.parametrize("likes", [1, 2, 5])
def test_liked_posts_are_counted_as_discourse_counts_them(psql, export, likes):
    varied = "BEGIN; UPDATE posts SET like_count = id % 7;"
    theirs = f"SELECT user_id FROM posts WHERE like_count >= {likes} AND user_id > 0"
    ours = f"SELECT user_id FROM ({QUERIES['actions.csv']}) a WHERE action LIKE '% {likes}+ likes'"
    found = [psql(f"{varied} {query} ORDER BY 1;") for query in (ours, theirs)]
    assert found[0] == found[1]


def test_restricted_text_is_read_only_on_request(psql, export, tmp_path):
    query = re.sub(r"CASE .* AS cooked", "p.cooked", QUERIES["posts.csv"])
    (tmp_path / "posts.csv").write_bytes(psql(query))
    assert earnest.load(tmp_path).posts.collect().equals(earnest.load(export).posts.collect())
    assert "SECRET" in earnest.load(tmp_path, restricted_text=True).names("posts", "text")


def test_whole_tables_say_who_may_read_a_post(psql, export, tmp_path):
    for table in ("posts", "topics", "categories"):
        (tmp_path / f"{table}.csv").write_bytes(psql(f"SELECT * FROM {table} ORDER BY id"))
    assert earnest.load(tmp_path).posts.collect().equals(earnest.load(export).posts.collect())


def test_pages_of_an_export_can_be_joined(psql, export, tmp_path):
    pages = (psql(f"{QUERIES['posts.csv']} LIMIT 3000 OFFSET {start}") for start in (0, 3000))
    (tmp_path / "posts.csv").write_bytes(b"".join(pages))
    assert earnest.load(tmp_path).posts.collect().equals(earnest.load(export).posts.collect())


def test_each_built_in_badge_has_a_reason_or_a_trace_that_the_queries_export():
    rules = builtin("discourse").filter(~pl.col("kind").is_in(["conferred", "manual"]))
    assert (rules["action"].is_null() != rules["reason"].is_null()).all()
    assert set(rules.filter(kind="score")["action"]) == {"topic", "reply"}
    for action in rules.filter(pl.col("kind") != "score")["action"].drop_nulls():
        pattern = re.sub(r"(\d)\+ likes", r".*\\(\1\\)", action)
        assert re.search(f"'{pattern}", QUERIES["actions.csv"], re.DOTALL)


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
