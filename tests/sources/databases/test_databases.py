"""SQLite, DuckDB and a real PostgreSQL server."""

import hashlib
import json
import shlex
import socket
import sqlite3
import sys
import traceback
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import duckdb
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import earnest
from earnest import InputError
from earnest.addresses import address_in, source_name, without_passwords
from earnest.cleaning import spill
from earnest.cli import main
from earnest.simulate import simulate_community
from earnest.sources import copy_text
from earnest.sources.databases import sqlite
from tests.sources.server import PASSWORD

KINDS = ("sqlite", "duckdb", "postgres")
LOG = """
CREATE TABLE log (who integer, seen timestamp, what text);
INSERT INTO log VALUES (1, '2024-01-01 10:00:00', 'post'), (2, '2024-01-02 10:00:00', '100%');
"""
QUERY = "SELECT who AS user_id, seen AS time, what AS action FROM log"


@pytest.fixture
def make(request, tmp_path):
    """Gives the source of a new database of some kind, once it has run some SQL."""

    def made(kind, sql):
        if kind == "postgres":
            return request.getfixturevalue("postgres").create(sql).address()
        file = tmp_path / "my data #1?.db" if kind == "sqlite" else tmp_path / "data.duckdb"
        with closing({"sqlite": sqlite3, "duckdb": duckdb}[kind].connect(file)) as database:
            (database.executescript if kind == "sqlite" else database.execute)(sql)
        return file

    return made


