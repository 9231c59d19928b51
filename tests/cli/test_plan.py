import polars as pl
from click.testing import CliRunner

from earnest.cli import app


def test_a_simulated_community_can_be_written_and_planned_for(tmp_path):
    site, out = str(tmp_path / "site"), tmp_path / "plan"
    options = ["--holders", "40", "--threshold", "20", "--share", "1", "--no-waves", "--seed", "2"]
    made = CliRunner().invoke(app, ["simulate", "community", "-o", site, *options])
    assert "40 hold Badge, which moved 40 of them" in made.stdout

    options = ["--action", "edit", "--threshold", "20", "--threshold", "5"]
    planned = CliRunner().invoke(app, ["plan", site, *options, "-o", str(out)])
    assert "They do not say that a badge would change it." in planned.stdout
    thresholds = pl.read_csv(out / "plan-thresholds.csv")
    assert thresholds["threshold"].to_list() == [5, 20]
    assert thresholds["reached"][1] == 40
