"""Backups that the real `pg_dump` made, and the live database, against the manual's queries."""

import gzip
import random
import sqlite3
import sys
import tarfile
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest import InputError
from earnest.cli import main
from earnest.effort.text.tokens import tokenize
from earnest.sources import copy_text
from earnest.sources.catalogue import builtin
from earnest.sources.discourse import tracing
from earnest.sources.discourse.badges import BY_ID
from earnest.sources.discourse.layout import TABLES
from earnest.sources.discourse.names import without_names
from tests.sources.discourse.forum import (
    QUERIES,
    SCHEMA,
    TEXT,
    archive,
    contents,
    dump_of,
    exported,
)
from tests.sources.server import PASSWORD

UPLOADS = {"uploads/default/original/1X/SECRET.png": random.Random(0).randbytes(200_000)}


@pytest.fixture(scope="module")
def dump(database):
    return dump_of(database)


@pytest.fixture(scope="module")
def backup(dump, tmp_path_factory):
    file = tmp_path_factory.mktemp("backup") / "forum.tar.gz"
    return archive(file, {"dump.sql.gz": dump, **UPLOADS})


@pytest.fixture(scope="module")
def forum(backup):
    return earnest.load(backup)


@pytest.fixture(scope="module")
def expected(export):
    return contents(earnest.load(export))


def loaded(dump, folder, **options):
    (folder / "forum.sql.gz").write_bytes(dump)
    return earnest.load(folder / "forum.sql.gz", **options)


def test_a_backup_gives_the_tables_and_effects_of_the_queries(forum, export, expected):
    assert contents(forum) == expected
    ours, theirs = (earnest.all_badges(each) for each in (forum, earnest.load(export)))
    assert ours["Appreciated"].verdict == "effect"
    assert_frame_equal(ours.effects, theirs.effects)
    assert [each.verdict for each in ours] == [each.verdict for each in theirs]


def test_what_a_backup_holds(forum):
    posts = forum.posts.collect().rows_by_key("post", named=True, unique=True)
    assert (posts["1"]["text"], posts["1"]["minutes"], posts["2"]["minutes"]) == (TEXT, 1.5, None)
    assert forum.provenance.source == "forum.tar.gz"
    assert forum.provenance.notes == ("The text of restricted posts is left out (1).",)
    assert forum.provenance.rows["posts"].skipped == {
        **dict.fromkeys(("private message", "whisper", "moderator action", "small action"), 1),
        "deleted": 4,
        "hidden": 1,
        "no user": 1,
        "system user": 2,
    }
    levels = forum.awards.filter(pl.col("badge").is_in(["Basic User", "Member", "Regular"]))
    assert sorted(levels.with_columns(pl.col("time").dt.strftime("%m-%d")).collect().rows()) == [
        ("7", "Basic User", "02-01"),
        ("7", "Member", "01-20"),
        ("7", "Regular", "03-01"),
        ("8", "Basic User", "02-01"),
        ("9", "Basic User", "01-05"),
        ("9", "Member", "01-05"),
    ]
    # Member 3 waits for a 21st liked post, and member 4 for their own tenth like.
    thanked = forum.actions.filter(action="21 liked posts and 10 likes given").collect()
    assert dict(thanked["user", "time"].rows()) == {
        "3": datetime(2023, 7, 21, tzinfo=UTC),
        "4": datetime(2023, 7, 10, tzinfo=UTC),
    }


def test_nothing_private_reaches_a_store_or_a_report(backup, tmp_path, monkeypatch, capsys):
    report = ["report", backup, "-o", tmp_path / "out", "--model", "astan"]
    for command in (["import", backup, "-o", tmp_path / "store"], report):
        monkeypatch.setattr(sys, "argv", ["earnest", *map(str, command)])
        with pytest.raises(SystemExit) as ended:
            main()
        assert ended.value.code == 0
    texts = [*capsys.readouterr(), *(f.read_text("latin-1") for f in tmp_path.rglob("*.*"))]
    texts += [pl.read_parquet(part).write_json() for part in tmp_path.rglob("*.parquet")]
    assert (tmp_path / "out" / "report.html").exists()
    assert any("Plain words" in text for text in texts)
    assert not [text for text in texts if "secret" in text.lower() or "192.0.2" in text]


