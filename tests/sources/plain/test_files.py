"""Files as they are saved give the same community as a clean one, or a message."""

import bz2
import gzip
import io
import json
import lzma
import random
import tempfile
import time
import zipfile
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import earnest
from benchmarks.tables import FORMATS, write_tables
from earnest import Community, InputError
from earnest.options.reading import ReadOptions
from earnest.provenance import RowCount
from earnest.sources.plain import json_arrays, json_lines, read_plain, streams
from earnest.sources.plain.files import find_tables
from earnest.sources.plain.id_lists import read_ids

CLEAN = """user,time,action,amount
007,2024-01-05 10:15:00,café visit,1.5
12,2024-01-25 23:59:10,comment,1200.25
"""
MEANT = [
    ("007", datetime(2024, 1, 5, 10, 15, tzinfo=UTC), "café visit", 1, 1.5),
    ("12", datetime(2024, 1, 25, 23, 59, 10, tzinfo=UTC), "comment", 1, 1200.25),
]
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
JSON = """{"user": "007", "time": "2024-01-05T10:15:00Z", "amount": 1.5, "action": "café visit"}

{"user": 12, "time": 1706227150, "action": "comment", "amount": "1200.25"}
"""


@pytest.fixture
def read(tmp_path):
    def read(files, source="", **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return earnest.load(tmp_path / source, **options)

    return read


def zipped(*texts):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"../{number}.csv", text)
    return buffer.getvalue()


