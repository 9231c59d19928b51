from dataclasses import replace

import polars as pl
import pytest
from matplotlib.figure import Figure

import earnest
from earnest import InputError
from earnest.options.paper import METHODS
from earnest.simulate import simulate_community, simulate_paper
from earnest.studies.badge_paper import paper_methods, reproduce_study


@pytest.fixture(scope="module")
def study():
    community = simulate_paper(users=400, delta_rate=4.0, delta_features=2.0).community
    return reproduce_study(community, "Centurion", features="default")


def test_commentator_on_travel_with_age_and_location(real, tmp_path):
    pytest.importorskip("onnxruntime")
    found = reproduce_study(real("travel-2017"), "Commentator")
    names = found.features.columns[1:]
    assert (len(names), names[0]) == (15, "age")
    assert any("Bangalore" in name and "Chennai" in name for name in names)
    for result in found.results:
        assert result.holders == 1445
        assert result.tested > 400
        assert result.exclusions["incomplete record"] > 700
    assert found["chi2"].false_alarm_rate > 0.5
    assert found.scatter().axes[0].get_ylabel() == "log views"
    found.write(tmp_path)
    assert pl.read_csv(tmp_path / "ranking.csv").height == 5 * 15
    assert pl.read_csv(tmp_path / "agreement.csv").height == 10


def test_the_summary_has_every_method_and_both_shares(study):
    summary = study.summary()
    assert summary["method"].to_list() == [*METHODS, "placebo"]
    assert summary["prospect_share"].is_null().to_list() == [False, True, True, False, False, True]
    assert summary["prospect_share"][4] == pytest.approx(0.5, abs=0.1)
    assert study.agreement["p_value"].max() < 1e-6
    assert "200 of 200 holders tested" in study.describe()


def test_the_timeline_is_a_holder_who_slows_down(study):
    ax = study.plot_timeline(Figure().subplots())
    days, counts = ax.lines[0].get_data()
    at_award = counts[days <= 0][-1]
    assert at_award / -days[0] > 2 * (counts[-1] - at_award) / days[-1]


def test_the_scatter_puts_each_holder_at_their_features(study):
    dots = study.scatter("x2", "x1").axes[0].collections[0]
    assert dots.get_offsets().tolist() == study.features.select("x2", "x1").to_numpy().tolist()
    chances = study["poisson"].members.filter(stage="holder")["probability"]
    assert dots.get_array().tolist() == chances.to_list()


def test_wrong_names_are_explained(study):
    with pytest.raises(InputError, match="no feature 'x3'"):
        study.scatter("x3")
    with pytest.raises(InputError, match="no method 'chi'"):
        study["chi"]
    with pytest.raises(InputError, match="A scatter needs two features"):
        replace(study, features=study.features.select("user", "x1")).scatter()


def test_a_badge_that_cannot_be_studied_is_explained():
    community = simulate_community(holders=10).community
    with pytest.raises(InputError, match=r"Badge cannot be studied\. Too few holders"):
        reproduce_study(community, "Badge", features="default")
    with pytest.raises(InputError, match=r"Badge cannot be studied\. Its rule is unknown"):
        paper_methods(earnest.Community(awards=community.awards.collect()), "Badge")
    with pytest.raises(InputError, match="come at 80, and the rule says 20"):
        paper_methods(simulate_community(holders=40).community, "Badge", threshold=20)
