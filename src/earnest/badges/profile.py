"""A description of every badge, from its awards alone. Nothing here is evidence of cause."""

import polars as pl

from earnest.badges.events.roster import Roster
from earnest.badges.events.traces import dated_in
from earnest.community import Community
from earnest.community.days import dates, days, wall_clock

_MILESTONES = (7, 30, 90, 365)
_HEADLINE_MILESTONE = 90
_OVERLAPS_KEPT = 5
_GONE = pl.duration(days=30)  # after a last action, where visits are not on record


def profiles(community: Community, roster: Roster) -> dict[str, dict[str, pl.DataFrame]]:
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
    if not community.has("awards"):
        return {}
    seen = pl.col("last_seen")
    people = (
        roster.table.lazy()
        .join(community.profiles, on="user", how="left")
        .select(
            "user",
            active=pl.when(seen.count() > 0).then(seen.is_not_null()),
            left=pl.coalesce("last_visit", seen + _GONE),
        )
    )
    given = roster.indexed(community.awards.join(people, on="user")).drop("user").collect()
    moments = given.select(days("time")).to_series().to_numpy()
    zone = dated_in(community, moments)
    local = wall_clock(moments, zone) if zone else roster.local(given["index"].to_numpy(), moments)
    awards = given.with_columns(day=dates(local).dt.date()).lazy()
    firsts = _first_awards(awards, roster)
    tables = {
        "monthly": _monthly(awards, firsts),
        "time_to_earn": _time_to_earn(firsts),
        "same_day": _same_day(awards, firsts),
        "later_activity": _later_activity(firsts),
    }
    frames = {name: table.collect() for name, table in tables.items()}
    names = pl.concat([community.badges.select("badge"), awards.select("badge")]).unique()
    frames = {"overview": _overview(names, awards, firsts, frames, roster), **frames}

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


def _first_awards(awards: pl.LazyFrame, roster: Roster) -> pl.LazyFrame:
    """Each holder's first award, with the days that they `waited`, `stayed` and were `followed`."""
    people = roster.table.lazy().select(
        arrived=pl.coalesce(days("joined"), days("first_seen")),
        left=days("last_seen"),
        end=days("end").fill_null(roster.last_day),
    )
    return (
        awards.group_by("badge", "index")
        .agg(pl.min("time", "day"))
        .join(people.with_row_index("index"), on="index")
        .select(
            "badge",
            "index",
            "day",
            waited=(days("time") - pl.col("arrived")).clip(0),
            stayed=(pl.col("left") - days("time")).fill_null(0),
            followed=pl.col("end") - days("time"),
        )
        # Without any action on record, nobody can be said to have stayed or left.
        .with_columns(pl.col("followed") * int(roster.table["last_seen"].count() > 0))
        .collect()
        .lazy()
    )


def _monthly(awards: pl.LazyFrame, firsts: pl.LazyFrame) -> pl.LazyFrame:
    month = pl.col("day").dt.month_start().alias("month")
    given = awards.group_by("badge", month).agg(awards=pl.len())
    new = firsts.group_by("badge", month).agg(new_holders=pl.len())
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


def _by_milestone(table: pl.LazyFrame) -> pl.LazyFrame:
    """Turn columns named by their number of days into rows."""
    rows = table.unpivot(index="badge", variable_name="days").unnest("value")
    return rows.with_columns(pl.col("days").cast(pl.Int64)).sort("badge", "days")


def _time_to_earn(firsts: pl.LazyFrame) -> pl.LazyFrame:
    shares = (
        pl.struct(share=(pl.col("waited") <= limit).mean()).alias(str(limit))
        for limit in (1, *_MILESTONES)
    )
    return _by_milestone(firsts.group_by("badge").agg(shares)).drop_nulls()


def _later_activity(firsts: pl.LazyFrame) -> pl.LazyFrame:
    def after(limit: int) -> pl.Expr:
        stayed = pl.when(pl.col("followed") >= 2 * limit).then(pl.col("stayed") >= limit)
        return pl.struct(holders=stayed.count(), still_active=stayed.mean()).alias(str(limit))

    return _by_milestone(firsts.group_by("badge").agg(map(after, _MILESTONES))).drop_nulls()


def _same_day(awards: pl.LazyFrame, firsts: pl.LazyFrame) -> pl.LazyFrame:
    others = awards.select("index", "day", other="badge").unique()
    return (
        firsts.select("badge", "index", "day")
        .join(others, on=["index", "day"])
        .group_by("badge", "other")
        .agg(holders=pl.len())
        # Every holder meets the badge itself on that day, and no companion is more frequent.
        .with_columns(share=pl.col("holders") / pl.col("holders").max().over("badge"))
        .filter(pl.col("badge") != pl.col("other"))
        .sort("badge", "holders", "other", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("badge") < _OVERLAPS_KEPT)
    )


def _overview(
    names: pl.LazyFrame,
    awards: pl.LazyFrame,
    firsts: pl.LazyFrame,
    frames: dict[str, pl.DataFrame],
    roster: Roster,
) -> pl.DataFrame:
    age = roster.last_day - days("time")
    trend_days = min(365, int(awards.select(age.max()).collect().item() / 2))
    counts = awards.group_by("badge").agg(
        awards=pl.len(),
        first_award=pl.col("time").min(),
        last_award=pl.col("time").max(),
        recent_awards=(age < trend_days).sum(),
        earlier_awards=age.is_between(trend_days, 2 * trend_days, closed="left").sum(),
        ever_active=pl.col("active").filter(pl.col("index").is_first_distinct()).mean(),
        after_leaving=(pl.col("time") > pl.col("left")).mean(),
    )
    people = firsts.group_by("badge").agg(
        holders=pl.len(), median_days_to_earn=pl.col("waited").median()
    )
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
            (pl.col("holders") / len(roster)).alias("reach"),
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
            "ever_active",
            "after_leaving",
        )
        .sort("badge")
        .collect()
    )
