"""Advice follows from the intervals, and every next step can be taken."""

import shlex
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import earnest
from earnest.badges.decisions.advice import detectable
from earnest.badges.decisions.attrition import attrition_of
from earnest.badges.events.log import EventLog
from earnest.cli import app
from earnest.report.badges import advice
from earnest.report.badges.result import BadgeResult
from earnest.report.memo import people, steps
from earnest.rules import rule_of
from earnest.simulate import simulate_community
from tests.report.findings import effect, finding

GAIN, LOSS, OPEN = (0.5, 0.2, 0.8), (-0.5, -0.8, -0.2), (0.1, -0.2, 0.4)


def result(verdict, holders=1000, kind="count", **outcomes):
    effects = (effect(name, *figures, baseline=0.3) for name, figures in outcomes.items())
    rule = rule_of(badge="B", action="comment", threshold=10, kind=kind)
    found = finding(verdict, *effects)
    return BadgeResult(
        rule=rule, method="placebo", found=found, holders=4000, holders_a_year=holders, tested=996
    )


@pytest.mark.parametrize(
    ("found", "counsel", "figure"),
    [
        (result("effect", actions=GAIN), "keep", "added about 500 comments (range 200 to 800)"),
        (result("effect", actions=LOSS), "change", "cost about 500 comments (range 200 to 800)"),
        (result("effect", actions=GAIN, retention=(-0.05, -0.08, -0.02)), "change", "5 fewer are"),
        (result("effect", actions=OPEN, **{"return": (0.06, 0.03, 0.09)}), "keep", "6 more come"),
        (result("effect", actions=OPEN), "test", "between −200 and +400 comments"),
        (replace(result("effect", actions=GAIN), cheaper=True), "change", "is cheaper"),
        (result("no-effect", **{"return": (0, -0.01, 0.01)}), "change", "at most 1 member in 100"),
        # One interval that misses zero is no finding, where the verdict shows none.
        (result("inconclusive", actions=GAIN), "test", "between 0 and +800"),
        (result("inconclusive", 50, actions=GAIN), "none", "between 0 and +800"),
        (
            result("inconclusive", kind="conferred", **{"return": (0, -0.03, 0.03)}),
            "none",
            "most 3 ",
        ),
        (result("inconclusive", kind="conferred", **{"return": (0, -0.3, 0.3)}), "test", "most 30"),
        (result("untestable"), "test", "1,000 members a year"),
        (result("untestable", 50), "none", "50 members a year"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_advice_follows_from_the_intervals(found, counsel, figure):
    assert found.advice == found.summary()["advice"].item() == counsel
    assert figure in advice.figure(found)
    assert (advice.basis(found) == "Description") == (found.verdict == "untestable")


def test_what_is_at_stake_comes_first():
    small, large = (result("effect", actions=np.array(GAIN) * size) for size in (1, 5))
    few, many = result("untestable", 400), result("untestable", 4000)
    groups = advice.by_advice([small, few, large, many])
    assert (groups["keep"], groups["test"]) == ([large, small], [many, few])


def test_a_coin_at_the_award_shows_the_change_that_it_is_sized_for():
    change, random = detectable(2000, 0.4), np.random.default_rng(0)
    held, given = (random.binomial(1000, share, 4000) / 1000 for share in (0.4, 0.4 + change))
    error = np.sqrt((held * (1 - held) + given * (1 - given)) / 1000)
    assert np.mean((given - held) / error > 2.734) == pytest.approx(0.8, abs=0.03)


def test_where_people_stop_and_who_comes_back():
    """Each week for two years, four newcomers do one, two, two and six actions, a day apart."""
    start = datetime(2020, 1, 6, tzinfo=UTC)
    rows = [
        (f"{week}-{place}", start + timedelta(7 * week + day, hours=place + 1))
        for week in range(104)
        for place, total in enumerate((1, 2, 2, 6))
        for day in range(total)
    ]
    actions = pl.DataFrame(rows, ["user", "time"], orient="row").with_columns(action=pl.lit("post"))
    users = actions.group_by("user").agg(joined=pl.min("time"), prior_count=0)
    badges = pl.DataFrame({"badge": "Five", "action": "post", "threshold": 5})
    found = attrition_of(EventLog(earnest.Community(actions=actions, users=users, badges=badges)))
    shares = found.counts["stop_share"].to_list()
    assert shares == pytest.approx([1 / 4, 2 / 3, 0, 0, 0, 1], abs=0.01)
    ((action, threshold, reach, short),) = found.openings.rows()
    assert (action, threshold) == ("post", 3)
    assert (reach, short) == pytest.approx((52, 104), abs=2)
    assert set(found.cohorts["returned"].round(1)) <= {0.7, 0.8}
    assert found.badges.rows() == [("Five", "post", 5)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A badge for a first action, and one that is handed out, neither of which is decided."""
    folder = tmp_path_factory.mktemp("site") / "my site"
    simulation = simulate_community(users=3000, days=730, rate=0.1, threshold=1, kind="first")
    simulation.write(folder)
    return folder, earnest.analyse(earnest.load(folder))


def test_the_commands_of_a_next_step_run(site, monkeypatch):
    folder, run = site
    monkeypatch.chdir(folder.parent)
    step, trial = steps.next_step(run["Badge"], run), run.trials["Badge"]
    assert f"for {trial.weeks} weeks" in step.words
    for command in (step.commands[0], steps.planning(run)):
        outcome = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        assert outcome.exit_code == 0
    assert f'"weeks": {trial.weeks}' in (folder.parent / "trial" / "experiment.json").read_text()


def test_a_coin_at_the_award_can_be_read_out_as_the_step_says(tmp_path):
    random, forum = np.random.default_rng(0), simulate_community(users=3000, days=730, rate=0.1)
    actions = forum.community.actions.select("user", "time", "action").collect()
    earned = actions.group_by("user").agg(entered=pl.min("time") + timedelta(20)).sort("user")
    earned = earned.filter(pl.col("entered").dt.year() == 2021)
    users = earned.with_columns(arm=random.choice(["treated", "control"], len(earned)))
    awards = users.filter(arm="treated").select("user", time="entered", badge=pl.lit("Gift"))
    visits = awards.sample(fraction=0.5, seed=0).select(
        "user", pl.col("time") + timedelta(2), action=pl.lit("edit")
    )
    community = earnest.Community(actions=pl.concat([actions, visits]), awards=awards)
    users.write_csv(arms := tmp_path / "arms.csv")
    found = earnest.badge_influence(community, "Gift", experiment=arms, split="50:50", weeks=52)
    assert (found.method, found.verdict, found.advice) == ("holdout", "effect", "keep")


def test_missing_data_are_named_for_the_platform():
    actions = simulate_community(users=100).community.actions.select("user", "time", "action")
    rules = pl.DataFrame({"badge": "Liked", "action": "edit", "threshold": 5, "kind": "score"})
    run = earnest.analyse(earnest.Community(actions=actions.collect(), badges=rules))
    assert "`votes.csv`" in steps.missing_data(run)[0]
    forum = replace(run, provenance=replace(run.provenance, platform="discourse"))
    assert "backup" in steps.missing_data(forum)[0]


def test_people_are_listed_only_where_their_probabilities_say_something():
    simulation = simulate_community(holders=400, share=0.4, features=1.5, threshold=30)
    found, now = (
        earnest.badge_influence(simulation.community, "Badge"),
        simulation.community.span[1],
    )
    moved = people.likely_moved(found).join(simulation.truth, on="user")
    assert moved["moved"].mean() > 0.8
    near = people.within_reach(found, now)
    assert len(near) > 5
    assert near["remaining"].is_between(1, 10).all()
    assert (now - near["last_active"].min()).days <= 90
    null = earnest.badge_influence(simulate_community(holders=200, threshold=30).community, "Badge")
    assert people.likely_moved(null).is_empty()
    assert people.within_reach(null, now).is_empty()
