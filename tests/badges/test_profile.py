from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from earnest import Community
from earnest.badges.events.log import EventLog
from earnest.badges.profile import profiles

START = datetime(2020, 1, 1, tzinfo=UTC)


def table(columns, *rows):
    timed = [(*row[:-1], START + timedelta(row[-1])) for row in rows]
    return pl.DataFrame(timed, schema=columns, orient="row")


ACTIONS = table(["user", "time"], ("a", 0), ("a", 800), ("b", 10), ("b", 50), ("c", 700), ("d", 5))
AWARDS = table(
    ["user", "badge", "time"],
    ("a", "Gold", 20),
    ("a", "Gold", 600),
    ("b", "Gold", 40.1),
    ("c", "Gold", 760),
    ("b", "Tin", 40.9),
    ("b", "Tin", 40.95),
    ("a", "Tin", 100),
)


def profiled(**tables):
    community = Community(**tables)
    return profiles(EventLog(community))


def test_every_figure_of_a_small_community():
    gold = profiled(actions=ACTIONS, awards=AWARDS)["Gold"]
    assert gold["overview"].row(0, named=True) == {
        "awards": 4,
        "holders": 3,
        "reach": 0.75,
        "first_award": START + timedelta(20),
        "last_award": START + timedelta(760),
        "trend": None,
        "recent_awards": 2,
        "earlier_awards": 0,
        "trend_days": 365,
        "median_days_to_earn": pytest.approx(30.1),
        "same_day_badge": "Tin",
        "same_day_share": pytest.approx(1 / 3),
        "still_active": 0.5,
        "ever_active": 1,
        "after_leaving": 0.25,
    }
    assert gold["monthly"].height == 25
    assert gold["monthly"].filter(pl.col("awards") > 0).rows() == [
        (date(2020, 1, 1), 1, 1),
        (date(2020, 2, 1), 1, 1),
        (date(2021, 8, 1), 1, 0),
        (date(2022, 1, 1), 1, 1),
    ]
    assert gold["time_to_earn"]["share"].to_list() == pytest.approx([0, 0, 1 / 3, 1, 1])
    assert gold["later_activity"]["holders"].to_list() == [3, 2, 2, 2]


def test_a_last_visit_tells_who_had_left_and_lurkers_count_as_inactive():
    awards = table(["user", "badge", "time"], ("b", "Gold", 200), ("e", "Gold", 30))
    visits = table(["user", "last_visit"], ("b", 300), ("e", 10))
    community = Community(actions=ACTIONS, awards=awards)
    community = Community.from_clean(community.tables | {"profiles": visits}, community.provenance)
    overview = profiles(EventLog(community))["Gold"]["overview"]
    assert overview["ever_active", "after_leaving"].row(0) == (0.5, 0.5)


def test_a_badge_that_nobody_holds_and_awards_with_no_actions():
    badges = pl.DataFrame({"badge": ["Lead"], "action": ["action"], "threshold": [9]})
    lead = profiled(actions=ACTIONS, awards=AWARDS, badges=badges)["Lead"]
    assert lead["overview"]["awards", "holders", "reach"].row(0) == (0, 0, 0)
    assert lead["monthly"].is_empty()
    tin = profiled(awards=AWARDS)["Tin"]["overview"]
    assert tin["holders", "still_active", "median_days_to_earn"].row(0) == (2, None, None)
    assert profiled(actions=ACTIONS) == {}


@pytest.mark.parametrize(("name", "commentators"), [("travel-2017", 1445), ("beer-2020.7z", 64)])
def test_every_real_badge_has_a_profile(real, name, commentators):
    community = real(name)
    found = profiles(EventLog(community))
    awarded = community.awards.group_by("badge").len().collect()
    assert {badge: found[badge]["overview"]["awards"].item() for badge in awarded["badge"]} == dict(
        awarded.rows()
    )
    assert found["Commentator"]["overview"]["holders"].item() == commentators
