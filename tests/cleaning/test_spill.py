"""Tables that outgrow the memory."""

import os
import tempfile

import polars as pl
import psutil
import pytest

from earnest.cleaning import spill


def test_every_row_comes_back_in_order_and_no_file_has_a_name(monkeypatch, tmp_path):
    monkeypatch.setattr(spill, "MEMORY_BYTES", 5_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    rows = pl.DataFrame({"n": range(1_030)}).with_columns(text=pl.format("the row {} of many", "n"))
    table = spill.kept(rows.iter_slices(50))
    assert table.explain().count("Parquet") > 1
    assert table.collect().equals(rows)
    assert table.with_row_index().filter(pl.col("index") != pl.col("n")).collect().is_empty()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file descriptors to count")
def test_many_parts_leave_few_files_open(monkeypatch):
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    rows, before = pl.DataFrame({"n": range(200)}), psutil.Process().num_fds()
    table = spill.kept(rows.iter_slices(1))
    assert psutil.Process().num_fds() - before < 100
    assert table.collect().equals(rows)
