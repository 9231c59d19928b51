"""How posts climb, vote by vote."""

import numpy as np
import polars as pl

from earnest.arrays import Bools
from earnest.badges.events.log import EventLog
from earnest.community.days import days

_HAS_PARENT = {"question": False, "topic": False, "answer": True, "reply": True}
MOST_VOTES = 20_000_000  # beyond this, a sample of the authors says as much


def climbs(log: EventLog) -> pl.DataFrame:
    """A row for each post and moment of voting, in order: the `post`'s number, its author's
    `index`, when it was `written`, the `day`, the days it had `rested`, its `best` score after, and
    the `level` that the first upvote then brought it to, if that was a new best."""
    return log.once(climbs, lambda: _climbs(log))


def eligible(log: EventLog, action: str) -> Bools:
    """By number, the posts that are an action of that name."""
    return log.once((eligible, action), lambda: _eligible(log, action))


def count_votes(log: EventLog) -> int:
    """Those of the whole community."""
    return int(log.whole.once(count_votes, log.community.votes.select(pl.len()).collect).item())


def _posts(log: EventLog) -> pl.DataFrame:
    """Members' posts, each numbered by its row."""
    posts = log.community.posts.select(
        "post", "user", "time", answer=pl.col("parent").is_not_null()
    )
    rows = log.roster.indexed(posts).select(
        "post", pl.col("index").cast(pl.Int64), "time", "answer"
    )
    rows = rows.sort("post").with_row_index("number")
    alone = pl.struct("index", "time").is_unique()
    return log.once(_posts, lambda: rows.collect().with_columns(alone=alone))


def _eligible(log: EventLog, action: str) -> Bools:
    posts = _posts(log)
    found = np.zeros(len(posts), bool)
    posts = posts.join(log.timed("actions", [action]), on=["index", "time"], how="semi")
    # A question and its own answer can be posted in one instant.
    if (answers := _HAS_PARENT.get(log.roster.origin(action))) is not None:
        posts = posts.filter(pl.col("alone") | (pl.col("answer") == answers))
    found[posts["number"].to_numpy()] = True
    return found


def _climbs(log: EventLog) -> pl.DataFrame:
    posts, amount = _posts(log), pl.col("amount")
    every = 1 + count_votes(log) // MOST_VOTES if log.people is None else 1
    chosen = posts.lazy().filter(pl.col("index") % every == 0).select("post", "number")
    score, best, day = pl.col("score"), pl.col("best"), pl.col("day")
    before, again = score - amount, pl.col("post").shift() == pl.col("post")
    return (
        log.community.votes.join(chosen, on="post")
        .group_by(post="number", day=days("time"))
        .agg(amount.sum(), up=(amount > 0).any())
        .sort("post", "day")
        .collect()
        .with_columns(
            each.gather(pl.col("post")).alias(name)
            for name, column in posts.select("index", written=days("time")).to_dict().items()
            for each in [pl.lit(column)]
        )
        .with_columns(score=amount.cum_sum().over("post"))
        .with_columns(best=score.cum_max().over("post").clip(0))
        .select(
            "post",
            "index",
            "written",
            "day",
            "best",
            rested=day - pl.when(again).then(day.shift()).otherwise("written"),
            level=pl.when("up", before == pl.when(again).then(best.shift()).otherwise(0))
            .then(before.floor() + 1)
            .cast(pl.Int64),
        )
    )
