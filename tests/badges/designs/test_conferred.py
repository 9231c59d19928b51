"""The vote and arrival designs, on worlds built to fool them and on a real site."""

import numpy as np
import polars as pl
import pytest

import earnest
from benchmarks import conferred_worlds as worlds
from benchmarks.conferred_worlds import BADGE
from earnest.badges.designs.conferred.neighbours import Pool
from earnest.badges.events.log import EventLog
from earnest.badges.events.scores import climbs
from earnest.badges.outcomes.moments import Moments


def judged(site, badge=BADGE, **options):
    return earnest.badge_influence(site, badge, **options)


def changed(site, **tables):
    return earnest.Community.from_clean(site.tables | tables, site.provenance)


@pytest.fixture(scope="module")
def voted():
    return worlds.voted(0)


@pytest.fixture(scope="module")
def arrived():
    return worlds.arrived(worlds.at_random, 0)


def test_a_vote_counts_only_if_it_makes_a_new_best():
    days = ["2020-01-01", "2020-01-01", "2020-01-09", "2020-01-10", "2020-01-20"]
    site = earnest.Community(
        posts=pl.DataFrame({"post": [1], "user": [1], "time": ["2019-12-31"]}),
        votes=pl.DataFrame({"post": [1] * 5, "time": days, "amount": [1, 1, -1, 1, 1]}),
    )
    rows = climbs(EventLog(site)).select("level", "best", "rested").rows()
    assert rows == [(1, 2, 1), (None, 2, 8), (None, 2, 1), (3, 3, 10)]


def test_history_knows_nothing_of_the_future(arrived):
    cut = arrived.actions.select(pl.col("time").quantile(0.5)).collect().item()
    users = np.arange(len(EventLog(arrived).roster))
    whole, early = (
        Moments(
            activity=EventLog(site).activity,
            rewarded=None,
            users=users,
            times=np.full(len(users), cut.timestamp() / 86_400 - 1),
        ).history()
        for site in (
            changed(arrived, users=EventLog(arrived).roster.users.to_frame()),
            changed(
                arrived,
                users=EventLog(arrived).roster.users.to_frame(),
                actions=arrived.actions.filter(pl.col("time") < cut),
            ),
        )
    )
    np.testing.assert_allclose(whole, early, atol=1e-6)


def test_the_nearest_members_are_those_of_a_full_search():
    rows = worlds.acts(1, users=150)
    activity = EventLog(worlds.community(rows, rows.head(1))).activity
    moment = float(np.median(activity.times)) + 0.01
    records = {}
    for user, own in enumerate(np.split(activity.times, activity.offsets[1:-1])):
        if len(ages := moment - own[own < moment]):
            counts = [len(ages), np.sum(ages <= 90)]
            records[user] = np.log1p([ages.min(), ages.max(), *counts, *counts])
    users = np.array([*records])
    found = Pool.of(activity).nearest(activity, activity, users, np.full(len(users), moment))
    for user, nearest in zip(users, found, strict=True):
        order = sorted(records, key=lambda other: np.sum((records[other] - records[user]) ** 2))
        assert nearest[:4].tolist() == order[1:5]


class TestVote:
    def test_popular_posts_by_busy_authors_are_no_effect(self, voted):
        result = judged(voted)
        assert (result.method, result.verdict) == ("vote", "inconclusive")
        assert result.effect("return").low < 0 < result.effect("return").high
        assert f"{result.found.covered:,} of its {result.found.awards:,} awards" in result.reason

    def test_a_planted_return_is_found_and_sized_for_one_award(self, voted):
        result = judged(worlds.answered(voted, BADGE, 0.3, seed=0))
        woken = result.effect("woken")
        assert (result.verdict, result.direction) == ("effect", "rise")
        assert woken.low < 0.3 * (1 - woken.baseline) < woken.high

    def test_votes_that_authors_sought_are_declined(self):
        assert judged(worlds.voted(0, courted=1)).cause == "holders differed before the award"

    @pytest.mark.parametrize("how", [{"courted": 0.2}, {"courted": 0.3, "keen": True}], ids=str)
    def test_where_some_sought_the_vote_only_idle_authors_are_compared(self, how):
        result = judged(worlds.voted(0, **how))
        back = result.effect("return")
        assert "by authors idle that week" in result.reason
        assert result.verdict == "inconclusive"
        assert back.low < 0 < back.high
        assert back.placebo_error > result.found.lead / 2

    def test_actions_are_for_one_award_even_where_authors_get_many(self, voted):
        before, after = (
            judged(site, horizon=2).effect("actions").estimate
            for site in (voted, worlds.answered(voted, BADGE, 1, 0, action="post", within=1))
        )
        assert after - before == pytest.approx(1, abs=0.15)

    def test_a_wrong_score_gets_no_estimate(self, voted):
        wrong = changed(voted, badges=voted.badges.with_columns(threshold=16.0))
        assert judged(wrong).verdict == "untestable"

    def test_awards_that_are_missing_or_dated_by_their_post_are_rebuilt(self, voted):
        backdated = voted.posts.head(500).select("user", "time", badge=pl.lit(BADGE))
        missing, dated = (judged(changed(voted, awards=a)) for a in (backdated.clear(), backdated))
        assert missing.found.jump > 0.8
        assert missing.effect("return") == dated.effect("return")

    def test_without_votes_it_asks_for_them(self, voted):
        assert "`votes`" in judged(changed(voted, votes=voted.votes.clear())).reason


