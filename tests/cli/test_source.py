"""The options that every analysis shares."""

import pytest
from click.testing import CliRunner

import earnest.sources
from earnest import InputError
from earnest.cli.commands import SOURCE, command
from earnest.cli.source import community_at
from earnest.options.reading import LoadOptions, Selection

ACTIONS = "Wer;Wann\n1;01/02/2024 10:00\n2;03/02/2024 10:00\nzoë;05/02/2024 10:00\n;05/02/2024\n"
READING = ["--column", "user=Wer", "--column", "actions.time=Wann", "--dates", "day-first"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "actions.csv").write_text(ACTIONS, "cp1252")
    (tmp_path / "users.csv").write_text("user,team\n1,red\n2,blue")

    @command(SOURCE, reading=LoadOptions, selection=Selection)
    def app(**source):
        for user, time, *_ in community_at(**source).actions.collect().rows():
            print(user, f"{time:%m-%d %H}")

    arguments = [".", *READING, "--encoding", "cp1252"]
    return lambda *more: CliRunner().invoke(app, [*arguments, *more], catch_exceptions=False)


def test_reading_options_reach_the_reader_and_skipped_rows_are_told(run):
    result = run("--timezone", "Europe/Berlin")
    assert result.stdout == "1 02-01 09\n2 02-03 09\nzoë 02-05 09\n"
    assert "Of 4 rows of actions, skipped 1 (no user)." in result.stderr


@pytest.mark.parametrize(
    "selection",
    [
        ["--exclude", "2, zoë"],
        ["--exclude", "2", "--exclude", "zoë"],
        ["--until", "2024-02-01", "--since", "2024-01-01"],
        ["--segment", "team=red"],
    ],
)
def test_selection(run, selection):
    assert run(*selection).stdout == "1 02-01 10\n"


@pytest.mark.parametrize(
    "text", ["\ufeff2\r\n\r\nzoë\r\n", "# bots\n2,zoë", "why;User ID\nx;2\ny;zoë"]
)
def test_a_file_of_users_to_exclude(run, tmp_path, text):
    (tmp_path / "bots").write_text(text, "utf-8")
    assert run("--exclude", "bots").stdout == "1 02-01 10\n"


def test_a_commands_workers_reach_the_reader(run, monkeypatch):
    load, seen = earnest.sources.load, {}
    monkeypatch.setattr(earnest.sources, "load", lambda *a, **k: seen.update(k) or load(*a, **k))
    run("--workers", "3")
    assert seen["workers"] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--column", "user"], "takes COLUMN=HEADER"),
        (["--exclude", "bots.txt"], "no file 'bots.txt'"),
        (["--exclude", "pairs"], "one id to a line"),
    ],
)
def test_bad_arguments(run, tmp_path, arguments, message):
    (tmp_path / "pairs").write_text("a,b\nc,d")
    with pytest.raises(InputError, match=message):
        run(*arguments)
