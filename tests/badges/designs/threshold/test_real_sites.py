from datetime import UTC, datetime

import polars as pl
import pytest

import earnest
from benchmarks.placebo_accuracy import judge, moved_later
from earnest.badges.designs.threshold import evidence
from earnest.simulate import plant


@pytest.fixture(scope="module")
def comments(real):
    site = real("travel-2017")
    actions = site.actions.filter(action="comment").collect()
    return earnest.Community.from_clean({"actions": actions}, site.provenance)


@pytest.mark.parametrize("threshold", [17, 25, 40, 60])
def test_nothing_happens_at_unrewarded_comments(real, threshold):
    result = earnest.badge_influence(real("travel-2017"), action="comment", threshold=threshold)
    assert result.verdict == "inconclusive"
    assert (result.members["p_value"] < 0.05).mean() <= 0.07


def test_a_fictitious_streak_shows_nothing(comments):
    result = earnest.badge_influence(comments, action="comment", threshold=7, kind="streak")
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(
    "planting", [{"threshold": 17}, {"threshold": 10, "kind": "repeating", "shape": "sprint"}]
)
def test_an_effect_planted_in_real_comments_is_found(comments, planting):
    runs = [
        plant(comments, "comment", share=0.3, holders=300, seed=seed, **planting)
        for seed in range(5)
    ]
    assert sum(judge(run.community, "Planted")["effect"] for run in runs) >= 4


def test_deleted_comments_are_no_disagreement(real):
    result = earnest.badge_influence(real("travel-2017"), "Commentator")
    assert (result.holders, result.method) == (1445, "placebo")
    assert 0.8 < result.agreement < 1
    assert result.tested > 1000


def test_of_the_last_year_alone_only_newcomers_are_tested(comments):
    def result(actions):
        plain = earnest.Community(actions=actions.drop("amount").collect())
        return earnest.badge_influence(plain, action="comment", threshold=10)

    recent = pl.col("time") >= datetime(2016, 9, 1, tzinfo=UTC)
    year = result(comments.actions.filter(recent))
    veterans = comments.actions.filter(~recent).select("user").collect()
    reach = comments.actions.filter(recent).group_by("user").len().filter(pl.col("len") >= 10)
    among_all, among_tested = (
        members["user"].is_in(veterans["user"].implode()).mean()
        for members in (reach.collect(), year.members.filter(stage="holder"))
    )
    assert among_tested < among_all / 2
    assert year.tested >= 20
    assert result(comments.actions).uncounted == 0


def test_stack_overflow_edits_with_the_awards_moved_show_no_effect(real, monkeypatch):
    monkeypatch.setattr(evidence, "IMPUTATIONS", (8, 8))
    site, badge = real("stackoverflow-edits"), "Strunk & White"
    result = earnest.badge_influence(site, badge)
    assert result.tested > 6000
    assert result.share.low < 0.3
    assert result.share.high > 0.05
    assert earnest.badge_influence(moved_later(site, badge, 30), badge).verdict != "effect"
