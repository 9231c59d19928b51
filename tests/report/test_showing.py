"""A run and its parts in a terminal, in a notebook, in pandas and on axes."""

from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from earnest import InputError
from earnest.report.badges.figures import plot_result
from tests.report.findings import finding


@pytest.fixture
def ax():
    return Figure().subplots()


def results(found):
    return found, found.tested[0], found["Gift 9"], *found.writing.values()


def test_results_show_users_text_as_text(found):
    for result in results(found):
        assert "\x1b" not in repr(result)
        assert "<img" not in result._repr_html_()
        assert result.to_pandas().shape == result.summary().shape
    assert "<img src=x" in repr(found)
    assert "&lt;img src=x" in found._repr_html_()


def test_every_result_draws_on_the_axes_given(found):
    for result in results(found):
        ax = Figure().subplots()
        assert result.plot(ax=ax) is ax
        assert ax.has_data()
        ax.figure.draw_without_rendering()  # "$x^$" is no valid mathematics


def test_the_curve_is_the_results_own(found, ax):
    result = found.tested[0]
    points = result.curve.filter(axis="actions").sort("offset")
    drawn = [line.get_ydata().tolist() for line in result.plot(ax).lines[:2]]
    assert drawn == [points["placebo"].to_list(), points["observed"].to_list()]


def test_the_histogram_counts_every_tested_holder(found, ax):
    result = found.tested[0]
    plot_result(result, ax, kind="probabilities")
    assert ax.patches[0].get_data().values.sum() == result.tested


@pytest.mark.parametrize("kind", ["probabilities", "drivers", "timelines"])
def test_a_figure_with_nothing_to_show_says_so(found, ax, kind):
    plot_result(found["Gift 9"], ax, kind=kind)
    assert ax.texts[0].get_text().startswith("No")


def test_unknown_names_are_refused(found):
    with pytest.raises(InputError, match="Did you mean 'drivers'"):
        found.tested[0].plot(kind="driver")
    with pytest.raises(InputError, match="no axis 'weeks'"):
        found.tested[0].plot(axis="weeks")
    with pytest.raises(InputError, match="no badge 'Gift 99'"):
        found["Gift 99"]


@pytest.mark.parametrize(
    ("verdicts", "headline"),
    [
        ([], "These data have no badges to test."),
        (["untestable"] * 2, "None of the 2 badges can be tested with these data."),
        (["inconclusive"], "These data cannot tell whether B0 changed what members did."),
        (["no-effect", "untestable"], "B0 made no difference around its award."),
        (["no-effect"] * 3, "None of the 3 badges tested was shown to change what members did."),
        (["effect", "no-effect", "effect"], "B0 and B2 changed what members did."),
        (["effect"] * 3 + ["no-effect"], "3 of the 4 badges tested changed what members did."),
    ],
)
def test_the_headline(found, verdicts, headline):
    gift = found["Gift 9"]
    badges = [
        replace(gift, found=finding(verdict), rule=replace(gift.rule, badge=f"B{number}"))
        for number, verdict in enumerate(verdicts)
    ]
    assert replace(found, badges=tuple(badges)).headline() == headline
