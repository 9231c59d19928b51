"""What ties the tables together: writing as actions, and rules to their actions."""

from collections.abc import MutableMapping
from difflib import get_close_matches

import polars as pl

from earnest.cleaning.cells import is_simple
from earnest.cleaning.sieve import Sieve
from earnest.display import listed
from earnest.errors import InputError, unknown
from earnest.provenance import Plain
from earnest.rules.blend import terms_of, unknown_part
from earnest.schema import conform

Tables = MutableMapping[str, pl.LazyFrame]

_FIRST_ROWS = 10_000
_BY_PLACE = pl.when(pl.col("parent").is_null()).then(pl.lit("topic")).otherwise(pl.lit("reply"))


def link(tables: Tables, log: Sieve | None, *, always_write: bool) -> list[str]:
    """Complete `actions` and `badges` in place. `log` is what the actions came from.

    With `always_write`, posts are actions even where other actions have the same moments.
    """
    if log and "action" in log.columns:
        notes, actions = [], set(log.uses("action")["action"])
    else:
        notes = _name_actions(tables, log) if log else []
        actions = _names(tables["actions"], "action")
    ruled = _names(tables["badges"], "action")
    ruled = {term.action for name in ruled for term in terms_of(name, actions)}
    whole = (ruled - actions) & {"post", "topic", "reply"} == {"post"}
    ruled |= {"topic", "reply"} if always_write else set()
    names = {"posts": pl.lit("post") if whole else _BY_PLACE, "comments": pl.lit("comment")}
    for table, name in names.items():
        written = tables[table].select("user", "time", action=name).drop_nulls()
        actions |= _count_writing(tables, written, actions, ruled)
    return notes + _trace_rules(tables, actions) + _strangers(tables) + _stray_votes(tables)


def _names(frame: pl.LazyFrame, column: str) -> set[str]:
    return set(frame.select(pl.col(column).unique().drop_nulls()).collect().to_series())


def _is_empty(frame: pl.LazyFrame) -> bool:
    return frame.head(1).collect().is_empty()


def _share_any(many: pl.LazyFrame, others: pl.LazyFrame, column: str) -> bool:
    """Whether two tables have a value in common, as the first rows nearly always show."""
    many, others = many.select(column), others.select(column)
    pairs = ((others, many.head(_FIRST_ROWS)), (many, others))
    return not all(_is_empty(one.join(other, on=column, how="semi")) for one, other in pairs)


def _name_actions(tables: Tables, unnamed: Sieve) -> list[str]:
    """Actions with no name are those that the rules speak of, if they speak of only one."""
    ruled, raw = _names(tables["badges"], "action"), unnamed.raw
    for cells in next(raw.batches(), pl.DataFrame()):
        if cells.name in unnamed.columns.values() or not is_simple(cells.dtype):
            continue
        names = cells.alias("name").cast(pl.String).str.strip_chars().str.to_lowercase()
        if ruled & set(names.unique()):
            raise InputError(
                f"{raw.label} has no column for 'action', but {cells.name!r} holds the names that "
                f'the rules use. If that is it, say --column "actions.action={cells.name}".'
            )
    if len(ruled) != 1 or not unnamed.count.read:
        return []
    tables["actions"] = tables["actions"].with_columns(action=pl.lit(min(ruled)))
    return [f"{raw.label} names no actions, so all are taken to be the rules' {listed(ruled)}."]


def _count_writing(
    tables: Tables, written: pl.LazyFrame, actions: set[str], ruled: set[str]
) -> set[str]:
    """Add posts or comments to the actions, unless they are there already, under any name."""
    new = _names(written, "action") - actions
    if new and actions:
        moments = written.select("user", "time").unique().collect()
        shared = tables["actions"].join(moments.lazy(), on=["user", "time"], how="semi")
        found = shared.select("user", "time").unique().select(pl.len()).collect().item()
        if found > moments.height / 2:
            new &= ruled
    if new:
        added = conform("actions", written.filter(pl.col("action").is_in(sorted(new))))
        tables["actions"] = pl.concat([tables["actions"], added.collect().lazy()])
    return new


def _trace_rules(tables: Tables, actions: set[str]) -> list[str]:
    """Say why a rule has no trace, so that one slip does not stop every other badge."""
    rules, notes = tables["badges"].collect(), []
    action = pl.col("action")
    if len(actions) == 1 and not rules["action"].count():
        sole = pl.when(pl.col("threshold").is_not_null()).then(pl.lit(min(actions)))
        rules = rules.with_columns(action=sole)
    for name in sorted(set(rules["action"].drop_nulls()) - actions):
        if (lost := unknown_part(name, actions)) is None:
            continue
        reason = str(unknown("action", lost, actions))
        notes.append(
            f"{listed(rules.filter(action=name)['badge'].sort())} cannot be traced. {reason}"
        )
        rules = rules.with_columns(
            reason=pl.when(action == name).then(pl.lit(reason)).otherwise("reason"),
            action=pl.when(action != name).then(action),
        )
    tables["badges"] = rules.lazy()
    return notes + _unawarded(set(rules["badge"]), _names(tables["awards"], "badge"))


def _unawarded(ruled: set[str], awarded: set[str]) -> list[str]:
    """Point out a rule that nobody holds, where an award with no rule is spelled much like it."""
    return [
        f"No award is named {name!r}, as a rule is. Did you mean {near[0]!r}?"
        for name in sorted(ruled - awarded)
        if (near := get_close_matches(name, sorted(awarded - ruled), n=1))
    ]


def _stray_votes(tables: Tables) -> list[str]:
    """Point out votes that belong to no known post, and so to nobody."""
    votes = tables["votes"]
    if _is_empty(votes) or _share_any(votes, tables["posts"], "post"):
        return []
    note = "No vote is on any of the posts, so none can be used. Add the table of posts, or choose"
    return [Plain(f"{note} another column with --column votes.post=HEADER.")]


def _strangers(tables: Tables) -> list[str]:
    """Point out a table that names its users in another way than the actions do."""
    notes: list[str] = []
    for table in ("awards", "users"):
        if _is_empty(tables[table]) or _is_empty(tables["actions"]):
            continue
        if not _share_any(tables["actions"], tables[table], "user"):
            notes.append(
                Plain(
                    f"No user in the {table} has any action. Does one table hold ids and the "
                    f"other names? Choose another column with --column {table}.user=HEADER."
                )
            )
    return notes