def test_restricted_text_on_request_is_never_a_private_message(backup):
    posts = earnest.load(backup, restricted_text=True).posts
    assert posts.filter(text="SECRET").collect()["post"].to_list() == ["4801"]


def test_taking_names_out_changes_no_word(real_data):
    posts = pl.read_ndjson(real_data / "discourse-forum" / "posts.jsonl.gz")
    named = posts.filter(pl.col("cooked").str.contains("data-username|@"))["cooked"]
    unnamed = pl.select(without_names(pl.lit(named))).to_series()
    assert len(named) > 1_000
    assert not unnamed.str.contains('data-username|user_avatar.*class="avatar"|href="/u/').any()
    before, after = tokenize(named.gather_every(4)), tokenize(unnamed.gather_every(4))
    assert before.vocabulary.gather(before.words).equals(after.vocabulary.gather(after.words))


def test_the_live_database_is_read_alike(database, expected, tmp_path):
    live = earnest.import_source(database.address(), tmp_path)
    assert contents(live) == expected
    assert live.provenance.source == database.address("owner")
    assert PASSWORD not in (tmp_path / "earnest-store.json").read_text()


def test_a_reader_may_be_granted_only_the_columns_that_are_read(database, expected):
    grants = [
        f"GRANT SELECT ({', '.join(table.schema)}) ON {name} TO reader;"
        for name, table in TABLES.items()
        if name != "discourse_solved_solved_topics"
    ]
    copy = database.copy("CREATE ROLE reader LOGIN PASSWORD 'x';" + "".join(grants))
    assert contents(earnest.load(copy.address("reader:x"))) == expected


def test_with_a_query_no_table_of_a_forum_is_read_by_name(database):
    forum = earnest.load(database.address(), queries={"posts": QUERIES["posts.csv"]})
    assert {name for name, size in forum.sizes().items() if size} == {"posts", "actions"}


def test_a_forum_that_was_copied_to_sqlite_is_read_alike(database, expected, tmp_path):
    with sqlite3.connect(tmp_path / "forum.db") as copy:
        for name in TABLES:
            rows = pl.read_csv(database.psql(f"SELECT * FROM {name}"), infer_schema=False)
            copy.execute(f"CREATE TABLE {name} ({', '.join(rows.columns)})")
            copy.executemany(
                f"INSERT INTO {name} VALUES ({', '.join('?' * rows.width)})", rows.rows()
            )
    assert contents(earnest.load(tmp_path / "forum.db")) == expected


VERSIONS = {
    "2025": (
        """ALTER TABLE discourse_solved_solved_topics ADD answer_post_id integer;
        INSERT INTO discourse_solved_solved_topics (answer_post_id)
        SELECT answer_post_id FROM discourse_solved_topic_answers;
        DROP TABLE discourse_solved_topic_answers;""",
        "SELECT answer_post_id FROM discourse_solved_solved_topics",
    ),
    "2016": (
        """UPDATE post_custom_fields SET value = 'false';
        INSERT INTO post_custom_fields (post_id, name, value)
        SELECT answer_post_id, 'is_accepted_answer', 'true' FROM discourse_solved_topic_answers;
        DROP TABLE discourse_solved_topic_answers, discourse_solved_solved_topics, user_emails;
        ALTER TABLE users ADD email varchar DEFAULT 'SECRET@example.org';
        ALTER TABLE posts DROP locale, DROP score, ADD avg_time integer, ADD vote_count integer,
          ADD words text;
        UPDATE posts SET words = cooked;
        ALTER TABLE posts DROP cooked;
        ALTER TABLE posts RENAME words TO cooked;""",
        "SELECT post_id FROM post_custom_fields "
        "WHERE name = 'is_accepted_answer' AND value = 'true'",
    ),
}


