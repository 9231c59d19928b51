from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest.badges.events.log import EventLog
from earnest.community import Community
from earnest.community.days import day_of
from earnest.provenance import Provenance
from earnest.rules import rule_of

START = datetime(2020, 1, 1, tzinfo=UTC)


def traces_of(rows, users=None, seed=0):
    """Rows of user, days since START, count and amount."""
    actions = pl.DataFrame(
        [(user, START + timedelta(days=day), count, amount) for user, day, count, amount in rows],
        schema={"user": str, "time": pl.Datetime("us", "UTC"), "count": int, "amount": float},
        orient="row",
    )
    tables = {"actions": actions} | ({} if users is None else {"users": users})
    community = Community.from_clean(tables, Provenance())
    return EventLog(community, seed).traces("action")


def own(traces, user):
    return traces.times[traces.offsets[user] : traces.offsets[user + 1]] - day_of(START)


rows = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.integers(1, 3), st.integers(0, 9)),
    min_size=2,
    max_size=30,
).filter(lambda rows: np.gcd.reduce([row[1] - rows[0][1] for row in rows]) % 7)


@given(rows, st.randoms())
def test_whole_days_are_spread_within_their_day_whatever_the_row_order(rows, random):
    traces, shuffled = traces_of(rows), traces_of(random.sample(rows, len(rows)))
    assert traces.resolution == 1
    np.testing.assert_array_equal(traces.times, shuffled.times)
    np.testing.assert_array_equal(traces.amounts, shuffled.amounts)
    for index, user in enumerate(traces.roster.users):
        expected = sorted(day for name, day, count, _ in rows if name == user for _ in range(count))
        assert np.floor(own(traces, index)).tolist() == expected
        assert (np.diff(own(traces, index)) > 0).all()


def test_exact_times_are_kept():
    traces = traces_of([("a", 2.123456, 1, None), ("a", 0.5, 2, None), ("b", 1.00001, 1, None)])
    np.testing.assert_allclose(own(traces, 0), [0.5, 0.5, 2.123456], atol=1e-9)
    assert traces.count_by(np.array([0, 1]), day_of(START) + np.array([0.6, 0.6])).tolist() == [
        2,
        0,
    ]
    assert np.isnan(traces.time_of(np.array([0, 1]), np.array([0, 2]))).all()


def test_local_midnights_are_whole_days_across_summer_time():
    assert (
        traces_of([("a", 0, 1, None), ("a", 180 - 1 / 24, 1, None), ("a", 3, 1, None)]).resolution
        == 1
    )


def test_actions_after_a_users_end_are_dropped():
    users = pl.DataFrame({"user": ["a"], "end": [START + timedelta(days=5)]})
    traces = traces_of([(user, day, 1, None) for user in "ab" for day in (1, 5, 9)], users)
    assert traces.counts.tolist() == [2, 3]
    assert np.floor(own(traces, 1)).tolist() == [1, 5, 9]


@pytest.mark.parametrize(
    ("kind", "threshold", "prior", "met", "best"),
    [
        ("count", 4, 0, 4, 7),
        ("count", 4, 3, 1, 10),
        ("count", 8, 0, 0, 7),
        ("streak", 3, 0, 6, 3),
        ("streak", 4, 0, 0, 3),
        ("sum", 0.6, 0, 6, 0.7),
    ],
)
def test_rules_are_met_where_counting_by_hand_says(kind, threshold, prior, met, best):
    traces = traces_of([("a", day, 1, 0.1) for day in (0, 1, 3, 4, 4, 5, 9)])
    rule, prior = rule_of(badge="B", threshold=threshold, kind=kind), np.array([prior])
    assert rule.earning_action(traces, prior).tolist() == [met]
    assert rule.score(traces, prior, traces.counts) == pytest.approx([best])
