import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from earnest import InputError, folders
from earnest.folders import MANIFEST, check_writable, publish

EARLIER = {"a.csv": "old", "figures/b.svg": "old", "z.csv": "old"}
LATER = {"a.csv": "new", "more/c.csv": "new", "z.csv": "new"}


def write(directory, files, **options):
    with publish(directory, **options) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def held(directory):
    """Every file and every empty folder, hidden ones included, but for the manifest."""
    return {
        path.relative_to(directory).as_posix(): path.is_file() and path.read_text()
        for path in directory.rglob("*")
        if path.name != MANIFEST and (path.is_file() or not any(path.iterdir()))
    }


def fail(directory, error):
    with publish(directory) as staging:
        (staging / "a.csv").write_text("half")
        raise error


def test_a_run_supersedes_the_earlier_one_and_spares_other_files(tmp_path):
    write(out := tmp_path / "new" / "out", EARLIER)
    (out / "notes.txt").write_text("mine")
    write(out, LATER)
    assert held(out) == LATER | {"notes.txt": "mine"}
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_other_kinds_and_kept_files_stay(tmp_path):
    write(tmp_path, {"store.json": "s"}, kind="store")
    write(tmp_path, {"badges.csv": "1", "report.html": "1"})
    write(tmp_path, {"effort.csv": "2"}, keep=["badges.csv", "members.csv"])
    write(tmp_path, {"badges.csv": "3"}, keep=["effort.csv"])
    assert held(tmp_path) == {"store.json": "s", "badges.csv": "3", "effort.csv": "2"}
    write(tmp_path, {"badges.csv": "4"})
    assert held(tmp_path) == {"store.json": "s", "badges.csv": "4"}


def test_an_edited_file_is_no_longer_deleted(tmp_path):
    write(tmp_path, EARLIER)
    (tmp_path / "figures/b.svg").write_text("OLD")
    write(tmp_path, LATER)
    assert held(tmp_path) == LATER | {"figures/b.svg": "OLD"}


@pytest.mark.parametrize(
    ("meddle", "cause"),
    [
        (lambda out: (out / "z.csv").write_text("OLD"), "z.csv: it has been edited since"),
        (lambda out: (out / MANIFEST).unlink(), "a.csv: Earnest did not write it"),
        (lambda out: (out / "more").write_text(""), "more: it is in the way of a folder"),
        (lambda out: (out / "more").symlink_to("figures"), "more: it is in the way of a folder"),
        (lambda out: (out / ".earnest-staging").symlink_to("figures"), "Earnest did not make it"),
        (lambda out: write(out, {"more/c.csv": ""}, kind="tables"), "belongs to the tables"),
        (lambda out: (out / MANIFEST).write_text("[]"), "is damaged, so Earnest cannot tell"),
    ],
)
def test_a_clash_is_refused_before_anything_moves(tmp_path, meddle, cause):
    write(tmp_path, EARLIER)
    meddle(tmp_path)
    before = held(tmp_path)
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path, LATER)
    with pytest.raises(InputError, match=cause):
        write(tmp_path, LATER)
    assert held(tmp_path) == before


def test_a_manifest_has_no_say_outside_its_folder(tmp_path):
    write(out := tmp_path / "out", {"a.csv": "old"})
    (tmp_path / "a.csv").write_text("old")
    (out / MANIFEST).write_text((out / MANIFEST).read_text().replace("a.csv", "../a.csv"))
    write(out, {"b.csv": "new"})
    assert (tmp_path / "a.csv").exists()


def test_a_failure_leaves_no_new_folder(tmp_path):
    check_writable(tmp_path / "new" / "out")
    with pytest.raises(KeyboardInterrupt):
        fail(tmp_path / "new" / "out", KeyboardInterrupt())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("error", "raised", "message"),
    [
        (OSError(errno.ENOSPC, ""), OSError, "no space left on device. Nothing was changed. Free"),
        (RuntimeError("parquet: (os error 28)"), OSError, "no space left on device"),
        (PermissionError(errno.EACCES, ""), InputError, "permission denied.*that you can write to"),
    ],
)
def test_a_refusal_of_the_disk_is_one_message(tmp_path, error, raised, message):
    write(tmp_path, EARLIER)
    with pytest.raises(raised, match=f"Cannot write to .*{message}"):
        fail(tmp_path, error)
    assert held(tmp_path) == EARLIER


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match=r"out is a file\. Name a folder"):
        check_writable(tmp_path / "out" / "inside")


def test_two_runs_do_not_write_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_PATIENCE", 0)
    with publish(tmp_path) as staging:
        (staging / "a.csv").write_text("first")
        with pytest.raises(InputError, match="Another run is writing to"):
            write(tmp_path, LATER)
    assert held(tmp_path) == {"a.csv": "first"}


MOVES = 9  # the journal, three files out, the manifest out, three files and the manifest in


@pytest.mark.parametrize("moves", range(MOVES))
def test_a_move_that_fails_is_undone(tmp_path, monkeypatch, moves):
    write(tmp_path, EARLIER)
    rename, countdown = Path.rename, iter(range(moves, -99, -1))

    def failing(source, target):
        if next(countdown) == 0:
            raise OSError(errno.ENOSPC, "")
        rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(OSError, match="no space left"):
        write(tmp_path, LATER)
    assert held(tmp_path) == EARLIER
    write(tmp_path, LATER)
    assert held(tmp_path) == LATER


KILLED = """
import os, pathlib, sys
from earnest.folders import publish
rename, countdown = pathlib.Path.rename, iter(range(int(sys.argv[2]), -99, -1))
pathlib.Path.rename = lambda *paths: rename(*paths) if next(countdown) else os.kill(os.getpid(), 9)
with publish(pathlib.Path(sys.argv[1])) as staging:
    (staging / "a.csv").write_text("killed")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("moves", [0, 3, 6])
def test_a_kill_is_undone_by_the_next_run(tmp_path, moves):
    write(tmp_path, EARLIER)
    run = subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(moves)], check=False)
    assert run.returncode == -signal.SIGKILL
    check_writable(tmp_path)
    assert held(tmp_path) == EARLIER
    write(tmp_path, LATER)
    assert held(tmp_path) == LATER


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("made_since", [False, True])
def test_a_killed_first_run_leaves_no_folder_and_is_cleared(tmp_path, made_since):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out", "0"], check=False)
    assert not (tmp_path / "out").exists()
    if made_since:
        (tmp_path / "out").mkdir()
    write(tmp_path / "out", {"a.csv": "new"})
    assert held(tmp_path) == {"out/a.csv": "new"}


def test_a_folder_that_appears_during_a_run_is_joined_in_turn(tmp_path):
    with publish(out := tmp_path / "new" / "out") as staging:
        (staging / "a.csv").write_text("last")
        (tmp_path / "new").mkdir()
        write(out, {"store.json": "s"}, kind="store")
    write(out, {"b.csv": "next"})
    assert held(tmp_path) == {"new/out/store.json": "s", "new/out/b.csv": "next"}


def test_many_runs_into_one_new_folder_all_succeed_and_leave_one_output(tmp_path):
    def run(out, number):
        check_writable(out)
        write(out, dict.fromkeys(["a.csv", "more/b.csv"], str(number)))

    for trial in range(15):
        (home := tmp_path / str(trial)).mkdir()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(run, [home / "new" / "out"] * 4, range(4)))
        assert held(home).keys() == {"new/out/a.csv", "new/out/more/b.csv"}
        assert len(set(held(home).values())) == 1
