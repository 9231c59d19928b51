import json
from dataclasses import replace

import polars as pl
import pytest

import earnest
from earnest import InputError
from earnest.community.store import INDEX
from earnest.folders import MANIFEST, publish
from earnest.sources import import_source
from earnest.sources.stored import BEFORE_VOTES
from tests.sources.stackexchange.example import assert_same, csv_files, folder_of, xml_files

PLAIN = {
    "Posts.csv": "post,user,time,text\n1,ann,2024-01-31,Hello\n",
    "Users.csv": "Id,CreationDate\nann,2024-01-01\n",
    "Badges.csv": "id,user_id,name,date\n1,ann,Greeter,2024-01-31\n",
}


@pytest.mark.parametrize(
    ("files", "platform"),
    [
        (PLAIN, "plain"),
        (PLAIN | {"Badges.csv": "Id,UserId,Name,Date\n1,ann,Greeter,2024-01-31\n"}, "plain"),
        (
            {"Badges.csv": csv_files()["Badges.csv"], "actions.csv": "user,time\n1,2020-01-31"},
            "plain",
        ),
        ({name.lower(): text for name, text in csv_files().items()}, "stackexchange"),
        ({"comments.csv": csv_files()["Comments.csv"], "posts.csv": PLAIN["Posts.csv"]}, "plain"),
        ({"Badges.csv": csv_files()["Badges.csv"].replace("UserId", "User Id")}, "stackexchange"),
        (xml_files() | {"badges.csv": "badge,method,verdict\n"}, "stackexchange"),
    ],
)
def test_columns_and_not_names_tell_a_dump_from_plain_tables(tmp_path, files, platform):
    assert earnest.load(folder_of(tmp_path, files)).provenance.platform == platform


def test_a_table_that_lacks_a_column_is_not_passed_over_in_silence(tmp_path):
    files = csv_files()
    files["Posts.csv"] = files["Posts.csv"].replace("PostTypeId", "Kind")
    notes = earnest.load(folder_of(tmp_path, files)).provenance.notes
    assert notes[0] == "Posts.csv was not read: it lacks the dump's columns 'PostTypeId'."


@pytest.mark.parametrize("files", [PLAIN, xml_files()])
def test_a_store_is_its_source_even_with_results_in_it(tmp_path, files):
    source = folder_of(tmp_path / "source", files)
    import_source(str(source), str(tmp_path / "store"))
    with publish(tmp_path / "store") as staging:
        (staging / "badges.csv").write_text("badge,method,verdict\n")
    assert_same(earnest.load(tmp_path / "store"), earnest.load(source))
    assert earnest.load(tmp_path / "store").provenance == earnest.load(source).provenance


def test_refusals(tmp_path):
    dump = folder_of(tmp_path / "dump", xml_files())
    import_source(dump, tmp_path / "store")
    with pytest.raises(InputError, match=r"There is no file or folder '.*nowhere'"):
        earnest.load(tmp_path / "nowhere")
    with pytest.raises(InputError, match="is a store, already read: give --dates to"):
        earnest.load(tmp_path / "store", dates="day-first")
    with pytest.raises(InputError, match="is a dump, which takes neither --table nor --column"):
        earnest.load(dump, table="posts")
    with pytest.raises(InputError, match="would hide the source files"):
        import_source(dump, dump)
    with pytest.raises(InputError, match="would hide the source files"):
        import_source(tmp_path / "store", dump)


@pytest.mark.parametrize("files", [xml_files(), csv_files()])
def test_a_zone_sets_the_days_of_a_dump_or_a_store_and_moves_no_time(tmp_path, files):
    dump = folder_of(tmp_path / "dump", files)
    import_source(dump, store := tmp_path / "store", timezone="Asia/Tokyo")
    for source in (dump, store):
        local = earnest.load(source, timezone="Europe/Paris")
        assert_same(local, earnest.load(dump))
        assert local.provenance.options == {"timezone": "Europe/Paris"}
        assert local.provenance.read_in == "UTC"
    assert earnest.load(store).provenance.options == {"timezone": "Asia/Tokyo"}
    assert earnest.load(store, timezone="UTC").provenance.options == {"timezone": "UTC"}


def test_a_dump_in_overlapping_pages_is_one_dump(tmp_path):
    whole = earnest.load(folder_of(tmp_path / "whole", files := csv_files()))
    header, *rows = files.pop("Badges.csv").splitlines(keepends=True)
    files |= {
        "Badges.csv": header + "".join(rows[:2]),
        "Badges (1).csv": header + "".join(rows[1:]),
    }
    paged = earnest.load(folder_of(tmp_path / "paged", files))
    assert_same(paged, whole)
    assert paged.provenance.rows["badges"].skipped["repeated id"] == 1


