"""Finds the tables of a dump: in an archive, in a folder of archives, or loose as XML or CSV."""

import re
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path, PurePosixPath

from earnest.cleaning.columns import key
from earnest.cleaning.raw import RawTable
from earnest.display import listed
from earnest.errors import InputError
from earnest.options.reading import INPUT_TABLES, ReadOptions
from earnest.sources.plain.delimited import open_delimited
from earnest.sources.plain.series import series_of, stem_of
from earnest.sources.stackexchange.layout import HISTORY, POSTS, TABLES, Table

_TABLE_FILE = re.compile(
    rf"(?:[^.].*[-_ ])?({'|'.join(TABLES)})(?:[-_ (\d)]+(?=\.[ct]sv))?"
    r"\.(xml|csv|tsv)(\.gz|\.bz2|\.xz|\.zst|\.zip)?"
)
_UNNEEDED_ARCHIVE = re.compile(r"(.*-)?(tags|postlinks)\.7z")


@dataclass(frozen=True)
class Member:
    """One table's file."""

    table: Table
    path: Path
    packed_as: str | None
    """Its name inside `path`, if that is an archive."""
    size: int
    is_xml: bool
    is_compressed: bool

    @property
    def label(self) -> str:
        return f"{self.packed_as} in {self.path.name}" if self.packed_as else self.path.name


@dataclass(frozen=True)
class Dump:
    name: str
    members: tuple[Member, ...]
    """Those of one archive stand together, in the order in which they are packed."""
    notes: tuple[str, ...]


def find_dump(path: Path, options: ReadOptions) -> Dump | None:
    """The dump at `path`, or None if what is there is no dump."""
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    files = [each for each in entries if each.is_file() and not each.name.startswith(".")]
    if path.is_dir() and any(_table_named(each) == "actions" for each in entries):
        return None
    packed = [member for file in files for member in _packed(file, alone=file == path)]
    loose = [m for file in files if (m := _member(file, None, file.stat().st_size))]
    headers = {m: open_table(m, m.path, options).headers for m in loose if not m.is_xml}
    lacking = {m: lacks for m in headers if (lacks := missing_columns(m.table, headers[m]))}
    loose = [member for member in loose if member not in lacking]
    read = {member.path for member in loose}
    others = [e for e in entries if e not in read and _table_named(e) in INPUT_TABLES]
    # Beside files that are named like plain tables, one table's likeness may be chance.
    likeness = {member.table: _likeness(member, headers.get(member, [])) for member in loose}
    if not packed and sum(likeness.values()) < (2 if others else 1):
        return None
    members = _one_each(loose, packed, path)
    notes = [
        f"{member.label} was not read: it lacks the dump's columns {listed(lacks)}."
        for member, lacks in lacking.items()
    ]
    return Dump(path.resolve().name, members, tuple(notes))


def _table_named(path: Path) -> str:
    return " ".join(series_of(path.name.split(".")[0])) if "." in path.name else ""


def open_table(member: Member, file: Path, options: ReadOptions) -> RawTable:
    """The rows of a CSV member, which lies unpacked at `file`."""
    return open_delimited(file, options, known=member.table.columns)


def missing_columns(table: Table, headers: list[str]) -> list[str]:
    present = set(map(key, headers))
    needed = dict.fromkeys((*table.required, table.user))
    return [name for name in needed if name and key(name) not in present]


def _likeness(member: Member, headers: list[str]) -> int:
    """How sure a sign of a dump a table is, given that it has the dump's required columns."""
    if member.is_xml or member.table in (POSTS, HISTORY):
        return 2
    # Anyone's users have an id and a creation date, and anyone's awards a name and a date.
    telling = {"reputation", "tagbased", "postid"}
    return int(not telling.isdisjoint(map(key, headers)) or "UserId" in headers)


def _member(path: Path, packed_as: str | None, size: int) -> Member | None:
    name = PurePosixPath(packed_as).name if packed_as else path.name
    match = _TABLE_FILE.fullmatch(name.lower())
    if match is None or (packed_as and match[3]):
        return None
    return Member(TABLES[match[1]], path, packed_as, size, match[2] == "xml", bool(match[3]))


def _packed(file: Path, *, alone: bool) -> list[Member]:
    name = file.name.lower()
    if re.search(r"\.7z\.\d{3}$", name) and (alone or not file.with_suffix("").exists()):
        raise InputError(
            f"{file} is one part of a split archive. Join the parts in order into {file.stem} "
            "(with `cat`, or `copy /b`), or unpack them."
        )
    if not name.endswith(".7z") or (_UNNEEDED_ARCHIVE.fullmatch(name) and not alone):
        return []
    from earnest.sources.stackexchange.archives import sizes_in

    sizes = sizes_in(file)
    members = [m for inner, size in sizes.items() if (m := _member(file, inner, size))]
    if alone and not members:
        wanted = ", ".join(f"{table.name}.xml" for table in TABLES.values())
        raise InputError(
            f"{file} is no Stack Exchange dump: it has none of {wanted}. "
            f"It holds {listed(sizes) or 'nothing'}. If those are plain tables, unpack them."
        )
    return members


def _one_each(loose: list[Member], packed: list[Member], source: Path) -> tuple[Member, ...]:
    # An archive that was unpacked where it lay is no second dump.
    unpacked = {(member.table.name, member.size) for member in loose}
    members = (*loose, *(m for m in packed if (m.table.name, m.size) not in unpacked))
    for one, other in combinations(members, 2):
        if one.table == other.table and not _are_pages(one, other):
            raise InputError(
                f"{source} has two tables of {one.table.name}: {one.label} and "
                f"{other.label}. Name one site's archive, or a folder with one site's files."
            )
    return members


def _are_pages(one: Member, other: Member) -> bool:
    """Whether they are numbered CSV files, as when a table is exported a page at a time."""
    names = one.path.name, other.path.name
    loose = not (one.is_xml or other.is_xml or one.packed_as or other.packed_as)
    return loose and len(set(map(series_of, names))) < len(set(map(stem_of, names)))
