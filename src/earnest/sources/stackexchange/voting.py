"""What a post's votes tell: when it reached each score, and what its author gained by it."""

from collections.abc import Mapping

import polars as pl

from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.actions import VOTE_AMOUNT, named
from earnest.sources.stackexchange.bounties import bounties_of
from earnest.sources.stackexchange.facts import Frames
from earnest.sources.stackexchange.reputation import gains_of
from earnest.sources.stackexchange.tags import tagged_of

_USER, _TIME, _TYPE = pl.col("user"), pl.col("time"), pl.col("type")
_OWN = _USER.eq_missing(pl.col("asker"))


def by_post(facts: Mapping[str, pl.DataFrame]) -> Frames:
    """The actions in one shard of posts, and the facts that wait for other posts' votes."""
    posts = (
        facts["owners"]
        .filter(_TYPE.is_in([layout.QUESTION, layout.ANSWER]))
        .select("post", "time", "score", "wiki", user="owner", is_answer=_TYPE == layout.ANSWER)
        .join(facts["placed"], on="post", how="left")
    )
    ballots = facts["ballots"].sort("post", "time", "id")
    posts = _with_milestones(posts, ballots)
    # A vote bears the midnight that began its day, which may be earlier than its post.
    votes = ballots.join(posts.rename({"time": "written"}), on="post").with_columns(
        day=_TIME.dt.truncate("1d"), time=pl.max_horizontal("time", "written")
    )
    questions, answers = posts.filter(~pl.col("is_answer")), posts.filter("is_answer")
    acceptances = votes.filter(_TYPE == layout.ACCEPTANCE)
    accepted = answers.filter(~_OWN).join(acceptances, on="post", how="semi")
    actions = {
        "question:score-1": _on_reaching(questions, 1),
        "answer:score-1": _on_reaching(answers, 1),
        "answer:own-score-3": _on_reaching(answers.filter(_OWN), 3),
        "answer:accepted": accepted,
        "answer:first-accepted": accepted.filter("first"),
        "accept": acceptances.with_columns(user="asker"),
    }
    rivals = answers.select("question", "user", "time", "asked", "second")
    return {
        "actions": named(actions),
        "rivals": rivals.drop_nulls("question"),
        "bounties": bounties_of(votes),
        "gains": gains_of(votes),
        "tagged": tagged_of(answers, votes),
        "posts": posts.select("post"),
        "unbalanced": posts.select("score", "net").filter(
            pl.col("net").fill_null(0) != pl.col("score")
        ),
    }


def _with_milestones(posts: pl.DataFrame, ballots: pl.DataFrame) -> pl.DataFrame:
    """When each post first reached 1 and 3, and the id of the vote that took it to 2.

    Where votes are missing, a post has its final score from the start.
    """
    levels = {f"reached {level}": level for level in (1, 3)}
    running = ballots.with_columns(running=VOTE_AMOUNT.cum_sum().over("post"))
    reached = running.group_by("post").agg(
        *(
            pl.when(pl.col("running") >= level).then(_TIME).min().alias(name)
            for name, level in levels.items()
        ),
        net=VOTE_AMOUNT.sum(),
        second=pl.when(pl.col("running") >= 2).then("id").min(),
    )
    return posts.join(reached, on="post", how="left").with_columns(
        pl.when(pl.col(name).is_not_null() | (pl.col("score") >= level))
        .then(pl.max_horizontal(name, "time"))
        .alias(name)
        for name, level in levels.items()
    )


def _on_reaching(posts: pl.DataFrame, level: int) -> pl.DataFrame:
    return posts.select("user", time=f"reached {level}").drop_nulls("time")
