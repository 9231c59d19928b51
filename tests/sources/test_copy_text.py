"""Rows as PostgreSQL's manual says that COPY writes them."""

from datetime import UTC, datetime

import polars as pl
import pytest

from earnest.schema import TIME
from earnest.sources.copy_text import moments, parse

COLUMNS = ["id", "raw", "seen", "other"]
WANTED = {"seen": pl.Boolean(), "id": pl.Int64(), "raw": pl.String()}


def test_nothing_is_neither_empty_text_nor_a_backslash_and_an_n():
    lines = b'1\t\\N\tt\tx\n2\t\tf\t\n\\N\t\\\\N\\t"\\r\\n\t\\N\t\\N\n'
    rows = [(True, 1, None), (False, 2, ""), (None, None, '\\N\t"\r\n')]
    assert parse(lines, COLUMNS, WANTED).rows() == rows
    assert parse(b"", COLUMNS, WANTED).schema == WANTED
    assert parse(b"\na\n\n", ["raw"], {"raw": pl.String()})["raw"].to_list() == ["", "a", ""]


@pytest.mark.parametrize(
    "lines",
    [
        b"1\ta\tt\n",
        b"1\ta\tt\tx\ty\n",
        b"1\ta\tt\n1\ta\tt\tx\ty\n",
        b"\n",
        b"one\ta\tt\tx\n",
        b"1\ta\tperhaps\tx\n",
        b"1\t\xff\tt\tx\n",
    ],
)
def test_a_line_that_does_not_fit_is_refused(lines):
    with pytest.raises(ValueError, match=r"a (line|cell)"):
        parse(b"1\ta\tt\tx\n" + lines, COLUMNS, WANTED)


def test_times_of_every_length():
    written = ["2024-03-25", "2024-03-25T14:05", "2024-03-25 14:05", "2024-03-25 14:05:06"]
    written += [f"2024-03-25{gap}14:05:06.{'123456'[:n]}" for n in range(1, 7) for gap in " T"]
    written += [f"2024-03-25 14:05:06{end}" for end in ("+00", ".5-03", ".123+01", ".123456+05:30")]
    meant = [datetime.fromisoformat(each) for each in written]
    meant = [each if each.tzinfo else each.replace(tzinfo=UTC) for each in meant]
    read = moments(pl.Series([*written, "infinity", None]))
    assert (read.dtype, read.to_list()) == (TIME, [*meant, None, None])
