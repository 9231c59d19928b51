"""What each table's values must be."""

import polars as pl

from earnest.cleaning.cells import code, is_blank, trimmed
from earnest.cleaning.columns import REQUIRED, key
from earnest.cleaning.names import folded, respell
from earnest.cleaning.parsing import NUMBERS, TIMES
from earnest.cleaning.repeats import skip_repeats
from earnest.cleaning.sieve import Sieve
from earnest.cleaning.times import EARLIEST, LATEST
from earnest.cleaning.votes import check_votes
from earnest.cleaning.zones import zones_of
from earnest.display import counted
from earnest.errors import InputError
from earnest.provenance import Plain
from earnest.rules import KINDS

MAX_COUNT = 1_000_000
MAX_ACTIONS = 2_000_000_000
STRAY_YEARS = 10

_YEAR = 31_557_600_000_000  # in microseconds: dividing is much faster than the calendar
_KIND_SYNONYMS = {"firstaction": "first", "perperiod": "period", "repeatable": "repeating"}
# Any other word withholds the text, so that a spelling that is not known leaks nothing.
_PUBLIC = ["false", "f", "0", "no", "n", "public", "falsch", "faux", "falso", "onwaar"]
_ARMS = dict.fromkeys(("holdout", "heldout", "control", "untreated"), "holdout")
_ARMS |= dict.fromkeys(("treated", "treatment", "test", "exposed"), "treated")


def check(sieve: Sieve) -> None:
    """Skip the rows that lack something, and refuse values that cannot be right."""
    table = sieve.table
    # The post of a deleted user still dates its replies.
    optional = ("user", "text") if table in ("posts", "comments") else ()
    for column in ("post", *REQUIRED[table]) if table == "posts" else REQUIRED[table]:
        if column not in optional:
            sieve.require(column)
    for column in sieve.columns:
        if column in TIMES:
            _check_times(sieve, column)
        elif column in NUMBERS:
            sieve.refuse(column, pl.col(column).is_infinite(), "is not a finite number.")
    _OWN_CHECKS[table](sieve)
    count = sieve.count
    if count.read and count.read == sum(count.skipped.values()):
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in count.skipped.items())
        raise InputError(
            f"{sieve.raw.label}: none of its rows can be used ({reasons}). If another column "
            f"holds those values, name it with --column {table}.COLUMN=HEADER."
        )


def _check_times(sieve: Sieve, column: str) -> None:
    time = pl.col(column)
    if column in ("end", "retired"):
        # Databases write "still going" as the last day of the year 9999.
        sieve.set(**{column: pl.when(time.dt.year() < 9999).then(time)})
    first, last = (
        sieve.rows.select(first=time.min().dt.year(), last=time.max().dt.year()).collect().row(0)
    )
    if first is None:
        return
    if first < EARLIEST.year or last >= LATEST.year:
        problem = f"is not between the years {EARLIEST.year} and {LATEST.year}. Correct it."
        sieve.refuse(column, (time < EARLIEST) | (time >= LATEST), problem)
    if column == "time" and last - first > STRAY_YEARS:
        _refuse_strays(sieve)


def _refuse_strays(sieve: Sieve) -> None:
    """One mistyped year would move the end of observation, and so everybody's pace."""
    year = pl.col("time").dt.epoch("us") // _YEAR
    years = sieve.rows.group_by(year=year).len().sort("year").collect()
    era = (pl.col("year").diff() > STRAY_YEARS).fill_null(False).cum_sum()
    strays = years.filter(pl.col("len").sum().over(era) < 0.05 * pl.col("len").sum())["year"]
    if len(strays):
        problem = f"is over {STRAY_YEARS} years from the rest: a slip, or a stand-in for no date."
        sieve.refuse("time", year.is_in(strays.to_list()), f"{problem} Correct it.")


def _check_count(sieve: Sieve, column: str, most: int) -> None:
    count = pl.col(column)
    sieve.refuse(column, (count < 0) | (count != count.floor()), "is not a whole number from 0 up.")
    sieve.refuse(column, count > most, f"is over the limit of {most:,} actions in one row.")


def _check_actions(sieve: Sieve) -> None:
    if "action" in sieve.columns:
        sieve.require("action")
    if "count" in sieve.columns:
        _check_counts(sieve)
    skip_repeats(sieve)


def _check_counts(sieve: Sieve) -> None:
    _check_count(sieve, "count", MAX_COUNT)
    sieve.skip("count of zero", pl.col("count") == 0)
    if blank := sieve.how_many(pl.col("count").is_null()):
        sieve.notes.append(Plain(f"In actions, an empty count is taken as 1 ({blank:,} in all)."))
        sieve.set(count=pl.col("count").fill_null(1))
    if (total := sieve.how_many(pl.col("count"))) > MAX_ACTIONS:
        raise InputError(
            f"{sieve.raw.label}: the counts add up to {total:,} actions, over the limit of "
            f"{MAX_ACTIONS:,}. If {sieve.columns['count']!r} is something to add up, such as "
            f"points, use --column actions.amount={sieve.columns['count']}."
        )


