"""`earnest report`, `badges`, `effort` and `demo`, as their users meet them."""

import errno
import json
import shlex
import subprocess
import sys

import polars as pl
import pytest

import earnest
from earnest.simulate import simulate_community
from earnest.simulate.demo import IDLE, WORKING
from earnest.studies.run import analyse

QUICK = ("--sweeps", 8, "--chains", 1, "--shuffles", 0, "--draws", 20, "--restarts", 1)


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forum")
    simulate_community(holders=40, action="answer", threshold=12, text=True).write(folder)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_the_demo_finds_the_working_badge_and_only_that(run, tmp_path):
    said = run("demo", "-o", "out")
    badges = pl.read_csv(tmp_path / "out" / "badges.csv")
    assert badges.filter(verdict="effect")["badge"].to_list() == [WORKING]
    assert badges.filter(badge=IDLE)["verdict"].item() in ("no-effect", "inconclusive")
    assert badges["writing"].to_list() == ["none-found"] * 2
    assert f"{WORKING} changed what members did." in said.out
    assert (tmp_path / "out" / "demo-forum" / "truth.csv").exists()
    assert [path.name for path in tmp_path.rglob(".*")] == [".earnest-manifest.json"]


@pytest.mark.parametrize(
    ("name", "posts", "holders", "has_text"),
    [
        ("beer-2020.7z", 3471, 64, True),
        ("beer-2014.7z", 954, 26, True),
        ("french-meta-2021.7z", 781, 31, True),
        ("dba-meta-2024.7z", 2346, 79, True),
        ("travel-2017", 72181, 1445, False),
    ],
)
def test_the_main_job_on_real_dumps(run, real_data, tmp_path, name, posts, holders, has_text):
    run("report", real_data / name, "-o", "out", *QUICK)
    out = tmp_path / "out"
    assert summary(out)["rows"]["posts"]["read"] == posts
    assert pl.read_csv(out / "badges.csv").filter(badge="Commentator")["holders"].item() == holders
    members = pl.read_csv(out / "members.csv", infer_schema=False)
    assert len(members.filter(badge="Commentator", stage="holder")) == holders
    assert (len(pl.read_csv(out / "effort.csv")) > posts / 2) == has_text
    html = (out / "report.html").read_text()
    assert ("effort cannot be measured" in html) != has_text
    assert str(real_data) not in html


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"posts": "post,user,time,text\n1,a,2024-01-01,the"}, "No word is left"),
        ({"actions": "user,time\na,2024-01-01"}, "--action action --threshold 10"),
        ({"awards": "user,badge,time\na,Hero,2024-01-01"}, "Its rule is unknown"),
    ],
)
def test_missing_tables_limit_the_report_and_never_stop_it(run, tmp_path, tables, said):
    (tmp_path / "data").mkdir()
    for name, text in tables.items():
        (tmp_path / "data" / f"{name}.csv").write_text(text)
    assert said in run("report", "data", "-o", "out").out
    html = (tmp_path / "out" / "report.html").read_text()
    assert said in html
    assert summary(tmp_path / "out")["limits"]["effort"]
    assert pl.read_csv(tmp_path / "out" / "effort.csv").is_empty()


def test_the_recorded_command_repeats_the_run_on_any_number_of_workers(run, forum, tmp_path):
    options = ["--badge", "badge", "--horizon", 30, "--no-location", "--window-table", "--seed", 3]
    selection = ["--since", "2020-03-01", "--until", "2022-06-30", "--exclude", "u00000001"]
    run("badges", forum, "-o", "first", "--workers", 1, *options, *selection)
    words = shlex.split(summary(tmp_path / "first")["command"])
    assert words[:3] == ["earnest", "badges", forum.name]
    run("badges", forum, *words[3:], "--workers", 3)
    assert contents(tmp_path / "out") == contents(tmp_path / "first")


