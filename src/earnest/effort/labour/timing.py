"""What the times of members' actions say about the time that they spend."""

import polars as pl

from earnest.community import Community

# The same event, logged in two tables, can be a moment apart.
_ECHO = pl.duration(seconds=3)

# Geiger and Halfaker end a session after an hour, and add 430 seconds for its first action.
_SESSION_BREAK, _FIRST_ACTION = 3600, 430


def moments(community: Community) -> pl.LazyFrame:
    """`user` and `time` of all that members did themselves at a known time of day, by time."""
    own = community.actions.filter(~pl.col("action").is_in(community.provenance.derived_actions))
    tables = (own, community.posts, community.comments)
    time = pl.col("time")
    return (
        pl.concat(table.select("user", "time") for table in tables)
        .drop_nulls()
        .filter(_has_clock(community.zone))
        # Times that are all whole hours apart were rounded.
        .filter((time.dt.epoch("s") % 3600).n_unique() > 1)
        .unique()
        .sort("time")
    )


def with_gaps(texts: pl.DataFrame, acts: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Texts in order of time, with the `gap` in minutes since their author's previous moment."""
    found = texts.select("user", before=pl.col("time") - _ECHO).join_asof(
        acts, left_on="before", right_on="time", by="user", check_sortedness=False
    )
    gap = (pl.col("time") - found["time"]).dt.total_minutes(fractional=True)
    return texts.with_columns(gap=pl.when(_has_clock(zone)).then(gap))


def session_hours(acts: pl.DataFrame) -> float | None:
    """The session estimate of all the hours spent. None where no time of day is known."""
    pause = pl.col("time").diff().over("user").dt.total_seconds(fractional=True)
    seconds = pl.when(pause <= _SESSION_BREAK).then(pause).otherwise(_FIRST_ACTION)
    return float(acts.select(seconds.sum()).item()) / 3600 if len(acts) else None


def _has_clock(zone: str) -> pl.Expr:
    """A time that was only a date is read as midnight."""
    time = pl.col("time")
    return pl.all_horizontal(
        each.dt.time() != pl.time() for each in (time, time.dt.convert_time_zone(zone))
    )
