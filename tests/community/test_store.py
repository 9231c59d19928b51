import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from earnest import InputError
from earnest.community import Community
from earnest.community.store import INDEX, open_store, save
from earnest.provenance import Provenance, RowCount
from tests.sources.stackexchange.example import assert_same

FORMAT_1 = Path(__file__).with_name("store-format-1")
"""Written once from `community()`, by the first release. Never write it again."""


def community():
    time = datetime(2024, 1, 31, 14, 5, 0, 250, UTC)
    tables = {
        "actions": {"user": ["007", "é", "é"], "time": time, "action": ["post", "like", "post"]},
        "awards": {"user": ["007"], "badge": "Regular", "time": time},
        "badges": {"badge": ["Regular"], "action": "post", "threshold": 2},
        "users": {"user": ["007", "é"], "joined": time, "country": ["FR", None]},
        "profiles": {"user": ["007"], "age": 30},
        "posts": {"post": ["1"], "user": "007", "time": time, "text": "Hi", "tags": [["a", "b"]]},
    }
    provenance = Provenance(
        source="forum",
        rows={"actions": RowCount(4, {"no user": 1})},
        notes=("A note.",),
        whole_history=True,
        options={"dates": "day-first"},
        selections=({"since": "2024-01-01"},),
    )
    return Community.from_clean({k: pl.DataFrame(v) for k, v in tables.items()}, provenance)


def test_a_store_holds_every_table_and_the_provenance(tmp_path):
    save(community(), folder := tmp_path / "odd [name]=*")
    assert_same(open_store(folder), community())
    assert open_store(folder).provenance == community().provenance


def test_format_1_opens_for_ever():
    assert_same(open_store(FORMAT_1), community())
    assert open_store(FORMAT_1).provenance == community().provenance


def test_each_part_of_actions_is_of_one_action_and_says_so(tmp_path):
    from pyarrow.parquet import read_metadata

    save(community(), tmp_path)
    parts = [read_metadata(path).row_group(0) for path in (tmp_path / "actions").iterdir()]
    ranges = [(part.column(2).statistics.min, part.column(2).statistics.max) for part in parts]
    assert sorted(ranges) == [("like", "like"), ("post", "post")]


def test_a_store_can_be_saved_over_itself_and_survives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(community(), "store")
    save(open_store("store"), "store")
    opened = open_store("store")
    monkeypatch.chdir("store")
    assert_same(opened, community())


def rewrite(folder, **changes):
    (folder / INDEX).write_text(json.dumps(json.loads((folder / INDEX).read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / INDEX).unlink(), "is not a store"),
        (lambda folder: (folder / INDEX).write_text("{"), "damaged: earnest-store.json cannot be"),
        (lambda folder: rewrite(folder, format=2), "of format 2.*Upgrade Earnest"),
        (lambda folder: (folder / "actions/00001.parquet").unlink(), "00001.parquet is missing"),
        (lambda folder: (folder / "posts/00000.parquet").write_text(""), "has changed size"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_refused(tmp_path, spoil, message):
    spoil(folder := shutil.copytree(FORMAT_1, tmp_path / "store"))
    with pytest.raises(InputError, match=message):
        open_store(folder)
