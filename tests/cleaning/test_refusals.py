"""Each message names the table, the row, the column, the value and the remedy."""

from datetime import timedelta

import polars as pl
import pytest

from earnest import Community, InputError
from earnest.cleaning import spill

DAY = "2024-01-31"
ACTION = {"user": ["a", "b"], "time": DAY}
RULE = {"badge": ["A", "B"], "action": "edit", "threshold": 5}


@pytest.mark.parametrize(
    ("table", "columns", "message"),
    [
        ("actions", {"who": "a", "time": DAY}, "no column for 'user'.*'who'.*actions.user=HEADER"),
        ("actions", {"user_id": 1, "author": "a", "time": DAY}, "which of 'user_id', 'author'"),
        ("actions", ACTION | {"user ": "c"}, "more than one column headed 'user'"),
        ("actions", ACTION | {"user": None}, r"none of its rows can be used \(1 no user\)"),
        ("actions", ACTION | {"user": [[1], [2]]}, "row 0, column 'user'.*a list or a record"),
        ("actions", ACTION | {"time": [{"a": 1}] * 2}, "row 0, column 'time'.*a list or a record"),
        ("actions", ACTION | {"action": [["a"], ["b"]]}, "column 'action'.*a list or a record"),
        ("actions", ACTION | {"user": [b"\xff", b"a"]}, "column 'user'.*of type Binary. Export"),
        ("actions", ACTION | {"time": timedelta(3), "date": DAY}, "'time'.*of type Duration"),
        ("posts", ACTION | {"post": [1, 2], "text": [["a"], []]}, "'text'.*a list or a record"),
        ("actions", ACTION | {"count": ["1", "two"]}, "row 1, column 'count': 'two' is not a num"),
        ("actions", ACTION | {"count": [1, 1.5]}, "row 1, column 'count': '1.5' is not a whole"),
        ("actions", ACTION | {"count": [1, -1]}, "'-1' is not a whole number.*--skip-bad-rows"),
        ("actions", ACTION | {"count": [1, 10**12]}, "over the limit of 1,000,000 actions"),
        ("actions", {"user": range(3000), "time": DAY, "count": 10**6}, "add up to 3,000,000,000"),
        ("actions", ACTION | {"amount": [1, float("inf")]}, "row 1.*not a finite number"),
        ("actions", ACTION | {"time": [DAY, "1900-01-01"]}, "row 1.*between the years 1970 and"),
        ("actions", {"user": "a", "time": [DAY] * 50 + ["2042-01-31"]}, "row 50.*from the rest"),
        ("actions", ACTION | {"user": ["a", "b" * 4_000_001]}, "row 1.*limit of 4,000,000 bytes"),
        ("badges", {"badge": "A", "action": "edit", "goal": 5}, "no column for 'threshold'"),
        ("badges", RULE | {"threshold": [5, 0]}, "row 1.*'0' is not a threshold"),
        ("badges", RULE | {"threshold": [5, 2.5]}, "row 1.*'2.5' is not a threshold"),
        ("badges", RULE | {"threshold": [5, None]}, "row 1.*an empty cell is not a threshold"),
        ("badges", RULE | {"kind": "steak"}, "'steak' is not a kind of rule.*streak"),
        ("badges", RULE | {"badge": ["A", "a"], "threshold": [5, 6]}, "'A' stands in more than"),
        ("users", {"user": "a", "arm": "B"}, "'B' is not an arm. Write holdout"),
        ("users", {"user": "a", "start": DAY, "end": "2023-01-31"}, "before this user's start"),
        ("users", {"user": "a", "prior_count": -2}, "'-2' is not a whole number"),
        ("users", {"user": "a", "age": [30, 31]}, "'a' stands in more than one row"),
        ("posts", ACTION | {"post": 1}, "column 'post': '1' stands in more than one row"),
    ],
)
def test_bad_tables(table, columns, message):
    with pytest.raises(InputError, match=f"^The {table} frame.*{message}"):
        Community(**{table: pl.DataFrame(columns, strict=False)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dates": "dayfirst"}, "Did you mean 'day-first'"),
        ({"dates": "%H"}, "'%H' is not a whole format"),
        ({"timezone": "Europe/Pariss"}, "Did you mean 'Europe/Paris'"),
        ({"decimal": ";"}, "decimal mark must be"),
        ({"encoding": "ansi-ish"}, "no encoding 'ansi-ish'"),
        ({"encoding": "zlib"}, "no encoding 'zlib'"),
        ({"table": "action"}, "Did you mean 'actions'"),
        ({"columns": {"usr": "user"}}, "no column 'usr'. Did you mean 'user'"),
        ({"columns": {"awards.user": "user"}}, "no table 'awards'"),
        ({"columns": {"user": "usr"}}, "no header 'usr'. Did you mean 'user'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        Community(actions=pl.DataFrame(ACTION), **options)


def test_odd_columns_that_are_not_needed_do_no_harm():
    odd = {"token": [b"\xff", b"a"], "spent": timedelta(3), "location": [[1], [2]]}
    frame = pl.DataFrame(ACTION | odd)
    sizes = Community(actions=frame, users=frame.drop("time")).sizes()
    assert (sizes["actions"], sizes["users"]) == (2, 2)


def test_what_is_no_frame():
    with pytest.raises(InputError, match="at least one table"):
        Community()
    with pytest.raises(InputError, match=r"pandas or Polars data frame, not str.*earnest.load"):
        Community(actions="actions.csv")


def test_a_full_disk(monkeypatch):
    def full(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    monkeypatch.setattr(spill, "TemporaryFile", full)
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        Community(actions=pl.DataFrame(ACTION))