@pytest.mark.parametrize("year", VERSIONS)
def test_older_sets_of_columns(database, expected, tmp_path, year):
    changes, solutions = VERSIONS[year]
    old = database.copy(changes)
    newest = "SELECT answer_post_id FROM discourse_solved_topic_answers"
    queries = {name: query.replace(newest, solutions) for name, query in QUERIES.items()}
    assert contents(earnest.load(exported(old, tmp_path / "export", queries))) == expected
    # Old releases of pg_dump name no schema, and old backups hold the SQL as it is.
    sql = gzip.decompress(dump_of(old)).replace(b"\nCOPY public.", b"\nCOPY ")
    backup = archive(tmp_path / "old.tar.gz", {"meta.json": b"{}", "dump.sql": sql})
    assert contents(earnest.load(backup)) == expected


def test_columns_that_the_first_versions_lack(database, forum, tmp_path):
    first = database.copy(
        """DROP VIEW badge_posts; ALTER TABLE categories DROP allow_badges;
        ALTER TABLE posts DROP wiki; ALTER TABLE post_revisions DROP hidden;
        ALTER TABLE badges DROP system;"""
    )
    old = loaded(dump_of(first), tmp_path)
    assert contents(old)["posts"] == contents(forum)["posts"]
    lost = set(forum.names("actions", "action")) - set(old.names("actions", "action"))
    assert lost == {"edit:wiki"}


@pytest.mark.parametrize("form", ["sql", "crlf", "tar", "renamed", "folder", "small blocks"])
def test_a_backup_as_people_keep_it(dump, backup, expected, tmp_path, monkeypatch, form):
    sql, file = gzip.decompress(dump), tmp_path / "forum (1).gz"
    if form == "small blocks":
        monkeypatch.setattr(copy_text, "BLOCK_BYTES", 40_000)
        monkeypatch.setattr(tracing, "_SHARD_ROWS", 20)
    file.write_bytes(
        {
            "sql": sql,
            "crlf": b"\xef\xbb\xbf" + sql.replace(b"\n", b"\r\n"),
            "tar": gzip.decompress(backup.read_bytes()),
        }.get(form, backup.read_bytes())
    )
    if form == "folder":
        file.rename(tmp_path / "forum.tar.gz")
        with tarfile.open(backup) as tar:
            (tmp_path / "dump.sql.gz").write_bytes(tar.extractfile("dump.sql.gz").read())
    assert contents(earnest.load(tmp_path if form == "folder" else file)) == expected


def test_tables_beside_a_dump_are_read_as_tables(dump, tmp_path):
    (tmp_path / "dump.sql.gz").write_bytes(dump)
    (tmp_path / "actions.csv").write_text("user,time\n1,2024-01-01")
    assert earnest.load(tmp_path).sizes()["actions"] == 1


def test_a_block_may_end_on_any_line(postgres, tmp_path, monkeypatch):
    small = postgres.create(
        """CREATE TABLE empty (id integer); CREATE TABLE users (id integer, created_at timestamp);
        CREATE TABLE user_visits AS
        SELECT generate_series(1, 5) user_id, date '2024-01-01' visited_at"""
    )
    dump = dump_of(small)
    for size in (1, 2, 30, 70):
        monkeypatch.setattr(copy_text, "BLOCK_BYTES", size)
        assert loaded(dump, tmp_path).names("actions", "user") == list("12345")


@pytest.mark.parametrize("table", [name for name, table in TABLES.items() if table.loss])
def test_a_missing_table_limits_the_report(dump, tmp_path, table):
    sql = gzip.decompress(dump).replace(f"COPY public.{table} ".encode(), b"COPY other.table ")
    forum = loaded(sql, tmp_path)
    assert any(note.startswith(f"There is no table {table} ") for note in forum.provenance.notes)
    assert "SECRET" not in repr(contents(forum))
    texts = forum.posts.collect()["text"].count()
    assert (texts == 0) == (table in ("posts", "topics", "categories"))
    if table not in ("posts", "user_badges"):
        assert forum.badges.filter(badge="Appreciated").collect()["threshold"].item() == 21