def test_a_stray_quotation_mark_in_a_dump_is_refused(tmp_path):
    rows = [f"{n},1,hello,2020-01-0{n}T10:00:00.000,5\n" for n in range(1, 6)]
    rows[1], rows[3] = rows[1].replace("hello", '"so'), rows[3].replace("hello", '5"')
    files = {"Comments.csv": "Id,PostId,Text,CreationDate,UserId\n" + "".join(rows)}
    with pytest.raises(InputError, match=r"Comments.csv, row 3, column 'Text'.*stray quotation"):
        earnest.load(folder_of(tmp_path, files))


def as_first_released(store):
    """Take from a store all that the first release did not write."""
    index = json.loads((store / INDEX).read_text())
    del index["sha256"]
    for name in ("plain_notes", "derived_actions", "read_in"):
        del index["provenance"][name]
    part = store / "badges" / "00000.parquet"
    pl.read_parquet(part.read_bytes()).drop("rule_source").write_parquet(part)
    index["parts"]["badges"] = [part.stat().st_size]
    (store / INDEX).write_text(json.dumps(index))
    (store / MANIFEST).unlink()
    return store


FORUM = {
    "posts.csv": "id,user_id,topic_id,post_number,created_at\n1,5,1,1,2024-01-31\n",
    "awards.csv": "user_id,badge,granted_at\n5,editor,2024-02-01\n5,Admired,2024-02-01\n",
    "badges.csv": "badge,action,threshold,introduced\nEditor,topic,3,2024-01-01\n",
}
OWN_NAMES = {
    "actions.csv": "user,time,action\n1,2024-01-31,forum:answer\n",
    "badges.csv": "badge,action,threshold,rule_source\nTeacher,forum:answer,1,catalogue\n",
}


@pytest.mark.parametrize(
    ("files", "rule", "given", "derived"),
    [
        (xml_files(), "", set(), {"question:score-1"}),
        (xml_files(), "Teacher", {"Teacher"}, {"question:score-1"}),
        (FORUM, "", {"Editor"}, {"post with 1+ likes"}),
        (OWN_NAMES, "", {"Teacher"}, set()),
    ],
)
def test_whose_rules_and_actions_they_are_is_known_in_old_stores_too(
    tmp_path, files, rule, given, derived
):
    (tmp_path / "own.toml").write_text(f'[badges."{rule}"]\naction = "answer"\nthreshold = 1')
    source, store = folder_of(tmp_path / "source", files), tmp_path / "store"
    new = import_source(source, store, catalogue=tmp_path / "own.toml" if rule else None)
    rules, provenance = new.badges.collect(), new.provenance
    assert set(rules.filter(rule_source="given")["badge"]) == given
    assert rules.filter(rule_source="catalogue").height == rules.height - len(given)
    names = {"question", "question:score-1", "post with 1+ likes", "like", "forum:answer"}
    assert names & set(provenance.derived_actions) == derived
    assert not any("rule_source" in note for note in provenance.notes)
    old = earnest.load(as_first_released(store))
    assert old.badges.collect().equals(rules)
    added = (BEFORE_VOTES,) if provenance.platform == "stackexchange" else ()
    assert old.provenance == replace(provenance, notes=provenance.notes + added, plain_notes=())


def test_plain_notes_and_reasons_for_skipping_quote_nothing(tmp_path):
    files = {
        "LEAK-actions.csv": "user,time,count,LEAK,id\n0098765,2024-01-31,,a,1\n"
        "0098765,2024-02-01,1,a,1\nLEAK,LEAK,1,a,2\n",
        "LEAK-users.csv": "user,timezone,LEAK age\n98765,LEAK,1\n2,UTC,2\n3,UTC,LEAKED\n",
        "LEAK-awards.csv": "user,badge,time\n",
        "LEAK.txt": "",
    }
    import_source(folder_of(tmp_path / "LEAK", files), tmp_path / "store", skip_bad_rows=True)
    source = earnest.load(tmp_path / "store").select(exclude=["2", "LEAK too"]).provenance
    assert len(source.plain_notes) == 6
    assert len(source.notes) == 9
    assert "LEAK" not in " ".join([*source.plain_notes, *source.skips()])
    assert not any("98765" in note or "LEAKED" in note for note in source.notes)
