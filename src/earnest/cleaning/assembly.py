"""From raw tables to clean ones. Files and data frames both come this way."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from earnest.cleaning import discourse, threads, votes
from earnest.cleaning.cells import is_simple
from earnest.cleaning.checks import check
from earnest.cleaning.columns import candidates, find_columns, key
from earnest.cleaning.features import features_of
from earnest.cleaning.ids import restore_zeros, tidy_ids
from earnest.cleaning.linking import link
from earnest.cleaning.logs.layout import as_one_log
from earnest.cleaning.logs.splitting import Log, check_log
from earnest.cleaning.names import unify_names
from earnest.cleaning.parsing import FEATURE, OR_SKIP, BadRowError, Parser
from earnest.cleaning.raw import RawTable
from earnest.cleaning.sieve import Sieve
from earnest.display import listed
from earnest.errors import InputError
from earnest.options.reading import ReadOptions
from earnest.provenance import Plain, Provenance
from earnest.schema import TABLES, conform

_EXPORT_LIMITS = {
    10_000: "Discourse's Data Explorer",
    50_000: "the Stack Exchange Data Explorer",
    1_048_575: "a spreadsheet",
}
# Columns that name the same things, and so must spell them alike.
_IDS = (("user",), ("post", "parent"), ("comment",), ("thread",))
_CLOCK = r"^(?:1899-12-3[01] )?\s*(\d\d?:\d\d.*)$"


def assemble(
    raws: Mapping[str, RawTable], options: ReadOptions
) -> tuple[dict[str, pl.LazyFrame], Provenance]:
    """Check and normalise a community's tables, and account for every row and column."""
    try:
        return _assemble(as_one_log(raws, options), options)
    except BadRowError as bad:
        raise InputError(f"{bad} {OR_SKIP}" if _has_good_rows(bad.parser) else str(bad)) from None


def _assemble(
    raws: Mapping[str, RawTable], options: ReadOptions
) -> tuple[dict[str, pl.LazyFrame], Provenance]:
    forum = discourse.fields_of(raws["posts"]) if "posts" in raws else {}
    sieves = _sieves(raws, options, forum)
    notes = _unify(sieves)
    if posts := sieves.get("posts"):
        threads.number_posts(posts)
        threads.link_replies(posts)
        discourse.skip_unwritten(posts)
        notes += discourse.unsorted(posts) if forum else []
    for sieve in sieves.values():
        if forum and "user" in sieve.columns:
            discourse.skip_system_users(sieve)
        check(sieve)

    frames = {table: sieve.rows for table, sieve in sieves.items()}
    if "users" in sieves:
        frames["users"], frames["profiles"] = (each.lazy() for each in features_of(sieves["users"]))
    tables = {
        name: conform(name, frames.get(name, pl.LazyFrame(schema=schema)))
        for name, schema in TABLES.items()
    }
    for table, sieve in sieves.items():
        notes += sieve.notes + _remarks(sieve)
        if not sieve.raw.columnar and sieve.count.read <= 1_000_000:
            tables[table] = tables[table].collect().lazy()
    notes += link(tables, sieves.get("actions"), always_write=bool(forum))
    return tables, Provenance(
        platform="discourse" if forum else "plain",
        rows={table: sieve.count for table, sieve in sieves.items()},
        notes=tuple(notes),
        derived_actions=discourse.DERIVED if forum else (),
        read_in=options.timezone,
        options=options.given(),
    )


def _sieves(
    raws: Mapping[str, RawTable], options: ReadOptions, forum: Mapping[str, str]
) -> dict[str, Sieve]:
    check_log(raws, options)
    raws = {table: _with_clock(raw) for table, raw in raws.items()}
    sieves = {t: _sieve(t, raw, options, forum) for t, raw in raws.items() if t != "actions"}
    if "actions" in raws:
        preferred = discourse.HEADERS["actions"] if forum else ()
        sieves |= Log(raws["actions"], options, raws, preferred).sieves(sieves.get("badges"))
    return {table: sieves[table] for table in dict.fromkeys([*raws, *sieves])}


