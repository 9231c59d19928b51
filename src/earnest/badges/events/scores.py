"""How posts climb, vote by vote."""

import polars as pl

from earnest.badges.events.log import EventLog
from earnest.community.days import days

_HAS_PARENT = {"question": False, "topic": False, "answer": True, "reply": True}
_MOST_VOTES = 20_000_000  # beyond this, a sample of the authors says as much


def climbs(log: EventLog) -> pl.DataFrame:
    """A row for each post and moment of voting, in order: `post`, its author's `index`, when it was
    `written`, the `day`, the days it had `rested`, its `best` score after, and the `level` that the
    first upvote then brought it to, if that was a new best."""
    return log.once(climbs, lambda: _climbs(log))


def eligible(log: EventLog, action: str) -> pl.Series:
    """The posts that are an action of that name."""
    done = log.community.actions.filter(action=action)
    posts = log.community.posts.join(done, on=["user", "time"], how="semi")
    # A question and its own answer can be posted in one instant.
    if (answers := _HAS_PARENT.get(log.roster.origin(action))) is not None:
        alone = pl.len().over("user", "time") == 1
        posts = posts.filter(alone | (pl.col("parent").is_not_null() == answers))
    return log.once((eligible, action), lambda: posts.select("post").collect().to_series())


def _climbs(log: EventLog) -> pl.DataFrame:
    votes, amount = log.community.votes, pl.col("amount")
    every = 1 + votes.select(pl.len()).collect().item() // _MOST_VOTES
    posts = (
        log.roster.indexed(log.community.posts.select("post", "user", written=days("time")))
        .filter(pl.col("index") % every == 0)
        .select("post", pl.col("index").cast(pl.Int64), "written")
    )
    score, best, day = pl.col("score"), pl.col("best"), pl.col("day")
    before = score - amount
    return (
        votes.join(posts, on="post")
        .group_by("post", "index", "written", day=days("time"))
        .agg(amount.sum(), up=(amount > 0).any())
        .sort("post", "day")
        .with_columns(score=amount.cum_sum().over("post"))
        .with_columns(best=score.cum_max().over("post").clip(0))
        .select(
            "post",
            "index",
            "written",
            "day",
            "best",
            rested=day - day.shift().over("post").fill_null(pl.col("written")),
            level=pl.when("up", before == best.shift(fill_value=0).over("post"))
            .then(before.floor() + 1)
            .cast(pl.Int64),
        )
        .collect()
    )
