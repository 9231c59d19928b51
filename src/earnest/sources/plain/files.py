"""Which file, or which sheet, is which table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import polars as pl

from earnest.cleaning.columns import candidates, known_headers, table_like
from earnest.cleaning.logs.layout import has_action, table_of
from earnest.cleaning.parts import joined
from earnest.cleaning.paths import fields_in
from earnest.cleaning.raw import RawTable, damaged
from earnest.display import listed
from earnest.errors import InputError
from earnest.options.reading import INPUT_TABLES, ReadOptions
from earnest.sources.plain.delimited import open_delimited
from earnest.sources.plain.json_lines import NoObjectsError, open_json
from earnest.sources.plain.series import series_of, stem_of
from earnest.sources.plain.streams import COMPRESSIONS
from earnest.sources.plain.workbooks import open_sheets

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".jsonl", ".ndjson", ".json")
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

_STANDALONE = [table for table in INPUT_TABLES if table != "votes"]
_NAMES = {name: table for table in _STANDALONE for name in (table, table[:-1])}
_NAMES |= {"events": "actions", "activity": "actions", "user badges": "awards", "rules": "badges"}


def find_tables(path: Path, options: ReadOptions) -> tuple[dict[str, RawTable], list[str]]:
    """The tables in a folder or a file, and the names of what else is there."""
    if path.is_dir() and _format(path) not in _PARQUET:
        found, ignored = _in_folder(path, options)
    else:
        found, ignored = _in_file(path, options)
    parts: dict[str, list[RawTable]] = defaultdict(list)
    for table, raw in found:
        # `-o` may have put the results of an earlier run beside the data.
        if table == "badges" and {"verdict", "holders"} <= set(raw.headers) and len(found) > 1:
            ignored.append(raw.label)
            continue
        if table == "votes" and len(found) > 1 and _names_no_posts(raw, options):
            ignored.append(raw.label)
            continue
        # Many platforms call their awards "badges".
        if table == "badges" and candidates("awards", "user", raw.headers):
            table = options.table or "awards"
        # Files are in the order of their names, so the same one in two formats comes in a row.
        for other in parts[table][-1:]:
            one_series = series_of(other.label) == series_of(raw.label)
            if not one_series or stem_of(other.label) == stem_of(raw.label):
                raise InputError(
                    f"Both {other.label} and {raw.label} look like the table of {table}. Move one "
                    f"away, or if they are its parts, number them: {table}-1, {table}-2."
                )
        parts[table].append(raw)
    raws = {t: joined(t, parts[t], options.columns) for t in INPUT_TABLES if t in parts}
    return raws, sorted(ignored)


def _names_no_posts(votes: RawTable, options: ReadOptions) -> bool:
    """Whether it says who voted, but not on what."""
    mapped = options.columns.get("votes.post", options.columns.get("post"))
    posts = mapped or candidates("votes", "post", votes.headers)
    return not posts and bool(candidates("actions", "user", votes.headers))


def find_named(folder: Path, names: Iterable[str], options: ReadOptions) -> dict[str, RawTable]:
    """The tables in a folder that bear these names, though they are none of Earnest's own."""
    files = [each for each in sorted(folder.glob("*.*")) if _format(each) and not _is_bare(each)]
    found = {}
    for name in names:
        named = [file for file in files if _words(file.name) == (name,)]
        if parts := [raw for file in named for raw in _open(file, options).values()]:
            found[name] = joined(None, parts, {})
    return found


