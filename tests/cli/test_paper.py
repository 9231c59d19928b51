import dataclasses
import sys

import polars as pl
import pytest

from earnest.cli import main
from earnest.options.paper import METHODS, PaperOptions


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def command(line):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["earnest", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command


def test_simulated_tables_can_be_studied(run, tmp_path):
    status, out, _ = run("simulate paper -o sim --users 300 --delta-rate 4 --share 0.8")
    assert status == 0
    assert "150 hold Centurion" in out
    assert pl.read_csv(tmp_path / "sim/truth.csv")["moved"].mean() == pytest.approx(0.8, abs=0.1)
    status, out, _ = run(
        "reproduce study sim -o out --badge centurion --features default --draws 39"
    )
    assert status == 0
    assert all(method in out for method in METHODS)
    calls = pl.read_csv(tmp_path / "out/calls.csv", infer_schema_length=None)
    assert calls.filter(method="bootstrap")["p_value"].min() == 1 / 40
    assert {"figure-1.svg", "figure-5.svg"} < {path.name for path in (tmp_path / "out").iterdir()}


def test_every_option_of_the_methods_is_on_the_command_line(run):
    text = run("reproduce study --help")[1]
    for field in dataclasses.fields(PaperOptions):
        assert f"--{field.name.replace('_', '-')} " in text


def test_a_bad_figure_is_refused_before_any_work(run, tmp_path):
    status, _, err = run("reproduce figures -o out --figure 1")
    assert status == 2
    assert "at least 2 and at most 4, not 1" in err
    assert not (tmp_path / "out").exists()


def test_a_file_in_the_way_is_noticed_before_any_work(run, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    status, _, err = run("reproduce figures -o . --repeats 100000")
    assert status == 2
    assert "scores.csv" in err