def _has_good_rows(parser: Parser) -> bool:
    """Whether skipping bad rows would leave any, to judge by a trial on the first of them."""
    rows = next(parser.raw.batches(), None)
    trial = RawTable(
        label=parser.raw.label, frame=pl.LazyFrame(rows), separator=parser.raw.separator
    )
    try:
        sieve = Sieve(
            replace(parser, raw=trial, options=replace(parser.options, skip_bad_rows=True))
        )
        _unify({sieve.table: sieve})
        if sieve.table == "posts":
            threads.number_posts(sieve)
        check(sieve)
    except InputError:
        return False
    return True


def _sieve(table: str, raw: RawTable, options: ReadOptions, forum: Mapping[str, str]) -> Sieve:
    # No name for the awards of a log says nothing of the table of rules.
    mapping = {c: to for c, to in options.columns.items() if to or c != "badge"}
    columns = find_columns(table, raw, mapping, discourse.HEADERS.get(table, ()) if forum else ())
    # A time zone is also a feature, as it is written.
    taken = {header for column, header in columns.items() if column != "timezone"}
    rest = [header for header in raw.headers if header not in taken]
    if table == "users":
        # A second way to name the user is no feature, whatever it holds.
        rest = [header for header in rest if not candidates(table, "user", [header])]
        columns |= {f"{FEATURE}{place}": header for place, header in enumerate(rest)}
    elif table == "posts":
        columns |= forum
    elif table == "votes" and columns.get("amount") in raw.headers:
        raw = votes.with_words_as_amounts(raw, columns["amount"])
    return Sieve(Parser(table, raw, columns, options))


def _with_clock(raw: RawTable) -> RawTable:
    """Join a `date` column and a `time` column that holds only the time of day."""
    headers = {key(header): header for header in raw.headers}
    if "date" not in headers or "time" not in headers:
        return raw
    date, time = (pl.col(headers[name]).cast(pl.String) for name in ("date", "time"))
    first = raw.sample
    if not all(is_simple(first.schema[headers[n]]) for n in ("date", "time")):
        return raw
    if not first.select(time.str.contains(_CLOCK).any()).item():
        return raw
    day = date.str.strip_chars().str.replace(r"[ T]00:00:00(\.0+)?$", "")
    joined = (day + " " + time.str.replace(_CLOCK, "$1").fill_null("")).alias(headers["time"])
    return replace(
        raw, repair=lambda rows: raw.repair(rows).with_columns(joined).drop(headers["date"])
    )


def _unify(sieves: Mapping[str, Sieve]) -> list[str]:
    """Spell each id and each name one way in every table."""
    notes = []
    for names in _IDS:
        columns = [
            (each, name) for each in sieves.values() for name in names if name in each.columns
        ]
        padded = [tidy_ids(sieve, name) for sieve, name in columns]
        if any(padded):
            notes += restore_zeros(columns)
    for column in ("action", "badge"):
        having = [sieves[table] for table in ("badges", "awards", "actions") if table in sieves]
        having = [sieve for sieve in having if column in sieve.columns]
        unify_names(having, column, lower=column == "action")
    return notes


def _remarks(sieve: Sieve) -> list[str]:
    raw, read, notes = sieve.raw, sieve.count.read, []
    # Whatever a table of rules says of their source, they are the user's.
    unused = [each for each in raw.headers if key(each) not in ("", "rulesource")]
    if unused := [each for each in unused if each not in sieve.parser.used]:
        notes.append(f"{raw.label}: columns not used: {listed(unused)}.")
    table = f"{'Each file' if raw.heights else 'The table'} of {sieve.table}"
    if (rows := min(raw.heights, default=read)) in _EXPORT_LIMITS:
        note = f"{table} has exactly {rows:,} rows, the most that {_EXPORT_LIMITS[rows]} gives."
        notes.append(Plain(f"{note} If it was cut off there, export the rest too."))
    if not read:
        notes.append(Plain(f"{table} has no rows."))
    return notes
