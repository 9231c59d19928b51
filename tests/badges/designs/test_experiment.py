from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.designs_accuracy import ARMS, fitted, holdout, measure
from benchmarks.experiment_accuracy import changed, read_weekly, weekly_exports
from earnest import Community, InputError, all_badges, analyse, badge_influence
from earnest.simulate import simulate_community

START = datetime(2024, 1, 1, tzinfo=UTC)


def simulated(**more):
    return simulate_community(**ARMS | more).community


def analysed(community):
    return fitted(holdout, community)


def test_heavy_tails_are_no_effect():
    found = measure(holdout, ARMS | {"users": 800}, runs=30)
    assert found["tested"] >= 29
    assert found["effect"] <= 4 / 30


def test_a_planted_chase_is_found_at_about_its_size():
    found = measure(holdout, ARMS | {"share": 0.6, "users": 6000}, runs=5)
    assert found["effect"] == 1
    assert found["extra"] == pytest.approx(found["true"], rel=0.25)


def test_quitting_is_a_fall():
    result = analysed(simulated(share=1, shape="quit"))
    assert (result.verdict, result.direction) == ("effect", "fall")
    assert result.rate_ratio.high < 1
    assert result.curve["observed"][-1] < result.curve["low"][-1]


def test_the_holdout_comes_first_with_the_placebo_beside_it():
    result = badge_influence(simulated(share=0.6), "Badge")
    assert [result.method, *(each.method for each in result.beside)] == ["holdout", "placebo"]


def test_it_applies_only_to_a_badge_that_the_holdout_was_denied():
    open_to_all = simulated(holdout=0)
    arms = simulated().users
    assert analysed(open_to_all) is None
    assert analysed(changed(open_to_all, users=arms)) is None


def test_members_who_slipped_through_stay_in_their_arm():
    community = simulated()
    held = community.users.filter(arm="holdout").join(community.actions, on="user").unique("user")
    leaks = held.sort("user").head(3).select("user", pl.lit("Badge").alias("badge"), "time")
    result = analysed(changed(community, awards=pl.concat([community.awards, leaks]).collect()))
    assert result.rate_ratio == analysed(community).rate_ratio
    assert result.exclusions == {"not in the treated arm": 3}
    assert any("3 of the holdout group got the badge" in note for note in result.notes)


def test_arms_that_were_not_dealt_by_lot_are_refused():
    community = simulated(holdout=0)
    older = pl.col("joined") < pl.col("joined").median()
    users = community.users.with_columns(arm=pl.when(older).then(pl.lit("holdout")))
    awards = community.awards.join(users.filter(arm="holdout"), on="user", how="anti")
    result = analysed(changed(community, users=users, awards=awards))
    assert (result.verdict, result.cause) == ("untestable", "arms not random")


def test_a_tiny_arm_is_untestable():
    result = analysed(simulated(users=300, holdout=0.03))
    assert result.verdict == "untestable"
    assert "needs 20 in each arm" in result.reason


def tables(members=4000, staying=(0.2, 0.2), split=None, over=0, days=100, uptake=1.0, seed=0):
    """Members enter `over` so many days. Each visits 0 to 5 times in the first week, and with their
    arm's chance of `staying` once on a day from 30 to 90. Only those who take it up are moved."""
    random = np.random.default_rng(seed)
    arm = random.choice(len(staying), members, p=split)
    entry, takes = random.uniform(0, over, members), random.random(members) < uptake
    stays = random.random(members) < np.array(staying)[arm * takes]
    early = np.repeat(np.arange(members), random.integers(0, 6, members))
    user = np.concatenate([early, np.flatnonzero(stays)])
    waits = np.concatenate([random.uniform(0, 7, len(early)), random.uniform(30, 90, stays.sum())])

    def at(days):
        return pl.Series((START.timestamp() + 86_400 * days) * 1e6).cast(pl.Datetime("us", "UTC"))

    names = np.array(["control", "gold", "silver"] if len(staying) > 2 else ["control", "treated"])
    users = pl.DataFrame({"user": range(members), "arm": names[arm], "entered": at(entry)})
    actions = pl.DataFrame({"user": user, "time": at(entry[user] + waits), "action": "visit"})
    awards = users.filter(takes & (arm > 0)).select("user", badge=pl.lit("Gift"), time="entered")
    end = START + timedelta(days)
    return {
        "users": users.with_columns(end=end),
        "actions": actions.filter(pl.col("time") < end),
        "awards": awards.filter(pl.col("time") < end),
        "badges": pl.DataFrame({"badge": ["Gift"], "kind": "manual"}),
    }


def read(given, **options):
    return badge_influence(Community(**given), "Gift", **options)