def long_window(data):
    packer = streams.zstd.ZstdCompressor(options={streams.zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


def workbook(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return buffer.getvalue()


SHEET = [
    ["Activity, January"],
    [],
    ["User", "Time", "Action", "Amount"],
    ["007", datetime(2024, 1, 5, 10, 15), "café visit", 1.5],
    [],
    [12, "25/01/2024 23:59:10", "comment", "1.200,25"],
]

SAVED = {
    "clean.csv": CLEAN,
    "semicolons.csv": CLEAN.replace(",", ";").replace(".", ","),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "bars.txt": CLEAN.replace(",", "|"),
    "hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no last line end.csv": CLEAN.strip(),
    "case [1].CSV": " User ID,TIME ,Action,amount\n"
    + FIRST.upper()
    + SECOND.replace("12,", "12.0,"),
    "title.csv": '"Activity,\nJanuary",,,\nDate,2024-02-01\n\n' + CLEAN,
    "empty rows.csv": f"\n{HEADER}\n{FIRST},,,\n \n{SECOND}\n\n",
    "trailing commas.csv": HEADER + (FIRST + SECOND).replace("\n", ",\n"),
    "quoted.csv": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "spaced.csv": CLEAN.replace(",", ", ").replace("comment", '"comment"'),
    "stray quote.csv": HEADER.replace("\n", ",note\n") + FIRST.replace("\n", ',5" disk\n') + SECOND,
    "index.csv": f",{HEADER}0,{FIRST}1,{SECOND}",
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode("utf-16")),
    "a.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "a.csv.zip": zipped(CLEAN),
    "a.jsonl": JSON,
    "mark.ndjson": JSON.encode("utf-8-sig"),
    "nan.jsonl": JSON.replace('"user": 12', '"user": 12, "x": NaN'),
    "a.jsonl.bz2": bz2.compress(JSON.encode()),
    "array.json": json.dumps([json.loads(line) for line in JSON.splitlines() if line], indent=1),
    "array.json.gz": gzip.compress(f"[{JSON.replace('}', '},', 1)}]".encode("utf-16")),
    "RC_2006-01.bz2": bz2.compress(JSON.encode()),
    "RC_2006-01.zst": long_window(JSON.encode()),
    "a.xlsx": workbook(Notes=[["Exported on Monday"]], Sheet1=SHEET),
}


@pytest.fixture(params=[7, streams.BLOCK_BYTES], ids=["many blocks", "one block"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(json_arrays, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(streams, "BLOCK_BYTES", request.param)


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_it_is_saved(read, name):
    community = read({name: SAVED[name]}, name)
    assert community.actions.collect().rows() == MEANT
    assert community.provenance.rows == {"actions": RowCount(2)}
    assert community.provenance.source == name


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("name", "text"), [("actions.csv", CLEAN), ("actions.jsonl", JSON)])
def test_an_encoding_with_no_mark_is_a_question(read, encoding, name, text):
    with pytest.raises(InputError, match=f"{name} is not UTF-8 text.*--encoding"):
        read({name: text.encode(encoding)})
    assert read({}, encoding=encoding).actions.collect().rows() == MEANT


def test_a_wrong_byte_far_down_is_found(read):
    with pytest.raises(InputError, match=r"not UTF-8 text \(near .*caf"):
        read({"actions.csv": (HEADER + SECOND * 20_000 + FIRST).encode("cp1252")})


def test_a_fault_far_down_loses_and_repeats_no_row(read):
    rows = [f"{user},2024-01-05,edit,1\n" for user in range(250_000)]
    rows[-5] = rows[-5].replace("edit", '5" edit')
    users = read({"actions.csv": HEADER + "".join(rows)}).actions.collect()["user"]
    assert users.cast(int).equals(pl.int_range(250_000, eager=True))


def test_data_that_holds_known_words_is_not_taken_for_the_headers(read):
    community = read(
        {
            "actions.csv": "user,time,role,on,via\nada,2024-01-05,member,post,comment\n",
            "users.csv": "user,role,likes best\nada,member,comment\nbo,author,post\n",
        }
    )
    assert community.provenance.rows == {"actions": RowCount(1), "users": RowCount(2)}


@pytest.mark.parametrize("rows", [0, 60])
def test_a_table_inside_a_post_is_only_text(read, rows):
    text = "So:\n| Name | Type | Count | Date | Description |" + "\n| a | b | 1 | c | d |" * rows
    posts = read({"posts.csv": f'post,user,time,text\n1,a,2024-01-05,"{text}"\n'}).posts.collect()
    assert posts["text"].to_list() == [text]


@pytest.mark.parametrize("before", [0, 20_000])
def test_quotation_marks_in_unquoted_tsv_are_only_text(read, before):
    texts = ["hi"] * before + ['"Hello" she said', '"And so', 'a 5"', '"All of it"']
    lines = "".join(f"{post}\ta\t2024-01-05\t{text}\n" for post, text in enumerate(texts))
    posts = read({"posts.tsv": "post\tuser\ttime\ttext\n" + lines}).posts.collect()
    assert posts["text"].to_list() == texts


def test_a_stray_quotation_mark_cannot_merge_rows_into_one_id(read):
    lines = 'user,time\nada,2024-01-05\n"bob,2024-01-06\ncy",2024-01-07\n'
    with pytest.raises(InputError, match=r"row 3, column 'user'.*several lines"):
        read({"actions.csv": lines})


@pytest.mark.usefixtures("blocks")
def test_stray_quotation_marks_never_lose_a_row_in_silence(read):
    chance, refused = random.Random(0), 0
    for _ in range(60):
        columns, mark = chance.sample(["post", "user", "time", "text"], 4), chance.choice(",;\t")
        texts = chance.choices(["so it goes", f'"a{mark} b"', '"two\nlines"'], [9, 1, 1], k=12)
        first, last = sorted(chance.sample(range(12), 2))
        texts[first], texts[last] = (
            chance.choice(['"Hi', '"', 'a 5" b']),
            chance.choice(['5"', "a"]),
        )
        rows = [
            {"post": str(n), "user": "ann", "time": "2024-01-05", "text": text}
            for n, text in enumerate(texts)
        ]
        lines = [columns, *([row[column] for column in columns] for row in rows)]
        try:
            assert read({"posts.csv": "\n".join(map(mark.join, lines))}).sizes()["posts"] == 12
        except InputError as error:
            refused += f"posts.csv, row {first + 2}" in str(error)
    assert refused > 25


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize(
    "text",
    [
        "My data:\n1,2,3,4\n5,6,7,8",
        "Well, yes,\nand no, or, maybe, not,\nand so, on, and, on",
        "My log:\n1,ann,2024-01-05,hi\nWhy, oh why?",
    ],
)
def test_a_text_of_several_lines_is_no_swallowed_row(read, text):
    posts = read({"posts.csv": f'post,user,time,text\n1,a,2024-01-05,"{text}"\n'}).posts.collect()
    assert posts["text"].to_list() == [text]


def as_parquet(text):
    pl.read_csv(text.encode(), try_parse_dates=True).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


RESPELT = "Amount;Action;created_at;user_id\n1200,25;comment;25/01/2024 23:59:10;12\n"


@pytest.mark.parametrize(
    "files",
    [
        {"actions-2024-01.csv": HEADER + FIRST, "actions-2024-02.csv": RESPELT},
        {"actions.csv": HEADER + FIRST, "actions (1).csv": HEADER + SECOND, "events-1.csv": "a"},
        {"actions_feb.csv": HEADER + FIRST, "actions_mar.parquet": as_parquet(HEADER + SECOND)},
        {"forum-actions1.csv": CLEAN, "forum-actions2.csv": HEADER},
        {"actions.csv": CLEAN, "actions - Copy.csv": CLEAN, "actions (2).csv": RESPELT},
        {"actions@a-01.dcqresult.csv": HEADER + FIRST, "actions@a-01.dcqresult (1).csv": RESPELT},
        {"RC_01.gz": gzip.compress(JSON.encode()), "RC_02.xz": lzma.compress(JSON.encode())},
        {"a.xlsx": workbook(**{"Actions 1": SHEET[:4], "Actions 2": [SHEET[2], SHEET[5]]})},
    ],
)
def test_one_table_in_several_files(read, files):
    community = read(files)
    assert sorted(community.actions.collect().rows()) == MEANT
    count = community.provenance.rows["actions"]
    assert count.read - count.skipped.get("also in another file", 0) == 2


@pytest.mark.parametrize(("end", "start"), [(31, 31), (45, 17), (60, 0)])
def test_files_that_overlap_or_only_meet_within_a_day_give_each_action_once(read, end, start):
    rows = [f"{user // 2},2024-01-0{day}\n" for day in (1, 2, 3) for user in range(20)]
    pages = {"actions-1.csv": rows[:end], "actions-2.csv": rows[start:]}
    community = read({name: "user,time\n" + "".join(page) for name, page in pages.items()})
    assert community.actions.group_by("user", "time").len().collect()["len"].to_list() == [2] * 30


def test_one_file_settles_the_order_of_anothers_dates(read):
    files = {"actions-1.csv": "user,time\n1,01/02/2024", "actions-2.csv": "user,time\n1,13/03/2024"}
    assert [time.month for time in read(files).names("actions", "time")] == [2, 3]


def test_reddits_submissions(read):
    post = {"id": "a", "author": "u", "created": 1136102400, "created_utc": 1136073600}
    lines = json.dumps(post | {"title": "Hi", "selftext": "hello", "media": {"a": 1}})
    posts = read({"RS_2006-01.bz2": bz2.compress(lines.encode())}).posts.collect()
    assert posts.row(0)[:4] == ("a", "u", datetime(2006, 1, 1, tzinfo=UTC), "hello")


@pytest.mark.parametrize(
    ("name", "start", "filler", "message"),
    [
        ("actions.csv.gz", CLEAN, "x", "a line of over 32 MB"),
        ("actions.csv.gz", CLEAN + '1,"', "x\n", "quotation mark is not closed"),
        ("actions.csv.gz", CLEAN, "\n", "empty lines"),
        ("actions.csv.gz", CLEAN, ",,,\r\n", "empty lines"),
        ("actions.jsonl.gz", JSON, "x", "a line of over 32 MB"),
        ("actions.jsonl.gz", JSON, "\n", "empty lines"),
        ("actions.json.gz", "[", " ", "item 1"),
    ],
)
def test_a_small_file_that_unpacks_to_8_gb_is_refused_at_once(read, name, start, filler, message):
    piece = gzip.compress(filler.encode() * (2**24 // len(filler)))
    began = time.process_time()
    with pytest.raises(InputError, match=message):
        read({name: gzip.compress(start.encode()) + piece * 512})
    assert time.process_time() - began < 10


@pytest.mark.parametrize("name", ["a.csv.bz2", "a.csv.xz", "a.jsonl.bz2", "array.json"])
def test_no_copy_ever_has_a_name_for_a_kill_to_leave(tmp_path, monkeypatch, name):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(json_lines, "REPLAYED_BYTES", 0)
    (tmp_path / name).write_bytes(SAVED[name].encode() if name == "array.json" else SAVED[name])
    raws, _ = find_tables(tmp_path / name, ReadOptions())
    assert [list(scratch.iterdir()) for _ in raws["actions"].batches()] == [[]]


def test_a_stray_quotation_mark_in_a_list_of_ids_is_refused(tmp_path):
    (tmp_path / "bots.txt").write_text('1\n"2\n3"\n')
    with pytest.raises(InputError, match="stray quotation mark"):
        read_ids(tmp_path / "bots.txt")


def test_a_header_is_no_pattern(read):
    users = read({"users.csv": "user,*,^a$\nada,4,5\n"}).users.collect()
    assert (users.item(0, 0), users.item(0, -1)) == ("ada", 5)


def test_results_beside_the_data_are_not_taken_for_rules(read):
    results = "badge,method,verdict,reason,holders\nB,placebo,untestable,Too few.,3\n"
    assert not read({"actions.csv": CLEAN, "badges.csv": results}).has("badges")


def test_a_key_that_only_late_lines_have_is_read(read):
    lines = '{"user": 1, "time": "2024-01-05"}\n' * 500 + '{"user": 1, "time": 45300, "count": 9}'
    assert read({"actions.jsonl": lines}).sizes()["actions"] == 509


def test_a_folder_says_what_it_did_not_read(read):
    files = {"Actions.csv": CLEAN, "actions-old.csv": CLEAN, "truth.csv": "a", "README": "b"}
    community = read(files | {".DS_Store": "", "~$users.xlsx": "", "forum-users (1).csv": "id\n12"})
    assert list(community.provenance.rows) == ["actions", "users"]
    assert community.provenance.notes == ("Not read: 'README', 'actions-old.csv', 'truth.csv'.",)


def test_a_workbook_holds_a_table_to_a_sheet(read):
    rules = [["badge", "action", "threshold"], ["Talker", "Comment", 10]]
    community = read({"forum.xlsx": workbook(Actions=SHEET, Badges=rules, Chart=[[1]], Empty=[])})
    assert community.actions.collect().rows() == MEANT
    assert community.badges.collect().row(0)[:3] == ("Talker", "comment", 10)
    assert "sheet 'Chart'" in community.provenance.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "options", "table"),
    [
        ("x.csv", "id,author,date,body\n1,a,2024-01-05,hi", {}, "posts"),
        ("x.csv", "user,name,date\na,Ada,2024-01-05", {}, "actions"),
        ("x.csv", "user,badge,type,date\na,B,gold,2024-01-05", {}, "awards"),
        ("x.csv", "user,badge,granted_at\na,B,2024-01-05", {}, "awards"),
        ("badges.csv", "user,name,date\na,B,2024-01-05", {}, "awards"),
        ("posts@forum-2024-01-05.dcqresult.csv", "id,user,time\n1,a,2024-01-05", {}, "posts"),
        (
            "x.csv",
            "Wer;Wann\na;2024-01-05",
            {"columns": {"user": "Wer", "time": "Wann"}},
            "actions",
        ),
        ("x.csv", "user,age\na,30", {"table": "users"}, "users"),
    ],
)
def test_which_table_a_single_file_is(read, name, text, options, table):
    assert read({name: text}, name, **options).provenance.rows == {table: RowCount(1)}


def test_typed_parquet_is_not_copied_even_in_parts(tmp_path):
    (folder := tmp_path / "actions.parquet").mkdir()
    for part in (1, 2):
        pl.DataFrame({"user": part, "time": MEANT[0][1]}).write_parquet(folder / f"{part}.parquet")
    actions = read_plain(tmp_path, ReadOptions()).actions
    assert "1.parquet" in actions.explain()
    assert sorted(actions.collect()["user"]) == ["1", "2"]


def damaged_parquet():
    pl.DataFrame({"user": range(9999), "time": MEANT[0][1]}).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()[:10] + b"\xff" * 200 + buffer.getvalue()[210:]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"actions.csv": f"Title\n\n{CLEAN}\n3,soon,a,1"},
            "actions.csv, row 7, column 'time': 'so",
        ),
        ({"actions.xlsx": workbook(S=[*SHEET, [3, "soon"]])}, "sheet 'S', row 7, column 'Time'"),
        ({"actions.csv": CLEAN + "3,2024-01-05,a,1,5\n"}, "row 4: 5 cells under 4 headers"),
        ({"actions.csv": HEADER + '3,2024-01-05,"a\n' + FIRST}, "row 2: a quotation mark is not"),
        ({"actions.csv": "user;time;amount\n1;2024-01-05;1.500"}, "'1.500' is ambiguous"),
        ({"actions.csv": "user,time,user\n1,2024-01-05,2"}, "more than one column headed 'user'"),
        ({"actions.csv": FIRST + SECOND}, "no column for 'user'. Its headers are '007'"),
        ({"actions.csv": "x" * 300_000}, "no row of headers in its first"),
        ({"actions.csv": "\n"}, "actions.csv is empty"),
        ({"actions.jsonl": '{"user": {"id": 3}, "time": 45300}'}, "'user'.*a list or a record"),
        ({"actions.jsonl": ""}, "actions.jsonl is empty"),
        ({"actions.xlsx": workbook(S=[])}, "actions.xlsx is empty"),
        ({"actions.jsonl": JSON[:-9]}, "line 3: .* is not a whole JSON object"),
        (
            {"actions.csv.gz": gzip.compress(CLEAN.encode())[:-9]},
            "csv.gz cannot be read.*cut short",
        ),
        ({"actions.csv.gz": gzip.compress((CLEAN * 9999).encode())[:-9]}, "csv.gz cannot be read"),
        ({"actions.csv.gz": gzip.compress(b"")[:10] + b"\xff" * 99}, "csv.gz cannot be read"),
        (
            {"actions.csv.gz": gzip.compress(CLEAN.encode())[:-8] + bytes(8)},
            "csv.gz cannot be read",
        ),
        ({"actions.csv.gz": CLEAN}, "csv.gz cannot be read"),
        ({"actions.csv.xz": CLEAN}, "csv.xz cannot be read"),
        ({"actions.csv.zip": zipped(CLEAN, CLEAN)}, "holds several files"),
        ({"actions.parquet": CLEAN}, "actions.parquet cannot be read"),
        ({"actions.parquet": damaged_parquet()}, "actions.parquet cannot be read"),
        ({"actions.xlsx": CLEAN}, "actions.xlsx cannot be read"),
        ({"actions.csv": CLEAN, "actions.jsonl": JSON}, "Both actions.csv and actions.jsonl"),
        ({"x.csv": "a,b\n1,2"}, r"headers \('a', 'b'\) do not show which table.*--table"),
        (
            {"a.csv": CLEAN, "b.csv": CLEAN},
            "no table that is named actions.*holds 'a.csv', 'b.csv'",
        ),
        ({}, "It is empty"),
        ({"actions.json": '[{"user": 1, "time": 45300}, {"user"'}, "item 2: .*cut short"),
        ({"actions.json": '[{"user": 1, "time": 45300}'}, "item 2: .*cut short"),
        ({"actions.json": "[1, 2]"}, "item 1: .*one object for each row"),
        ({"actions.json": "[]"}, "actions.json is empty"),
        ({"actions.gz": gzip.compress(CLEAN.encode())}, "If the file is CSV, name it so"),
        ({"actions-1.csv": CLEAN, "actions-2.csv": CLEAN + "3,soon"}, "actions-2.csv, row 4, col"),
        (
            {"actions-1.csv": CLEAN, "actions-2.csv": "user,a\n1,2"},
            "-2.csv has no column for 'time",
        ),
        ({"old-actions.csv": CLEAN, "new-actions.csv": CLEAN}, "Both new-actions.csv and old-"),
        ({"actions.csv": 'user,time,"note\n1,2024-01-05,5"\n2,2024-01-05,a'}, "row 1: a header"),
        ({"users.csv": 'id,bio\n1,"Hi\n2,so\n3,6 ft 2"\n'}, "row 2, column 'bio'.*stray quotation"),
    ],
)
def test_bad_files(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)


