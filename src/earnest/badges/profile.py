"""A description of every badge, from its awards alone. Nothing here is evidence of cause."""

from collections import defaultdict
from datetime import timedelta

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.badges.events.log import EventLog
from earnest.badges.events.parts import shards
from earnest.badges.events.traces import dated_in
from earnest.community.days import as_days, dates, days, wall_clock
from earnest.community.ledger import LAST_VISIT
from earnest.schema import TIME

_MILESTONES = (7, 30, 90, 365)
_HEADLINE_MILESTONE = 90
_OVERLAPS_KEPT = 5
_GONE = timedelta(days=30)  # after a last action, where visits are not on record


def profiles(log: EventLog) -> dict[str, dict[str, pl.DataFrame]]:
    """For each badge, these tables. A community with no awards has no profiles.

    - `overview`, one row: `awards`, `holders`, `reach` (holders over members), `first_award`,
      `last_award`, `trend` (`recent_awards` in the last `trend_days` over `earlier_awards` in as
      many days before), `median_days_to_earn`, `same_day_badge` and `same_day_share` (the most
      frequent companion), `still_active` (after 90 days), `ever_active` (holders with any action)
      and `after_leaving` (awards that came after their holder's last visit).
    - `monthly`: `month`, `awards`, `new_holders`.
    - `time_to_earn`: the `share` of holders who had it within so many `days` of joining.
    - `same_day`: the `share` of holders who got each other `badge` on the day they got this one.
    - `later_activity`: of the `holders` followed for twice so many `days`, the share
      `still_active`: seen doing anything at least that long after the award.
    """
    badges = log.ledger.kinds("awards")
    if not (span := log.ledger.span("awards", badges)):
        return {}
    first = float(as_days(np.array(span, float))[0])
    trend_days, zone = min(365, int((log.roster.last_day - first) / 2)), _dated_in(log, badges)
    parts, waits = [], defaultdict(list)
    for shard in shards(log):
        awards = _awards(shard, badges, zone)
        firsts = _first_awards(awards, shard)
        parts.append(_tallies(awards.lazy(), firsts.lazy(), log.roster.last_day, trend_days))
        for (badge,), own in firsts["badge", "waited"].partition_by("badge", as_dict=True).items():
            waits[badge].append(own["waited"])
    counts, people, given, new, pairs = (
        pl.concat(each).lazy().with_columns(pl.selectors.enum().cast(pl.String))
        for each in zip(*parts, strict=True)
    )
    people = people.group_by("badge").sum()
    tables = {
        "monthly": _monthly(*(each.group_by("badge", "month").sum() for each in (given, new))),
        "time_to_earn": _time_to_earn(people),
        "same_day": _same_day(pairs),
        "later_activity": _later_activity(people),
    }
    frames = dict(zip(tables, pl.collect_all(tables.values()), strict=True))
    medians = {badge: pl.concat(own).median() for badge, own in waits.items()}
    median = pl.col("badge").replace_strict(medians, return_dtype=pl.Float64)
    people = people.with_columns(median_days_to_earn=median)
    frames = {"overview": _overview(log, counts, people, frames, trend_days), **frames}
    split = {
        name: frame.partition_by("badge", as_dict=True, include_key=False)
        for name, frame in frames.items()
    }
    found = {
        badge: {
            name: split[name].get((badge,), frame.clear().drop("badge"))
            for name, frame in frames.items()
        }
        for badge in frames["overview"]["badge"]
    }
    for profile in found.values():
        profile["same_day"] = profile["same_day"].rename({"other": "badge"})
    return found


def _dated_in(log: EventLog, badges: list[str]) -> str | None:
    moments = []
    for rows in log.ledger.rows("awards", badges):
        moments.append(np.unique(as_days(rows.ticks.astype(float))))
        if not dated_in(log.community, moments[-1]):
            return None
    return dated_in(log.community, np.concatenate(moments))


def _awards(log: EventLog, badges: list[str], zone: str | None) -> pl.DataFrame:
    """In order of `badge`, `index` and `time`, with the local `day` and when the holder `left`."""
    taken = [log.rows("awards", [badge]) for badge in badges]
    index = np.concatenate([np.repeat(each.users, each.counts) for each in taken])
    ticks, visits = (
        np.concatenate([each.ticks for each in taken]),
        log.rows("profiles", [LAST_VISIT]),
    )
    visited = np.full(len(log.roster), np.nan)
    visited[np.repeat(visits.users, visits.counts)] = visits.ticks
    local = wall_clock(as_days(ticks), zone) if zone else log.roster.local(index, as_days(ticks))
    codes = np.repeat(np.arange(len(badges)), [len(each.ticks) for each in taken])
    return pl.select(
        badge=pl.Series(badges, dtype=pl.Enum(badges)).gather(codes),
        index=index,
        time=_times(ticks),
        day=dates(local).dt.date(),
        left=pl.coalesce(
            _times(visited[index]), log.roster.table["last_seen"].gather(index) + _GONE
        ),
    )


def _times(ticks: Floats) -> pl.Series:
    return pl.Series(ticks, nan_to_null=True).cast(pl.Int64).cast(TIME)


