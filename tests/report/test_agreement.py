"""The sentences about one badge agree with its table and with one another."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import earnest
from benchmarks import conferred_worlds as worlds
from earnest.badges.inference.effect import Estimate
from earnest.report.badges import advice, evidence, summary
from earnest.report.badges.outcomes import outcome_of
from earnest.report.page.html import number
from earnest.report.words import signed
from earnest.simulate import simulate_community, simulate_trial
from tests.report.findings import effect
from tests.report.test_memo import result

_RANGE = re.compile(r"([−+][\d.]+|0) to ([−+][\d.]+|0)\b")


def first_range(words):
    return [float(end.replace("−", "-")) for end in _RANGE.search(words).groups()]


@pytest.fixture(scope="module")
def site():
    return worlds.answered(worlds.arrived(worlds.at_random, 0), worlds.BADGE, 0.2, seed=0)


@pytest.fixture(scope="module")
def conferred(site):
    return earnest.badge_influence(site, worlds.BADGE)


def with_effects(found, *effects):
    return replace(found, found=replace(found.found, effects=effects), q_value=None)


@pytest.mark.parametrize("seed", range(12))
def test_return_has_one_range_wherever_it_is_given(conferred, seed):
    random = np.random.default_rng(seed)
    value, margin = random.normal(0, 0.05), random.uniform(0.025, 0.06)
    figures = {"estimate": value, "low": value - margin, "high": value + margin}
    found = with_effects(conferred, replace(conferred.effect("return"), **figures, p_value=0.5))
    fact = summary.kept(found)["Back within 30 days"]
    assert (found.verdict, fact.answer) == ("inconclusive", "No clear change")
    for words in (found.reason, fact.meaning, evidence.caption_of(found, found.effect("return"))):
        ends = [100 * figures["low"], 100 * figures["high"]]
        assert first_range(words) == pytest.approx(ends, abs=0.05)
        assert ("could be chance" in words) == (abs(value) > margin)


def test_a_share_is_given_with_and_without_the_badge_and_never_beyond_all():
    found = result("inconclusive")
    for value, with_it in ((0.07, "98%"), (0.12, "100%")):
        back = effect("return", value, -0.02, 0.19, baseline=0.91)
        (fact,) = summary.kept(with_effects(found, *found.found.effects, back)).values()
        assert fact.meaning.endswith(f"best guess {with_it} with it, 91% without")


def test_a_range_as_wide_as_shares_go_is_not_given_as_figures():
    assert not re.search(r"\d", outcome_of("return").in_words(Estimate(0.05, -0.94, 1.04)))
    assert "+1.04" in outcome_of("actions").in_words(Estimate(0.05, -0.94, 1.04))


def test_hours_are_not_told_as_actions(conferred):
    hours = effect("hours", 7.77, 7.7, 7.8)
    assert with_effects(conferred, *conferred.found.effects, hours).notes == conferred.notes


def test_writing_asks_for_no_table_that_is_there(site):
    assert "`awards`" not in earnest.badge_writing(site, worlds.BADGE).reason


def test_writing_gives_a_rule_per_period_its_own_reason():
    forum = simulate_community(holders=30, threshold=12, action="answer", text=True).community
    rules = forum.badges.with_columns(kind=pl.lit("period"))
    forum = earnest.Community.from_clean(forum.tables | {"badges": rules}, forum.provenance)
    assert earnest.badge_writing(forum, "Badge").reason.startswith("A rule per period")


def test_an_open_verdict_gives_one_bound_on_the_share():
    forum = simulate_community(holders=150, threshold=12, share=0, seed=0).community
    found = earnest.all_badges(forum)[0]
    assert found.verdict == "inconclusive"
    bounds = re.findall(r"\d+%", f"{found.reason} {summary.moved(found).meaning}")
    assert bounds == [f"{found.share.high:.0%}"] * 2


def test_an_experiments_holders_are_told_from_those_who_got_it_in_time(tmp_path):
    forum = simulate_community(users=1000, days=550, rate=0.1).community
    plan = earnest.assign(forum.select(until="2021-01-03"), split="50:50")
    plan.write(tmp_path / "trial")
    run = simulate_trial(forum, plan.arms(forum), share=0.3).community
    found = earnest.badge_influence(run, "Welcome", experiment=tmp_path / "trial", weeks=8)
    assert 0 < found.found.awarded < found.holders
    assert summary.of_holders(found).startswith(f"of whom {found.found.awarded:,} were offered")


def test_the_counts_behind_no_advice_do_not_overlap():
    rare, untested = result("inconclusive", 50), result("untestable", 50)
    known = result("inconclusive", kind="conferred", **{"return": (0, -0.03, 0.03)})
    assert advice.why_none([rare, untested, untested, known]) == (
        "Of the 4 with no advice, 3 gain too few holders for a year’s experiment, and 2 of those "
        "cannot be tested with these data either."
    )
    assert advice.why_none([rare, rare]).startswith("All 2 with no advice gain too few")


@pytest.mark.parametrize(
    ("value", "words"),
    [(-0.04, "−0.04"), (0.004, "+0.004"), (-1e-9, "0"), (0.06, "+0.1"), (-1234.56, "−1,234.6")],
)
def test_no_figure_is_a_zero_with_a_sign(value, words):
    assert signed(value, 1) == words


def test_nor_is_any_in_a_table():
    assert [number(each, "+.2f") for each in (-0.001, -0.01, 10)] == ["0.00", "−0.01", "+10.00"]
