import polars as pl
import pytest

from earnest import Community

ONE, TWO, THREE = "2024-01-01", "2024-01-02", "2024-01-03"
CASES = {
    "a repeat": ([(0, "a", ONE, "x"), (2, "a", TWO, "x"), (0, "a", ONE, "x")], [0, 1]),
    "alike but for the id": ([(1, "a", ONE, "x"), (2, "a", ONE, "x")], [0, 1]),
    "no id": ([(None, "a", ONE, "x"), (None, "a", ONE, "x"), (1, "b", ONE, "x")], [0, 1, 2]),
    "kinds clash": ([(1, "a", ONE, "x"), (1, "a", ONE, "y"), (1, "a", ONE, "y")], [0, 1]),
    "sent again later": ([(1, "a", TWO, "x"), (1, "a", ONE, "x"), (2, "a", THREE, "x")], [1, 2]),
    "the user's own": ([(7, "7", ONE, "x"), (7, "7", ONE, "x"), (8, "8", ONE, "x")], [0, 1, 2]),
    "the user's number": ([(7, "a", ONE, "x"), (7, "a", ONE, "x"), (7, "a", TWO, "x")], [0, 1, 2]),
    "a post's": (
        [(post, "a", day, "x") for post in (1, 2) for day in (ONE, ONE, TWO)],
        range(6),
    ),
    "row numbers that start again": (
        [(1, "a", ONE, "x"), (2, "b", ONE, "x"), (1, "a", TWO, "x"), (2, "a", TWO, "x")],
        range(4),
    ),
}


@pytest.mark.parametrize("id_type", [pl.Int64, pl.String, pl.Float64])
@pytest.mark.parametrize("case", CASES)
def test_rows_that_repeat_an_actions_own_id_are_one_action(case, id_type):
    rows, kept = CASES[case]
    frame = pl.DataFrame(
        [(9, None, ONE, "x"), *rows], ["id", "user", "time", "action"], orient="row"
    )
    community = Community(actions=frame.cast({"id": id_type}))
    found = community.actions.select("user", pl.col("time").dt.strftime("%F"), "action")
    assert found.collect().rows() == [rows[place][1:] for place in kept]
    assert community.provenance.rows["actions"].skipped.get("repeated id", 0) == len(rows) - len(
        kept
    )


def test_a_day_exported_twice_keeps_its_fuller_count():
    days = {
        "event_id": ["e1", "e2", "e2"],
        "user": "a",
        "time": [ONE, TWO, TWO],
        "count": [1, 2, 5],
    }
    assert Community(actions=pl.DataFrame(days)).sizes()["actions"] == 6


def test_awards_repeat_too():
    awards = pl.DataFrame({"id": [1, 1, 2], "user": "a", "badge": "B", "time": ONE})
    assert Community(awards=awards).sizes()["awards"] == 2


def test_an_id_that_is_a_record_is_passed_over():
    actions = pl.DataFrame({"_id": [{"oid": 1}, {"oid": 2}], "user": "a", "time": ONE})
    assert Community(actions=actions).sizes()["actions"] == 2
