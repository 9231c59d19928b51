import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from earnest import InputError
from earnest.community import Community, store
from earnest.community.store import INDEX, open_store, save
from earnest.provenance import Provenance, RowCount
from tests.sources.stackexchange.example import assert_same

FORMAT_1 = Path(__file__).with_name("store-format-1")
"""Written once from `community()`, by the first release. Never write it again."""
FORMAT_2 = Path(__file__).with_name("store-format-2")
"""Written once from `with_votes()`. Never write it again."""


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


def with_votes():
    first = community()
    votes = first.posts.select("post", "time", amount=-1)
    return Community.from_clean(first.tables | {"votes": votes}, first.provenance)


def test_a_store_holds_every_table_and_the_provenance(tmp_path):
    save(with_votes(), folder := tmp_path / "odd [name]=*")
    assert_same(open_store(folder), with_votes())
    assert open_store(folder).provenance == community().provenance


def test_format_1_opens_for_ever():
    assert_same(open_store(FORMAT_1), community())
    assert open_store(FORMAT_1).provenance == community().provenance


def test_format_2_opens_for_ever():
    assert_same(open_store(FORMAT_2), with_votes())
    assert open_store(FORMAT_2).provenance == with_votes().provenance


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
        (lambda folder: rewrite(folder, format=3), "of format 3.*Upgrade Earnest"),
        (lambda folder: (folder / "actions/00001.parquet").unlink(), "00001.parquet is missing"),
        (lambda folder: (folder / "posts/00000.parquet").write_text(""), "has changed size"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_refused(tmp_path, spoil, message):
    spoil(folder := shutil.copytree(FORMAT_1, tmp_path / "store"))
    with pytest.raises(InputError, match=message):
        open_store(folder)


def overwrite(part, at):
    data = part.read_bytes()
    part.write_bytes(data[:at] + bytes(255 - byte for byte in data[at : at + 16]) + data[at + 16 :])


@pytest.mark.parametrize("age", ["new", "large", "first"])
def test_overwritten_bytes_are_found_wherever_they_are(tmp_path, monkeypatch, age):
    save(community(), tmp_path)
    if age == "first":
        index = json.loads((tmp_path / INDEX).read_text())
        del index["sha256"]
        (tmp_path / INDEX).write_text(json.dumps(index))
    if age == "large":
        monkeypatch.setattr(store, "CHECKED_BYTES", 0)
        os.utime(tmp_path / INDEX, (1, 1))
    part = tmp_path / "actions" / "00000.parquet"
    for at in range(0, part.stat().st_size - 16, 97):
        overwrite(part, at)
        with pytest.raises(InputError, match=r"damaged: actions/00000\.parquet has changed"):
            open_store(tmp_path)
        overwrite(part, at)
    assert_same(open_store(tmp_path), community())


def test_a_first_store_with_no_manifest_must_at_least_decode(tmp_path):
    overwrite(shutil.copytree(FORMAT_1, tmp_path / "store") / "posts" / "00000.parquet", 4)
    with pytest.raises(InputError, match="damaged: posts/00000"):
        open_store(tmp_path / "store")


@pytest.mark.parametrize(
    ("written", "zones"),
    [(["Europe/Paris", "EMEA"], ["Europe/Paris", None]), ([-8.0, 99.0], ["Etc/GMT+8", None])],
)
def test_a_first_store_keeps_its_feature_named_timezone(tmp_path, written, zones):
    folder = shutil.copytree(FORMAT_1, tmp_path / "store")
    part = folder / "users" / "00000.parquet"
    pl.read_parquet(part.read_bytes()).with_columns(timezone=pl.Series(written)).write_parquet(part)
    parts = json.loads((folder / INDEX).read_text())["parts"]
    rewrite(folder, parts=parts | {"users": [part.stat().st_size]})
    users = open_store(folder).users.collect()
    assert (users["timezone"].to_list(), users["time zone"].to_list()) == (zones, written)
    assert open_store(folder).select(segment=f"timezone={written[1]}").names("users", "user") == [
        "é"
    ]
