"""Tables that outgrow the memory."""

import tempfile

import polars as pl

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
