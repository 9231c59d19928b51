"""A tiny site whose every action is known, and ways to write it down."""

import csv
import io
from xml.sax.saxutils import quoteattr

import py7zr
from polars.testing import assert_frame_equal


def at(day, hour=12):
    return f"2020-{day}T{hour:02}:00:00.250"


def post(id_, type_, owner, time, score=0, **more):
    row = {"Id": id_, "PostTypeId": type_, "CreationDate": time, "Score": score}
    return row | {"OwnerUserId": owner, "Body": f"<p>Café {id_} &amp; co</p>\n"} | more


def change(id_, type_, post_id, user, time):
    row = {"Id": id_, "PostHistoryTypeId": type_, "PostId": post_id, "CreationDate": time}
    return row | {"UserId": user, "Text": 'a "new" text'}


def comment(id_, user, time, score=0, text="Thanks, that's it"):
    row = {"Id": id_, "PostId": 1, "Score": score, "Text": text}
    return row | {"CreationDate": time, "UserId": user}


def award(id_, user, name, class_=3, tag=False):
    row = {"Id": id_, "UserId": user, "Name": name, "Date": at("09-20")}
    return row | {"Class": class_, "TagBased": tag}


def vote(post_id, type_, day, **more):
    return {
        "PostId": post_id,
        "VoteTypeId": type_,
        "CreationDate": f"2020-{day}T00:00:00.000",
    } | more


def ballots(*votes):
    return [{"Id": id_} | row for id_, row in enumerate(votes, 1)]


def site():
    return {
        "Badges": [
            award(1, 1, "Student"),
            award(2, 2, "Strunk & White", 2),
            award(3, 2, "stout", tag=True),
            award(4, 3, "c#", 1, tag=True),
            award(5, 3, "Supporter"),
            award(6, -1, "Supporter"),
        ],
        "Comments": [
            comment(1, 2, at("01-13", 13), score=5),
            comment(2, 3, at("01-13", 14), score=4, text=""),
            comment(3, None, at("01-14")),
        ],
        "PostHistory": [
            change(1, 2, 1, 1, at("01-13")),
            change(2, 4, 1, 2, at("01-13", 15)),  # one edit of title, body and tags
            change(3, 5, 1, 2, at("01-13", 15)),
            change(4, 6, 1, 2, at("01-13", 15)),
            change(5, 5, 1, 1, at("01-15")),  # by its owner
            change(6, 6, 1, 3, at("01-16")),  # tags only
            change(7, 8, 1, 1, at("01-17")),  # rolled back
            change(8, 5, 1, 3, at("08-01")),  # 197 days on
            change(9, 5, 5, 3, at("02-01")),  # a tag's excerpt
            change(10, 5, 6, 3, at("02-02")),  # its wiki
            change(11, 5, 2, -1, at("05-01")),  # a bot keeps the answer awake
            change(12, 5, 2, 3, at("08-02")),
            change(13, 5, 99, 3, at("08-03")),
            change(14, 5, 4, 2, at("02-03")),  # its owner is deleted
        ],
        "Posts": [
            post(1, 1, 1, at("01-13"), 3, Title="Is 1 < 2?", Tags="<stout><c#>"),
            post(2, 2, 2, at("01-13", 13), 1, ParentId=1),
            post(3, 2, 1, at("01-14"), 3, ParentId=1),
            post(4, 1, None, at("01-20"), 1, Title="Whose?", Tags="<stout>"),
            post(5, 4, -1, at("01-21")),
            post(6, 5, -1, at("01-21")),
            post(7, 1, 1, at("01-13", 20), 2, Title="Again?", Tags="<stout>"),
            post(8, 1, 3, at("03-01"), 2, Title="Good?", Tags="<stout>"),
            post(9, 1, 3, at("03-01", 13), 2, Title="Bad?", ClosedDate=at("03-02")),
        ],
        "Users": [
            {"Id": id_, "Reputation": 1234, "CreationDate": at("01-01"), "DisplayName": "Zebedee"}
            | {"Location": "Köln, DE", "Views": 5, "UpVotes": 6, "DownVotes": 7, "Age": age}
            for id_, age in ((-1, None), (1, 30), (2, None), (3, 41))
        ],
        "Votes": ballots(
            *(vote(post_id, 2, "01-13") for post_id in (1, 1, 1, 2, 7, 7)),
            *(vote(3, 2, day) for day in ("01-14", "01-14", "01-20")),
            vote(4, 2, "01-20"),
            *(vote(post_id, 2, "03-01") for post_id in (8, 8, 9, 9, 9)),
            vote(9, 3, "03-01"),
            vote(1, 5, "03-01", UserId=2),
        ),
    }


def as_xml(table, rows):
    lines = [
        "  <row " + " ".join(f"{k}={_quoted(v)}" for k, v in row.items() if v is not None) + " />"
        for row in rows
    ]
    root = table.lower()
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', f"<{root}>", *lines, f"</{root}>"])


def _quoted(value):
    return quoteattr(str(value), {'"': "&quot;"})


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def xml_files(tables=None):
    return {f"{table}.xml": as_xml(table, rows) for table, rows in (tables or site()).items()}


def csv_files(tables=None, **dialect):
    return {f"{table}.csv": as_csv(rows, **dialect) for table, rows in (tables or site()).items()}


def folder_of(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def archive_of(path, files, **options):
    path.parent.mkdir(exist_ok=True)
    options = options or {"filters": [{"id": py7zr.FILTER_LZMA2, "preset": 1}]}
    with py7zr.SevenZipFile(path, "w", **options) as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return path


def assert_same(community, expected):
    for name, table in expected.tables.items():
        order = [column for column in table.collect_schema() if column != "tags"]
        found = community.tables[name].sort(order).collect()
        assert_frame_equal(found, table.sort(order).collect())
