"""What is known about each user, as numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.badges.case import Case
from earnest.badges.traces import Roster, days, trace
from earnest.community.schema import USERS

_MOST_CATEGORIES = 8
_FEWEST_IN_CATEGORY = 10  # rarer values would identify people, and could not be estimated anyway
_PACE_DAYS = 90


@dataclass(frozen=True)
class Features:
    """The covariates x_u of everyone on the roster."""

    names: tuple[str, ...]
    values: Floats
    """Shape (users, features). A row with any NaN is an incomplete record."""


def features_at(case: Case, users: Ints, moments: Floats, seed: int = 0) -> Features:
    """The `users` table's own columns, and what each user had done before their moment.

    Nothing later is used, so that the features cannot hold the change they are meant to predict.
    """
    stated = stated_features(case.traces.roster)
    roster, before = case.traces.roster, np.nextafter(moments, -np.inf)
    arrived = np.fmin(roster.days("joined"), roster.days("first_seen"))[users]
    columns = {"tenure": np.log1p(np.maximum(np.nan_to_num(moments - arrived), 0))}

    traces = {action: trace(case.community, roster, action, seed) for action in roster.actions}
    done = {action: each.count_by(users, before) for action, each in traces.items()}
    total = np.sum([np.zeros(len(users)), *done.values()], axis=0)
    earlier = [each.count_by(users, before - _PACE_DAYS) for each in traces.values()]
    columns["recent pace"] = np.log1p(total - np.sum(earlier, axis=0))
    for action in sorted(done, key=lambda name: -len(traces[name].times))[:_MOST_CATEGORIES]:
        if action != case.rule.action:
            columns[f"{action} share of actions"] = done[action] / np.maximum(total, 1)
    columns["earlier badges"] = np.log1p(_awards_before(case, users, before))
    return Features(
        (*stated.names, *columns), np.column_stack([stated.values[users], *columns.values()])
    )


def stated_features(roster: Roster) -> Features:
    """The extra columns of the `users` table: numbers as they are, text as its common values."""
    table = roster.table.drop(pl.selectors.by_name(*USERS, "first_seen", "last_seen"))
    columns: dict[str, Floats] = {}
    for column in table:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            values = column.cast(pl.Float64).to_numpy()
            present = np.isfinite(values)
            if present.any():
                columns[column.name] = np.where(present, values, np.median(values[present]))
            continue
        text = column.cast(pl.String).alias("value")
        counts = text.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
        common = counts.filter(pl.col("count") >= _FEWEST_IN_CATEGORY)["value"]
        # Of two values that cover everyone, one says it all.
        for value in common[: 1 if len(counts) == 2 else _MOST_CATEGORIES]:
            columns[f"{column.name} = {value}"] = text.eq_missing(value).to_numpy().astype(float)
    return Features(
        tuple(columns), np.column_stack([np.empty((len(roster), 0)), *columns.values()])
    )


def _awards_before(case: Case, users: Ints, moments: Floats) -> Floats:
    """Awards of badges on other actions. Those on this one would only restate its count."""
    community = case.community
    same = community.badges.filter(action=case.rule.action).select("badge")
    awards = (
        case.traces.roster.indexed(
            community.awards.filter(pl.col("badge") != case.rule.badge).join(
                same, on="badge", how="anti"
            )
        )
        .select(pl.col("index").cast(pl.Int64), days("time"))
        .sort("time")
        .with_columns(held=pl.int_range(1, pl.len() + 1).over("index"))
    )
    asked = pl.LazyFrame({"index": users, "time": moments}).with_row_index("row").sort("time")
    found = asked.join_asof(awards, on="time", by="index", check_sortedness=False).sort("row")
    return found.select(pl.col("held").fill_null(0).cast(pl.Float64)).collect()["held"].to_numpy()