def _in_folder(folder: Path, options: ReadOptions) -> tuple[list[tuple[str, RawTable]], list[str]]:
    entries = [each for each in sorted(folder.iterdir()) if not each.name.startswith((".", "~$"))]
    files = {each.name: each for each in entries if _format(each) and not _is_any_zip(each)}
    # Archives of anything are named so too, and give way to files that say what they hold.
    declared = {name: file for name, file in files.items() if not _is_bare(file)}
    named = by_name(list(declared))
    named |= {n: table for n, table in by_name(list(files)).items() if table not in named.values()}
    files = files if named else declared or files
    if "actions" not in named.values() and (options.award_events or not named):
        rest = [each for each in entries if each.name not in named]
        if scattered := _scattered(rest, options):
            found, ignored = _named_files(entries, named, options)
            table, raw, taken = scattered
            return [*found, (table, raw)], [name for name in ignored if name not in taken]
        if named and len(set(map(series_of, unnamed := files.keys() - named.keys()))) == 1:
            named |= dict.fromkeys(sorted(unnamed), "actions")
    if not named and len(set(map(series_of, files))) == 1:
        read = [_in_file(file, options) for file in files.values()]
        ignored = [each.name for each in entries if each.name not in files]
        return [t for tables, _ in read for t in tables], ignored + [n for _, r in read for n in r]
    if not named:
        holds = f"It holds {listed(each.name for each in entries)}." if entries else "It is empty."
        raise InputError(
            f"The folder {folder.resolve().name} has no dump, and no table that is named "
            f"{', '.join(_STANDALONE)} with an ending such as .csv, .jsonl, .parquet or .xlsx. "
            + holds
        )
    return _named_files(entries, named, options)


def _scattered(entries: list[Path], options: ReadOptions) -> tuple[str, RawTable, set[str]] | None:
    """The table that files of JSON make up, and the entries that hold them.

    Those of an event log may have any names and depth. Any others must be one series.
    """
    stems = [stem_of(each.name) for each in entries if _format(each)]
    if len(set(stems)) < len(stems) or any(_format(each) not in (None, *_JSON) for each in entries):
        return None
    held = {each.name: files for each in entries if (files := _json_in(each))}
    parts = []
    for file in chain.from_iterable(held.values()):
        with suppress(NoObjectsError):
            parts.append(open_json(file, options))
    if not parts:
        return None
    whole = joined(None, parts, {})
    table = options.table or table_of(whole, options)
    beneath = any(each.is_dir() for each in entries if each.name in held)
    one_series = len(set(map(series_of, held))) == 1 and not beneath
    if table and (one_series or (table in ("actions", "awards") and has_action(whole, options))):
        return table, joined(table, parts, options.columns), set(held)
    return None


def _json_in(entry: Path) -> list[Path]:
    """The entry, or all the files beneath it, if they are JSON."""
    files = []
    for each in entry.rglob("[!._]*") if entry.is_dir() else [entry]:
        if each.is_file():
            if _format(each) not in _JSON:
                return []
            files.append(each)
    return sorted(files)


def _named_files(
    entries: list[Path], named: dict[str, str], options: ReadOptions
) -> tuple[list[tuple[str, RawTable]], list[str]]:
    files = {each.name: each for each in entries}
    found, ignored = [], [name for name in files if name not in named]
    for name, table in named.items():
        sheets = _open(files[name], options)
        own = [sheet for sheet, kind in by_name(list(sheets)).items() if kind == table]
        # With nothing to go by, every sheet is a claim, and the user is asked to choose.
        fitting = [s for s, raw in sheets.items() if table_like(raw.headers, options.columns)]
        chosen = own or fitting or list(sheets)
        found += [(table, sheets[sheet]) for sheet in chosen]
        ignored += [raw.label for sheet, raw in sheets.items() if sheet not in chosen]
    return found, ignored


def _in_file(path: Path, options: ReadOptions) -> tuple[list[tuple[str, RawTable]], list[str]]:
    sheets = _open(path, options)
    named = by_name(list(sheets)) if len(sheets) > 1 or not options.table else {}
    if not named:
        declared = options.table or by_name([path.name]).get(path.name)
        alike = {name: table_of(raw, options) for name, raw in sheets.items()}
        named = {name: declared or table for name, table in alike.items() if table}
        if not named and not declared:
            raw = next(iter(sheets.values()))
            headers = listed(fields_in(raw.sample) or raw.headers, 40)
            raise InputError(
                f"{path.name} is no dump, and its headers ({headers}) do not show which table it "
                "is. Say so with --table, and name its columns as in --column user=HEADER."
            )
        named = named or dict.fromkeys(sheets, declared or "")
    ignored = [raw.label for name, raw in sheets.items() if name not in named]
    return [(table, sheets[name]) for name, table in named.items()], ignored


