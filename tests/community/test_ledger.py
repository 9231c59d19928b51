import errno

import numpy as np
import polars as pl
import pytest

from earnest import Community
from earnest.community import health, histories, ledger, shelf
from earnest.community.days import DAY


@pytest.fixture
def rows():
    random, size = np.random.default_rng(0), 20_000
    return pl.DataFrame(
        {
            "user": [f"member {number}" for number in random.zipf(1.3, size) % 3000],
            "time": pl.Series(random.integers(19_000, 19_200, size) * DAY).cast(pl.Datetime("us")),
            "action": random.choice(["ask", "reply"], size),
            "count": random.integers(1, 3, size),
            "amount": random.integers(1, 9, size) * 2.0,
        }
    )


@pytest.mark.parametrize("in_memory", [0, 1 << 30])
def test_any_members_rows_come_back_in_order(rows, monkeypatch, in_memory):
    monkeypatch.setattr(shelf, "IN_MEMORY", in_memory)
    monkeypatch.setattr(ledger, "_BATCH", 700)
    monkeypatch.setattr(histories, "_BLOCK", 300)
    read = ledger.Ledger(Community(actions=rows))
    assert read.ids.to_list() == sorted(set(rows["user"]))
    people = np.arange(5, len(read.ids) - 5, 3)
    users, counts, ticks, amounts = read.histories("actions", ["ask"]).among(people)
    wanted = set(read.ids.gather(people))
    expected = sorted(
        (user, tick, amount / count)
        for user, tick, action, count, amount in rows.with_columns(pl.col("time").dt.epoch()).rows()
        if action == "ask" and user in wanted
        for _ in range(count)
    )
    names = read.ids.gather(np.repeat(people[users], counts))
    assert [*zip(names, ticks, amounts, strict=True)] == expected


def test_a_full_disk_names_the_remedy(rows, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    community = Community(actions=rows)
    monkeypatch.setattr(shelf, "IN_MEMORY", 0)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    with pytest.raises(OSError, match="Set TMPDIR to a folder with more room"):
        ledger.Ledger(community)


def test_health_is_checked_once_unless_a_table_is_replaced(rows):
    community = Community(actions=rows)
    first = health.check_health(community)
    assert health.check_health(community) is first
    community.actions = community.actions.filter(action="ask")
    assert health.check_health(community).actions["action"].to_list() == ["ask"]
