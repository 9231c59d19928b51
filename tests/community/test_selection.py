import json
from datetime import UTC, date, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from earnest import Community, InputError


def day(number, hour=0):
    return datetime(2024, 1, number, hour, tzinfo=UTC)


@pytest.fixture(scope="module")
def community():
    return Community(
        actions=pl.DataFrame(
            {"user": [1, 1, 2, 3, 4], "time": [day(1), day(20, 18), day(2), day(15), day(25)]}
        ),
        awards=pl.DataFrame({"user": [1, 2, 4], "badge": "B", "time": [day(20), day(2), day(25)]}),
        users=pl.DataFrame(
            {
                "user": [2, 3, 4],
                "start": [day(2), None, None],
                "end": [day(5), day(30), None],
                "joined": [day(1), day(14), day(24)],
                "country": ["FR", "Korea, South", None],
                "age": [30, 40, 50],
            }
        ),
        posts=pl.DataFrame(
            {
                "post": ["q", "a", "other"],
                "user": [1, 2, 1],
                "time": [day(1), day(2), day(20, 18)],
                "text": "words",
                "parent": [None, "q", None],
            }
        ),
        votes=pl.DataFrame(
            {"post": ["q", "a", "a", "gone"], "time": [day(n) for n in (1, 3, 21, 4)]}
        ),
    )


def users(frame):
    return set(frame.collect()["user"])


def test_excluded_users_are_in_no_table(community):
    rest = community.select(exclude=[1, 4.0, "nobody"])
    named = [table for name, table in rest.tables.items() if name not in ("badges", "votes")]
    assert set().union(*map(users, named)) == {"2", "3", None}
    assert "1 of the users to exclude" in rest.provenance.notes[-1]


@pytest.mark.parametrize(
    ("chosen", "days"),
    [
        ({"exclude": 1}, [3, 4, 21]),
        ({"exclude": 2}, [1, 4]),
        ({"segment": "country=FR"}, [3, 21]),
        ({"until": "2024-01-04"}, [1, 3, 4]),
        ({"since": "2024-01-04"}, [1, 3, 4, 21]),
    ],
)
def test_votes_go_with_their_post_and_earlier_ones_still_count(community, chosen, days):
    assert sorted(community.select(**chosen).votes.collect()["time"].dt.day()) == days


def test_an_excluded_question_still_dates_its_answers(community):
    posts = community.select(exclude=1).posts.select("post", "user", "time", "text").collect()
    assert set(posts.rows()) == {("a", "2", day(2), "words"), ("q", None, day(1), None)}


def test_since_moves_the_start_and_keeps_the_history(community):
    recent = community.select(since="2024-01-10")
    starts = dict(recent.users.select("user", "start").collect().rows())
    assert starts == {"1": day(10), "2": day(5), "3": None, "4": None}
    for table in ("actions", "awards", "posts"):
        assert_frame_equal(recent.tables[table], community.tables[table])
    assert (community.since, recent.since) == (None, day(10))


@pytest.mark.parametrize("until", ["2024-01-20", "20 Jan 2024", date(2024, 1, 20), day(20, 18)])
def test_until_includes_its_day_and_drops_what_came_later(community, until):
    early = community.select(until=until)
    assert early.actions.collect()["time"].max() == day(20, 18)
    assert users(early.awards) == {"1", "2"}
    ends = early.users.select("user", pl.col("end").dt.day()).collect()
    assert dict(ends.rows()) == {"2": 5, "3": 20}


@pytest.mark.parametrize(
    ("segment", "members"),
    [
        ("Country = fr", {"2"}),
        ("country=Korea, South", {"3"}),
        ("country!=FR", {"3"}),
        ("age=30,50", {"2", "4"}),
        (["age>30", "joined<2024-01-20"], {"3"}),
        ({"age": [30, 40], "country": "FR"}, {"2"}),
    ],
)
def test_segments(community, segment, members):
    assert users(community.select(segment=segment).actions) == members


def test_the_record_of_a_selection_repeats_it(community):
    chosen = community.select(exclude=[3], since=day(2), until="2024-01-26", segment={"age": 30})
    (record,) = json.loads(json.dumps(chosen.provenance.selections))
    for table, frame in community.select(**record).tables.items():
        assert_frame_equal(frame, chosen.tables[table], check_row_order=False)
    assert repr(chosen).startswith("Selection from data frames: 1 action,")


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"exclude": "ada"}, "no user 'ada' to exclude"),
        ({"since": "01/02/2024"}, "'01/02/2024' is not a plain date"),
        ({"until": "2024"}, "'2024' is not a plain date"),
        ({"since": "2024-01-09", "until": "2024-01-08"}, "starts on 2024-01-09, after it ends"),
        ({"since": "2025-01-01"}, "the data run from 2024-01-01 to 2024-01-25"),
        ({"segment": "french"}, "not a segment"),
        ({"segment": "contry=FR"}, "Did you mean 'country'"),
        ({"segment": "country=DE"}, "No user is in the segment 'country=DE'"),
        ({"segment": "country>FR"}, "holds text"),
        ({"segment": "age>old"}, "holds numbers"),
    ],
)
def test_bad_selections(community, selection, message):
    with pytest.raises(InputError, match=message):
        community.select(**selection)
