"""However a dump was published or saved, it reads the same as the clean one."""

import bz2
import codecs
import gzip
import random
import re

import py7zr
import pytest

import earnest
from earnest.sources.stackexchange import chunks, framing
from tests.sources.stackexchange.example import (
    archive_of,
    assert_same,
    csv_files,
    folder_of,
    site,
    xml_files,
)

LICENCE = '?>\n<!-- CC BY-SA -- see <a href="x">, <row Id="77" /> -->'
XML = {
    "mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
    "UTF-16": lambda text: text.replace("utf-8", "utf-16").encode("utf-16"),
    "UTF-16BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "converted from UTF-16": lambda text: text.replace("utf-8", "utf-16"),
    "declared Latin-1": lambda text: text.replace("utf-8", "ISO-8859-1").encode("latin-1"),
    "comment before the root": lambda text: text.replace("?>", LICENCE),
    "comment after the root": lambda text: text + "\n<!-- end -->\n",
    "comments between rows": lambda text: text.replace("/>\n", '/><!-- <row Id="7" /> -->\n'),
    "no declaration": lambda text: text.partition("\n")[2],
    "one line": lambda text: text.replace("\n", ""),
    "rows over several lines": lambda text: text.replace('" Creat', '"\n    Creat'),
    "closing tags": lambda text: text.replace(" />", "></row>"),
    "single quotes": lambda text: re.sub(r' Id="(-?\d+)"', r" Id='\1'", text),
    "forbidden references": lambda text: text.replace("Café ", "Café&#x0E;"),
    "forbidden characters": lambda text: text.replace("Café ", "Café\x1b"),
    "escaped letters": lambda text: text.replace("é", "&#233;"),
    "tags between bars": lambda text: re.sub(
        r'Tags="&lt;(.*?)&gt;"', lambda m: f'Tags="|{m[1].replace("&gt;&lt;", "|")}|"', text
    ),
}


@pytest.fixture(params=["parsed whole", "scanned in small chunks"])
def _either_way(request, monkeypatch):
    if request.param != "parsed whole":
        monkeypatch.setattr(chunks, "SCAN_FROM_BYTES", 0)
        monkeypatch.setattr(chunks, "BLOCK_BYTES", 701)
        monkeypatch.setattr(framing, "CHUNK_BYTES", 701)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("form", XML)
def test_forms_of_xml(load, clean, form):
    files = {name: XML[form](text) for name, text in xml_files().items()}
    assert files != xml_files()
    community = load(files)
    assert_same(community, clean)
    assert community.provenance.rows == clean.provenance.rows


@pytest.mark.parametrize("case", [str.lower, str.upper])
@pytest.mark.parametrize("files", [xml_files, csv_files])
def test_names_in_any_case(load, clean, case, files):
    assert_same(load({case(name): text for name, text in files().items()}), clean)


@pytest.mark.usefixtures("_either_way")
def test_rows_in_any_order(load, clean):
    tables = site()
    for rows in tables.values():
        random.Random(0).shuffle(rows)
    assert_same(load(xml_files(tables)), clean)


@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gzip.compress), (".bz2", bz2.compress)])
@pytest.mark.parametrize("files", [xml_files, csv_files])
def test_compressed_tables(load, clean, suffix, pack, files):
    assert_same(load({name + suffix: pack(text.encode()) for name, text in files().items()}), clean)


@pytest.mark.parametrize("codec", [py7zr.FILTER_BZIP2, py7zr.FILTER_COPY])
@pytest.mark.parametrize("files", [xml_files, csv_files])
def test_one_archive(tmp_path, clean, codec, files):
    members = {"Tags.xml": "not read"} | {f"site/{k}": v for k, v in files().items()}
    archive = archive_of(tmp_path / "site.7z", members, filters=[{"id": codec}])
    assert_same(earnest.load(archive), clean)
    assert [path.name for path in tmp_path.iterdir()] == ["site.7z"]


@pytest.mark.usefixtures("_either_way")
def test_an_archive_for_each_table(tmp_path, clean):
    for name, text in xml_files().items():
        archive_of(tmp_path / f"stackoverflow.com-{name[:-4]}.7z", {name: text})
    folder_of(tmp_path, {f"stackoverflow.com-{t}.7z": "unread" for t in ("Tags", "PostLinks")})
    assert_same(earnest.load(tmp_path), clean)


def test_an_archive_unpacked_where_it_lay(tmp_path, clean):
    archive_of(tmp_path / "site.7z", xml_files())
    assert_same(earnest.load(folder_of(tmp_path, xml_files())), clean)


def test_one_table_alone(tmp_path, clean):
    community = earnest.load(folder_of(tmp_path, xml_files()) / "Comments.xml")
    assert community.comments.collect().equals(clean.comments.collect())
    assert list(community.provenance.rows) == ["comments"]


def test_a_table_with_no_rows(load):
    community = load(xml_files() | {"Users.xml": "<users />", "Badges.xml": "<badges></badges>"})
    assert community.provenance.rows["users"].read == community.provenance.rows["badges"].read == 0
    assert len(community.provenance.notes) == 2


TIME = r"2020-(\d\d)-(\d\d)T"
CSV = {
    "title": lambda text: "Exported on Friday\r\n\r\n" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
    "headers in other spelling": lambda text: text.replace("CreationDate", " creation_date"),
    "Data Explorer's times": lambda text: re.sub(TIME, r"2020-\1-\2 ", text),
    "month first": lambda text: re.sub(TIME, r"\1/\2/2020 ", text),
    "pandas' floats": lambda text: re.sub(r",(-?\d)(?=[,\r])", r",\1.0", text),
    "NULL for nothing": lambda text: re.sub(r"(?<=,)(?=[,\r])", "NULL", text),
    "quoted blanks": lambda text: re.sub(r"(?<=,)(?=[,\r])", '""', text),
    "names as typed": lambda text: text.replace("Student", " STUDENT "),
    "thousands": lambda text: text.replace(",1234,", ',"1,234",'),
    "pages that overlap": lambda text: text + "\r\n" + text,
}


@pytest.mark.parametrize("form", CSV)
def test_forms_of_csv(load, clean, form):
    files = {name: CSV[form](text) for name, text in csv_files().items()}
    assert files != csv_files()
    assert_same(load(files), clean)


@pytest.mark.parametrize("separator", ";\t")
def test_other_separators(load, clean, separator):
    assert_same(load(csv_files(delimiter=separator)), clean)
