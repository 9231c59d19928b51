"""Which header holds which column."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from unicodedata import normalize

import polars as pl

from earnest.cleaning.cells import is_simple
from earnest.cleaning.paths import fields_in, roots
from earnest.cleaning.raw import RawTable
from earnest.display import listed
from earnest.errors import InputError, unknown

_USER = "user_id username author author_id member member_id owner_user_id owner_id actor actor_id"
_USER += " uid person person_id"
_TIME = "timestamp created_at created date datetime day creation_date created_on created_utc ts"
_WRITTEN = f"{_TIME} posted_at posted published_at"
_TEXT = "body cooked raw content message body_html body_markdown html markdown"
_RESTRICTED = "read_restricted is_restricted category_read_restricted"
_SCORE = "like_count likes votes upvotes points"
_BADGE = "badge_name achievement award | name title badge_id"
_ACTION = "action_type action_name event event_type event_name activity activity_type verb"

# Other names of each column. Those after a bar are too vague to compete with those before it.
_SYNONYMS = {
    "actions": {
        "user": _USER,
        "time": f"{_TIME} occurred_at event_time action_time",
        "action": f"{_ACTION} | type kind",
        "count": "counts action_count event_count n_actions num_actions | n",
        "amount": "",
        "id": "event_id insert_id uuid",
    },
    "awards": {
        "user": _USER,
        "badge": _BADGE,
        "time": f"{_TIME} granted_at granted awarded_at awarded earned_at award_date award_time",
        "id": "",
    },
    "badges": {
        "badge": _BADGE,
        "action": _ACTION,
        "threshold": "",
        "introduced": "introduced_at launched launched_at launch_date created_at",
        "retired": "retired_at discontinued discontinued_at",
        "kind": "rule_kind",
        "description": "",
        "reason": "",
        "caveat": "",
    },
    "users": {
        "user": f"{_USER} | id",
        "start": "start_date start_time observed_from",
        "end": "end_date end_time observed_until",
        "joined": "joined_at join_date date_joined created_at creation_date registered"
        " registered_at signup_date signed_up",
        "prior_count": "",
        "arm": "experiment_arm",
        "entered": "entered_at enrolled enrolled_at assigned_at",
        "timezone": "tz timezone_name tz_name iana_timezone | utc_offset tz_offset gmt_offset",
    },
    "posts": {
        "post": "post_id | id | message_id msg_id",
        "user": _USER,
        "time": _WRITTEN,
        "text": f"{_TEXT} post_text selftext",
        "parent": "parent_id parent_post parent_post_id reply_to in_reply_to in_reply_to_id",
        "score": _SCORE,
        "tags": "",
        "minutes": "",
        "thread": "topic_id thread_id discussion_id",
        "restricted": _RESTRICTED,
    },
    "comments": {
        "comment": "comment_id | id",
        "post": "post_id",
        "user": _USER,
        "time": _WRITTEN,
        "text": f"{_TEXT} comment_text",
        "score": _SCORE,
        "restricted": _RESTRICTED,
    },
    "votes": {
        "post": "post_id | item_id message_id",
        "time": f"{_TIME} voted_at liked_at vote_time vote_date",
        "amount": "vote_value vote_type vote_type_id direction | value vote votes likes count",
        "id": "vote_id like_id",
        "deleted_at": "removed_at retracted_at",
    },
}

# Reddit's `created` is in its server's zone, and stands beside this.
_PREFERRED = ("created_utc",)
# Where several headers could be one of these, any of them serves.
_ANY_ONE = ("id", "timezone")

REQUIRED = {
    "actions": ("user", "time"),
    "awards": ("user", "badge", "time"),
    "badges": ("badge",),
    "users": ("user",),
    "posts": ("user", "time"),
    "comments": ("user", "time", "text"),
    "votes": ("post", "time"),
}


@lru_cache(4096)
def key(header: str) -> str:
    """A header without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKC", header).casefold())


def candidates(table: str, column: str, headers: Iterable[str], *, vague: bool = True) -> list[str]:
    """The headers that have the best claim to be a column: its own name beats any synonym."""
    keys = {header: key(header) for header in headers}
    for tier in (column, *_SYNONYMS[table][column].split("|")[: None if vague else 1]):
        names = {key(name) for name in tier.split()}
        if found := [header for header in keys if keys[header] in names]:
            return found
    return []


def meant(wanted: str, headers: Collection[str]) -> list[str]:
    """The headers that a user's word could mean; or that word, if it is a path into them."""
    alike = [each for each in headers if key(each) == key(wanted)]
    spelled = wanted.casefold() in (each.strip().casefold() for each in alike)
    return [wanted] if wanted in alike or (not spelled and roots(wanted, headers)) else alike


