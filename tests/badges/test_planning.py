from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats

from benchmarks.designs_accuracy import planned_power
from earnest import Community, InputError, plan_badge
from earnest.simulate import simulate_community

START = datetime(2020, 1, 1, tzinfo=UTC)
DAYS = {"a": [0, 10, 20, 30], "b": [5], "c": [100, 300, 395], "d": [380, 400], "e": [50, 60]}


@pytest.fixture(scope="module")
def small():
    rows = [
        (user, "$post$", START + timedelta(day, seconds=nth))
        for user, days in DAYS.items()
        for nth, day in enumerate(days)
    ]
    users = pl.DataFrame({"user": list(DAYS), "prior_count": 0})
    actions = pl.DataFrame(rows, schema=["user", "action", "time"], orient="row")
    return Community(actions=actions, users=users)


def test_reach_and_dropout_of_five_members(small):
    plan = plan_badge(small, "$post$", thresholds=[3, 50])
    three, fifty = plan.summary().rows(named=True)
    assert (three["reached"], three["share"], three["approaching"]) == (2, 0.4, 1)
    assert three["median_days"] == pytest.approx((20 + 295) / 2, abs=0.01)
    assert three["within_90_days"] == 1 / 4
    assert three["per_month"] == pytest.approx(30.4375 / 200, rel=0.001)
    assert (fifty["reached"], fifty["median_days"], fifty["weeks"]) == (0, None, None)
    assert plan.dropout.drop("stop_share").rows() == [
        (1, 5, 4, 1),
        (2, 4, 3, 1),
        (3, 2, 1, 0),
        (4, 1, 1, 1),
    ]
    assert "too little recent activity" in str(plan)


def test_the_figure_shows_the_reach_and_keeps_names_as_text(small):
    ax = plan_badge(small, "$post$", thresholds=[2]).plot(ax=Figure().subplots())
    assert list(ax.lines[0].get_ydata()) == [5, 4]
    assert r"\$post\$" in ax.get_xlabel()


def test_the_size_of_an_experiment_on_poisson_members_is_the_textbook_one():
    habits = dict.fromkeys(("sittings", "weekly", "waves", "seasons", "dropout", "unequal"), False)
    community = simulate_community(users=3000, rate=0.5, days=400, **habits).community
    plan = plan_badge(community, "edit", thresholds=[10_000], lift=0.05)
    signal = (stats.norm.isf(0.05 / 4 / 2 / 2) + stats.norm.ppf(0.8)) ** 2
    textbook = 4 * signal / (0.5 * 7) / 0.0488**2
    week = plan.experiments.row(0, named=True)
    assert week["members_needed"] == pytest.approx(textbook, rel=0.12)
    enough = plan.experiments.filter(pl.col("members") >= pl.col("members_needed"))
    assert plan.thresholds["weeks"].item() == enough["weeks"].min() > 1


def test_a_planned_experiment_finds_the_rise_it_was_sized_for():
    assert planned_power(runs=8) >= 5 / 8


def test_it_says_when_the_data_flatter_a_badge():
    holders = simulate_community(users=300, holders_only=True).community
    assert "Nearly everyone here holds Badge" in str(plan_badge(holders, "edit"))
    export = simulate_community(users=300, export_from=1000).community
    assert "may have acted before the data begin" in str(plan_badge(export, "edit"))


@pytest.mark.parametrize(
    ("action", "options", "message"),
    [
        ("post", {}, "no action 'post'"),
        ("$post$", {"thresholds": [2.5]}, "each a whole number\\), not \\[2.5"),
        ("$post$", {"thresholds": [0]}, "at least 1 and .*, not 0"),
        ("$post$", {"lift": 0}, "lift must be above 0"),
        ("$post$", {"holdout": 50}, "holdout must be above 0 and under 1"),
    ],
)
def test_bad_choices_are_named(small, action, options, message):
    with pytest.raises(InputError, match=message):
        plan_badge(small, action, **options)
