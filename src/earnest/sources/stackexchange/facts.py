"""What an import sets aside about posts and votes, to derive the actions that need a join."""

import polars as pl

from earnest.schema import TIME

Frames = dict[str, pl.DataFrame]

_ID, _TAGS = pl.Int32(), pl.List(pl.String)

FACTS = {
    # From the rows of the dump. `wiki` is when a post became the community's.
    "owners": pl.Schema(
        {"post": _ID, "time": TIME, "owner": _ID, "type": _ID}
        | {"score": _ID, "wiki": TIME, "tags": _TAGS}
    ),
    "changes": pl.Schema({"post": _ID, "user": _ID, "time": TIME, "change": _ID}),
    # The `post` of an answer is its question.
    "answers": pl.Schema({"post": _ID, "user": _ID, "time": TIME, "answer": _ID, "score": _ID}),
    "questions": pl.Schema({"user": _ID, "time": TIME, "score": _ID, "closed": pl.Boolean()}),
    "ballots": pl.Schema(
        {"post": _ID, "id": _ID, "time": TIME, "type": _ID, "giver": _ID, "bounty": _ID}
    ),
    "joinings": pl.Schema({"user": _ID, "joined": TIME, "reputation": _ID}),
    # From one round of joins, for a later one.
    "placed": pl.Schema(
        {"post": _ID, "question": _ID, "asker": _ID, "asked": TIME}
        | {"first": pl.Boolean(), "tags": _TAGS}
    ),
    "rivals": pl.Schema({"question": _ID, "user": _ID, "time": TIME, "asked": TIME, "second": _ID}),
    "bounties": pl.Schema(
        {"question": _ID, "id": _ID, "time": TIME, "type": _ID, "bounty": _ID}
        | {"user": _ID, "own": pl.Boolean()}
    ),
    "gains": pl.Schema(
        {"user": _ID, "day": TIME, "questions": _ID, "answers": _ID, "won": _ID, "lost": _ID}
    ),
    "tagged": pl.Schema({"user": _ID, "time": TIME, "answers": _ID, "score": _ID, "tags": _TAGS}),
}
"""Rows that agree in the first column come back in the same shard."""
