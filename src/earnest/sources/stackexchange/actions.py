"""The actions that take several rows to tell: who edited whose post, and after how long.

A name with a colon, such as `edit:dormant`, counts again some of the actions of other names.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta

import polars as pl

from earnest.schema import TIME
from earnest.sources.stackexchange import layout

_ID = pl.Int32()

FACTS = {
    "owners": pl.Schema({"post": _ID, "time": TIME, "owner": _ID, "type": _ID}),
    "changes": pl.Schema({"post": _ID, "user": _ID, "time": TIME, "change": _ID}),
    "answers": pl.Schema({"post": _ID, "user": _ID, "time": TIME, "answer": _ID, "score": _ID}),
    "questions": pl.Schema({"user": _ID, "time": TIME, "score": _ID, "closed": pl.Boolean()}),
    "ballots": pl.Schema(
        {"post": _ID, "id": _ID, "time": TIME, "type": _ID, "giver": _ID, "bounty": _ID}
    ),
    "placed": pl.Schema(
        {"post": _ID, "user": _ID, "time": TIME, "asker": _ID, "first": pl.Boolean()}
    ),
}
"""What `derive` needs. Rows that agree in the first column must be in the same shard. The `post`
of an answer is its question."""

_EDITS = ("Posts", "PostHistory")
_THREADS = ("Posts.ParentId",)
NEEDS = {
    "question": ("Posts",),
    "question:score-1": ("Posts.Score",),
    "question:well-received-day": ("Posts.Score",),
    "answer": ("Posts",),
    "answer:score-1": ("Posts.Score",),
    "answer:own-score-3": ("Posts.Score", "Posts.ParentId"),
    "answer:refined": ("Posts.Score", "Posts.ParentId", "PostHistory"),
    "answer:late-30": _THREADS,
    "answer:late-60": _THREADS,
    "answer:accepted": (*_THREADS, "Votes"),
    "answer:first-accepted": (*_THREADS, "Votes"),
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
DERIVED = tuple(action for action in NEEDS if ":" in action)
"""Every action, with the tables and optional columns that it is read from."""

VOTE_AMOUNT = pl.col("type").replace_strict({layout.UP: 1, layout.DOWN: -1}, default=0)

_DORMANT = timedelta(days=180)
_REFINING = timedelta(hours=12)
_USER, _TIME, _SCORE = pl.col("user"), pl.col("time"), pl.col("score")
_OWN = _USER.eq_missing(pl.col("owner"))


def named(actions: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """One table of actions from the rows of each kind, leaving out those that are no member's."""
    rows = (each.select("user", "time", action=pl.lit(name)) for name, each in actions.items())
    return pl.concat(rows).drop_nulls("user")


def untraceable(filled: Collection[str]) -> dict[str, str]:
    """Why each action is missing, given the tables and the `Table.Column`s that have values."""
    reasons = {}
    for action, needs in NEEDS.items():
        tables = dict.fromkeys(need.partition(".")[0] for need in needs)
        if absent := [table for table in tables if table not in filled]:
            files = " and ".join(f"{table}.xml" for table in absent)
            reasons[action] = f"The dump has no {' or '.join(absent)}. Add {files} to trace it."
        elif absent := [need for need in needs if need not in filled]:
            table, _, column = absent[0].partition(".")
            reasons[action] = f"{table} has no {column}. Export that column too, to trace it."
    return reasons


def derive(facts: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The actions in one shard, its answers in their places, and changes to no known post."""
    owners, changes, answers = facts["owners"], facts["changes"], facts["answers"]
    posts = owners.select("post", "owner", "type")
    orphans = changes.drop_nulls("user").join(posts, on="post", how="anti")
    revisions = _revisions(changes).join(posts, on="post")

    worded, retagged, rolled_back = pl.col("worded"), pl.col("retagged"), pl.col("rolled_back")
    of_posts = revisions.filter(pl.col("type").is_in([layout.QUESTION, layout.ANSWER]))
    of_wikis = revisions.filter(pl.col("type").is_in([layout.TAG_EXCERPT, layout.TAG_WIKI]), worded)
    edits = of_posts.filter(worded, ~_OWN)
    questions = owners.select("post", asker="owner", asked="time")
    placed = answers.with_columns(first=_TIME.min().over("post") == _TIME).join(
        questions, on="post"
    )
    delay = _TIME - pl.col("asked")
    actions = {
        "answer:late-30": placed.filter(delay > timedelta(days=30)),
        "answer:late-60": placed.filter(delay > timedelta(days=60)),
        "edit": edits,
        "edit:any": of_posts.filter(worded),
        "edit:dormant": _after_silence(edits, [owners, answers, revisions]),
        "own-edit": of_posts.filter(worded | retagged, _OWN),
        "retag": of_posts.filter(retagged, ~worded, ~_OWN),
        "retag:any": of_posts.filter(retagged, ~_OWN),
        "rollback": revisions.filter(rolled_back),
        "tag-wiki-edit": of_wikis,
        "tag-wiki-edit:body": of_wikis.filter(pl.col("type") == layout.TAG_WIKI),
        "answer:own-score-3": answers.filter(_SCORE >= 3).join(posts, on="post").filter(_OWN),
        "answer:refined": _refined(answers, edits),
        "question:well-received-day": _well_received_days(facts["questions"]),
    }
    # Joins keep no order, and a store should not differ from run to run.
    return {
        "actions": named(actions).sort("time", "user"),
        "placed": placed.select("user", "time", "asker", "first", post="answer"),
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
