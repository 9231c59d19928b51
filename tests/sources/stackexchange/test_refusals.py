"""Bad input gets a message that names the file, the place, the cause and the remedy."""

import re
import threading

import py7zr
import pytest

import earnest
from earnest import InputError
from earnest.sources.stackexchange import archives, chunks, framing
from tests.sources.stackexchange.example import archive_of, csv_files, site, xml_files

POSTS = xml_files()["Posts.xml"]


def refused(message):
    return pytest.raises(InputError, match=".*".join(map(re.escape, message.split("…"))))


@pytest.mark.parametrize("chunk_bytes", [400, 1 << 20])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Posts.xml is no table of a dump: it is empty"),
        ("Not Found", "Posts.xml is no table of a dump: it starts with b'Not Found'"),
        ("<html><body>404</body></html>", "Posts.xml, row 1: found <body> where a dump has <row"),
        (POSTS[:-200], "Posts.xml does not end with </posts>: it is cut short"),
        (POSTS.removesuffix("</posts>"), "it is cut short"),
        (POSTS + "<more/>", "something follows the end of its table"),
        (POSTS.replace('Id="8"', 'Id="8'), "Posts.xml, row 8: the XML is damaged…Mend that row"),
        (POSTS.replace("Again", "\0\0\0"), "Posts.xml, row 7: the XML is damaged"),
        (POSTS.replace("Again", "&nbsp;"), "row 7: the XML is damaged (undefined entity)"),
        (POSTS.replace('<row Id="7"', 'oops <row Id="7"'), "row 7: found the text 'oops'"),
        (POSTS.encode("latin-1"), "Posts.xml, row 1: the XML is damaged…Caf\ufffd"),
        (POSTS.encode("utf-16")[:-1], "Posts.xml cannot be read as utf-16"),
        (POSTS.replace("utf-8", "zlib"), "Posts.xml cannot be read as zlib"),
        (
            POSTS.replace('Id="8"', 'Id="eight"'),
            "row 8, column 'Id': 'eight' is not a whole number",
        ),
        (POSTS.replace('Id="8"', 'Id="8.5"'), "row 8, column 'Id': '8.5' is not a whole number"),
        (POSTS.replace('Id="8"', 'Id="3000000000"'), "'3000000000' is not a whole number within"),
        (POSTS.replace("03-02T", "02-30T"), "row 9, column 'ClosedDate': '2020-02-30T…not a time"),
        (POSTS.replace("2020-03-02", "1900-01-01"), "is not a time from 1970 to 2200"),
        (POSTS.replace("CreationDate", "Day"), "row 1, column 'CreationDate': an empty cell"),
    ],
    ids=lambda value: f"{len(value)}",
)
def test_damaged_xml(load, monkeypatch, chunk_bytes, text, message):
    monkeypatch.setattr(chunks, "SCAN_FROM_BYTES", 0)
    monkeypatch.setattr(chunks, "BLOCK_BYTES", chunk_bytes)
    monkeypatch.setattr(framing, "CHUNK_BYTES", chunk_bytes)
    with refused(message):
        load({"Posts.xml": text})


def test_entities_are_never_expanded_or_fetched(load, tmp_path):
    (tmp_path / "secret").write_text("secret")
    for entity in ('"expanded"', f'SYSTEM "{(tmp_path / "secret").as_uri()}"'):
        doctype = f"<!DOCTYPE posts [<!ENTITY e {entity}>]>"
        text = POSTS.replace("Again", "&e;")
        with refused("Posts.xml has a <!DOCTYPE>…never expands or fetches"):
            load({"Posts.xml": text.replace("<posts>", doctype + "<posts>")})
        with refused("row 1: the XML is damaged"):
            load({"Posts.xml": text.replace("<posts>", "<posts>" + doctype)})


def test_an_endless_row_is_refused_at_the_limit(load):
    with refused("Posts.xml goes on for over 32 MB without a new <row>"):
        load({"Posts.xml": b'<posts><row Body="' + b"a" * (42 << 20)})


def test_bad_rows_are_counted_on_request(load):
    provenance = load(
        {"Posts.xml": POSTS.replace("03-02T", "02-30T")}, skip_bad_rows=True
    ).provenance
    assert provenance.rows["posts"].skipped["unreadable ClosedDate"] == 1
    assert "Posts: left out 1 of its rows as unreadable." in provenance.notes


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("Badges.csv", "1,True", "1,Maybe", "row 5, column 'TagBased': 'Maybe' is neither True"),
        ("Badges.csv", "Student", " ", "Badges.csv, row 2, column 'Name': ' ' is no name"),
        (
            "Users.csv",
            ",1234,",
            ",1.000,",
            "row 2, column 'Reputation': '1.000' could be…--decimal",
        ),
        ("Users.csv", "2020-01-01T", "01/02/2020 ", "row 2…is ambiguous…--dates day-first"),
        ("Users.csv", "Views", "id", "Users.csv has two columns 'Id'"),
    ],
)
def test_bad_csv(load, name, old, new, message):
    with refused(message):
        load({name: csv_files()[name].replace(old, new)})