def _first_awards(awards: pl.DataFrame, log: EventLog) -> pl.DataFrame:
    """Each holder's first award, with the days that they `waited`, `stayed` and were `followed`."""
    again = pl.all_horizontal(pl.col("badge", "index") == pl.col("badge", "index").shift())
    firsts = awards.filter(~again.fill_null(False))
    people = log.roster.table["joined", "first_seen", "last_seen", "end"][firsts["index"]]
    # Without any action on record, nobody can be said to have stayed or left.
    recorded = log.whole.roster.table["last_seen"].count() > 0
    return firsts.hstack(people).select(
        "badge",
        "index",
        "day",
        active=pl.when(recorded).then(pl.col("last_seen").is_not_null()),
        waited=(days("time") - pl.coalesce(days("joined"), days("first_seen"))).clip(0),
        stayed=(days("last_seen") - days("time")).fill_null(0),
        followed=(days("end").fill_null(log.roster.last_day) - days("time")) * int(recorded),
    )


def _tallies(
    awards: pl.LazyFrame, firsts: pl.LazyFrame, last_day: float, trend_days: int
) -> list[pl.DataFrame]:
    """Counts that add up over shards: of awards and of holders, the same by month, and of pairs."""
    age, month = last_day - days("time"), pl.col("day").dt.month_start().alias("month")
    counts = awards.group_by("badge").agg(
        *_tally("after_leaving", pl.col("time") > pl.col("left")),
        awards=pl.len(),
        first_award=pl.col("time").min(),
        last_award=pl.col("time").max(),
        recent_awards=(age < trend_days).sum(),
        earlier_awards=age.is_between(trend_days, 2 * trend_days, closed="left").sum(),
    )
    marks = {f"within {limit}": pl.col("waited") <= limit for limit in (1, *_MILESTONES)} | {
        f"after {limit}": pl.when(pl.col("followed") >= 2 * limit).then(pl.col("stayed") >= limit)
        for limit in _MILESTONES
    }
    marks["ever_active"] = pl.col("active")
    tallies = (each for name, mark in marks.items() for each in _tally(name, mark))
    others = awards.select("index", "day", other="badge").unique()
    pairs = firsts.select("badge", "index", "day").join(others, on=["index", "day"])
    return pl.collect_all(
        [
            counts,
            firsts.group_by("badge").agg(*tallies, holders=pl.len()),
            awards.group_by("badge", month).agg(awards=pl.len()),
            firsts.group_by("badge", month).agg(new_holders=pl.len()),
            pairs.group_by("badge", "other").agg(holders=pl.len()),
        ]
    )


def _tally(name: str, mark: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    return mark.sum().alias(name), mark.count().alias(f"{name} of")


def _share(name: str) -> pl.Expr:
    return (pl.col(name) / pl.col(f"{name} of")).fill_nan(None)


def _monthly(given: pl.LazyFrame, new: pl.LazyFrame) -> pl.LazyFrame:
    return (
        given.group_by("badge")
        .agg(first=pl.col("month").min(), last=pl.col("month").max())
        .select("badge", month=pl.date_ranges("first", pl.col("last").max(), "1mo"))
        .explode("month")
        .join(given, on=["badge", "month"], how="left")
        .join(new, on=["badge", "month"], how="left")
        .fill_null(0)
        .sort("badge", "month")
    )


def _time_to_earn(people: pl.LazyFrame) -> pl.LazyFrame:
    rows = (
        people.select("badge", days=pl.lit(limit, pl.Int64), share=_share(f"within {limit}"))
        for limit in (1, *_MILESTONES)
    )
    return pl.concat(rows).drop_nulls().sort("badge", "days")


def _later_activity(people: pl.LazyFrame) -> pl.LazyFrame:
    rows = (
        people.select(
            "badge",
            days=pl.lit(limit, pl.Int64),
            holders=f"after {limit} of",
            still_active=_share(f"after {limit}"),
        )
        for limit in _MILESTONES
    )
    return pl.concat(rows).drop_nulls().sort("badge", "days")


def _same_day(pairs: pl.LazyFrame) -> pl.LazyFrame:
    return (
        pairs.group_by("badge", "other")
        .sum()
        # Every holder meets the badge itself on that day, and no companion is more frequent.
        .with_columns(share=pl.col("holders") / pl.col("holders").max().over("badge"))
        .filter(pl.col("badge") != pl.col("other"))
        .sort("badge", "holders", "other", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("badge") < _OVERLAPS_KEPT)
    )


def _overview(
    log: EventLog,
    counts: pl.LazyFrame,
    people: pl.LazyFrame,
    frames: dict[str, pl.DataFrame],
    trend_days: int,
) -> pl.DataFrame:
    counts = counts.group_by("badge").agg(
        pl.selectors.integer().sum(), pl.min("first_award"), pl.max("last_award")
    )
    names = pl.concat([log.community.badges.select("badge"), counts.select("badge")]).unique()
    companion = frames["same_day"].unique("badge", keep="first")
    companion = companion.select("badge", same_day_badge="other", same_day_share="share")
    staying = frames["later_activity"].filter(days=_HEADLINE_MILESTONE)
    for part in (counts, people, companion.lazy(), staying.lazy().select("badge", "still_active")):
        names = names.join(part, on="badge", how="left")
    recent, earlier = pl.col("recent_awards"), pl.col("earlier_awards")
    return (
        names.with_columns(pl.selectors.integer().fill_null(0))
        .select(
            "badge",
            "awards",
            "holders",
            (pl.col("holders") / len(log.roster)).alias("reach"),
            "first_award",
            "last_award",
            pl.when(earlier > 0).then(recent / earlier).alias("trend"),
            recent,
            earlier,
            pl.lit(trend_days).alias("trend_days"),
            "median_days_to_earn",
            "same_day_badge",
            "same_day_share",
            "still_active",
            _share("ever_active"),
            _share("after_leaving"),
        )
        .sort("badge")
        .collect()
    )
