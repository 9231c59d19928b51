"""Reputation by day, as far as votes tell it.

They do not tell who voted down or had an edit approved, nor what deleted posts once earned.
"""

from collections.abc import Mapping
from datetime import UTC, datetime

import polars as pl

from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.actions import named
from earnest.sources.stackexchange.facts import Frames

_UPVOTE, _EARLIER_QUESTION_UPVOTE, _DOWNVOTE, _ACCEPTED, _ACCEPTING = 10, 5, 2, 15, 2
_RECOUNT = datetime(2019, 11, 13, tzinfo=UTC)
"""Upvotes on questions doubled in worth on this day, the earlier ones included."""
_DAILY_CAP = 200
_EACH_YEAR = 200
_BONUS = 100

_USER, _DAY, _TYPE = pl.col("user"), pl.col("day"), pl.col("type")


def gains_of(votes: pl.DataFrame) -> pl.DataFrame:
    """Each member's days: upvotes on their questions and answers, and points beside those."""
    earning = ~(pl.col("wiki") <= pl.col("time")).fill_null(False)
    up, is_answer = earning & (_TYPE == layout.UP), pl.col("is_answer")
    accepted = earning & (_TYPE == layout.ACCEPTANCE) & _USER.ne_missing(pl.col("asker"))
    bounty = pl.col("bounty").fill_null(0)
    authors = votes.select(
        "user",
        "day",
        questions=up & ~is_answer,
        answers=up & is_answer,
        won=_ACCEPTED * accepted + bounty * (is_answer & (_TYPE == layout.BOUNTY_END)),
        lost=_DOWNVOTE * (earning & (_TYPE == layout.DOWN)),
    )
    askers = votes.filter(accepted).select("day", user="asker", won=_ACCEPTING)
    givers = votes.filter(type=layout.BOUNTY_START).select("day", user="giver", lost=bounty)
    rows = pl.concat([authors, askers, givers], how="diagonal_relaxed").filter(_USER >= 1)
    return rows.group_by("user", "day").agg(pl.all().sum())


def reputation(facts: Mapping[str, pl.DataFrame], last: datetime) -> Frames:
    """The actions in one shard of members, in a dump whose `last` vote is then."""
    days = facts["gains"]
    if last >= _RECOUNT:
        recounted = days.filter(_DAY < _RECOUNT).select(_USER.unique(), day=pl.lit(_RECOUNT))
        days = pl.concat([days, recounted], how="diagonal")
    days = days.group_by("user", "day").agg(pl.all().sum()).sort("user", "day")
    worth = _UPVOTE if last >= _RECOUNT else _EARLIER_QUESTION_UPVOTE
    earlier, later = _total(_EARLIER_QUESTION_UPVOTE), _total(_UPVOTE)
    days = days.with_columns(
        time=_DAY, total=pl.when(_DAY < _RECOUNT).then(earlier).otherwise(later)
    )
    days = _with_bonus(days, facts["joinings"])
    total = pl.col("total")
    changes = days.with_columns(amount=(total - total.shift(fill_value=0)).over("user"))
    actions = {
        "reputation": changes.filter(pl.col("amount") != 0),
        "reputation:day-200": days.filter(_upvoted(worth) + pl.col("won") >= _DAILY_CAP),
        "reputation:year": _years(days, facts["joinings"], last),
    }
    return {"actions": named(actions)}


def _upvoted(question: int) -> pl.Expr:
    return question * pl.col("questions") + _UPVOTE * pl.col("answers")


def _total(question: int) -> pl.Expr:
    """Reputation at the end of each day. It starts at 1, and never falls below."""
    voted = (_upvoted(question) - pl.col("lost")).clip(upper_bound=_DAILY_CAP)
    gained = (voted + pl.col("won")).cum_sum()
    return (1 + gained - gained.cum_min().clip(upper_bound=0)).over("user")


def _with_bonus(days: pl.DataFrame, joinings: pl.DataFrame) -> pl.DataFrame:
    """The bonus for being known on another site has no date, but most bring it when they join.

    It shows as a gap between what the votes add up to and the reputation in the profile.
    """
    gap = pl.col("reputation") - pl.col("total").last().over("user")
    known = days.join(joinings.select("user", "reputation"), "user", "left", maintain_order="left")
    return known.with_columns(total=pl.col("total") + _BONUS * (gap > _BONUS / 2).fill_null(False))


def _years(days: pl.DataFrame, joinings: pl.DataFrame, last: datetime) -> pl.DataFrame:
    """When a member first had both n years behind them and n times 200 points, for each n."""
    best = (pl.col("total").cum_max() // _EACH_YEAR).clip(upper_bound=100)
    years = pl.int_ranges(best.shift(fill_value=0).over("user") + 1, best.over("user") + 1)
    earned = days.select("user", "time", year=years).explode("year", empty_as_null=False)
    anniversary = pl.col("joined").dt.offset_by(pl.format("{}y", "year"))
    due = earned.join(joinings, on="user").select(
        "user", time=pl.max_horizontal("time", anniversary)
    )
    return due.filter(pl.col("time").dt.truncate("1d") <= last)
