"""Every function of the manual answers a wrong option with an `InputError` that names it."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import earnest
from earnest import simulate
from earnest.cli import app
from earnest.studies import badge_paper


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    simulation = simulate.simulate_community(users=60, threshold=5, text=True)
    simulation.write(folder / "site")
    site = simulation.community
    found = earnest.analyse(site, model="astan")
    return {
        "load": partial(earnest.load, folder / "site"),
        "import_source": partial(earnest.import_source, folder / "site", folder / "store"),
        "Community": partial(earnest.Community, actions=site.actions),
        "select": site.select,
        "inspect": partial(earnest.inspect, site),
        "badge_influence": partial(earnest.badge_influence, site, "Badge"),
        "all_badges": partial(earnest.all_badges, site),
        "badge_writing": partial(earnest.badge_writing, site, "Badge"),
        "plan_badge": partial(earnest.plan_badge, site, "edit"),
        "contribution_effort": partial(earnest.contribution_effort, site),
        "analyse": partial(earnest.analyse, site),
        "write": partial(found.write, folder / "out"),
        "hypotheses": found.effort.hypotheses,
        "effort.plot": found.effort.plot,
        "badge.plot": found["Badge"].plot,
        "simulate_community": simulate.simulate_community,
        "simulate_paper": simulate.simulate_paper,
        "demo_community": simulate.demo_community,
        "plant": partial(simulate.plant, site, "edit", 5, 0.5),
        "reproduce_study": partial(badge_paper.reproduce_study, site, "Badge"),
        "paper_methods": partial(badge_paper.paper_methods, site, "Badge"),
    }


def test_a_misspelt_option_is_named_everywhere(calls):
    for call in calls.values():
        with pytest.raises(earnest.InputError, match="no option 'timzone'"):
            call(timzone="UTC")


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        ("load", "timezone", 1),
        ("load", "columns", ["user"]),
        ("load", "skip_bad_rows", "no"),
        ("select", "since", 2020),
        ("badge_influence", "threshold", [10, 50]),
        ("badge_influence", "horizon", "90"),
        ("badge_influence", "seed", True),
        ("badge_influence", "action", 3),
        ("all_badges", "workers", 1.5),
        ("plan_badge", "thresholds", 10),
        ("contribution_effort", "comments", 1),
        ("contribution_effort", "checkpoint", 1),
        ("analyse", "model", None),
        ("write", "pseudonyms", "false"),
        ("simulate_community", "users", "many"),
    ],
)
def test_a_value_of_the_wrong_type_is_named(calls, function, name, value):
    with pytest.raises(earnest.InputError, match=f"^{name} must be"):
        calls[function](**{name: value})


def test_wrong_arguments_are_named_too(calls):
    for analysis in (earnest.inspect, earnest.analyse, earnest.contribution_effort):
        with pytest.raises(earnest.InputError, match="Expected a Community, not str"):
            analysis("dump.7z")
    with pytest.raises(earnest.InputError, match="source must be a path"):
        earnest.load(pl.DataFrame())


def test_every_analysis_takes_a_seed_and_workers_of_any_numeric_type(calls):
    for name in ("inspect", "badge_influence", "all_badges", "badge_writing", "plan_badge"):
        assert repr(calls[name](seed=np.int64(0), workers=1.0)) == repr(calls[name]())
    chosen = calls["plan_badge"](thresholds=np.arange(2, 4)).thresholds["threshold"]
    assert chosen.to_list() == [2, 3]


def test_the_command_line_and_python_help_list_the_same_options():
    flags = {flag.name for flag in app.commands["report"].params}
    listed = {
        line.partition("=")[0] for line in earnest.analyse.__doc__.splitlines() if "=" in line
    }
    listed = set(filter(str.isidentifier, listed))
    assert listed - flags == {"timed_features", "checkpoint_seconds"}
    assert {"horizon", "fpr", "sweeps", "seed"} <= listed & flags