def _check_badges(sieve: Sieve) -> None:
    kind, threshold = pl.col("kind"), pl.col("threshold")
    if "threshold" not in sieve.columns:
        if "action" in sieve.columns and "kind" not in sieve.columns:
            raise InputError(
                f"{sieve.raw.label} has no column for 'threshold'. "
                "Name the right one with --column badges.threshold=HEADER."
            )
        sieve.set(threshold=pl.lit(None, pl.Float64))
    if "kind" in sieve.columns:
        respell(sieve, "kind", lambda name: _KIND_SYNONYMS.get(key(name), key(name)))
        problem = f"is not a kind of rule. The kinds are {', '.join(KINDS)}."
        sieve.refuse("kind", ~kind.is_in(list(KINDS)), problem)
    sieve.set(kind=kind.fill_null("count") if "kind" in sieve.columns else pl.lit("count"))
    sieve.set(threshold=threshold.fill_null(_of_kind("usual_threshold", pl.Float64)))
    missing = (
        threshold.is_null() & pl.col("action").is_not_null() if "action" in sieve.columns else False
    )
    fraction = ~_of_kind("by_amount") & (threshold != threshold.floor())
    impossible = (threshold <= 0) | fraction | missing
    problem = "is not a threshold. Give the number of actions that earns the badge, from 1 up."
    sieve.refuse("threshold", _of_kind("needs_threshold") & impossible, problem)
    if "introduced" in sieve.columns and "retired" in sieve.columns:
        sieve.refuse(
            "retired", pl.col("retired") <= pl.col("introduced"), "is not after its launch."
        )
    sieve.keep_one("badge", *{"introduced"} & set(sieve.columns))


def _of_kind(trait: str, dtype: type[pl.DataType] = pl.Boolean) -> pl.Expr:
    traits = {name: getattr(rule, trait) for name, rule in KINDS.items()}
    return pl.col("kind").replace_strict(traits, default=None, return_dtype=dtype)


def _check_users(sieve: Sieve) -> None:
    if "prior_count" in sieve.columns:
        _check_count(sieve, "prior_count", MAX_ACTIONS)
    if "start" in sieve.columns and "end" in sieve.columns:
        sieve.refuse("end", pl.col("end") < pl.col("start"), "is before this user's start.")
    if "arm" in sieve.columns:
        respell(sieve, "arm", lambda name: _ARMS.get(key(name), folded(name)))
        if not sieve.how_many(pl.col("arm") == "holdout"):  # beside one, any name is an arm
            problem = "is not an arm. Write holdout for those who could not get the badge."
            sieve.refuse("arm", pl.col("arm") != "treated", problem)
    sieve.keep_one("user")
    if "timezone" in sieve.columns:
        _check_zones(sieve)


def _check_zones(sieve: Sieve) -> None:
    cells = pl.col("timezone").cast(pl.String)
    written = sieve.rows.select(cells.unique().drop_nulls()).collect().to_series()
    zones = cells.replace_strict(written, zones_of(written), default=None, return_dtype=pl.String)
    if strange := sieve.how_many(zones.is_null() & ~is_blank(cells)):
        note = f"The timezone of {counted(strange, 'user')} names no one zone, as Europe/Paris does"
        sieve.notes.append(Plain(f"{note}, so their days follow --timezone."))
    sieve.set(timezone=zones)


def _check_posts(sieve: Sieve) -> None:
    if "tags" in sieve.columns:
        tags = pl.col("tags")
        if not sieve.dtype("tags").is_nested():
            # <a><b>, |a|b|, a, b and ["a", "b"] alike.
            tags = trimmed(tags.cast(pl.String)).str.extract_all(r"""[^\s<>|,;\[\]{}"']+""")
        sieve.set(tags=tags.cast(pl.List(pl.String)))
    if "id" in sieve.columns or "post" not in sieve.columns:
        skip_repeats(sieve)
    if "post" in sieve.columns:
        sieve.keep_one("post")
    _withhold_restricted(sieve)


def _check_comments(sieve: Sieve) -> None:
    if "comment" in sieve.columns and not sieve.how_many(pl.col("comment").is_null()):
        sieve.keep_one("comment")
    _withhold_restricted(sieve)


def _withhold_restricted(sieve: Sieve) -> None:
    """What only some may read still counts as an action, but gives no words and no tags."""
    if "restricted" not in sieve.columns or sieve.parser.options.restricted_text:
        return
    restricted = ~is_blank(code("restricted")) & ~code("restricted").is_in(_PUBLIC)
    if found := sieve.how_many(restricted):
        shown = [column for column in ("text", "tags") if column in sieve.columns]
        sieve.set(**{column: pl.when(~restricted).then(column) for column in shown})
        sieve.notes.append(Plain(f"The text of restricted {sieve.table} is left out ({found:,})."))


_OWN_CHECKS = {
    "actions": _check_actions,
    "awards": skip_repeats,
    "badges": _check_badges,
    "users": _check_users,
    "posts": _check_posts,
    "comments": _check_comments,
    "votes": check_votes,
}
