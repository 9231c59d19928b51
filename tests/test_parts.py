import errno
import gc
import tempfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from earnest import parts
from earnest.parts import Parts, lots, sums


@pytest.fixture(params=[0, 1 << 30], ids=["on disk", "in memory"], autouse=True)
def limit(request, monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "HELD_BYTES", request.param)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return request.param


def table(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(300) * (seed > 0)
    keys = pl.Series("key", rng.integers(20, size=rows)).replace(0, None).cast(pl.String)
    whole = pl.DataFrame({"key": keys, "value": rng.integers(50, size=rows) / 4}).with_row_index()
    cuts = [0, *np.sort(rng.integers(rows + 1, size=rng.integers(5))), rows]
    return whole, Parts.of(whole[cuts[n] : cuts[n + 1]] for n in range(len(cuts) - 1))


@pytest.mark.parametrize("seed", range(8))
def test_parts_give_what_the_whole_table_gives(seed):
    whole, cut = table(seed)
    assert_frame_equal(cut.whole(), whole)
    assert_frame_equal(cut.sorted("value", "index").whole(), whole.sort("value", "index"))
    assert_frame_equal(
        sums(cut, "key"), whole.group_by("key").sum().sort("key"), check_dtypes=False
    )

    dealt = cut.by(pl.col("key"), 7)
    assert (len(dealt), dealt.rows) == (7, len(whole))
    assert sum(part["key"].n_unique() for part in dealt) == whole["key"].n_unique()
    assert all(part["index"].is_sorted() for part in dealt)
    assert_frame_equal(dealt.whole().sort("index"), whole)


def test_a_keys_lot_is_its_standard_checksum():
    assert lots(pl.Series(["123456789"]), 1_000)[0] == 0xCBF43926 % 1_000


def test_files_last_as_long_as_any_view_of_them(tmp_path, limit):
    whole, cut = table(1)
    view = cut.select("key").beside(Parts.of(cut.select("value")))
    del cut
    gc.collect()
    assert_frame_equal(view.whole(), whole.drop("index"))
    assert bool(list(tmp_path.iterdir())) == (limit == 0)
    del view
    assert not list(tmp_path.iterdir())


def test_a_full_disk_names_the_remedy(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(parts, "HELD_BYTES", 0)
    monkeypatch.setattr(pl.DataFrame, "write_ipc", full)
    with pytest.raises(OSError, match="Set TMPDIR to a folder with more room"):
        table(1)