def test_what_is_no_table(read):
    with pytest.raises(InputError, match=r"photo.png is no dump and no table"):
        read({"photo.png": b"\x89PNG"}, "photo.png")
    with pytest.raises(InputError, match="There is no file or folder"):
        read({}, "absent")


ROWS = st.lists(
    st.tuples(
        st.sampled_from(["7", "12", "ada", 'O"Neil, P', "名"]),
        st.integers(16 * 10**8, 17 * 10**8),
        st.text("ab ,;\"'\n\té<>", min_size=1).map("x{}x".format),
    ),
    min_size=1,
    max_size=6,
)


@given(ROWS, st.sampled_from(FORMATS), st.sampled_from(["user", "User ID", "author"]), st.randoms())
def test_format_row_order_and_headers_change_nothing(tmp_path_factory, rows, form, header, random):
    posts = pl.DataFrame(rows, ["user", "time", "text"], orient="row").with_row_index("post")
    original = Community(posts=posts)
    shuffled = {
        name: frame.collect()
        .sample(fraction=1, shuffle=True, seed=random.randrange(99))
        .rename({"user": header})
        for name, frame in original.tables.items()
        if original.has(name)
    }
    folder = write_tables(shuffled, tmp_path_factory.mktemp("tables"), form)
    for name, frame in read_plain(folder, ReadOptions()).tables.items():
        assert_frame_equal(frame, original.tables[name], check_row_order=False)


def test_stack_overflow_edits_load_as_they_are(real_data):
    community = read_plain(real_data / "stackoverflow-edits", ReadOptions())
    sizes = community.sizes()
    assert (sizes["users"], sizes["awards"], sizes["actions"]) == (6_970, 6_970, 748_772)
    assert community.provenance.notes == ()
