"""Synthetic Stack Exchange dumps of any size, and the peers that an import is compared with.

    python -m benchmarks.dumps FOLDER MEGABYTES [xml|csv|bzip2|lzma2]

The tables have roughly Stack Overflow's proportions: history is half of the bytes and posts a
third. Text is drawn from a Zipf vocabulary, with markup and some non-ASCII letters.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

TABLES = ("Badges", "Comments", "PostHistory", "Posts", "Users", "Votes")

_BYTES_PER_POST = 5_300  # of XML, with the post's share of every other table
_BLOCK = 10_000
_FIRST_MS, _SPAN_MS = 1_220_000_000_000, 480_000_000_000
_MARKUP = ["</p>\n\n<p>", "<code>x < y && z</code>", '<a href="https://example.org/q">é</a>', "\n"]
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#xA;"}
_NAMES = ["Student", "Teacher", "Editor", "Commentator", "Yearling", "Popular Question", "python"]


def write_folder(folder: Path, megabytes: float, *, form: str = "xml", seed: int = 0) -> Path:
    """A dump as a folder of `xml` or `csv` tables, of about that size as XML."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        files = {t: stack.enter_context((folder / f"{t}.{form}").open("wb")) for t in TABLES}
        if form == "xml":
            for table, file in files.items():
                opening = f'\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n<{table.lower()}>\r\n'
                file.write(opening.encode())
                stack.callback(file.write, f"</{table.lower()}>".encode())
        site = _Site(max(100, int(megabytes * 1e6 / _BYTES_PER_POST)), seed, form == "xml")
        for number, tables in enumerate(site.blocks()):
            for table, rows in tables.items():
                files[table].write(_as_xml(rows) if form == "xml" else _as_csv(rows, number == 0))
    return folder


def write_archive(archive: Path, megabytes: float, *, codec: str = "bzip2", seed: int = 0) -> Path:
    """The same dump as one solid 7z. Published ones use `bzip2` or `lzma2`."""
    import py7zr

    filters = {
        "bzip2": [{"id": py7zr.FILTER_BZIP2}],
        "lzma2": [{"id": py7zr.FILTER_LZMA2, "preset": 1}],
    }
    archive.parent.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=archive.parent) as scratch,
        py7zr.SevenZipFile(archive, "w", filters=filters[codec]) as packed,
    ):
        for file in sorted(write_folder(Path(scratch), megabytes, seed=seed).iterdir()):
            packed.write(file, file.name)
    return archive


def lxml_loop(folder: Path) -> int:
    """Count the rows of the tables that Earnest reads, with `iterparse`, keeping nothing."""
    from lxml import etree

    rows = 0
    for table in TABLES:
        for _, row in etree.iterparse(folder / f"{table}.xml", tag="row"):
            rows += 1
            row.clear()
            while row.getprevious() is not None:
                del row.getparent()[0]
    return rows


def pandas_read_xml(folder: Path) -> int:
    """Count the same rows with `pandas.read_xml`, which needs many times a table's size in RAM."""
    import pandas as pd

    return sum(len(pd.read_xml(folder / f"{table}.xml")) for table in TABLES)


def pandas_read_csv(folder: Path) -> int:
    """Count the rows of the CSV form with `pandas.read_csv`."""
    import pandas as pd

    return sum(len(pd.read_csv(folder / f"{table}.csv")) for table in TABLES)


def unpack_alone(archive: Path) -> None:
    """Unpack the tables that Earnest reads, with the same library, and throw the bytes away."""
    import py7zr
    from py7zr.io import NullIOFactory

    with py7zr.SevenZipFile(archive) as packed:
        packed.extract(targets=[f"{table}.xml" for table in TABLES], factory=NullIOFactory())


