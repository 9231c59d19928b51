import os
import signal
import subprocess
import sys

import pytest

import earnest
from earnest.cli import main
from earnest.sources import import_source
from tests.sources.stackexchange.example import archive_of, folder_of, site, xml_files


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def command(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["earnest", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".earnest-staging" not in path.parts}


def test_import_says_what_it_read_and_what_is_missing(run, tmp_path):
    archive_of(tmp_path / "site.7z", {k: v for k, v in xml_files().items() if k != "Users.xml"})
    status, out, err = run("import", "site.7z", "-o", "store", "--workers", "1")
    assert status == 0
    assert "comments: read 3; skipped 1 (no user)" in out
    assert "The dump has no Users" in err
    assert earnest.load(tmp_path / "store").provenance.source == "site.7z"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent.7z", "no file or folder"), ("cat.jpg", "is no dump"), ("cut.7z", "is cut short")],
)
def test_bad_input_is_one_message_and_no_output(run, tmp_path, name, cause):
    whole = archive_of(tmp_path / "cut.7z", xml_files()).read_bytes()
    folder_of(tmp_path, {"cut.7z": whole[:400], "cat.jpg": b"\xff\xd8"})
    status, out, err = run("import", name, "-o", "store")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert name in err
    assert cause in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cat.jpg", "cut.7z"]


KILL = """
from earnest.community.store import StoreWriter
StoreWriter.finish = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
"""
NO_ROOM = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
@pytest.mark.parametrize(("mishap", "status"), [(KILL, -signal.SIGKILL), (NO_ROOM, 1)])
def test_a_mishap_leaves_the_earlier_store_whole(tmp_path, mishap, status):
    store = tmp_path / "store"
    import_source(folder_of(tmp_path / "old", xml_files({"Posts": site()["Posts"]})), store)
    before = contents(store)
    dump = folder_of(tmp_path / "new", xml_files())
    script = f"import os, signal\nfrom earnest.cli import main\n{mishap}\nmain()"
    command = [sys.executable, "-B", "-c", script, "import", dump, "-o", store]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status
    if status == 1:
        assert result.stderr.count("\n") == 1
        assert "file too large. Nothing was changed." in result.stderr
    assert contents(store) == before
    assert not earnest.load(store).has("comments")
    assert import_source(dump, store).has("comments")
    assert not (store / ".earnest-staging").exists()