def by_name(names: list[str]) -> dict[str, str]:
    """The table that each name gives: `Posts.csv`, or failing that `forum-posts (1).csv`."""
    exact, numbered, loose = {}, {}, {}
    for name in names:
        words = " ".join(_words(name))
        if table := _NAMES.get(" ".join(re.findall(r"[^\W_]+", _title(name).lower()))):
            exact[name] = table
        elif words in _NAMES and f"{words}s" not in INPUT_TABLES:
            numbered[name] = _NAMES[words]
        elif len(tables := set(words.split()) & set(_STANDALONE)) == 1:
            loose[name] = tables.pop()
    named = exact
    for claims in (numbered, loose):
        taken, series = set(named.values()), set(map(_words, named))
        named |= {n: t for n, t in claims.items() if t not in taken or _words(n) in series}
    if "posts" in named.values():
        named |= dict.fromkeys(_votes_among([name for name in names if name not in named]), "votes")
    return named


def _votes_among(names: list[str]) -> list[str]:
    """Only beside posts are these the votes on them. Alone, `likes.csv` is a log of actions."""
    tiers: list[Callable[[tuple[str, ...]], bool]] = [
        lambda words: words in (("votes",), ("vote",)),
        lambda words: words in (("likes",), ("like",)),
        lambda words: len(words) == 2 and words[1] in ("votes", "likes") and words[0] != "comment",
    ]
    claims = ([name for name in names if fits(_words(name))] for fits in tiers)
    return next((each for each in claims if len(set(map(_words, each))) == 1), [])


def _title(name: str) -> str:
    # Discourse's Data Explorer saves a query as NAME@SITE-DATE.dcqresult.csv.
    return re.split(r"[.@]", name)[0]


def _words(name: str) -> tuple[str, ...]:
    return series_of(_title(name))


def _is_bare(path: Path) -> bool:
    """Archives of JSON Lines, such as Reddit's and Segment's, are named for their compression."""
    return path.suffix.lower() in COMPRESSIONS and not re.search(r"\.[A-Za-z]{2,7}$", path.stem)


def _is_any_zip(path: Path) -> bool:
    """Among other files, a zip whose name gives no format could hold anything."""
    return path.suffix.lower() == ".zip" and _is_bare(path)


def _format(path: Path) -> str | None:
    if _is_bare(path):
        return ".jsonl"
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    suffix = path.suffix.lower()
    if suffix in (".txt", ".json") and path.stem.lower() in ("readme", "license", "summary"):
        return None
    return suffix if suffix in (*_DELIMITED, *_JSON, *_PARQUET, *_WORKBOOKS) else None


def _open(path: Path, options: ReadOptions) -> dict[str, RawTable]:
    """The sheets of a workbook, or the one table of any other file, by name."""
    kind, known = _format(path), known_headers(options.columns)
    if kind in _DELIMITED:
        return {path.name: open_delimited(path, options, known=known)}
    if kind in _JSON:
        return {path.name: open_json(path, options)}
    if kind in _PARQUET:
        return {path.name: _open_parquet(path)}
    if kind is None:
        raise InputError(
            f"{path.name} is no dump and no table. A table's name ends in .csv, .tsv or .jsonl "
            f"(and perhaps {', '.join(COMPRESSIONS)}), or in .parquet or .xlsx."
        )
    if sheets := open_sheets(path, known):
        return sheets
    raise InputError(f"{path.name} is empty. Export it again.")


def _open_parquet(path: Path) -> RawTable:
    """One file, or a folder of parts as Spark and DuckDB write them."""
    parts = sorted(path.absolute().rglob("*.parquet")) if path.is_dir() else [path.absolute()]
    try:
        frame = pl.scan_parquet(parts, glob=False, hive_partitioning=path.is_dir())
        frame.collect_schema()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise damaged(path.name, error) from error
    return RawTable(label=path.name, frame=frame, columnar=True)
