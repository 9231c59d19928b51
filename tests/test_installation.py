"""The package as users get it: a wheel, installed outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package(wheel):
    source = ROOT / "src"
    files = (
        path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    assert {path.relative_to(source).as_posix() for path in files} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


def test_the_installed_wheel_runs_the_main_job(wheel, tmp_path):
    home = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", home)
    python = home / "bin" / "python"
    run(sys.executable, "-m", "uv", "pip", "install", "--python", python, "--no-deps", wheel)
    # The dependencies are borrowed. A folder named in a .pth file has its own .pth files ignored,
    # so the checkout stays out of sight.
    packages = Path(run(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    outside = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    assert str(home) in run(python, "-c", "import earnest; print(earnest.__file__)", **outside)

    run(home / "bin" / "earnest", "demo", "-o", "out", **outside)
    verdicts = pl.read_csv(tmp_path / "out" / "badges.csv")["verdict"]
    assert (verdicts == "effect").to_list() == [True, False]
    assert "<svg" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert pl.read_csv(tmp_path / "out" / "effort.csv")["effort"].count() > 1000

    compiled = {path: path.stat().st_mtime_ns for path in packages.rglob("*.nb[ic]")}
    run(home / "bin" / "earnest", "demo", "-o", "out", **outside)
    assert len(compiled) > 20
    assert {path: path.stat().st_mtime_ns for path in packages.rglob("*.nb[ic]")} == compiled


def test_help_imports_no_heavy_library():
    script = (
        "import sys, earnest.cli\n"
        "sys.argv = ['earnest', '--help']\n"
        "try: earnest.cli.main()\n"
        "finally: print('loaded:', *{'numpy', 'polars', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", script).splitlines()[-1] == "loaded:"


def test_loops_compile_where_no_cache_can_be_written():
    """Numba is left one place to look, which is unset: permissions would not hold back root."""
    script = (
        "from earnest.sources.stackexchange.scanning import scan;"
        """print(scan(b'<row Id="7" />', ['Id']).item())"""
    )
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    assert run(sys.executable, "-c", script, env=os.environ | nowhere) == "7\n"
