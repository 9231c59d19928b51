import csv
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

from earnest.report.spreadsheet import write_csv


def written(frame, folder):
    write_csv(frame, folder / "table.csv")
    with (folder / "table.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =A1", "\t7", "\r=A1", "\uff1dA1", "'=A1"]
)
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_formula_is_defused_in_cells_and_headers(text, dtype, tmp_path):
    frame = pl.DataFrame({text: pl.Series([text], dtype=dtype), "other": ["x"]})
    assert written(frame, tmp_path) == [[f"'{text}", "other"], [f"'{text}", "x"]]


def test_ordinary_text_reads_back_unchanged(tmp_path):
    ids = ["007", "-1", "+33123456789", "-1.5e3", "a=b", "Strunk & White", 'a,"b"', "'tis", "é"]
    assert written(pl.DataFrame({"user": ids}), tmp_path)[1:] == [[each] for each in ids]


def test_numbers_and_times_stay_what_they_are(tmp_path):
    frame = pl.DataFrame(
        {"x": [-0.25, float("nan")], "time": [datetime(2020, 1, 2, 3, tzinfo=UTC), None]}
    )
    assert written(frame, tmp_path)[1:] == [["-0.25", "2020-01-02T03:00:00.000000Z"], ["", ""]]


def test_pandas_parses_times_with_and_without_fractions(tmp_path):
    times = [datetime(2020, 1, 2, 3, 4, 5, part, UTC) for part in (0, 250_000, 7)]
    local = pl.Series("time", times).dt.convert_time_zone("Asia/Tokyo")
    write_csv(local.to_frame(), tmp_path / "t")
    assert list(pd.to_datetime(pd.read_csv(tmp_path / "t")["time"])) == times