class TestArrival:
    @pytest.mark.parametrize("giving", worlds.DECLARED, ids=lambda each: each.__name__)
    def test_no_way_of_choosing_holders_passes_for_an_effect(self, giving):
        verdicts = [judged(worlds.arrived(giving, seed)).verdict for seed in (10, 11, 12)]
        assert verdicts.count("effect") <= 1
        assert verdicts.count("untestable") < 3 or giving is worlds.while_still_there

    @pytest.mark.parametrize("giving", worlds.UNDECLARED, ids=lambda each: each.__name__)
    def test_an_award_for_something_unrecorded_is_declined(self, giving):
        assert judged(worlds.arrived(giving, 0)).cause == "holders differed before the award"

    def test_a_planted_return_is_found_and_sized(self, arrived):
        result = judged(worlds.answered(arrived, BADGE, 0.2, seed=0))
        back = result.effect("return")
        assert (result.method, result.verdict, result.direction) == ("arrival", "effect", "rise")
        assert back.low < 0.2 * (1 - back.baseline) < back.high

    def test_a_lasting_lift_is_not_taken_for_a_difference_of_kind(self, arrived):
        site = arrived
        for seed in range(6):
            site = worlds.answered(site, BADGE, 0.5, seed, within=300)
        assert judged(site).verdict == "effect"

    def test_dates_alone_serve(self, arrived):
        site = worlds.answered(arrived, BADGE, 0.2, seed=0)
        day = pl.col("time").dt.truncate("1d")
        dated = changed(
            site, actions=site.actions.with_columns(day), awards=site.awards.with_columns(day)
        )
        assert judged(dated).verdict == "effect"

    def test_no_member_has_more_than_a_twentieth_of_the_awards_compared(self):
        result = judged(worlds.arrived(worlds.mostly_to_one, 0))
        assert result.found.most_each <= result.found.covered / 15 < result.found.awards / 30
        assert f"at most {result.found.most_each} for each member" in result.reason

    def test_prompted_awards_are_left_out_and_that_is_said(self):
        result = judged(worlds.arrived(worlds.often_prompted, 0))
        assert "60 days or more after the member's last “comment”" in result.reason
        assert result.exclusions["no award of the kind that the estimates cover"] > 100


@pytest.fixture
def travel(real):
    return real("travel-2017")


class TestTravel:
    @pytest.mark.parametrize(
        ("badge", "share", "siblings"),
        [
            ("Nice Answer", 0.12, ["Enlightened", "Good Answer"]),
            ("Notable Question", 0.05, ["Famous Question"]),
        ],
    )
    def test_a_planted_effect_shows_for_its_badge_alone(self, travel, badge, share, siblings):
        found = earnest.all_badges(worlds.answered(travel, badge, share, 0), [badge, *siblings])
        assert [each.badge for each in found if each.verdict == "effect"] == [badge]

    def test_teacher_is_not_told_from_the_first_upvote(self, travel):
        result = judged(worlds.answered(travel, "Teacher", 0.5, 0), "Teacher")
        assert result.effect("return").low > 0
        assert result.verdict == "inconclusive"
        assert "cannot be told from it" in result.reason

    @pytest.mark.parametrize("badge", ["Supporter", "Informed", "Constituent", "Critic"])
    def test_a_members_own_doing_is_declined_with_its_rule_hidden(self, travel, badge):
        hidden = changed(travel, badges=travel.badges.clear())
        assert judged(hidden, badge).verdict == "untestable"

    def test_self_learner_is_tested_on_answers_to_ones_own_question(self, travel):
        result = judged(worlds.answered(travel, "Self-Learner", 0.8, 0), "Self-Learner")
        assert (result.method, result.verdict, result.found.score) == ("vote", "effect", 3)

    def test_yearling_is_tested_on_anniversaries(self, travel):
        assert "on the anniversary itself" in judged(travel, "Yearling").reason


def test_a_badge_whose_posts_seldom_score_higher_has_an_estimate(real):
    back = judged(real("beer-2020.7z"), "Revival").effect("return")
    assert -1 <= back.low < back.high <= 1


def test_a_badge_that_is_given_once_covers_one_award_for_each_holder(real):
    result = judged(real("beer-2020.7z"), "Teacher")
    assert result.found.covered == result.tested


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_a_giver_who_knows_who_is_still_about_makes_no_effect_on_a_small_site(seed):
    community = worlds.arrived(worlds.while_still_there, seed, users=1500)
    assert earnest.badge_influence(community, "Badge").verdict != "effect"
