"""One log of events: its awards, its posts, and what is said when it cannot be read."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

from earnest import Community, InputError, inspect
from earnest.cleaning import repeats
from earnest.cleaning.logs.awards import sounds_like_award
from earnest.provenance import RowCount


def log(*awards, event="Badge Earned"):
    """Eight comments by two members, and then an award with each of these properties."""
    rows = [(f"u{n % 2}", "comment", {"name": "Hi", "points": n}) for n in range(8)]
    rows += [(f"u{n % 2}", event, each) for n, each in enumerate(awards)]
    return pl.DataFrame(
        {"user": user, "time": f"2024-01-{day:02}", "event": name, "props": json.dumps(props)}
        for day, (user, name, props) in enumerate(rows, 1)
    )


def awards_of(community):
    return community.awards.select("user", "badge").collect().rows()


GOLD = log({"badge": "Gold"}, {"badge": "gold "})


def test_awards_leave_the_actions_and_each_row_is_counted_once():
    frame = log({"badge": "Gold"}, {"badge": "gold "}, {})
    community = Community(actions=frame, award_event="badge_earned")
    assert awards_of(community) == [("u0", "Gold"), ("u1", "Gold")]
    assert community.names("actions", "action") == ["comment"]
    rows = {"actions": RowCount(8), "awards": RowCount(3, {"no badge": 1})}
    assert community.provenance.rows == rows


@pytest.mark.parametrize(
    "properties",
    [
        {"badge_id": 3, "badgeName": "Gold"},
        {"badge": {"id": 3, "name": "Gold"}},
        {"achievement": "Gold"},
        {"name": "Gold"},
        {"abzeichen": "Gold", "points": 5},
    ],
)
def test_the_field_that_names_the_badge_is_found(properties):
    community = Community(actions=log(properties, properties), award_event="Badge Earned")
    assert community.names("awards", "badge") == ["Gold"]


def test_events_can_be_badges_themselves():
    frame = pl.concat([log({}, event="Gold"), log({}, event="Silver").tail(1)])
    for rows, columns in [(frame.drop("props"), {}), (frame, {"badge": ""})]:
        community = Community(actions=rows, award_event=["gold", "silver"], columns=columns)
        assert awards_of(community) == [("u0", "Gold"), ("u0", "Silver")]


def test_each_kind_of_award_can_name_its_badge_in_its_own_way():
    frame = pl.concat([GOLD, log({"achievement": "Explorer"}, event="Trophy Won").tail(1)])
    assert "'badge=props.badge|props.achievement'" in inspect(Community(actions=frame)).next_command
    both = Community(actions=frame, award_event=["Badge Earned", "Trophy Won"])
    assert both.names("awards", "badge") == ["Explorer", "Gold"]
    notes = Community(actions=frame, award_event="Badge Earned").provenance.notes
    assert any("'Trophy Won' look like awards too" in note for note in notes)


def test_an_award_can_have_its_own_user_and_time():
    frame = log({"badge": "Gold", "to": 7, "on": "2024-01-03"})
    columns = {"awards.user": "props.to", "awards.time": "props.on"}
    awards = Community(actions=frame, award_event="Badge Earned", columns=columns).awards
    assert awards.collect().rows() == [("7", "Gold", datetime(2024, 1, 3, tzinfo=UTC))]


def test_a_table_of_awards_stands():
    awards = pl.DataFrame({"user": "u1", "badge": "Own", "time": "2024-01-09"})
    for options in ({}, {"award_event": "Badge Earned"}):
        community = Community(actions=GOLD, awards=awards, **options)
        assert (awards_of(community), community.sizes()["actions"]) == ([("u1", "Own")], 8)


def test_likely_awards_are_no_actions_unless_the_user_says_so():
    community = Community(actions=GOLD)
    assert community.provenance.rows["actions"] == RowCount(10, {"likely award": 2})
    advice = "--award-event 'Badge Earned' --column badge=props.badge"
    assert any(advice in note for note in community.provenance.notes)
    rule = pl.DataFrame({"badge": "Collector", "action": "badge earned", "threshold": 2})
    for options in ({"award_event": ""}, {"badges": rule}):
        assert Community(actions=GOLD, **options).sizes()["actions"] == 10


def test_an_event_of_any_name_that_carries_a_badge_is_pointed_out():
    community = Community(actions=log({"badge": "Gold"}, {"badge": "Gold"}, event="Erfolg"))
    assert "--award-event Erfolg --column badge=props.badge" in inspect(community).next_command
    seen = Community(actions=log({"badge": "Gold"}, event="Badge Viewed"))
    assert inspect(seen).next_command is None


def test_names_of_awards():
    awards = "badge,Badge Earned,badgeAwarded,user.badge.granted,unlock_achievement,award_badge,"
    awards += r"\core\event\badge_awarded,http://id.tincanapi.com/verb/earned,Earned a Trophy"
    others = "badge_viewed,points_earned,earn_virtual_currency,give_award,unlock,received,comment,"
    others += r"\core\event\badge_revoked,Earned Badge Shared,issue,award_page,badge_created"
    assert all(map(sounds_like_award, awards.split(",")))
    assert not any(map(sounds_like_award, others.split(",")))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (GOLD, {"award_event": "Badge Erned"}, "no award event .* Did you mean 'Badge Earned'"),
        (GOLD, {"columns": {"badge": "props.bagde"}}, "'props.bagde'. Did you mean 'props.badge'"),
        (GOLD, {"columns": {"amount": "props.pionts"}}, "Did you mean 'props.points'"),
        (GOLD, {"columns": {"user": "prop.name"}}, "no header 'prop.name'. Did you mean 'props.n"),
        (GOLD, {"columns": {"badge": "props"}}, "row 8.*a record.*awards.badge=props.badge\\."),
        (GOLD, {"award_event": None, "columns": {"badge": "props.badge"}}, "--award-event NAME"),
        (GOLD.drop("event"), {}, "no column for 'action'.*--column action=HEADER"),
        (log(*[{"a": "Gold", "b": "Web"}] * 2), {}, "which field.*'props.a', 'props.b'"),
        (
            log({"badge": "A", "on": "2024-01-01"}, {"badge": "A", "on": "soon"}),
            {"columns": {"awards.time": "props.on"}},
            "row 9, column 'props.on': 'soon' is not a date",
        ),
    ],
)
def test_refusals_name_the_next_step(frame, options, message):
    with pytest.raises(InputError, match=message):
        Community(actions=frame, **{"award_event": "Badge Earned"} | options)


@pytest.mark.parametrize(
    ("columns", "helps"),
    [
        ({"time": ["soon", "2024-01-02"]}, True),
        ({"time": ["soon", "later"]}, False),
        ({"time": ["soon", None]}, False),
        ({"time": ["soon", "2024-01-02"], "user": ["a", None]}, False),
        ({"time": ["soon", "2024-01-02"], "count": ["1", "two"]}, False),
        ({"user": ['{"id": 1}', "b"]}, True),
        ({"user": ['{"id": 1}', '{"id": 2}']}, False),
        ({"count": [-1, 2]}, True),
        ({"count": [-1, -2]}, False),
    ],
)
def test_skipping_is_suggested_only_where_rows_would_be_left(columns, helps):
    frame = pl.DataFrame({"user": ["a", "b"], "time": "2024-01-01"} | columns)
    with pytest.raises(InputError) as refusal:
        Community(actions=frame)
    assert ("--skip-bad-rows" in str(refusal.value)) == helps


def test_skipping_is_suggested_for_posts_with_no_ids():
    with pytest.raises(InputError, match="--skip-bad-rows"):
        Community(posts=pl.DataFrame({"user": "a", "time": ["soon", "2024-01-02"]}))


def test_repeats_are_found_in_several_passes(monkeypatch):
    monkeypatch.setattr(repeats, "_AT_ONCE", 5)
    frame = GOLD.with_row_index("event_id")
    rows = Community(actions=pl.concat([frame, frame]), award_event="Badge Earned").provenance.rows
    assert [each.skipped for each in rows.values()] == [{"repeated id": 8}, {"repeated id": 2}]


def test_posts_with_no_ids_are_numbered_whatever_their_order():
    times = ["2024-01-02", "2024-01-01", "2024-01-01", "2024-01-01", "2024-01-01"]
    chat = pl.DataFrame({"user": list("abbbb"), "ts": times, "text": ["z", "ok", "ok", "x", "y"]})
    posts = [Community(posts=rows).posts.sort("post").collect() for rows in (chat, chat.reverse())]
    assert posts[0].equals(posts[1])
    assert posts[0]["post"].to_list() == ["#1", "#2", "#3", "#4", "#5"]
    assert posts[0]["text"][-1] == "z"


def test_events_with_a_text_are_posts_too_but_only_on_request():
    frame = GOLD.with_row_index("event_id")
    frame = pl.concat([frame, frame.head(1)])
    assert not Community(actions=frame).has("posts")
    community = Community(actions=frame, award_event="Badge Earned", columns={"text": "props.name"})
    assert repr(community).endswith("8 actions, 2 awards, 8 posts")
    assert community.names("posts", "text") == ["Hi"]
