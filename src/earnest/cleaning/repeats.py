"""Actions, awards and votes that an export holds twice, as where two exports overlap."""

import polars as pl

from earnest.cleaning.cells import fingerprint
from earnest.cleaning.sieve import Sieve
from earnest.cleaning.spill import copied
from earnest.provenance import Plain

REDELIVERED = 0.05
"""Of one user's ids, the share that can come again at another time and still be actions' own."""

_ROW, _ID, _USER, _TIME = pl.col("(row)"), pl.col("id"), pl.col("user"), pl.col("time")
_AT_ONCE = 10_000_000
"""How many rows are compared in memory. A longer table takes several passes."""


def skip_repeats(sieve: Sieve) -> None:
    """Count once the rows that repeat an id, and without ids those that two files share."""
    kind = [column for column in ("action", "badge") if column in sieve.columns]
    rows = sieve.frame.with_row_index("(row)").filter(sieve.passed)
    named = "id" in sieve.columns and _skip_by_id(sieve, rows, kind)
    if len(sieve.raw.heights) > 1:
        rows = sieve.frame.with_row_index("(row)").filter(sieve.passed)
        _skip_overlaps(sieve, rows.filter(_ID.is_null()) if named else rows, ["user", *kind])


def skip_repeated_votes(sieve: Sieve) -> None:
    """Count once the rows that are alike in their id and all else, or that two files share."""
    alike = [column for column in ("post", "amount", "id") if column in sieve.columns]
    rows = sieve.frame.with_row_index("(row)").filter(sieve.passed)
    if "id" in sieve.columns:
        whole = pl.struct(*alike, "time")
        named = rows.filter(_ID.is_not_null())
        if len(again := _twice(named, whole.hash())):
            suspects = copied(named.filter(whole.hash().is_in(again.implode()))).collect()
            _skip(sieve, "repeated id", suspects.filter(~whole.is_first_distinct()))
        rows = rows.filter(_ID.is_null())
    if len(sieve.raw.heights) > 1:
        _skip_overlaps(sieve, rows, alike)


def _twice(rows: pl.LazyFrame, hashes: pl.Expr) -> pl.Series:
    """The hashes that more than one row has."""
    passes, found = 1 + rows.select(pl.len()).collect().item() // _AT_ONCE, []
    for share in range(passes):
        some = rows.select(hash=hashes).filter(pl.col("hash") % passes == share)
        ordered = some.collect().to_series().sort()
        found.append(ordered.filter(ordered == ordered.shift()).unique())
    return pl.concat(found)


def _skip_by_id(sieve: Sieve, rows: pl.LazyFrame, kind: list[str]) -> bool:
    """Tells whether the ids are the actions' own, and not a user's, a post's or a row's number."""
    if (again := _twice(rows, _ID)).is_empty():
        return True
    sizes = [column for column in ("count", "amount") if column in sieve.columns]
    suspects = (
        rows.filter(_ID.is_in(again.implode()))
        # Exports differ in how much of a second they keep.
        .select(_ROW, _USER, *kind, *sizes, _TIME.dt.truncate("1s"), _ID)
        .pipe(copied)
        .collect()
    )
    action = ["id", *kind, "user"]
    things, actions, moments = (
        suspects.n_unique(columns) for columns in (action[:-1], action, [*action, "time"])
    )
    distinct = rows.select(_ID.count()).collect().item() - suspects.height + actions
    if moments - actions > max(1, REDELIVERED * distinct) or _is_users(rows):
        sieve.notes.append(
            Plain(
                f"The ids in the table of {sieve.table} come again at other times, or are the "
                "users' own, so they do not show which rows are repeats."
            )
        )
        return False
    own = actions == things
    # Of rows that differ, the first in time stands, and the fuller count of a day.
    order = suspects.sort("time", *sizes, _ROW, descending=[False, *[True] * len(sizes), False])
    same = pl.struct(action if own else [*action, "time"])
    _skip(sieve, "repeated id", order.filter(~same.is_first_distinct()))
    return own


def _is_users(rows: pl.LazyFrame) -> bool:
    """Whether each user has one id, although some acted at several times, or it is their name."""
    users = rows.group_by("user").agg(
        id=_ID.min(), other=_ID.max(), none=_ID.null_count(), first=_TIME.min(), last=_TIME.max()
    )
    one = _ID.is_null() | ((pl.col("other") == _ID) & (pl.col("none") == 0))
    # An id is a whole number as it was given, or else the fingerprint of its text.
    written = _ID.cast(pl.String)
    same = (written == _USER) | (written == fingerprint(_USER).cast(pl.String))
    alike = same.all() | (pl.col("first") < pl.col("last")).any()
    return bool(users.select(one.all() & alike).collect().item())


def _skip_overlaps(sieve: Sieve, rows: pl.LazyFrame, columns: list[str]) -> None:
    """Skip what an earlier file holds too, where most of a stretch of time is held twice.

    Files that only meet within a day share few rows, and those are actions in their own right.
    """
    ends = pl.Series(sieve.raw.heights).cum_sum()
    rows = rows.with_columns(file=pl.lit(ends).search_sorted(_ROW, side="right"))
    spans = rows.group_by("file").agg(first=_TIME.min(), last=_TIME.max()).sort("first").collect()
    if not (spans["first"] <= spans["last"].cum_max().shift()).any():
        return
    alike = pl.struct(_TIME.dt.truncate("1s"), *columns).hash()
    twice = _twice(rows, alike)
    keyed = rows.select(_ROW, "file", _TIME, key=alike).filter(pl.col("key").is_in(twice.implode()))
    numbered = keyed.collect().with_columns(nth=pl.int_range(pl.len()).over("file", "key"))
    again = numbered.filter(~pl.struct("key", "nth").is_first_distinct())
    stretches = again.group_by("file").agg(first=_TIME.min(), last=_TIME.max(), held=pl.len())
    within = rows.join(stretches.lazy(), on="file").filter(_TIME.is_between("first", "last"))
    shares = within.group_by("file").agg(share=pl.col("held").first() / pl.len()).collect()
    _skip(
        sieve, "also in another file", again.join(shares.filter(pl.col("share") > 0.5), on="file")
    )


def _skip(sieve: Sieve, reason: str, rows: pl.DataFrame) -> None:
    # Unlike the expression `pl.row_index()`, this streams.
    sieve.frame = sieve.frame.with_row_index("(place)")
    sieve.set(**{reason: pl.col("(place)").is_in(rows["(row)"].implode())})
    sieve.frame = sieve.frame.drop("(place)")
    sieve.skip(reason, pl.col(reason))
