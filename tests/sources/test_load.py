import pytest

import earnest
from earnest import InputError
from earnest.folders import publish
from earnest.sources import import_source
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
    with pytest.raises(InputError, match="is a store, already read: give --timezone to"):
        earnest.load(tmp_path / "store", timezone="Europe/Paris")
    with pytest.raises(InputError, match="is a dump, which takes neither --table nor --column"):
        earnest.load(dump, table="posts")
    with pytest.raises(InputError, match="would hide the source files"):
        import_source(dump, dump)
    with pytest.raises(InputError, match="would hide the source files"):
        import_source(tmp_path / "store", dump)
