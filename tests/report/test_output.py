import json
import re
from dataclasses import replace

import polars as pl
import pytest

from earnest import InputError
from earnest.options.running import OutputOptions
from earnest.report.page.html import page
from earnest.report.record import record
from tests.report.findings import finding


def table(folder, name):
    return pl.read_csv(folder / name, infer_schema=False)


def test_the_tables_have_the_promised_columns(written):
    promised = {
        "badges.csv": "badge method verdict reason holders tested share share_low share_high "
        "p_value direction extra_actions",
        "members.csv": "badge user stage p_value probability",
        "effort.csv": "post user period words effort topic",
        "topics.csv": "topic word weight",
    }
    for name, columns in promised.items():
        assert set(columns.split()) <= set(table(written, name).columns)
    listed = json.loads((written / "summary.json").read_text())["files"].values()
    assert {name for names in listed for name in names} == {p.name for p in written.glob("*.csv")}


def test_every_holder_has_a_row_and_the_untested_a_reason(written):
    holders = table(written, "members.csv").filter(stage="holder")
    for badge, count, tested in table(written, "badges.csv")["badge", "holders", "tested"].rows():
        own = holders.filter(badge=badge)
        assert (own["user"].n_unique(), own["reason"].null_count()) == (int(count), int(tested))
    assert holders["user"].str.starts_with("'=").all()


def test_the_page_holds_nothing_personal(found, written):
    html = (written / "report.html").read_text()
    assert not re.search("Lovelace|Timbuktu|\x1b", html)
    assert "effort" in found.tested[0].drivers["feature"]


def test_the_page_marks_only_the_measures_that_changed(found, tmp_path):
    (badge, writing), *_ = found.writing.items()
    measures = writing.measures.with_columns(q_value=pl.Series([0.001, 0.5, 0.5, 0.5, 0.5]))
    bare = replace(found[badge], found=replace(found[badge].found, tables={}), profile={})
    changed = {badge: replace(writing, measures=measures)}
    replace(found, badges=(bare,), writing=changed, effort=None, no_words="None.").write(tmp_path)
    marks = re.findall(r'"More than chance\?">(\w+)', (tmp_path / "report.html").read_text())
    assert marks == ["Yes", "No", "No", "No", "No"]


def test_pseudonyms_replace_ids_everywhere_and_alike(found, written, tmp_path):
    found.write(tmp_path, pseudonyms=True, window_table=True)
    for path in tmp_path.glob("[a-z]*"):
        assert "$who" not in path.read_text(), path.name
    assert "$who" in (written / "summary.json").read_text()
    assert '<th scope="row">U-' in (tmp_path / "report.html").read_text()

    def joined(folder):
        holders = table(folder, "members.csv").filter(stage="holder").drop_nulls("probability")
        both = holders.join(table(folder, "effort_users.csv"), on="user")
        return both.sort("probability", "words").select("probability", "words", "user")

    assert joined(tmp_path).drop("user").equals(joined(written).drop("user"))
    posts = table(tmp_path, "effort.csv")
    assert "time" not in posts
    assert posts["post"].str.starts_with("P-").all()
    assert posts["user"].is_sorted()


def test_pseudonyms_cannot_be_made_again(found, tmp_path):
    deals = []
    for folder in (tmp_path / "a", tmp_path / "b"):
        replace(found, command="effort").write(folder, pseudonyms=True)
        deals.append(table(folder, "effort_users.csv")["words"].to_list())
    assert deals[0] != deals[1]
    assert sorted(deals[0]) == sorted(deals[1])


def test_a_saved_result_and_pseudonyms_exclude_each_other(found, tmp_path):
    with pytest.raises(InputError, match="holds the real ids"):
        found.write(tmp_path / "out", pseudonyms=True, save=True)
    assert not (tmp_path / "out").exists()


def test_thousands_of_badges_with_long_names_fit_in_five_megabytes(found):
    tested, gift = found.tested[0], found["Gift 100"]
    bare = replace(tested, found=finding("inconclusive"), q_value=0.5, profile={})
    many = [
        replace(each, rule=replace(each.rule, badge=f"{n} {'&' * 300}", description="<" * 900))
        for each in (bare, gift)
        for n in range(2500)
    ]
    result = replace(found, badges=tuple(many), effort=None, no_words="None.")
    html = page(result, record(result, OutputOptions()) | {"files": {}})
    assert 1_000_000 < len(html.encode()) < 5_000_000
    assert re.search(r"And [\d,]+ more badges, in <code>badges.csv", html)
