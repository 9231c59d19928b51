"""The actions that take several rows to tell: who edited whose post, and after how long.

A name with a colon, such as `edit:dormant`, counts again some of the actions of other names.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta

import polars as pl

from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.facts import Frames

_EDITS = ("Posts", "PostHistory")
_THREADS = ("Posts.ParentId",)
_VOTED = (*_THREADS, "Votes")
_BOUNTIES = (*_VOTED, "Votes.UserId", "Votes.BountyAmount")
NEEDS = {
    "question": ("Posts",),
    "question:score-1": ("Posts.Score",),
    "question:well-received-day": ("Posts.Score",),
    "answer": ("Posts",),
    "answer:score-1": ("Posts.Score",),
    "answer:own": _THREADS,
    "answer:own-score-3": ("Posts.Score", "Posts.ParentId"),
    "answer:refined": ("Posts.Score", "Posts.ParentId", "PostHistory"),
    "answer:reviving": _VOTED,
    "answer:late-60": _THREADS,
    "answer:accepted": _VOTED,
    "answer:first-accepted": _VOTED,
    "answer:tag-step": (*_VOTED, "Posts.Tags"),
    "accept": _VOTED,
    "bounty:own": _BOUNTIES,
    "bounty:other": _BOUNTIES,
    "bounty:own-given": _BOUNTIES,
    "bounty:other-given": _BOUNTIES,
    "reputation": _VOTED,
    "reputation:day-200": _VOTED,
    "reputation:year": (*_VOTED, "Users"),
    "comment": ("Comments",),
    "comment:score-5": ("Comments.Score",),
    "edit": _EDITS,
    "edit:any": _EDITS,
    "edit:dormant": _EDITS,
    "own-edit": _EDITS,
    "retag": _EDITS,
    "retag:any": _EDITS,
    "rollback": _EDITS,
    "tag-wiki-edit": _EDITS,
    "tag-wiki-edit:body": _EDITS,
}
"""Every action, with the tables and optional columns that it is read from."""
DERIVED = tuple(action for action, needs in NEEDS.items() if ":" in action or "Votes" in needs)
"""Votes are dated only to the day, so not even an `accept` is taken for a member's activity."""
BY_SCORE = ("question:score-1", "answer:score-1", "answer:own-score-3")
"""Those that are dated by a vote where there is one, and else by their post."""

VOTE_AMOUNT = (pl.col("type") == layout.UP).cast(pl.Int64) - (pl.col("type") == layout.DOWN)

_DORMANT = timedelta(days=180)
_LATE = timedelta(days=60)
_REFINING = timedelta(hours=12)
_USER, _TIME, _SCORE = pl.col("user"), pl.col("time"), pl.col("score")
_OWN = _USER.eq_missing(pl.col("owner"))


