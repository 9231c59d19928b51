from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import earnest
from earnest.cli import app
from earnest.studies.inspection import inspect

START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """100 people edit 40 times each, and a robot 2,000 times."""
    days = np.random.default_rng(0).exponential(3, (100, 40)).cumsum(axis=1)
    rows = [(f"u{user}", START + timedelta(day)) for user, own in enumerate(days) for day in own]
    rows += [("robot\x1b[31m", START + timedelta(hours=hour)) for hour in range(2000)]
    rows += [(None, START)]
    folder = tmp_path_factory.mktemp("tables")
    actions = pl.DataFrame(rows, ["user", "time"], orient="row").with_columns(action=pl.lit("edit"))
    actions.write_csv(folder / "actions.csv")
    (folder / "badges.csv").write_text(
        "badge,action,threshold\nKeen,edit,20\nRare,edit,900\nFan,vote,5"
    )
    return folder


def test_what_is_there_and_what_can_be_tested(folder):
    found = inspect(earnest.load(folder))
    assert found.tables.row(0)[:3] == ("actions", 6_000, START)
    assert found.actions.row(0)[:3] == ("edit", 6_000, 101)
    badges = found.summary().rows_by_key("badge", named=True, unique=True)
    assert (badges["Keen"]["holders"], badges["Keen"]["reason"]) == (100, None)
    assert 0 < badges["Keen"]["detectable_share"] <= 1
    assert "Too few holders" in badges["Rare"]["reason"]
    assert "no action 'vote'" in badges["Fan"]["reason"]
    assert found.health.bots.rows() == [("robot\x1b[31m", "edit", 2_000, pytest.approx(1 / 3))]


def test_advice_names_only_what_is_missing(folder):
    community = earnest.load(folder)
    assert any("`joined`" in line for line in inspect(community).advice)
    users = pl.DataFrame({"user": "u1", "joined": START})
    fuller = earnest.Community(actions=community.actions, users=users)
    advice = " ".join(inspect(fuller).advice)
    assert "`joined`" not in advice
    assert "Add `badges`" in advice


def test_the_command_tells_it_all_once_in_plain_text(folder):
    result = CliRunner().invoke(app, ["inspect", str(folder)], catch_exceptions=False)
    for expected in ("2024-01-01", "skipped 1 (no user)", "Keen", "To test more", "A likely bot"):
        assert expected in result.stdout
    assert "\x1b" not in result.stdout
    assert result.stderr == ""


def test_without_the_robot_nobody_stands_out(folder):
    found = inspect(earnest.load(folder).select(exclude="robot\x1b[31m"))
    assert "No gaps, batches, repeats or bots" in found.describe()


def test_a_community_with_no_actions():
    found = inspect(earnest.Community(users=pl.DataFrame({"user": [1]})))
    assert "Add `actions`" in found.describe()


def test_a_chosen_start_is_shown(folder):
    assert "Rows before 2024-01-15" in repr(
        inspect(earnest.load(folder).select(since="2024-01-15"))
    )