def known_headers(mapping: Mapping[str, str]) -> set[str]:
    """Every name by which a row of headers can be told from a title above it."""
    words = [f"{name} {other}" for table in _SYNONYMS.values() for name, other in table.items()]
    outermost = (re.split(r"[.|]", path)[0] for path in mapping.values())
    return {*" ".join(words).replace("|", "").split(), *mapping.values(), *outermost}


def table_like(headers: list[str], mapping: Mapping[str, str]) -> str | None:
    """The table that these headers are most likely to be."""
    mapped = {name.rpartition(".")[2] for name, to in mapping.items() if to and meant(to, headers)}
    for table, telling in (
        ("badges", ("threshold",)),
        ("awards", ("user", "badge", "time")),
        ("actions", ("user", "time", "action")),
        ("posts", ("user", "time", "text")),
        ("posts", ("user", "time", "thread")),
        ("actions", ("user", "time")),
    ):
        if all(
            column in mapped or candidates(table, column, headers, vague=False)
            for column in telling
        ):
            return table
    return None


def check_mapping(mapping: Mapping[str, str], raws: Mapping[str, RawTable]) -> None:
    """Refuse a mapping that names no column, or a header that no table has."""
    for name, header in mapping.items():
        table, _, column = name.rpartition(".")
        if table and table not in raws:
            raise unknown("table", table, raws)
        among = [table] if table else list(raws)
        tables = [each for each in among if column in _SYNONYMS[each]]
        if not tables:
            raise unknown("column", column, {name for each in among for name in _SYNONYMS[each]})
        headers = [found for each in tables for found in raws[each].headers]
        if header and not meant(header, headers):
            nested = [path for each in tables for path in fields_in(raws[each].sample)]
            raise unknown("header", header, {*headers, *nested})


def mapped_to(table: str, column: str, mapping: Mapping[str, str]) -> str | None:
    return mapping.get(f"{table}.{column}", mapping.get(column))


def named_in(table: str, mapping: Mapping[str, str]) -> dict[str, str]:
    """The columns of a table that the mapping speaks of, with what it says."""
    said = {column: mapped_to(table, column, mapping) for column in _SYNONYMS[table]}
    return {column: wanted for column, wanted in said.items() if wanted is not None}


def find_columns(
    table: str, raw: RawTable, mapping: Mapping[str, str], preferred: Collection[str] = ()
) -> dict[str, str]:
    """The header or path of each column that it has. A platform's `preferred` ones break ties."""
    headers = raw.headers
    claims: dict[str, list[str]] = {}
    for column in _SYNONYMS[table]:
        wanted = mapped_to(table, column, mapping)
        if wanted == "":
            claims[column] = []
        elif wanted and (found := meant(wanted, headers)):
            claims[column] = found
    free = [each for each in headers if not any(each in found for found in claims.values())]
    favourites = [each for each in free if key(each) in map(key, (*preferred, *_PREFERRED))]
    for column in _SYNONYMS[table]:
        if column not in claims:
            named = [each for each in free if key(each) == key(column)]
            liked = candidates(table, column, favourites)
            claims[column] = named or liked or candidates(table, column, free)
        if len(claims[column]) > 1 and column not in _ANY_ONE:
            raise _undecided(table, raw, column, claims[column])
        if not claims[column] and column in REQUIRED[table]:
            inner = [path for path in fields_in(raw.sample) if path not in map(str.strip, headers)]
            raise InputError(
                f"{raw.label} has no column for {column!r}. Its headers are {listed(headers)}"
                f"{f', and they hold {listed(inner)}' if inner else ''}. "
                f"Name the right one with --column {table}.{column}=HEADER."
            )
    types = raw.repair(raw.frame).collect_schema()
    for column in claims.keys() & set(_ANY_ONE):
        claims[column] = [h for h in claims[column] if is_simple(types.get(h, pl.String()))]
    return {column: claims[column][0] for column in _SYNONYMS[table] if claims[column]}


def _undecided(table: str, raw: RawTable, column: str, headers: list[str]) -> InputError:
    if len({header.strip() for header in headers}) == 1:
        return InputError(
            f"{raw.label} has more than one column headed {headers[0].strip()!r}. "
            "Rename or remove all but one."
        )
    return InputError(
        f"{raw.label}: which of {listed(headers)} is the column {column!r}? "
        f'Choose with, for example, --column "{table}.{column}={headers[0].strip()}".'
    )