def test_a_part_replaces_its_own_tables_and_the_page_and_keeps_the_rest(run, forum, tmp_path):
    out = tmp_path / "out"
    run("report", forum, "-o", out, *QUICK)
    effort = contents(out)["effort.csv"]
    for _ in range(2):
        run("badges", forum, "-o", out, "--action", "answer", "--threshold", 7)
    assert pl.read_csv(out / "badges.csv")["badge"].to_list() == ["answer 7"]
    assert contents(out)["effort.csv"] == effort
    assert not {"report.html", "paper_methods.csv"} & contents(out).keys()
    assert summary(out)["earlier_run"]["settings"]["effort"]["sweeps"] == 8

    assert "real ids" in run("effort", forum, "-o", out, "--pseudonyms", status=2).err
    run("effort", forum, "-o", out, "--model", "astan", "--save")
    assert "topics.csv" in contents(out)
    assert "--threshold 7" in summary(out)["earlier_run"]["command"]
    saved = earnest.EffortResult.load(out / "effort.zip")
    assert len(saved.posts) == len(pl.read_csv(out / "effort.csv"))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("report nowhere", "nowhere"),
        ("report notes.txt", "notes.txt"),
        ("report FORUM --badge Badgr", "Did you mean 'Badge'"),
        ("report FORUM --language klingon", "klingon"),
        ("badges FORUM --method magic", "no method 'magic'"),
        ("badges FORUM --action answer", "both an action and a threshold"),
        ("badges FORUM --badge Badge --badge badge --threshold 5", "name one"),
        ("badges FORUM/actions.csv", "These data have no badges"),
        ("effort FORUM/actions.csv", "no post text"),
        ("effort FORUM --save --pseudonyms", "holds the real ids"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(run, forum, tmp_path, words, said):
    (tmp_path / "notes.txt").write_text("Remember the milk")
    found = run(
        *(word.replace("FORUM", str(forum)) for word in words.split()), "-o", "out", status=2
    )
    (message,) = [line for line in found.err.splitlines() if not line.startswith("Note:")]
    assert said in message
    assert (found.out, [path.name for path in tmp_path.iterdir()]) == ("", ["notes.txt"])


def test_an_archive_cut_short(run, real_data, tmp_path):
    (tmp_path / "cut.7z").write_bytes((real_data / "beer-2014.7z").read_bytes()[:200_000])
    (message,) = run("report", "cut.7z", "-o", "out", status=2).err.splitlines()
    assert "cut.7z" in message
    assert not (tmp_path / "out").exists()


def test_an_unusable_folder_is_refused_before_the_source_is_read(run, tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    assert "Earnest did not write it" in run("report", "nowhere", "-o", ".", status=2).err
    assert "is a file" in run("demo", "-o", "summary.json", status=2).err
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_output_whole(run, forum, tmp_path, monkeypatch):
    run("badges", forum, "-o", "out")
    before = contents(tmp_path / "out")

    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("earnest.report.page.html.page", no_room)
    said = run("report", forum, "-o", "out", "--seed", 1, *QUICK, status=1)
    assert "no space left on device. Nothing was changed" in said.err
    assert contents(tmp_path / "out") == before


def test_a_killed_report_leaves_the_earlier_output_whole(run, forum, tmp_path):
    run("badges", forum, "-o", "out")
    before = contents(tmp_path / "out")
    dies_after_the_tables = (
        "import os, earnest.cli, earnest.report.output as output;"
        "output.record = lambda *_: os._exit(9); earnest.cli.main()"
    )
    words = ["report", forum / "actions.csv", "-o", "out"]
    assert subprocess.run([sys.executable, "-c", dies_after_the_tables, *words]).returncode == 9
    assert contents(tmp_path / "out") == before
    run("badges", forum, "-o", "out")
    assert not [path for path in (tmp_path / "out").iterdir() if path.is_dir()]


def test_one_name_is_not_a_list_of_badges(forum):
    with pytest.raises(earnest.InputError, match="badges must be a list"):
        analyse(earnest.load(forum), "Badge")