def test_options_settle_ambiguous_csv(load):
    text = csv_files()["Users.csv"].replace("2020-01-01T", "01/02/2020 ").replace("1234", "1.000")
    community = load({"Users.csv": text}, dates="day-first", decimal=",")
    assert community.users.collect()["joined"].dt.month().to_list() == [2, 2, 2]
    assert community.profiles.collect()["reputation"].to_list() == [1000] * 3


def test_a_dump_with_no_rows(load):
    with refused("dump has no rows in any table"):
        load({"Posts.xml": "<posts/>"})


def test_two_candidates_for_one_table(load):
    with refused("has two tables of Badges: Badges.csv and Badges.xml"):
        load(xml_files() | csv_files())


def test_two_sites_in_one_folder(tmp_path):
    for name in ("a.7z", "b.7z"):
        archive_of(tmp_path / name, {"Posts.xml": POSTS})
    with refused("two tables of Posts: Posts.xml in a.7z and Posts.xml in b.7z"):
        earnest.load(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "site.7z is not a 7z archive: it is empty"),
        (lambda data: b"<html>Sign in", "site.7z is not a 7z archive: it starts with b'<html>"),
        (lambda data: data[:20], "site.7z is cut short: it has 20 of its"),
        (lambda data: data[:500], "site.7z is cut short: it has 500 of its…Download it again"),
        (lambda data: data[:-1], "site.7z is cut short"),
        (lambda data: data.replace(b"Again", b"Agony"), "site.7z is damaged (CrcError"),
        (lambda data: data.replace(b"Zebedee", b"Zebedie"), "site.7z is damaged (CrcError"),
    ],
)
def test_spoilt_archive(tmp_path, spoil, message):
    archive = archive_of(tmp_path / "site.7z", xml_files(), filters=[{"id": py7zr.FILTER_COPY}])
    archive.write_bytes(spoil(archive.read_bytes()))
    with refused(message):
        earnest.load(archive)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cat.jpg": "miaow"}, "site.7z is no Stack Exchange dump…It holds 'cat.jpg'"),
        ({"Posts.xml": ""}, "Posts.xml in site.7z is empty"),
        ({"Posts.xml": POSTS[:-30]}, "Posts.xml in site.7z does not end with </posts>"),
        ({"posts.csv": "post,user,time\n"}, "posts.csv in site.7z lacks the dump's columns 'Id'"),
    ],
)
def test_archive_of_the_wrong_things(tmp_path, files, message):
    with refused(message):
        earnest.load(archive_of(tmp_path / "site.7z", files))


def test_archive_with_a_password(tmp_path):
    with refused("site.7z needs a password"):
        earnest.load(archive_of(tmp_path / "site.7z", {"Posts.xml": POSTS}, password="x"))


def test_archive_with_one_name_twice(tmp_path):
    with py7zr.SevenZipFile(tmp_path / "site.7z", "w") as archive:
        archive.writestr(POSTS, "Posts.xml")
        archive.writestr(POSTS, "Posts.xml")
    with refused("site.7z holds two files of one name"):
        earnest.load(tmp_path / "site.7z")


def test_split_archive(load):
    with refused("site.7z.001 is one part of a split archive. Join the parts"):
        load({"site.7z.001": "7z"})


def test_no_member_is_written_outside(tmp_path, monkeypatch):
    monkeypatch.setattr("py7zr.py7zr.check_archive_path", lambda _name: True)
    (inside := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(inside)
    archive = archive_of(inside / "site.7z", {"../Posts.csv": csv_files()["Posts.csv"]})
    with refused("site.7z has a member outside its own folder, '../Posts.csv'"):
        earnest.load(archive)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


def test_a_fault_stops_the_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(framing, "CHUNK_BYTES", 1000)
    rows = [site()["Comments"][0] | {"Score": "x"}] * 2000
    archive = archive_of(tmp_path / "site.7z", xml_files({"Comments": rows}))
    with refused("Comments.xml in site.7z, row 1, column 'Score'"):
        earnest.load(archive)
    assert not [thread for thread in threading.enumerate() if "unpack" in thread.name]
