"""What each row of a dump becomes, as far as the row alone can tell. This runs on the workers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from earnest.cleaning.parsing import SKIP
from earnest.community.store import encode
from earnest.sources.catalogue import builtin
from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.actions import VOTE_AMOUNT, named
from earnest.sources.stackexchange.chunks import Chunk
from earnest.sources.stackexchange.facts import FACTS, Frames
from earnest.sources.stackexchange.faults import RowError
from earnest.sources.stackexchange.parsing import parse
from earnest.sources.stackexchange.values import typed

_FAKE_IDS = 1_000_000_000
_USER, _TYPE = pl.col("user"), pl.col("PostTypeId")
_KEPT = pl.col(SKIP).is_null()


@dataclass(frozen=True, kw_only=True)
class Batch:
    """The yield of one chunk."""

    ids: pl.Series
    """One for each row; null where the row is unreadable."""
    skips: pl.Series
    """The reason of each row that is left out."""
    filled: frozenset[str]
    """The columns that have any value."""
    parts: Mapping[str, bytes]
    """Finished parts of the store, by table."""
    frames: Frames
    """`actions`, and the `FACTS` that the remaining actions are derived from."""
    badges: frozenset[str]


def convert(chunk: Chunk, repeats: pl.Series | None = None) -> Batch | RowError:
    """Parse and sort out a chunk. `repeats` marks the rows whose id has come before."""
    table = chunk.member.table
    try:
        rows = typed(_cells(chunk), table, chunk.options)
    except RowError as error:
        return error
    ids = rows.select(pl.when(_KEPT).then("Id")).to_series()
    if repeats is not None:
        rows = rows.with_columns(
            pl.when(repeats).then(pl.lit("repeated id")).otherwise(SKIP).alias(SKIP)
        )
    rows, frames = _SORTERS[table.name](rows.with_columns(user=table.user))
    stored = {name: frames.pop(name) for name in list(frames) if name not in ("actions", *FACTS)}
    return Batch(
        ids=ids,
        skips=rows[SKIP].drop_nulls(),
        filled=frozenset(name for name in table.columns if rows[name].count()),
        parts={name: encode(name, frame) for name, frame in stored.items() if frame.height},
        frames=frames,
        badges=frozenset(stored["awards"]["badge"].unique() if "awards" in stored else ()),
    )


def _cells(chunk: Chunk) -> pl.DataFrame:
    rows, columns = chunk.rows, list(chunk.member.table.columns)
    if isinstance(rows, pl.DataFrame):
        return rows
    if chunk.worth_scanning:
        from earnest.sources.stackexchange.scanning import scan

        if (cells := scan(rows, columns)) is not None:
            return cells
    return parse(rows, columns)


def _skipping(rows: pl.DataFrame, reasons: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """Mark each row that is not yet skipped with the first reason that applies to it."""
    found = (pl.when(applies).then(pl.lit(reason)) for reason, applies in reasons.items())
    return rows.with_columns(pl.coalesce(SKIP, *found))


_NOT_A_MEMBER = {"no user": _USER.is_null(), "bot": _USER < 1}


def _posts(rows: pl.DataFrame) -> tuple[pl.DataFrame, Frames]:
    fake = (pl.col("Id") > _FAKE_IDS) & (_USER == -1)
    rows = _skipping(rows, {"fake post": fake, "deleted": pl.col("DeletionDate").is_not_null()})
    # A post without a member behind it is no action, but others still answer and edit it.
    real = rows.filter(_KEPT).with_columns(
        pl.when(_USER >= 1).then(_USER),
        post="Id",
        time="CreationDate",
        tags=pl.col("Tags").str.extract_all(r"[^<>|\s]+"),
    )
    is_question, is_answer = _TYPE == layout.QUESTION, _TYPE == layout.ANSWER
    questions, answers = real.filter(is_question), real.filter(is_answer)
    title = pl.col("Title").str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])
    text = pl.coalesce(pl.format("<h1>{}</h1>\n{}", title, "Body"), "Body")
    rows = _skipping(rows, {"not a question or answer": ~(is_question | is_answer)} | _NOT_A_MEMBER)
    closed = pl.col("ClosedDate").is_not_null()
    return rows, {
        "posts": real.filter(is_question | is_answer).select(
            "post",
            "user",
            "time",
            text=text,
            parent=pl.when(is_answer).then("ParentId"),
            score="Score",
            tags="tags",
        ),
        "actions": named({"question": questions, "answer": answers}),
        "owners": real.select(
            "post",
            "time",
            "tags",
            owner="user",
            type=_TYPE,
            score="Score",
            wiki="CommunityOwnedDate",
        ),
        "questions": questions.select("user", "time", score="Score", closed=closed).drop_nulls(),
        "answers": answers.select(
            "user", "time", post="ParentId", answer="Id", score="Score"
        ).drop_nulls("post"),
    }


def _comments(rows: pl.DataFrame) -> tuple[pl.DataFrame, Frames]:
    rows = _skipping(rows, _NOT_A_MEMBER)
    comments = rows.filter(_KEPT).select(
        "user", comment="Id", post="PostId", time="CreationDate", text="Text", score="Score"
    )
    actions = {"comment": comments, "comment:score-5": comments.filter(pl.col("score") >= 5)}
    return rows, {"comments": comments, "actions": named(actions)}


def _history(rows: pl.DataFrame) -> tuple[pl.DataFrame, Frames]:
    change = pl.col("PostHistoryTypeId")
    rows = _skipping(rows, {"not an edit": ~change.is_in(layout.CHANGES)})
    # An edit by no member still shows that the post was not dormant.
    changes = rows.filter(_KEPT).select(
        pl.when(_USER >= 1).then(_USER), post="PostId", time="CreationDate", change=change
    )
    return _skipping(rows, _NOT_A_MEMBER), {"changes": changes}


def _users(rows: pl.DataFrame) -> tuple[pl.DataFrame, Frames]:
    rows = _skipping(rows, _NOT_A_MEMBER)
    members = rows.filter(_KEPT)
    return rows, {
        "users": members.select("user", joined="CreationDate"),
        "joinings": members.select("user", joined="CreationDate", reputation="Reputation"),
        "profiles": members.select(
            "user",
            age="Age",
            location="Location",
            reputation="Reputation",
            views="Views",
            up_votes="UpVotes",
            down_votes="DownVotes",
            last_visit="LastAccessDate",
        ),
    }


def _badges(rows: pl.DataFrame) -> tuple[pl.DataFrame, Frames]:
    rows = _skipping(rows, _NOT_A_MEMBER)
    # Before dumps had TagBased, only the lack of a capital told a tag from a named badge.
    for_a_tag = pl.col("TagBased").fill_null(pl.col("Name").str.contains(r"^[a-z0-9.#+-]+$"))
    folded = pl.col("Class").replace_strict(layout.TAG_BADGES, default=pl.lit(layout.TAG_BADGE))
    spelling = {name.lower(): name for name in builtin("stackexchange")["badge"]}
    name = pl.col("Name").str.normalize("NFKC")
    name = name.str.to_lowercase().replace_strict(spelling, default=name)
    badge = pl.when(for_a_tag).then(folded).otherwise(name)
    return rows, {"awards": rows.filter(_KEPT).select("user", badge=badge, time="Date")}


def _votes(rows: pl.DataFrame) -> tuple[pl.DataFrame, Frames]:
    kind = pl.col("VoteTypeId")
    used = [layout.ACCEPTANCE, layout.UP, layout.DOWN, layout.BOUNTY_START, layout.BOUNTY_END]
    rows = _skipping(rows, {"no vote, acceptance or bounty": ~kind.is_in(used)})
    ballots = rows.filter(_KEPT).select(
        post="PostId",
        id="Id",
        time="CreationDate",
        type=kind,
        giver="UserId",
        bounty="BountyAmount",
    )
    votes = ballots.select("post", "time", amount=VOTE_AMOUNT).filter(pl.col("amount") != 0)
    return rows, {"votes": votes, "ballots": ballots}


_SORTERS: dict[str, Callable[[pl.DataFrame], tuple[pl.DataFrame, Frames]]] = {
    layout.POSTS.name: _posts,
    layout.COMMENTS.name: _comments,
    layout.HISTORY.name: _history,
    layout.USERS.name: _users,
    layout.BADGES.name: _badges,
    layout.VOTES.name: _votes,
}