def without(given, lost):
    gone = given["users"].filter(lost).select("user")
    kept = ("users", "actions", "awards")
    return given | {name: given[name].join(gone, on="user", how="anti") for name in kept}


def test_a_manual_badge_is_read_for_retention_and_for_those_who_got_it():
    given = tables(8000, (0.2, 0.4), uptake=0.5)
    result = read(given)
    offer, award = result.effect("retention"), result.effect("retention_if_awarded")
    assert (result.method, result.verdict, result.direction) == ("holdout", "effect", "rise")
    assert 0 < offer.low < 0.1 < offer.high < award.low < 0.2 < award.high
    assert (offer.baseline, award.baseline) == pytest.approx((0.2, 0.2), abs=0.03)
    assert award.people == len(given["awards"]) == result.tested
    assert result.effect("return").baseline == pytest.approx(5 / 6, abs=0.02)
    assert "active on days 30 to 90" in result.reason


def test_members_who_entered_lately_do_not_count_as_lost():
    retention = read(tables(20_000, (0.3, 0.4), over=170, days=170)).effect("retention")
    assert retention.people == pytest.approx(20_000 * 140 / 170, rel=0.02)
    assert (retention.baseline, retention.estimate) == pytest.approx((0.3, 0.1), abs=0.02)


def test_an_early_reading_says_what_it_cannot_see_yet():
    result = read(tables(days=20))
    assert result.verdict == "inconclusive"
    assert result.effect("retention") is None
    assert {"It is too early to measure retention."} < set(result.notes)
    assert "So far, return covers only days 0 to 20 after entering." in result.notes


def test_an_end_that_is_yet_to_come_is_not_taken_as_observed():
    given = tables(days=20)
    given["users"] = given["users"].with_columns(end=datetime.now(UTC) + timedelta(400))
    assert read(given).effect("retention") is None


def test_only_a_final_reading_has_the_narrow_interval():
    def width(given, **options):
        effect = read(given, **options).effect("return")
        return (effect.high - effect.estimate) / effect.std_error

    staggered = tables(over=60)
    assert min(width(tables(days=20)), width(staggered), width(tables(), weeks=20)) > 3.2
    assert [width(tables()), width(staggered, weeks=13)] == pytest.approx([2.24] * 2, abs=0.01)


def test_nothing_after_the_planned_end_changes_the_result():
    given = tables(staying=(0.2, 0.3), over=60, days=160)
    ended = read(given | {"users": given["users"].drop("end")}, weeks=13)
    late = given["users"].filter(arm="control").with_columns(time=START + timedelta(95))
    rolled_out = late.select("user", badge=pl.lit("Gift"), time="time")
    given["awards"] = pl.concat([given["awards"], rolled_out])
    assert read(given, weeks=13).effects.filter(design="holdout").equals(ended.effects)
    assert fitted(holdout, Community(**given), "Gift").cause == "the holdout got it too"


def test_no_effect_takes_an_experiment_large_enough_to_rule_one_out():
    assert read(tables()).verdict == "inconclusive"
    result = read(tables(60_000))
    assert result.verdict == "no-effect"
    assert "points at most" in result.reason
    assert read(tables(60_000, days=60)).verdict == "inconclusive"


def test_each_of_several_arms_has_its_own_effect(tmp_path):
    site = Community(**tables(6000, (0.3, 0.4, 0.2)))
    found = analyse(site)
    result = found["Gift"]
    gold, silver = result.effect("retention:gold"), result.effect("retention:silver")
    assert result.verdict == "effect"
    assert silver.low < -0.1 < silver.high < 0 < gold.low < 0.1 < gold.high
    assert sum(each.weight for each in result.found.effects) <= 1
    found.write(tmp_path, pseudonyms=True)
    assert pl.read_csv(tmp_path / "details_arms.csv")["arm"][1] == "gold"
    assert "weigh the figures" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_arm_that_never_got_the_badge_is_not_taken_as_offered_it():
    given = tables(6000, (0.3, 0.4, 0.3))
    gold = given["users"].filter(arm="gold")
    result = read(given | {"awards": given["awards"].join(gold, on="user", how="semi")})
    assert result.details["arms"]["arm"].to_list() == ["holdout", "gold"]
    assert result.effect("retention").estimate == pytest.approx(0.1, abs=0.03)
    assert "Arms left out, as they did not get it either: 1." in result.notes


