"""A path gives the value that was put there, however the cell is written."""

import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest.cleaning.paths import extract, fields_in

KEYS = st.sampled_from(["abc", "a.b", "https://x.org/v1.0/k", "$id", 'q"\\', "é 1", "*", "^a$"])
TEXT = st.text(st.characters(exclude_categories=["Cs"]), min_size=1).map("x{}".format)


def values(cells, path):
    return extract(pl.DataFrame({"c": cells}), [path])[0].to_list()


@given(
    st.lists(st.tuples(KEYS, st.sampled_from(["object", "text", "pairs"])), min_size=1, max_size=4),
    TEXT,
)
def test_a_planted_value_is_found_and_listed(steps, planted):
    cell = planted
    for name, form in reversed(steps):
        record = {"noise": [1, {"x": None}], name: cell}
        pairs = [{"key": key, "value": value} for key, value in record.items()]
        cell = {"object": record, "text": json.dumps(record), "pairs": pairs}[form]
    text = cell if isinstance(cell, str) else json.dumps(cell, indent=1)
    path = ".".join(["c", *(name for name, _ in steps)])
    assert values([None, text, "{}", "N;", text], path) == [None, planted, None, None, planted]
    assert fields_in(pl.DataFrame({"c": [text]}))[path] == [planted]


@pytest.mark.parametrize(
    ("cell", "path", "value"),
    [
        ({"n": {"de": "Golden", "en-GB": "Gold"}}, "c.n", "Gold"),
        ({"n": {"fr": "Or", "de": "Golden"}}, "c.n", "Golden"),
        ({"n": {"de": "Golden", "en-US": "Gold"}}, "c.n.de", "Golden"),
        ([{"key": "n", "value": {"string_value": None, "int_value": 5}}], "c.n", "5"),
        ([{"key": "n", "value": {"string_value": "a", "set_timestamp_micros": 1}}], "c.n", "a"),
        ([{"name": "n", "value": "Gold"}], "c.n", "Gold"),
        ([{"n": "a"}, {"n": "b"}], "c.1.n", "b"),
        ({"n": 9_007_199_254_740_993}, "c.n", "9007199254740993"),
        ({"a": "", "b": "x"}, "c.a|c.missing|c.b", "x"),
        ({"n": "null"}, "c.n", "null"),
        ({"n": "a"}, "c.n.deeper", None),
    ],
)
def test_typed_cells_json_and_pandas_text_agree(cell, path, value):
    for written in (cell, json.dumps(cell), repr(cell)):
        assert values([written, None], path) == [value, None]


@pytest.mark.parametrize("broken", ['{"n": "a"', '{"n": "a"}{"n": "b"}', "{" * 5000, "[" * 5000])
def test_a_broken_cell_moves_no_other_row(broken):
    assert values([broken, '{"n": "c"}'], "c.n") == [None, "c"]


def test_cells_that_are_whole_only_together_give_nothing():
    assert values(['{"n": "a"}{"n":', '{"n": "b"}}'], "c.n") == [None, None]


def test_a_record_with_an_id_is_no_language_map():
    assert json.loads(values(['{"n": {"id": "u1"}}'], "c.n")[0]) == {"id": "u1"}
