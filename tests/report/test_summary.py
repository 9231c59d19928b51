"""The plain words must say what the figures say, and no more."""

import pytest

from earnest.badges.inference.effect import Estimate
from earnest.report.badges.result import BadgeResult
from earnest.report.badges.summary import bought, moved, rule_in_words
from earnest.report.words import percent, roughly
from earnest.rules import KINDS, Rule, rule_of
from tests.report.findings import effect, finding


def result(verdict="effect", share=None, extra_actions=None, share_is_lower_bound=False):
    effects = []
    if share:
        effects.append(effect("share_moved", *share, is_lower_bound=share_is_lower_bound))
    if extra_actions:
        effects.append(effect("actions", *(each / 996 for each in extra_actions)))
    found = finding(verdict, *effects)
    rule = rule_of(badge="B", action="comment", threshold=10, kind="count")
    return BadgeResult(rule=rule, method="placebo", found=found, holders=1000, tested=996)


def test_the_row_spreads_each_estimate_over_three_columns():
    row = result(share=Estimate(0.3, 0.2, 0.4)).summary().row(0, named=True)
    assert (row["share"], row["share_low"], row["share_high"]) == (0.3, 0.2, 0.4)
    assert (row["badge"], row["threshold"], row["extra_actions_low"]) == ("B", 10, None)


def test_people_moved():
    assert moved(result(share=Estimate(0.3, 0.2, 1))) == (
        "About 300 people",
        "range 200 to 996; 30% of the 996 holders tested",
    )
    floor = result(share=Estimate(0.3, 0.2, 1), share_is_lower_bound=True)
    assert moved(floor).answer == "At least 200 people"
    unsure = moved(result("inconclusive", share=Estimate(0.3, 0, 0.5)))
    assert unsure == ("None shown", "from 0 to 500 of the 996 holders tested: up to 50%")
    assert moved(result()) is None


@pytest.mark.parametrize(
    ("verdict", "extra", "answer"),
    [
        ("effect", (1234, 100, 2000), "About 1,200 extra comments"),
        ("effect", (-50, -90, -10), "About 50 fewer comments"),
        ("effect", (50, -10, 90), "No clear net gain"),
        ("inconclusive", (50, 10, 90), "None shown"),
        ("no-effect", (0, -5, 5), "None shown"),
    ],
)
def test_a_gain_is_claimed_only_where_it_was_shown(verdict, extra, answer):
    found = result(verdict, extra_actions=Estimate(*extra))
    assert bought(found).answer == answer
    assert "90 days after the award" in repr(found)


@pytest.mark.parametrize(
    ("action", "kind", "words"),
    [
        ("edit", "count", "1,000 edits"),
        ("reply", "repeating", "Every 1,000 replies"),
        ("kudos", "count", "1,000 actions of the kind “kudos”"),
        ("comment:score-5", "count", "1,000 qualifying comments"),
        (None, None, ""),
    ],
)
def test_rules_in_words(action, kind, words):
    assert (
        rule_in_words(
            KINDS.get(kind, Rule)(
                badge="B", action=action, threshold=1000.0, rule_source="catalogue"
            )
        )
        == words
    )


def test_rounding_never_misleads():
    assert [percent(x) for x in (0, 0.001, 0.5, 0.999, 1)] == [
        *("0%", "under 1%", "50%", "over 99%", "100%")
    ]
    assert [roughly(x, signed=True) for x in (-0.2, 7.4, -12345)] == ["0", "+7", "−12,000"]
