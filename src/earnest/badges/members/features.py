"""What is known about each user, as numbers."""

from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.badges.events.log import EventLog
from earnest.badges.events.roster import Roster
from earnest.badges.events.traces import count_by, offsets_of
from earnest.badges.events.treatment import Standing
from earnest.badges.members import Features, FeatureSource
from earnest.badges.members.paper_features import paper_features
from earnest.cleaning.personal import is_personal, names_of
from earnest.community import Community
from earnest.community.days import as_days, days
from earnest.errors import InputError
from earnest.options.badges import DesignOptions
from earnest.schema import USERS

COMPUTED = ("tenure", "recent pace", "earlier badges")
"""The features that every community has, beside each action's share."""

_MOST_CATEGORIES = 8
_FEWEST_IN_CATEGORY = 10  # rarer values would identify people, and could not be estimated anyway
_PACE_DAYS = 90


def feature_source(treatment: Standing, options: DesignOptions) -> FeatureSource:
    if options.features == "default":
        timed = options.timed_features  # a whole run gives a function that waits for effort
        return partial(features_at, treatment, timed() if callable(timed) else timed)
    fixed = fixed_features(treatment.log, options)
    return lambda users, _moments: Features(fixed.names, fixed.values[users])


def fixed_features(log: EventLog, options: DesignOptions) -> Features:
    """Everyone's features that hold no behaviour, for windows too long for any to precede."""
    if options.features == "default":
        return _stated(log)
    make = partial(paper_features, log.community, log.whole.roster, options)
    return _own(log, log.whole.once((paper_features, options.location, options.word_vectors), make))


def _stated(log: EventLog) -> Features:
    make = partial(stated_features, log.community, log.whole.roster)
    return _own(log, log.whole.once(stated_features, make))


def _own(log: EventLog, whole: Features) -> Features:
    return whole if log.people is None else Features(whole.names, whole.values[log.people])


def features_at(
    treatment: Standing, timed: pl.DataFrame | None, users: Ints, moments: Floats
) -> Features:
    """The `users` table's own columns, and what each user had done before their moment.

    Nothing later is used, so that the features cannot hold the change they are meant to predict.
    Each numeric column of `timed`, beside `user` and `time`, is averaged over the earlier rows.
    """
    log, stated = treatment.log, _stated(treatment.log)
    roster, before = treatment.traces.roster, np.nextafter(moments, -np.inf)
    arrived = np.fmin(roster.days("joined"), roster.days("first_seen"))[users]
    columns = {"tenure": np.log1p(np.maximum(np.nan_to_num(moments - arrived), 0))}

    largest = sorted(roster.actions, key=lambda name: -log.total(name))[:_MOST_CATEGORIES]
    done, (total, recent) = dict.fromkeys(largest, 0 * users), np.zeros((2, len(users)))
    for action in roster.actions:
        traces = log.traces(action)
        count = traces.count_by(users, before)
        total += count
        recent += count - traces.count_by(users, before - _PACE_DAYS)
        if action in done:
            done[action] = count
    columns["recent pace"] = np.log1p(recent)
    for action, count in done.items():
        if action != treatment.rule.action:
            columns[f"{action} share of actions"] = count / np.maximum(total, 1)
    columns["earlier badges"] = np.log1p(_other_awards(treatment, users, before))
    for name in [] if timed is None else timed.drop("user", "time").columns:
        rows = timed.lazy().select("user", "time", value=pl.col(name)).drop_nulls()  # type: ignore[union-attr]
        mean = pl.col("value").cum_sum() / pl.col("value").cum_count()
        columns[name] = _filled(_running(roster, rows, mean, users, before))
    names = (f"{name} (computed)" if name in stated.names else name for name in columns)
    return Features(
        (*stated.names, *names), np.column_stack([stated.values[users], *columns.values()])
    )


def checked_timed_features(frame: pl.DataFrame) -> pl.DataFrame:
    schema = dict(frame.schema) if isinstance(frame, pl.DataFrame) else {}
    user, time = schema.pop("user", None), schema.pop("time", None)
    if (
        user is None
        or time != pl.Datetime
        or not all(each.is_numeric() for each in schema.values())
    ):
        raise InputError("timed_features must be a Polars frame of `user`, `time` and numbers.")
    numbers = pl.selectors.by_name(*schema).cast(pl.Float64).fill_nan(None)
    return frame.with_columns(numbers, pl.col("user").cast(pl.String))


def stated_features(community: Community, roster: Roster) -> Features:
    """The extra columns of the `users` table: numbers as they are, text as its common values."""
    users, own = roster.table.select("user"), community.users.drop(set(USERS) - {"user"})
    if len(own.collect_schema()) > 1:
        users = users.lazy().join(own, on="user", how="left", maintain_order="left").collect()
    columns: dict[str, Floats] = {}
    # A store of an early release may hold columns that are now left out on reading.
    extra = [each for each in users if each.name not in USERS]
    names = names_of({"user": users["user"]}) if extra else users["user"]
    for column in (each for each in extra if not is_personal(each.name, each, names)):
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            columns[column.name] = _filled(column.cast(pl.Float64).to_numpy())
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


def _filled(values: Floats) -> Floats:
    """Missing values replaced by the median, so that one gap does not cost a whole record."""
    present = np.abs(values) < 1e100
    return np.where(present, values, np.median(values[present]) if present.any() else 0.0)


def _other_awards(treatment: Standing, users: Ints, moments: Floats) -> Ints:
    """Awards so far of badges on other actions. Those on this one would only restate its count."""
    log, rule = treatment.log, treatment.rule

    def held(badges: Collection[str]) -> Ints:
        holders, counts, ticks, _ = log.rows("awards", badges)
        offsets = offsets_of(holders, counts, len(log.roster))
        return count_by(offsets, as_days(ticks), users, moments)

    same = {rule.badge, *(each.badge for each in log.rules if each.action == rule.action)}
    return held(log.ledger.kinds("awards")) - held(same)


def _running(
    roster: Roster, rows: pl.LazyFrame, total: pl.Expr, users: Ints, moments: Floats
) -> Floats:
    """A running total over each user's rows, as it stood at their moment; NaN before the first."""
    history = (
        roster.indexed(rows)
        .drop("user")
        .with_columns(pl.col("index").cast(pl.Int64), days("time"))
        .sort("time", pl.exclude("time"))
        .select("index", "time", total=total.over("index").cast(pl.Float64))
    )
    asked = pl.LazyFrame({"index": users, "time": moments}).with_row_index("row").sort("time")
    found = asked.join_asof(history, on="time", by="index", check_sortedness=False).sort("row")
    return found.select("total").collect().to_series().to_numpy()
