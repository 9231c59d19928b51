"""Communities unlike the simulator's, given as plain frames, in which nothing is awarded for."""

import numpy as np
import polars as pl
import pytest

import earnest
from earnest.community.days import dates

MONDAY, DAYS = 18_267, 700


def world(users, *, size=None, first=None, rate=0.15, stay=1.0, weekdays_only=0.0):
    """Sittings at random, of 1 + Poisson(2) actions unless `size` or the `first` one's is given."""
    random = np.random.default_rng(0)
    joined = random.uniform(0, DAYS, users)
    lasts = np.minimum(random.exponential(400, users), DAYS - joined)
    user = np.repeat(
        np.arange(users), random.poisson(rate * random.lognormal(0, 0.7, users) * lasts)
    )
    day = joined[user] + random.random(len(user)) * lasts[user]
    sittings = pl.DataFrame({"user": user, "day": day}).sort("user", "day")
    nth = pl.int_range(1, pl.len() + 1).over("user")
    sittings = sittings.with_columns(nth=nth).filter(
        (pl.col("user") >= weekdays_only * users) | (pl.col("day") % 7 < 5),
        pl.col("nth") <= pl.Series(random.geometric(1 - stay + 1e-9, users)[user]),
    )
    sizes = np.full(len(sittings), size) if size else 1 + random.poisson(2, len(sittings))
    if first:
        sizes = np.where(sittings["nth"] == 1, 1 + random.poisson(first - 1, len(sizes)), sizes)
    sitting = np.repeat(np.arange(len(sizes)), sizes)
    return (
        sittings[sitting]
        .with_columns(sitting=sitting, wait=random.exponential(4 / 1440, len(sitting)))
        .with_columns(pl.col("day") + pl.col("wait").cum_sum().over("sitting"))
        .with_columns(ends=pl.col("day").max().over("sitting"))
        .sort("user", "day")
        .with_columns(nth=nth)
    )


def timed(rows, day=pl.col("day")):  # noqa: B008
    return rows.select("user", time=dates(rows.select(day).to_series().to_numpy() + MONDAY))


def judged(rows, threshold, *, awarded=None, deleted=0.0, kind="count", amount=None):
    actions = timed(rows).with_columns(action=pl.lit("act"))
    if amount is not None:
        actions = actions.with_columns(amount=amount)
    tables = {
        "actions": actions.filter(np.random.default_rng(1).random(len(rows)) >= deleted),
        "badges": pl.DataFrame(
            {"badge": "B", "action": "act", "threshold": threshold, "kind": kind}
        ),
    }
    if awarded is not None:
        tables["awards"] = timed(rows.filter(nth=threshold), awarded).with_columns(
            badge=pl.lit("B")
        )
    return earnest.badge_influence(earnest.Community(**tables), "B")


def assert_silent(result, tested=0.9):
    assert result.verdict in ("inconclusive", "no-effect")
    assert result.tested > tested * result.holders > 200


DAY = pl.col("day")
AWARDS = {
    "five hours early": DAY - 5 / 24,
    "half a minute early": DAY - 30 / 86_400,
    "by a weekly job": (DAY / 7).ceil() * 7 + 0.125,
    "when the sitting ends": pl.col("ends") + 0.01,
}


@pytest.mark.parametrize("deleted", [0.0, 0.15])
@pytest.mark.parametrize("when", AWARDS)
def test_awards_off_the_clock(when, deleted):
    assert_silent(judged(world(2000), 20, awarded=AWARDS[when], deleted=deleted))


def test_a_monthly_job():
    assert_silent(judged(world(2000), 20, awarded=(DAY / 30).ceil() * 30 + 0.125))


def test_a_history_that_begins_and_ends_with_a_sitting_biases_nothing():
    result = judged(world(10_000), 20)
    assert_silent(result)
    assert abs(result.details["tests"].filter(test="rate")["change"].item()) < 0.06


def test_a_long_first_sitting():
    result = judged(world(600, first=9), 10)
    assert result.verdict != "effect"
    assert result.exclusions["first sitting came near the threshold"] > 0.9 * result.holders


def test_lessons_of_a_fixed_size_are_not_quitting():
    assert_silent(judged(world(1500, size=10, stay=0.85), 30))


def test_a_sum_whose_large_amounts_end_sittings():
    rows = world(2500)
    amount = np.random.default_rng(2).lognormal(1, 0.7, len(rows))
    amount *= np.where(rows["day"] == rows["ends"], 4, 1)
    assert_silent(judged(rows, 200, kind="sum", amount=amount))


@pytest.mark.parametrize("days", [5, 6, 7])
def test_a_working_week_is_not_a_streak_kept_for_a_badge(days):
    assert_silent(judged(world(1500, size=1, rate=1.5, weekdays_only=0.7), days, kind="streak"))


def test_people_awarded_before_an_export_begins_are_no_disagreement():
    rows = world(3000).filter(DAY > 620)
    assert_silent(judged(rows, 30, awarded=DAY), tested=0.8)


def test_one_long_break_gives_back_what_was_brought_forward():
    rows = world(1000)
    opening = DAY.filter(pl.col("nth") == 60).first().over("user")
    hurries = (pl.col("user") % 3 == 0) & pl.col("nth").is_between(60, 80)
    rows = rows.with_columns(
        day=pl.when(hurries).then(opening + (DAY - opening) / 3).otherwise(DAY)
    )
    result = judged(rows, 80)
    assert result.verdict == "effect"
    assert abs(result.extra_actions.value) < 0.4 * (result.tested / 3 * 20 * 2 / 3)


def test_finishing_the_sitting_before_quitting_is_no_lift():
    rows = world(3000)
    earned = pl.col("ends").filter(pl.col("nth") == 80).first().over("user").fill_null(DAYS * 2)
    result = judged(rows.filter((pl.col("user") % 3 > 0) | (earned >= DAY)), 80)
    assert (result.verdict, result.direction) == ("effect", "chase")
    assert result.share.low < 1 / 3 < result.share.high + 0.05


def clockwork(gap):
    user, nth = np.divmod(np.arange(40 * 60), 60)
    return pl.DataFrame({"user": user, "day": user * 0.0137 + nth * gap})


def test_people_who_never_vary_are_not_flagged():
    assert judged(clockwork(0.3), 20).members["p_value"].min() > 0.5


def test_times_that_are_all_alike_are_refused():
    assert judged(clockwork(0), 20).cause == "times carry no pace"


def test_data_that_stop_at_the_award_are_refused():
    refused = judged(world(300).filter(pl.col("nth") <= 20), 20)
    assert refused.cause == "too little seen after the award"


def test_a_fractional_count_is_refused():
    community = earnest.Community(actions=timed(world(50)))
    assert "kind `sum`" in earnest.badge_influence(community, action="action", threshold=7.5).reason


def test_a_users_column_cannot_pass_for_an_internal_one():
    actions = timed(world(300))
    users = pl.DataFrame({"user": np.arange(300), "first_seen": 1.5, "last_seen": np.arange(300)})
    plain, more = (
        earnest.badge_influence(
            earnest.Community(actions=actions, **table), action="action", threshold=20
        )
        for table in ({}, {"users": users})
    )
    assert (plain.tested, plain.p_value) == (more.tested, more.p_value)
