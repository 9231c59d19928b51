"""The process that helps a command: what it does, and that nothing depends on it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

import earnest
from earnest.cli.second_process import SecondProcess
from earnest.cli.sharing import analyse_on_two
from earnest.options.studies import ReportOptions
from earnest.simulate import simulate_community

# Runs a command as the `earnest` script does, and then names the tasks that it handed over.
SPY = """
from earnest.cli import main
from earnest.cli.second_process import SecondProcess
tasks, submit = [], SecondProcess.submit
def spy(self, task):
    tasks.append(getattr(task, "func", task).__name__)
    return submit(self, task)
SecondProcess.submit = spy
try: main()
finally: print("tasks:", *tasks)
"""
BUSY = """
import functools, os, time
from earnest.cli.second_process import SecondProcess
second = SecondProcess()
pid = second.submit(os.getpid).result()
second.submit(functools.partial(time.sleep, 600))
print(pid, flush=True)
time.sleep(600)
"""
two_cores = pytest.mark.skipif(psutil.cpu_count() < 2, reason="no core to spare")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def second(scratch):
    with closing(SecondProcess()) as process:
        yield process


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forum")
    simulate_community(holders=60, action="answer", share=0.6, text=True).write(folder)
    return folder


@pytest.fixture(scope="module")
def alone(forum, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    earnest.analyse(earnest.load(forum)).write(folder)
    assert b",effort," in tables(folder)["drivers.csv"]
    return tables(folder)


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def tasks_of(*words, script=SPY):
    command = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.check_output(command, text=True).splitlines()[-1].split()[1:]


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_tasks_run_elsewhere_and_in_silence(second, capfd):
    for stream in (1, 2):
        assert second.submit(partial(os.write, stream, b"noise")).result() == 5
    assert second.submit(os.getpid).result() != os.getpid()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("task", [partial(int, "x"), partial(os._exit, 1), lambda: "no pickle"])
def test_any_failure_is_one_error(second, task):
    with pytest.raises(BrokenExecutor):
        second.submit(task).result()


def test_so_is_a_process_that_cannot_start(second, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with pytest.raises(BrokenExecutor):
        second.submit(os.getpid).result()


def test_it_imports_nothing_from_the_working_folder(second, monkeypatch, tmp_path):
    (tmp_path / "click.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    assert second.submit(partial(int, "7")).result() == 7


def test_closing_ends_a_task_and_clears_its_files(second, scratch):
    pid = second.submit(os.getpid).result()
    assert second.submit(tempfile.mkdtemp).result().startswith(str(scratch))
    second.submit(partial(time.sleep, 600))
    second.close()
    assert has_ended(pid)
    assert not list(scratch.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("ending", ["command killed", "interrupted"])
def test_it_ends_by_itself_and_leaves_nothing(scratch, ending):
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as command:
        try:
            pid = int(command.stdout.readline())
            command.kill() if ending == "command killed" else os.kill(pid, signal.SIGTERM)
            assert any(has_ended(pid) or time.sleep(0.1) for _ in range(1200))
        finally:
            command.kill()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("dead", [False, True])
def test_the_tables_are_the_same_whatever_becomes_of_it(second, forum, alone, tmp_path, dead):
    if dead:
        second.submit(partial(os._exit, 1))
    analyse_on_two(second, earnest.load(forum), ReportOptions()).write(tmp_path / "out")
    assert tables(tmp_path / "out") == alone


def test_effort_is_not_measured_twice(second, forum, monkeypatch):
    monkeypatch.setattr("earnest.studies.run.analyse_effort", None)
    assert analyse_on_two(second, earnest.load(forum), ReportOptions()).effort


@two_cores
def test_a_report_hands_over_its_effort(forum, alone, tmp_path):
    assert "effort_if_any" in tasks_of("report", forum, "-o", tmp_path)
    assert tables(tmp_path) == alone


@two_cores
def test_only_a_first_run_is_rehearsed(forum, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    words = "badges", forum, "--method", "chi2", "-o", tmp_path / "out"
    assert tasks_of(*words) == ["_rehearse"]
    assert tasks_of(*words) == []


@pytest.mark.parametrize(("before", "flags"), [("", ["--workers", 1]), ("import numpy", [])])
def test_one_worker_or_a_host_program_gets_no_process(forum, tmp_path, before, flags):
    words = "report", forum, "--model", "astan", "-o", tmp_path, *flags
    assert tasks_of(*words, script=before + SPY) == []