def test_badges_bear_the_forums_names_and_keep_their_rules(database, tmp_path):
    renamed = database.copy(
        """UPDATE badges SET name = 'Apprécié' WHERE id = 36;
        UPDATE badges SET name = 'Habitué' WHERE id = 3;
        UPDATE badges SET name = 'Tech Support', system = false WHERE id = 103;"""
    )
    (own := tmp_path / "own.toml").write_text('[badges."our own"]\naction="edit"\nthreshold=3')
    forum = loaded(dump_of(renamed), tmp_path, catalogue=own)
    thresholds = dict(forum.badges.select("badge", "threshold").collect().rows())
    assert [thresholds[name] for name in ("Apprécié", "Tech Support", "Our own")] == [21, 10, 3]
    assert {"Habitué", "Apprécié"} <= set(forum.names("awards", "badge"))
    of_plugins = {"Certified", "Licensed", *(f"Solved {level}" for level in range(1, 5))}
    assert set(BY_ID.values()) == set(builtin("discourse")["badge"]) - of_plugins


def test_a_time_that_an_importer_made_up_is_counted(database, tmp_path):
    odd = database.copy("UPDATE posts SET created_at = 'epoch' WHERE id = 5;")
    forum = loaded(dump_of(odd), tmp_path, timezone="Asia/Tokyo")
    assert forum.provenance.rows["posts"].skipped["no time"] == 1
    assert (forum.span[0].year, forum.zone) == (2023, "Asia/Tokyo")


def cuts(data):
    return [data[:end] for end in (0, 1, 300, *range(len(data) - 1, 600, -len(data) // 6))]


def test_a_backup_cut_short_is_refused(dump, backup, tmp_path):
    sql, tar = gzip.decompress(dump), gzip.decompress(backup.read_bytes())
    between_tables = sql[: sql.index(b"COPY public.user_visits")]
    whole_inside = [
        archive(tmp_path / "x", {"dump.sql.gz": part}).read_bytes()
        for part in (dump[:-1], gzip.compress(between_tables))
    ]
    flipped = bytearray(backup.read_bytes())
    flipped[-5_000] ^= 1
    damaged = [*cuts(backup.read_bytes()), *cuts(dump), *cuts(sql[:-200]), *cuts(tar[:-12_000])]
    for data in (*damaged, between_tables, *whole_inside, flipped):
        (tmp_path / "forum.tar.gz").write_bytes(data)
        with pytest.raises(InputError, match=r"cut short or damaged.*ownload .* again"):
            earnest.import_source(tmp_path / "forum.tar.gz", tmp_path / "store")
        assert not (tmp_path / "store").exists()


def test_what_is_no_backup_gets_its_next_step(database, postgres, dump, tmp_path):
    sql = gzip.decompress(dump)
    other = postgres.create("CREATE TABLE orders AS SELECT 1 AS id")
    tables = archive(tmp_path / "x", {"actions.csv": b"user,time"}).read_bytes()
    for data, message in [
        (database.dump("--format=custom"), "pg_restore -f dump.sql"),
        (dump_of(other), "none of a Discourse forum's rows"),
        (dump_of(database, "--schema-only"), "none of a Discourse forum's rows"),
        (dump_of(postgres.create(SCHEMA)), "No member has done anything"),
        (tables, "holds no dump.sql.gz.*unpack it"),
        (sql + sql, "two tables of badges"),
        (sql.replace(b"\tSECRET\t2023-02-01", b"\tSECRET\t\t2023-02-01"), "table posts has a row"),
    ]:
        with pytest.raises(InputError, match=message) as refusal:
            loaded(data, tmp_path)
        assert "SECRET" not in str(refusal.value)
    with pytest.raises(InputError, match="is a Discourse forum, which takes no --column"):
        loaded(dump, tmp_path, columns={"user": "username"})
