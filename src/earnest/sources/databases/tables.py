"""Which table, view or query is which of Earnest's tables."""

from collections import defaultdict
from dataclasses import dataclass, replace

from earnest.addresses import without_passwords
from earnest.cleaning.assembly import assemble
from earnest.cleaning.columns import candidates, key, table_like
from earnest.cleaning.discourse import fields_of
from earnest.cleaning.parts import joined
from earnest.cleaning.raw import RawTable
from earnest.cleaning.spill import kept
from earnest.community import Community
from earnest.display import listed
from earnest.errors import InputError, unknown
from earnest.options.reading import INPUT_TABLES, LoadOptions
from earnest.sources.databases.connection import Connection, cause_of, identifier
from earnest.sources.databases.forum import is_forum
from earnest.sources.discourse import SIDE_TABLES, with_audiences, with_builtin_badges
from earnest.sources.plain.files import by_name
from earnest.sources.plain.series import series_of


@dataclass(frozen=True)
class Found:
    raws: dict[str, RawTable]
    unread: list[str]


def read_tables(database: Connection, name: str, options: LoadOptions) -> Found:
    """Each table is read once, to memory or a temporary file, however often it is looked at."""
    for table in sorted(options.queries.keys() - INPUT_TABLES):
        raise unknown("table", without_passwords(table), INPUT_TABLES)
    names, used = sorted(database.names()), set()

    def rows(label: str, query: str) -> RawTable:
        try:
            frame = kept(database.batches(query))
        except database.error as error:
            raise InputError(
                f"{name}, {label}, cannot be read: {cause_of(error)}. Earnest needs a single "
                "SELECT, or a table, that it is allowed to read."
            ) from None
        return RawTable(label=f"{name}, {label}", frame=frame, columnar=True)

    def whole(table: str) -> RawTable:
        used.add(table)
        return rows(f"table {table!r}", f"SELECT * FROM {identifier(table)}")

    raws = {}
    for table, query in options.queries.items():
        if query in names:
            raws[table] = whole(query)
        elif query := query.strip().rstrip("; \n\t"):
            statement = query if len(query.split()) > 1 else f"SELECT * FROM {query}"
            raws[table] = rows(f"the query for {table}", statement)
    # A forum's own tables hold names and addresses, so only its queries are read.
    others = [] if is_forum(database) else [each for each in names if each not in used]
    for table, parts in _named(database, name, others, options).items():
        raws[table] = joined(table, list(map(whole, parts)), options.columns)
    if not raws:
        raise InputError(
            f"{name} has no table or view named {', '.join(INPUT_TABLES)}. "
            + (f"It has {listed(names)}. " if names else "It has no tables at all. ")
            + "Say which is which, as in --query actions=NAME or --query actions='SELECT …'."
        )
    if "posts" in raws and fields_of(raws["posts"]):
        sides = {side: whole(side) for side in SIDE_TABLES if side in names}
        raws["posts"] = with_audiences(raws["posts"], sides)
    unread = [] if options.queries else [each for each in names if each not in used]
    return Found({table: raws[table] for table in INPUT_TABLES if table in raws}, unread)


def _named(
    database: Connection, name: str, names: list[str], options: LoadOptions
) -> dict[str, list[str]]:
    """The parts of each table that has no query, told by name as a workbook's sheets are."""
    named = by_name(names)
    if len(names) == 1 and not options.queries and (options.table or not named):
        alike = table_like(database.columns(names[0]), options.columns)
        return {options.table or alike or "actions": names}
    claims = defaultdict(list)
    for each, table in named.items():
        # Many platforms call their awards "badges".
        if table == "badges" and candidates("awards", "user", database.columns(each)):
            table = "awards"
        if table not in options.queries:
            claims[table].append(each)
    for table, parts in claims.items():
        # Beside `actions`, `actions_2023` is likelier a copy than a part.
        parts[:] = [each for each in parts if key(each) == table] or parts
        if len(set(map(series_of, parts))) > 1:
            raise InputError(
                f"In {name}, each of {listed(parts)} looks like the table of {table}. Choose one, "
                f"as in --query {table}={parts[0]}, or none with --query {table}=."
            )
    return claims


def community_of(found: Found, name: str, options: LoadOptions) -> Community:
    try:
        tables, provenance = assemble(found.raws, options.reading)
    except InputError as error:
        for table, raw in found.raws.items():
            if table not in options.queries and str(error).startswith(raw.label):
                remedy = f"Or give --query {table}=SQL, or leave it out with --query {table}=."
                raise InputError(f"{error} {remedy}") from None
        raise
    notes = (f"Not read: {listed(found.unread)}. See --query.",) if found.unread else ()
    queries = {table: without_passwords(query) for table, query in options.queries.items()}
    provenance = replace(
        provenance,
        source=name,
        notes=provenance.notes + notes,
        options={**provenance.options, **({"queries": queries} if queries else {})},
    )
    community = Community.from_clean(tables, provenance)
    return with_builtin_badges(community) if provenance.platform == "discourse" else community
