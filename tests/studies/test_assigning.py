import hashlib
import json
import shutil

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import earnest
from benchmarks.experiment_accuracy import changed
from earnest.cli import app
from earnest.options.experiments import ExperimentOptions
from earnest.simulate import simulate_community, simulate_trial
from earnest.studies.protocols import enrolled


@pytest.fixture(scope="module")
def site():
    """A year of history, then half a year for the experiment. It has no badge."""
    whole = simulate_community(users=4000, days=550, rate=0.1).community
    return changed(whole, awards=whole.awards.clear(), badges=whole.badges.clear())


@pytest.fixture(scope="module")
def past(site):
    return site.select(until="2021-01-03")


@pytest.fixture(scope="module")
def plan(past):
    return earnest.assign(past, weeks=20)


@pytest.mark.parametrize("split", [(1, 1), (1, 9), (20, 40, 40)])
def test_the_arms_are_in_the_split_at_every_level_of_activity(past, split):
    users = earnest.assign(past, split=split).users
    recent = past.actions.filter(pl.col("time") > pl.max("time") - pl.duration(days=90))
    counts = users.join(recent.group_by("user").len().collect(), on="user", how="left")
    for least in (0, 1, 5, 20):
        sizes = counts.filter(pl.col("len").fill_null(0) >= least)["arm"].value_counts().sort("arm")
        expected = sizes["count"].sum() * np.array(split) / sum(split)
        assert np.abs(sizes["count"].to_numpy() - expected).max() < 2


def test_the_deal_follows_the_seed_and_not_the_order_of_rows(past, plan):
    shuffled = changed(past, actions=past.actions.reverse(), users=past.users.reverse())
    assert earnest.assign(shuffled).users.equals(plan.users)
    same = earnest.assign(past, seed=1).users["arm"] == plan.users["arm"]
    assert same.mean() == pytest.approx(0.5, abs=0.07)


def test_a_platform_that_follows_the_stated_rule_deals_newcomers_alike(site, past, tmp_path):
    plan = earnest.assign(past, split="20:40:40", seed=7)
    plan.write(tmp_path)
    rule = json.loads((tmp_path / "experiment.json").read_text())["newcomers"]
    late = plan.arms(site).join(plan.users, on="user", how="anti")
    for user, arm in late["user", "arm"].rows():
        lot = int(hashlib.sha256(f"2021-01-04/7/{user}".encode()).hexdigest()[:8], 16)
        assert arm == next(name for name, bound in rule["bounds"].items() if lot < bound)
    assert len(late) + len(plan.users) == 4000
    assert (late["arm"] == "holdout").mean() == pytest.approx(0.2, abs=0.03)
    assert len(earnest.assign(past, newcomers=False).arms(site)) == len(plan.users)


def test_from_assign_to_report_with_no_table_edited(site, past, plan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = simulate_trial(site, plan.arms(site), share=0.4)
    run.write("export")
    commands = "assign export --until 2021-01-03 --weeks 20 -o trial", "report export -o out"
    assert "Run it for 20 weeks" in CliRunner().invoke(app, commands[0]).stdout
    assert CliRunner().invoke(app, f"{commands[1]} --experiment trial").exit_code == 0
    row = pl.read_csv("out/badges.csv").row(0, named=True)
    assert (row["method"], row["verdict"], row["horizon"]) == ("holdout", "effect", 140)
    retention = pl.read_csv("out/effects.csv").filter(design="holdout", outcome="retention")
    assert retention["estimate"].item() > 0.05

    # The table also reads back in the place of the export's own.
    shutil.copy("trial/users.csv", "export")
    assert earnest.badge_influence(earnest.load("export"), "Welcome").verdict == "effect"


def test_members_whom_the_export_lost_stay_in_their_arm(site, plan, tmp_path):
    plan.write(tmp_path)
    run = simulate_trial(site, plan.arms(site)).community
    idle = plan.users.filter(arm="holdout").lazy().join(run.actions, on="user", how="anti")
    purged = changed(run, users=run.users.join(idle, on="user", how="anti"))
    whole, part = (earnest.all_badges(each, experiment=tmp_path)[0] for each in (run, purged))
    assert len(idle.collect()) > 50
    assert part.found.held_out == whole.found.held_out


def test_a_protocol_that_was_saved_again_deals_newcomers_as_before(site, past, tmp_path):
    earnest.assign(past, split="9:1:1:1:1:1:1:1:1:1:2").write(tmp_path)
    options, path = ExperimentOptions(experiment=tmp_path), tmp_path / "experiment.json"
    before = enrolled(site, options).users.sort("user").collect()
    saved = json.loads(path.read_text()) | {"start": "2021-01-03T19:00:00-05:00"}
    path.write_text(json.dumps(saved, sort_keys=True), encoding="utf-8-sig")
    assert enrolled(site, options).users.sort("user").collect().equals(before)


def test_ids_that_a_spreadsheet_would_run_read_back(tmp_path):
    ids = ["@ann", "=1+1", "-bo", "007", "7", "-1", "o'neil"]
    site = earnest.Community(actions=pl.DataFrame({"user": ids, "time": "2024-01-01"}))
    plan = earnest.assign(site)
    plan.write(tmp_path)
    assert "'=1+1" in (tmp_path / "users.csv").read_text()
    assert earnest.load(tmp_path / "users.csv").users.collect()["user"].sort().to_list() == sorted(
        ids
    )
    assert "too short or too quiet to size actions or retention" in str(plan)


def test_a_deal_is_never_written_over_another(past, plan, tmp_path):
    plan.write(tmp_path)
    plan.write(tmp_path)
    before = (tmp_path / "users.csv").read_bytes()
    with pytest.raises(earnest.InputError, match="holds another deal"):
        earnest.assign(past, seed=1).write(tmp_path)
    assert (tmp_path / "users.csv").read_bytes() == before


def test_the_members_needed_for_retention_are_the_textbook_number():
    habits = dict.fromkeys(("sittings", "weekly", "waves", "seasons", "dropout", "unequal"), False)
    even = simulate_community(users=6000, rate=0.005, days=400, **habits).community
    sizes = earnest.assign(even, retention_change=0.02, newcomers=False).sizes
    size = sizes.filter(outcome="retention", weeks=13).row(0, named=True)
    share = 1 - np.exp(-0.005 * 60)
    middle = share + 0.01
    assert size["baseline"] == pytest.approx(share, abs=0.02)
    textbook = 4 * (2.734 + 0.842) ** 2 * middle * (1 - middle) / 0.02**2
    assert size["members_needed"] == pytest.approx(textbook, rel=0.08)


def test_what_cannot_be_right_is_named(site, past, plan, tmp_path):
    for options, words in (
        ({"start": "2020-06-01"}, "before the data end"),
        ({"action": "edits"}, "no action 'edits'"),
        ({"weeks": 0}, "weeks must be at least 1"),
    ):
        with pytest.raises(earnest.InputError, match=words):
            earnest.assign(past, **options)
    with pytest.raises(earnest.InputError, match="Name the folder"):
        earnest.all_badges(site, experiment=tmp_path)
    plan.write(tmp_path)
    other = earnest.Community(actions=pl.DataFrame({"user": ["x"], "time": "2024-01-01"}))
    with pytest.raises(earnest.InputError, match="None of the members"):
        earnest.all_badges(other, experiment=tmp_path)
    (tmp_path / "experiment.json").write_text("{}")
    with pytest.raises(earnest.InputError, match="is damaged"):
        earnest.all_badges(site, experiment=tmp_path)
