"""Communities built from data frames."""

from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from earnest import Community
from earnest.cleaning import raw, spill
from earnest.provenance import RowCount

DAY = datetime(2024, 1, 31, tzinfo=UTC)
CLEAN = pl.DataFrame({"user": ["1", "2"], "time": DAY, "action": "like"})


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN.lazy(),
        CLEAN.cast({"user": pl.Categorical, "action": pl.Enum(["like"])}),
        CLEAN.with_columns(pl.col("time").cast(pl.Date).cast(pl.String).cast(pl.Categorical)),
        CLEAN.rename({"user": " Author ID", "time": "createdAt", "action": "EVENT"}),
        CLEAN.to_pandas(),
        CLEAN.to_pandas().set_index(["user", "time"]),
        CLEAN.to_pandas().astype("category"),
        CLEAN.to_pandas().convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame({"user": [1.0, 2.0, None], "time": pd.Timestamp(DAY), "action": "like"}),
        pd.DataFrame(
            {"user": [1, "2"], "time": [DAY.date(), "2024-01-31T01:00+01"], "action": "like"}
        ),
    ],
)
def test_any_frame_gives_the_same_community(frame):
    assert_frame_equal(Community(actions=frame).actions, Community(actions=CLEAN).actions)


def test_any_header_can_be_mapped_for_all_tables_or_one():
    community = Community(
        actions=pl.DataFrame({"Wer": "a", "user_id": "b", "time": DAY, "type": "web"}),
        awards=pl.DataFrame({"wer": "a", "badge": "B", "time": "soon", "Wann": DAY}),
        columns={"user": "Wer", "awards.time": "wann", "action": ""},
    )
    assert community.actions.collect().row(0)[:3] == ("a", DAY, "action")
    assert community.awards.collect().row(0) == ("a", "B", DAY)
    assert "The actions frame: columns not used: 'user_id', 'type'." in community.provenance.notes
    assert community.provenance.options["columns"]["user"] == "Wer"


def test_a_date_and_a_time_of_day_are_joined():
    frame = pl.DataFrame({"user": "a", "Date": ["31/01/2024"], "Time": "2:30 pm"})
    assert Community(actions=frame).actions.collect()["time"][0] == DAY.replace(hour=14, minute=30)


def test_every_row_is_accounted_for():
    rows = [
        ("a", "2024-01-31", "2"),
        ("a", "2024-01-31", None),
        (None, "2024-01-31", "1"),
        ("Total", "", "3"),
        ("a", "2024-01-31", "0"),
        ("a", "soon", "1"),
        ("a", "2024-01-31", "-1"),
        ("user", "time", "count"),
        (None, " ", None),
    ]
    frame = pl.DataFrame(rows, ["user", "time", "count"], orient="row")
    community = Community(actions=frame, skip_bad_rows=True)
    reasons = ["no user", "no time", "count of zero", "unreadable time", "unusable count"]
    skipped = dict.fromkeys([*reasons, "repeated header"], 1)
    assert community.provenance.rows == {"actions": RowCount(8, skipped)}
    assert community.actions.collect()["count"].to_list() == [2, 1]
    assert "an empty count is taken as 1" in community.provenance.notes[0]


@pytest.mark.parametrize("rows", [9_999, 10_000, 50_000])
def test_a_table_as_long_as_an_export_limit_is_pointed_out(rows):
    notes = Community(actions=pl.DataFrame({"user": range(rows), "time": DAY})).provenance.notes
    assert any(f"exactly {rows:,} rows" in note for note in notes) == (rows != 9_999)


def test_a_large_table_is_parsed_in_parts_and_kept_on_disk(monkeypatch):
    monkeypatch.setattr(raw, "BATCH_ROWS", 10)
    monkeypatch.setattr(spill, "MEMORY_BYTES", 500)
    times = ["2024-02-01"] * 25 + ["01/02/2024"] * 25 + ["13/02/2024"]
    community = Community(actions=pl.DataFrame({"user": range(51), "time": times}))
    assert "Parquet" in community.actions.explain()
    assert community.actions.collect()["time"].dt.day().to_list() == [1] * 50 + [13]


def test_a_community_says_what_it_holds():
    community = Community(actions=CLEAN.with_columns(count=600), users=pl.DataFrame({"user": [1]}))
    assert repr(community) == "Community from data frames: 1,200 actions, 1 user"


def test_users_have_windows_arms_and_one_row_each():
    users = pl.DataFrame(
        {
            "id": [1, 2, 2],
            "Arm": [" Control", "TREATMENT", "TREATMENT"],
            "end": ["9999-12-31", "2024-01-31", "2024-01-31"],
            "created_at": ["0000-00-00 00:00:00", "2024-01-31", "2024-01-31"],
        }
    )
    community = Community(users=users)
    assert community.users.select("user", "arm", "end", "joined").collect().rows() == [
        ("1", "holdout", None, None),
        ("2", "treated", DAY, DAY),
    ]
    assert community.provenance.rows["users"] == RowCount(3, {"repeated row": 1})


def test_rules_have_a_kind_and_a_first_action_needs_no_threshold():
    badges = pl.DataFrame(
        {
            "name": ["A", "B", "C"],
            "action": ["like", "like", None],
            "threshold": [10, None, None],
            "kind": [None, "First action", "MANUAL"],
            "introduced": [date(2024, 1, 31), None, None],
        }
    )
    rules = Community(actions=CLEAN, badges=badges).badges.collect()
    assert rules.select("kind", "threshold", "introduced").rows() == [
        ("count", 10, DAY),
        ("first", 1, None),
        ("manual", None, None),
    ]


@pytest.mark.parametrize("tags", ["<a><b-c>", "|a|b-c|", "a, b-c", '["a", "b-c"]', ["a", "b-c"]])
def test_tags_in_any_style(tags):
    posts = pd.DataFrame({"post": [1], "user": 1, "time": DAY, "tags": [tags]})
    for frame in (posts, pl.from_pandas(posts)):
        assert Community(posts=frame).posts.collect()["tags"].to_list() == [["a", "b-c"]]


@pytest.mark.parametrize("flags", [[True, False, None], ["WAHR", "FALSCH", ""], [1.0, 0.0, None]])
def test_restricted_posts_are_actions_with_no_words(flags):
    posts = {"post": [1, 2, 3], "user": "a", "time": DAY, "text": "hi", "tags": "x"}
    community = Community(posts=pl.DataFrame(posts | {"Restricted": flags}))
    shown = community.posts.select("text", "tags").collect().rows()
    assert shown == [(None, None), ("hi", ["x"]), ("hi", ["x"])]
    assert community.sizes()["actions"] == 3