def named(actions: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """One table of actions from the rows of each kind, leaving out those that are no member's."""
    columns = pl.selectors.by_name("user", "time", "amount", require_all=False)
    rows = (each.select(columns, action=pl.lit(name)) for name, each in actions.items())
    return pl.concat(rows, how="diagonal").drop_nulls("user")


def untraceable(filled: Collection[str], *, is_meta: bool) -> dict[str, str]:
    """Why each action is missing, given the tables and the `Table.Column`s that have values."""
    reasons = {}
    for action, needs in NEEDS.items():
        tables = dict.fromkeys(need.partition(".")[0] for need in needs)
        if is_meta and action.startswith(("reputation", "bounty")):
            reasons[action] = (
                "A meta site has its main site's reputation, whose dump would trace it."
            )
        elif absent := [table for table in tables if table not in filled]:
            files = " and ".join(f"{table}.xml" for table in absent)
            reasons[action] = f"The dump has no {' or '.join(absent)}. Add {files} to trace it."
        elif absent := [need for need in needs if need not in filled]:
            table, _, column = absent[0].partition(".")
            reasons[action] = f"{table} has no {column}. Export that column too, to trace it."
    return reasons


def derive(facts: Mapping[str, pl.DataFrame]) -> Frames:
    """The actions in one shard, its answers in their places, and changes to no known post."""
    owners, changes, answers = facts["owners"], facts["changes"], facts["answers"]
    posts = owners.select("post", "owner", "type")
    orphans = changes.drop_nulls("user").join(posts, on="post", how="anti")
    revisions = _revisions(changes).join(posts, on="post")

    worded, retagged, rolled_back = pl.col("worded"), pl.col("retagged"), pl.col("rolled_back")
    of_posts = revisions.filter(pl.col("type").is_in([layout.QUESTION, layout.ANSWER]))
    of_wikis = revisions.filter(pl.col("type").is_in([layout.TAG_EXCERPT, layout.TAG_WIKI]), worded)
    edits = of_posts.filter(worded, ~_OWN)
    questions = owners.select("post", "tags", asker="owner", asked="time")
    placed = answers.with_columns(first=_TIME.min().over("post") == _TIME).join(
        questions, on="post"
    )
    actions = {
        "answer:late-60": placed.filter(_TIME - pl.col("asked") > _LATE),
        "answer:own": placed.filter(_USER.eq(pl.col("asker"))),
        "edit": edits,
        "edit:any": of_posts.filter(worded),
        "edit:dormant": _after_silence(edits, [owners, answers, revisions]),
        "own-edit": of_posts.filter(worded | retagged, _OWN),
        "retag": of_posts.filter(retagged, ~worded, ~_OWN),
        "retag:any": of_posts.filter(retagged, ~_OWN),
        "rollback": revisions.filter(rolled_back),
        "tag-wiki-edit": of_wikis,
        "tag-wiki-edit:body": of_wikis.filter(pl.col("type") == layout.TAG_WIKI),
        "answer:refined": _refined(answers, edits),
        "question:well-received-day": _well_received_days(facts["questions"]),
    }
    return {
        "actions": named(actions),
        "placed": placed.select("asker", "asked", "first", "tags", post="answer", question="post"),
        "orphans": orphans,
    }


def _revisions(changes: pl.DataFrame) -> pl.DataFrame:
    """One row for each saved edit. Its title, body and tags are rows of history of one instant."""
    change = pl.col("change")
    return changes.group_by("post", "user", "time").agg(
        worded=change.is_in([layout.EDIT_TITLE, layout.EDIT_BODY]).any(),
        retagged=(change == layout.EDIT_TAGS).any(),
        rolled_back=change.is_in(layout.ROLLBACKS).any(),
    )


def _after_silence(edits: pl.DataFrame, activity: list[pl.DataFrame]) -> pl.DataFrame:
    """The edits of posts that nobody had written, changed or answered for six months."""
    moments = pl.concat(each.select("post", "time") for each in activity).sort("post", "time")
    awakenings = moments.filter(pl.col("post").diff() == 0, _TIME.diff() >= _DORMANT)
    return edits.join(awakenings, on=["post", "time"], how="semi")


def _refined(answers: pl.DataFrame, edits: pl.DataFrame) -> pl.DataFrame:
    """Each question that a member both edited and answered well, dated when both were done."""
    edited = edits.select("post", "user", edited="time")
    pairs = answers.filter(_SCORE >= 1).join(edited, on=["post", "user"])
    close = pairs.filter((_TIME - pl.col("edited")).abs() <= _REFINING)
    return close.group_by("post", "user").agg(pl.max_horizontal("time", "edited").min())


def _well_received_days(questions: pl.DataFrame) -> pl.DataFrame:
    """A member's first upvoted question of each day on which none was closed or voted below 0."""
    days = questions.group_by("user", day=_TIME.dt.date()).agg(
        pl.when(_SCORE >= 1).then(_TIME).min(), spoilt=((_SCORE < 0) | pl.col("closed")).any()
    )
    return days.filter(~pl.col("spoilt"), _TIME.is_not_null())