class _Site:
    """Makes the rows that belong to one block of posts after another."""

    def __init__(self, posts: int, seed: int, escaped: bool) -> None:
        self.posts, self.users = posts, posts // 3
        self.random = np.random.default_rng(seed)
        self.last_ids = dict.fromkeys(TABLES, 0)
        letters = list("eeeettaaooiinnsshhrrdlcumwfgypbvk")
        lengths = self.random.integers(2, 10, 20_000)
        words = _MARKUP + ["".join(self.random.choice(letters, n)) for n in lengths]
        words = pl.Series(words).gather(np.r_[4:12, 0:4, 12 : len(words)])
        self.tags = pl.Series([f"<{a}><{b}>" for a in words[20:50] for b in words[50:80]])
        if escaped:
            words, self.tags = (
                words.str.replace_many(_ESCAPES),
                self.tags.str.replace_many(_ESCAPES),
            )
        count = min(300_000, 100 * posts)
        ranks = (len(words) ** self.random.random(4 * count)).astype(int) - 1
        self.phrases = words.gather(ranks).reshape((count, 4)).arr.join(" ")

    def blocks(self) -> Iterator[dict[str, pl.DataFrame]]:
        for first in range(1, self.posts + 1, _BLOCK):
            ids = np.arange(first, min(first + _BLOCK, self.posts + 1))
            tables = {
                "Posts": self._posts(ids),
                "PostHistory": self._history(ids),
                "Comments": self._comments(ids),
                "Users": self._users(ids[ids % 3 == 0]),
                "Badges": self._badges(self._some(ids, 0.8)),
                "Votes": self._votes(self._some(ids, 3.5)),
            }
            for table, columns in tables.items():
                rows = pl.DataFrame(columns).with_row_index("Id", self.last_ids[table] + 1)
                self.last_ids[table] += rows.height
                tables[table] = rows
            yield tables

    def _posts(self, ids):
        asked = pl.Series(self._is_question(ids))
        return {
            "PostTypeId": 2 - asked.cast(pl.Int8),
            "ParentId": pl.Series(self._earlier(ids, 0.01) // 5 * 5 + 1).set(asked, None),
            "CreationDate": self._times(ids),
            "Score": self._scores(ids),
            "ViewCount": pl.Series(self._scores(ids) ** 2 + 17).set(~asked, None),
            "Body": self._text(ids, 38),
            "OwnerUserId": self._members(ids),
            "LastActivityDate": self._times(ids + 50),
            "Title": self._text(ids, 2).set(~asked, None),
            "Tags": self.tags.gather(ids % len(self.tags)).set(~asked, None),
            "CommentCount": ids % 4,
            "ContentLicense": "CC BY-SA 4.0",
        }

    def _history(self, ids):
        asked, edits = ids[self._is_question(ids)], self._some(ids, 0.9)
        changes = self.random.choice([4, 5, 6, 8, 10], len(edits), p=[0.1, 0.6, 0.15, 0.02, 0.13])
        when = np.r_[ids, asked, asked, edits]
        order = np.argsort(when, kind="stable")
        kinds = np.r_[np.repeat([2, 1, 3], [len(ids), len(asked), len(asked)]), changes][order]
        when, posts = when[order], np.r_[ids, asked, asked, self._earlier(edits, 0.3)][order]
        guid = pl.Series(when).hash().cast(pl.String) + "-4c1d-9e2f-77a0b"
        return {
            "PostHistoryTypeId": kinds,
            "PostId": posts,
            "RevisionGUID": guid,
            "CreationDate": self._times(when),
            "UserId": self._members(when),
            "Text": self._text(when, np.where(np.isin(kinds, [2, 5, 8]), 44, 2)),
            "ContentLicense": "CC BY-SA 4.0",
        }

    def _comments(self, ids):
        when = self._some(ids, 1.5)
        return {
            "PostId": self._earlier(when, 0.01),
            "Score": self._scores(when).clip(0),
            "Text": self._text(when, 5),
            "CreationDate": self._times(when),
            "UserId": self._members(when),
            "ContentLicense": "CC BY-SA 4.0",
        }

    def _users(self, when):
        return {
            "Reputation": self._scores(when) ** 2 + 1,
            "CreationDate": self._times(when - 3),
            "DisplayName": "user" + pl.Series(when).cast(pl.String),
            "LastAccessDate": self._times(when + 99),
            "Location": self._text(when, 1),
            "AboutMe": self._text(when, 3),
            "Views": when % 90,
            "UpVotes": when % 40,
            "DownVotes": when % 4,
        }

    def _badges(self, when):
        names = pl.Series(_NAMES).gather(self.random.integers(len(_NAMES), size=len(when)))
        return {
            "UserId": self._members(when).fill_null(1),
            "Name": names,
            "Date": self._times(when),
            "Class": 3,
            "TagBased": (names == "python").cast(pl.String).str.to_titlecase(),
        }

    def _votes(self, when):
        posts = self._earlier(when, 0.5)
        return {"PostId": posts, "VoteTypeId": 2, "CreationDate": self._times(when)}

    @staticmethod
    def _is_question(ids):
        return np.isin(ids % 5, [1, 3])

    def _some(self, ids, each):
        return np.sort(self.random.choice(ids, int(each * len(ids))))

    def _earlier(self, ids, reach):
        return np.maximum(1, ids * (1 - reach * self.random.random(len(ids)) ** 4)).astype(int)

    def _members(self, when):
        """A few of those who have joined do most of the work, and one in fifty is deleted."""
        joined = np.minimum(when // 3 + 1, self.users)
        users = pl.Series((joined * self.random.random(len(when)) ** 3).astype(int) + 1)
        return users.set(pl.Series(self.random.random(len(when)) < 0.02), None)

    def _scores(self, when):
        return self.random.geometric(0.35, len(when)) - 2

    def _times(self, when):
        share = (when + self.random.random(len(when))) / self.posts
        times = pl.Series((_FIRST_MS + share * _SPAN_MS).astype(np.int64)).cast(pl.Datetime("ms"))
        return times.dt.to_string("%Y-%m-%dT%H:%M:%S%.3f")

    def _text(self, when, phrases):
        lengths = 1 + (phrases * self.random.gamma(2, 0.5, len(when))).astype(int)
        drawn = self.phrases.gather(self.random.integers(len(self.phrases), size=lengths.sum()))
        rows = pl.DataFrame({"row": np.repeat(np.arange(len(when)), lengths), "text": drawn})
        joined = rows.set_sorted("row").group_by("row", maintain_order=True).agg("text")
        return joined["text"].list.join(" ")


def _as_xml(rows: pl.DataFrame) -> bytes:
    attributes = (pl.format(f' {name}="{{}}"', name) for name in rows.columns)
    lines = pl.concat_str(pl.lit("  <row"), *attributes, pl.lit(" />\r\n"), ignore_nulls=True)
    return rows.select(lines.str.join().cast(pl.Binary)).item()


def _as_csv(rows: pl.DataFrame, with_header: bool) -> bytes:
    return rows.write_csv(include_header=with_header).encode()


if __name__ == "__main__":
    place, size, form = Path(sys.argv[1]), float(sys.argv[2]), (*sys.argv[3:], "xml")[0]
    if form in ("xml", "csv"):
        write_folder(place, size, form=form)
    else:
        write_archive(place / "synthetic.7z", size, codec=form)