@pytest.fixture
def run(monkeypatch, capsys):
    def status_and_output(*words):
        monkeypatch.setattr(sys, "argv", ["earnest", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return status_and_output


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("databases") / "plain"
    simulate_community(users=250, threshold=10, share=0.6, text=True, seed=3).write(folder)
    (folder / "truth.csv").unlink()
    return folder


@pytest.fixture(scope="module")
def plain_effects(plain):
    return earnest.all_badges(earnest.load(plain)).effects


def as_sql(folder):
    def literal(value):
        return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

    types = {pl.Int64: "bigint", pl.Float64: "double precision", pl.Datetime: "timestamptz"}
    for file in folder.glob("*.csv"):
        rows = pl.read_csv(file, try_parse_dates=True, infer_schema_length=None)
        columns = (f'"{c.name}" {types.get(c.dtype.base_type(), "text")}' for c in rows)
        values = (f"({', '.join(map(literal, row))})" for row in rows.reverse().rows())
        yield f"CREATE TABLE {file.stem} ({', '.join(columns)});"
        yield f"INSERT INTO {file.stem} VALUES {', '.join(values)};"


@pytest.mark.parametrize("kind", KINDS)
def test_one_community_gives_the_same_effects(make, plain, plain_effects, kind, monkeypatch):
    source = make(kind, "\n".join(as_sql(plain)))
    # As a table that is larger than memory would be read.
    monkeypatch.setattr(sqlite, "BATCH_ROWS", 1_000)
    monkeypatch.setattr(copy_text, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(spill, "MEMORY_BYTES", 100_000)
    community = earnest.load(source)
    monkeypatch.undo()
    for name, table in earnest.load(plain).tables.items():
        assert_frame_equal(community.tables[name].sort("*"), table.sort("*"))
    assert plain_effects.height > 2
    assert_frame_equal(earnest.all_badges(community).effects, plain_effects)


@pytest.mark.parametrize("kind", KINDS)
def test_views_queries_and_columns(make, kind):
    source = make(kind, f'{LOG} CREATE VIEW "Events" AS {QUERY}; CREATE TABLE posts (x integer);')
    expected = [
        ("1", datetime(2024, 1, 1, 9, tzinfo=UTC), "post"),
        ("2", datetime(2024, 1, 2, 9, tzinfo=UTC), "100%"),
    ]
    columns = {"user": "who", "time": "seen", "action": "what"}
    for options in (
        {"queries": {"posts": ""}},
        {"queries": {"posts": "", "actions": f"{QUERY} WHERE what LIKE '%' -- all\n;"}},
        {"queries": {"posts": "", "actions": "log"}, "columns": columns},
    ):
        community = earnest.load(source, timezone="Europe/Paris", **options)
        assert community.actions.select("user", "time", "action").collect().rows() == expected
    with pytest.raises(InputError, match=r"table 'posts' has no column.*--query posts=\.$"):
        earnest.load(source)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_can_be_written(make, kind, tmp_path):
    source = make(kind, LOG + "CREATE SEQUENCE ids;" * (kind != "sqlite"))

    def files():
        return {file: hashlib.sha256(file.read_bytes()).digest() for file in tmp_path.iterdir()}

    before = files()
    for statement in (
        "DELETE FROM log RETURNING *",
        f"{QUERY}; DROP TABLE log",
        "WITH gone AS (DELETE FROM log RETURNING *) SELECT * FROM gone",
        "SELECT nextval('ids') AS user_id, seen AS time FROM log",
    ):
        with pytest.raises(InputError, match="the query for actions, cannot be read"):
            earnest.load(source, queries={"actions": statement})
    assert earnest.load(source, queries={"actions": QUERY}).sizes()["actions"] == 2
    assert files() == before


@pytest.mark.parametrize(
    ("kind", "column", "value", "user"),
    [
        ("sqlite", "blob", "x'00ff'", "00ff"),
        ("sqlite", "", "9007199254740993", "9007199254740993"),
        (
            "duckdb",
            "hugeint",
            "1" * 30,
            "1" * 30,
        ),
        ("duckdb", "uuid", f"'{'ab' * 16}'", "abababab-abab-abab-abab-abababababab"),
        ("postgres", "uuid", f"'{'ab' * 16}'", "abababab-abab-abab-abab-abababababab"),
        ("postgres", "numeric(20)", "18446744073709551615", "18446744073709551615"),
    ],
)
def test_ids_keep_every_digit(make, kind, column, value, user):
    sql = f"""CREATE TABLE clicks (user_id {column}, time integer, spent interval,
        until timestamp);
        INSERT INTO clicks VALUES ({value}, 1704103200, '1 day', 'infinity');"""
    actions = earnest.load(make(kind, sql)).actions.select("user", "time").collect()
    assert actions.rows() == [(user, datetime(2024, 1, 1, 10, tzinfo=UTC))]


def test_duckdbs_own_types(make):
    sql = """CREATE TABLE events AS SELECT 1::decimal(10) AS user_id, date '2024-01-01' AS date,
        time '10:00' AS time, 'like'::enum('like') AS action, map {'a': 1} AS extra,
        {'spent': interval 1 day} AS context, [1, 2]::int[2] AS pair, 'x'::blob AS "a ""b"" c";"""
    actions = earnest.load(make("duckdb", sql)).actions.select("user", "time", "action").collect()
    assert actions.rows() == [("1", datetime(2024, 1, 1, 10, tzinfo=UTC), "like")]


def test_the_settings_of_a_server_change_no_value(postgres):
    database = postgres.create(
        """CREATE TABLE posts (id integer, user_id integer, created_at timestamptz(3), body text,
          tags text[]) PARTITION BY LIST (id);
        CREATE TABLE posts_1 PARTITION OF posts DEFAULT;
        INSERT INTO posts
        VALUES (1, 1, '2024-02-01 10:00:00.5Z', E'é\\t\\\\N\\n"', '{tea,milk}');"""
    )
    settings = ("DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "client_encoding = LATIN1")
    database.psql("".join(f"ALTER DATABASE {database.name} SET {each};" for each in settings))
    community = earnest.load(database.address())
    assert community.posts.select("time", "text", "tags").collect().rows() == [
        (datetime(2024, 2, 1, 10, 0, 0, 500_000, UTC), 'é\t\\N\n"', ["tea", "milk"])
    ]
    assert community.provenance.notes == ()


def test_a_sqlite_file_that_its_program_is_writing_to(make):
    file = make("sqlite", f"PRAGMA journal_mode = WAL; {LOG}")
    with closing(sqlite3.connect(file, isolation_level=None)) as writer:
        writer.executescript("INSERT INTO log SELECT * FROM log; BEGIN; DELETE FROM log;")
        assert earnest.load(file, queries={"actions": QUERY}).sizes()["actions"] == 4


@pytest.mark.parametrize(
    ("sql", "options", "message"),
    [
        ("CREATE TABLE a (x); CREATE TABLE b (x)", {}, "It has 'a', 'b'.*--query actions=NAME"),
        ("CREATE TABLE forum_posts (x); CREATE TABLE blog_posts (x)", {}, "Choose one"),
        (LOG, {"queries": {"action": QUERY}}, "no table 'action'. Did you mean 'actions'"),
        (LOG, {"queries": {"actions": "logs"}}, "no such table: logs"),
        (LOG, {}, r"table 'log' has no column for 'user'.*--column actions\.user=HEADER"),
    ],
)
def test_a_refusal_names_the_next_step(make, sql, options, message):
    with pytest.raises(InputError, match=message):
        earnest.load(make("sqlite", sql), **options)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_file_cut_short_is_refused(make, run, kind, tmp_path):
    file = make(kind, f"{LOG} CREATE VIEW actions AS {QUERY};")
    whole = file.read_bytes()
    for size in (0, 50, len(whole) // 2):
        file.write_bytes(whole[:size])
        status, output = run("import", file, "-o", tmp_path / "store")
        assert (status, output.count("\n"), (tmp_path / "store").exists()) == (2, 1, False)
        assert "export" in output or "copy it again" in output


def test_only_a_database_takes_a_query(plain):
    with pytest.raises(InputError, match="only a database takes --query"):
        earnest.load(plain, queries={"actions": QUERY})


def test_a_missing_driver_names_the_extra(make, monkeypatch):
    file = make("duckdb", LOG)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match="its `databases` extra"):
        earnest.load(file)


def test_the_recorded_command_has_no_password_and_runs_again(
    make, run, plain, tmp_path, monkeypatch
):
    address = make("postgres", "\n".join(as_sql(plain)))
    awards = "awards=SELECT * FROM awards WHERE badge <> 'a=b'"
    status, output = run("badges", address, "--query", awards, "-o", tmp_path / "first")
    output += run("import", address, "-o", tmp_path / "store")[1] + run("inspect", address)[1]
    assert status == 0
    written = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(PASSWORD.encode() in each for each in (output.encode(), *written))

    command = json.loads((tmp_path / "first" / "summary.json").read_text())["command"]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert run(*shlex.split(command)[1:])[0] == 0
    assert Path("out/effects.csv").read_bytes() == Path("first/effects.csv").read_bytes()


def test_no_refusal_quotes_a_password(postgres, run):
    database = postgres.create(LOG)
    good, server = database.address(), f"127.0.0.1:{postgres.port}"
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        sources = {
            database.address("owner:PASSWORD-wrong"): "password authentication failed",
            f"{database.address('owner')}?password=PASSWORD-wrong": "authentication failed",
            f"{good}x": "does not exist",
            good.replace(str(postgres.port), str(unanswered.getsockname()[1])): "refused",
            f"{database.address('owner')}?password=PASSWORD&PASSWORD": "%26",
            database.address("owner:PASSWORD%zz"): "%25",
            database.address("owner:PASSWORD%ff"): "%25",
            database.address("owner:PASSWORD/PASSWORD"): "%2F",
            good.replace("postgresql", "mysql"): "reads no mysql: address",
            good.replace("://", ":/"): "not text of the form",
            f"owner:PASSWORD@{server}/db": "no file or folder",
            "host=127.0.0.1 password='PASSWORD PASSWORD'": "no file or folder",
            good: "has no column for 'user'",
        }
        for source, message in sources.items():
            with pytest.raises(InputError, match=message) as refusal:
                earnest.load(source)
            assert "PASSWORD" not in "".join(traceback.format_exception(refusal.value)).replace(
                "PGPASSWORD", ""
            )
    for words in (
        [good],
        ["inspect", ".", "--seed", good],
        ["demo", "-o", "x", good],
        ["inspect", good, "--query", good],
    ):
        status, output = run(*words)
        assert (status, PASSWORD in output) == (2, False)


@given(st.text("aZ9:@/?#&=%+ ,[]'\"\\", max_size=6), st.booleans(), st.booleans())
def test_a_name_holds_no_part_of_any_password(middle, encoded, as_setting):
    """Nothing here connects."""
    password = f"PASSWORD{quote(middle, safe='') if encoded else middle}PASSWORD"
    login, rest = ("ada", f"?password={password}") if as_setting else (f"ada:{password}", "")
    address = f"postgres://{login}@127.0.0.1:1/forum{rest}"
    try:
        shown = [source_name(address), repr(address_in(address))]
    except InputError as error:
        assert not encoded
        shown = [str(error).replace("PGPASSWORD", "")]
    else:
        assert shown[0] == "postgresql://ada@127.0.0.1:1/forum"
    assert "PASSWORD" not in str(shown)


def test_names_of_sources_and_masks():
    assert source_name(Path("exports") / "forum.tar.gz") == "forum.tar.gz"
    assert (
        source_name("postgresql+psycopg:///forum?sslpassword=x&host=/run")
        == "postgresql:///forum?host=/run"
    )
    query = "SELECT * FROM postgres_scan('dbname=a password={}', 'b') WHERE url = 'http://a:80/b'"
    assert without_passwords(query.format("x")) == query.format("***")
