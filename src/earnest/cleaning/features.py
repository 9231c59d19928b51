"""The further columns of `users`: features, unless they would tell who somebody is."""

import re

import polars as pl

from earnest.cleaning.cells import TRUTH, is_blank, is_simple, trimmed
from earnest.cleaning.columns import key
from earnest.cleaning.parsing import FEATURE
from earnest.cleaning.personal import is_personal, names_of
from earnest.cleaning.sieve import Sieve
from earnest.cleaning.zones import WRITTEN
from earnest.display import listed
from earnest.schema import USERS

_NUMBERING = re.compile(r"|index|row|rownumber|unnamed\d*|id|uu?id|guid")
_ID = re.compile(r".*([\W_][iI][dD]|[a-z]I[dD])\s*")
_FEW = 20


def features_of(sieve: Sieve) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The users with their features, and their `profiles`, which hold any location."""
    rows = sieve.rows.collect()
    users = rows.select(column for column in USERS if column in sieve.columns)
    profiles, personal, unfit = pl.DataFrame(schema={"user": pl.String}), [], []
    further = {header: rows[c] for c, header in sieve.columns.items() if c.startswith(FEATURE)}
    people = names_of(further | {"user": rows["user"]})
    for column, header in sieve.columns.items():
        if not column.startswith(FEATURE) or not rows[column].count():
            continue
        name = " ".join(header.lower().split())
        name = WRITTEN if name == "timezone" else name
        if is_personal(header, rows[column], people):
            personal.append(header)
        elif name == "location" and is_simple(rows[column].dtype):
            profiles = rows.select("user", location=trimmed(pl.col(column).cast(pl.String)))
        elif name in users or name in USERS or (values := _values(sieve, column)) is None:
            unfit += [] if header == sieve.columns.get("timezone") else [header]
        else:
            users = users.with_columns(values.alias(name))
    label = sieve.raw.label
    if personal:
        sieve.notes.append(f"{label}: not used, as they may be personal: {listed(personal)}.")
    if unfit:
        sieve.notes.append(
            f"{label}: not used as features, as they hold times, ids, lists, or text that "
            f"differs for most users: {listed(unfit)}."
        )
    return users, profiles


def _values(sieve: Sieve, column: str) -> pl.Series | None:
    """A column as numbers if it all is, else as categories; None if it is neither."""
    header, dtype = sieve.columns[column], sieve.dtype(column)
    if dtype.is_temporal() or not is_simple(dtype):
        return None
    if _NUMBERING.fullmatch(key(header)):
        return None
    text = trimmed(pl.col(column).cast(pl.String))
    if not _ID.fullmatch(header) and (numbers := _numbers(sieve, column)) is not None:
        return numbers.set(~numbers.is_finite().fill_null(True), None)
    values = sieve.rows.select(text).collect().to_series()
    dated = values.str.contains(r"^\d{1,4}[-/.]\d\d?[-/.]\d{2,4}").any()
    return None if dated or values.n_unique() > max(_FEW, values.count() / 2) else values


def _numbers(sieve: Sieve, column: str) -> pl.Series | None:
    cell = pl.col(column)
    if sieve.dtype(column).is_numeric():
        return sieve.rows.select(cell.cast(pl.Float64)).collect().to_series()
    text = cell.cast(pl.String)
    text = pl.when(sieve.passed & ~is_blank(text)).then(
        trimmed(text).str.normalize("NFKC").str.to_lowercase()
    )
    cells = sieve.frame.select(text.replace(TRUTH), passed=sieve.passed).collect()
    written = cells.to_series().alias(sieve.columns[column])
    # "no" beside "se" and "dk" is Norway, and one word makes the whole column text.
    words = written.str.contains(r"[^\d\s.,'’eE+−-]").arg_true()
    if len(words):
        if len(words) < 0.5 * written.count():
            sieve.notes.append(
                f"{sieve.raw.row(words[0])}: {written.name.strip()!r} holds a word, so the column "
                "is read as text, not as numbers."
            )
        return None
    numbers = sieve.parser.numbers(written)
    return numbers.filter(cells["passed"]) if numbers.count() == written.count() else None