def test_the_rewarded_action_stands_beside_all_actions():
    given = tables()
    busy = given["users"].filter(pl.col("user") % 10 < 2 + (pl.col("arm") == "treated"))
    posts = busy.select("user", time=START + timedelta(40, 1), action=pl.lit("post"))
    given["actions"] = pl.concat([given["actions"], posts])
    given["badges"] = given["badges"].with_columns(action=pl.lit("post"))
    result = read(given)
    for outcome in ("actions", "rewarded_retention"):
        effect = result.effect(outcome)
        assert (effect.baseline, effect.estimate) == pytest.approx((0.2, 0.1), abs=0.03)
    assert result.effect("all_actions").baseline == pytest.approx(2.9, abs=0.1)


def test_a_logged_award_is_no_activity():
    given = tables()
    seen = given["awards"].select("user", time=START + timedelta(40, 1), action=pl.lit("notified"))
    result = read(given | {"actions": pl.concat([given["actions"], seen])})
    assert result.effects.equals(read(given).effects)
    assert any("'notified'" in note for note in result.notes)


def test_a_rare_badge_is_not_credited_with_the_effect_of_another():
    given = tables(staying=(0.2, 0.4))
    rare = given["awards"].head(3).with_columns(badge=pl.lit("Rare"))
    rules = pl.DataFrame({"badge": ["Gift", "Rare"], "kind": "manual"})
    found = all_badges(
        Community(**given | {"awards": pl.concat([given["awards"], rare]), "badges": rules})
    )
    assert [each.method == "holdout" for each in found] == [True, False]


@pytest.mark.parametrize(
    ("split", "words"),
    [(None, "as in --split 50:50"), ("50:50", "a split of 50:50 does not give by chance")],
)
@pytest.mark.parametrize("most", [0, 1])  # the second leaves what looks like 40:60
def test_light_users_lost_from_one_arm_give_no_verdict(split, words, most):
    given = tables(8000)
    busy = given["actions"].group_by("user").len().filter(pl.col("len") > most)["user"]
    lost = (pl.col("arm") == "control") & ~pl.col("user").is_in(busy.implode())
    result = read(without(given, lost), split=split)
    assert (result.verdict, result.cause) == ("untestable", "uneven arms")
    assert words in result.reason
    assert "missing from 'holdout', and they are light users" in result.reason


def test_a_week_in_which_one_arm_was_not_recorded_is_named():
    week = pl.col("entered").is_between(START + timedelta(14), START + timedelta(21))
    result = read(without(tables(over=35), week & (pl.col("arm") == "treated")), split=(1, 1))
    assert "'treated', above all of those who entered in the week from 2024-01-15" in result.reason


def test_an_unusual_split_is_asked_for_and_then_believed():
    given = tables(20_000, split=(0.45, 0.55))
    assert read(given).cause == "uneven arms"
    assert {read(given, split=each).cause for each in ("45:55", "55%:45%", (0.9, 1.1))} == {None}
    assert "one part for each arm" in read(given, split="1:1:1").reason
    assert read(tables(split=(0.1, 0.9))).cause is None


@pytest.mark.parametrize("split", ["50", "50:0", "a:b", "1:nan", "1:inf", "-1:2", "1:1e9", ""])
def test_a_split_that_is_none_is_refused(split):
    with pytest.raises(InputError, match="split must give each arm's part"):
        read(tables(50), split=split)


def test_an_arm_that_was_observed_for_less_long_gives_no_verdict():
    given = tables()
    cut = pl.when(arm="control").then(pl.lit(START + timedelta(50))).otherwise("end")
    result = read(given | {"users": given["users"].with_columns(end=cut)})
    assert result.cause == "arms observed unequally"


def test_no_weaker_design_gives_the_verdict_for_a_broken_experiment():
    result = badge_influence(simulated(share=0.6), "Badge", split="20:80")
    assert (result.verdict, result.cause) == ("untestable", "uneven arms")
    assert [each.method for each in result.beside] == ["placebo"]


def test_weekly_readings_raise_no_false_alarms_where_fixed_tests_would():
    site = simulate_community(users=1500, days=400, rate=0.05).community
    exports, users = weekly_exports(site, {"kind": pl.lit("manual")})
    found = read_weekly(exports, users, runs=20)
    assert found["readings"] > 25
    assert found["effect"] <= 1 / 20 < found["naive"]


def test_thanking_brings_wikipedians_back_and_they_thank_others(real):
    result = badge_influence(real("wikipedia-thanks"), "Thanked")
    thanking = result.details["by_action"].filter(action="thank", outcome="return").to_dicts()[0]
    assert result.verdict == "effect"
    assert result.effect("return").estimate == pytest.approx((2038 - 1878) / 7779, abs=0.002)
    assert thanking["difference"] == pytest.approx((270 - 224) / 7779, abs=0.001)
    assert "did 'thank'" in result.reason
