"""What the times of members' actions say about the time that they spend."""

import polars as pl

from earnest.community import Community
from earnest.effort.labour.clock import LONGEST, SHORTEST

# The same event, logged in two tables, can be a moment apart.
_ECHO = pl.duration(seconds=3)

# Geiger and Halfaker end a session after an hour, and add 430 seconds for its first action.
_SESSION_BREAK, _FIRST_ACTION = 3600, 430


def logged(community: Community) -> pl.LazyFrame:
    """`user` and `time` of all that members did themselves."""
    own = community.actions.filter(~pl.col("action").is_in(community.provenance.derived_actions))
    tables = (own, community.posts, community.comments)
    return pl.concat(table.select("user", "time") for table in tables).drop_nulls()


def moments(acts: pl.LazyFrame, zone: str) -> pl.LazyFrame:
    """What was `logged` at a known time of day, by time."""
    time = pl.col("time")
    return (
        acts.filter(_has_clock(zone))
        # Times that are all whole hours apart were rounded.
        .filter((time.dt.epoch("s") % 3600).n_unique() > 1)
        .unique()
        .sort("time")
    )


def with_readings(texts: pl.DataFrame, acts: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Texts in order of time, each with the `reading` to learn from, in minutes.

    It is the platform's where `is_measured`, and else the gap since the author's previous moment.
    """
    found = texts.select("user", before=pl.col("time") - _ECHO).join_asof(
        acts, left_on="before", right_on="time", by="user", check_sortedness=False
    )
    gap = (pl.col("time") - found["time"]).dt.total_minutes(fractional=True)
    is_gap = _has_clock(zone) & gap.is_between(SHORTEST, LONGEST)
    # A platform records zero where it did not see the writing, and days for a tab left open.
    usable = pl.col("measured").is_between(0, LONGEST, closed="right").fill_null(False)
    return texts.with_columns(
        is_measured=usable,
        reading=pl.when(usable).then("measured").when(is_gap).then(gap),
        nth=pl.when(pl.col("user").is_not_null()).then(
            pl.int_range(1, pl.len() + 1).over("user", "is_comment")
        ),
    )


def session_hours(acts: pl.DataFrame) -> float:
    """The session estimate of all the hours spent."""
    pause = pl.col("time").diff().over("user").dt.total_seconds(fractional=True)
    seconds = pl.when(pause <= _SESSION_BREAK).then(pause).otherwise(_FIRST_ACTION)
    return float(acts.select(seconds.sum()).item()) / 3600


def _has_clock(zone: str) -> pl.Expr:
    """A time that was only a date is read as midnight."""
    time = pl.col("time")
    return pl.all_horizontal(
        each.dt.time() != pl.time() for each in (time, time.dt.convert_time_zone(zone))
    )
