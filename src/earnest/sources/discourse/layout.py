"""The tables and columns of Discourse's database that are read. No other column is parsed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from earnest.schema import TIME

_ID, _FLAG, _TEXT = pl.Int32(), pl.Boolean(), pl.String()
_LIKE = 2
_TRUST_LEVEL_CHANGES = (2, 15)  # by staff, and automatic


@dataclass(frozen=True)
class Table:
    required: Mapping[str, pl.DataType]
    """A table that lacks one of these counts as missing."""
    optional: Mapping[str, tuple[pl.DataType, Any]] = field(default_factory=dict)
    """Each with the value that stands in for it, in a version that has no such column."""
    keep: pl.Expr = field(default_factory=lambda: pl.lit(True))
    """The rows that any trace uses."""
    loss: str | None = None
    """What the report lacks without it."""

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {**self.required, **{name: kind for name, (kind, _) in self.optional.items()}}


_DELETED = {"deleted_at": (TIME, None)}

TABLES = {
    "badges": Table(
        {"id": _ID, "name": _TEXT},
        {"system": (_FLAG, False)},
        loss="only Discourse's own badges have their names",
    ),
    "categories": Table(
        {"id": _ID, "read_restricted": _FLAG},
        {"allow_badges": (_FLAG, True)},
        loss="posts in restricted categories cannot be told from the rest",
    ),
    "topics": Table(
        {"id": _ID, "archetype": _TEXT, "category_id": _ID},
        {"user_id": (_ID, None), "visible": (_FLAG, True), **_DELETED},
        loss="private messages cannot be told from posts, and count as actions",
    ),
    "posts": Table(
        {"id": _ID, "user_id": _ID, "topic_id": _ID, "post_number": _ID, "created_at": TIME},
        {"cooked": (_TEXT, None), "like_count": (_ID, None), "post_type": (_ID, 1), **_DELETED}
        | dict.fromkeys(("user_deleted", "hidden", "wiki"), (_FLAG, False)),
        loss="posts, likes and edits cannot be traced, and effort cannot be measured",
    ),
    "post_stats": Table(
        {"post_id": _ID, "composer_open_duration_msecs": pl.Int32()},
        keep=pl.col("composer_open_duration_msecs") > 0,
        loss="no post has the minutes that it took to write",
    ),
    "post_actions": Table(
        {"post_id": _ID, "user_id": _ID, "post_action_type_id": _ID, "created_at": TIME},
        _DELETED,
        keep=(pl.col("post_action_type_id") == _LIKE) & pl.col("deleted_at").is_null(),
        loss="likes cannot be dated, and the badges that they bring cannot be tested",
    ),
    "post_revisions": Table(
        {"post_id": _ID, "user_id": _ID, "created_at": TIME},
        {"hidden": (_FLAG, False)},
        loss="edits cannot be traced",
    ),
    "given_daily_likes": Table(
        {"user_id": _ID, "given_date": TIME, "limit_reached": _FLAG},
        keep=pl.col("limit_reached"),
        loss="Out of Love and its higher levels cannot be traced",
    ),
    "user_visits": Table(
        {"user_id": _ID, "visited_at": TIME},
        loss="visits cannot be traced, and a member who only reads counts as absent",
    ),
    "user_badges": Table(
        {"user_id": _ID, "badge_id": _ID, "granted_at": TIME},
        loss="no badge can be checked against the record of its awards",
    ),
    "user_histories": Table(
        {"action": _ID, "target_user_id": _ID, "created_at": TIME, "new_value": _TEXT},
        {"previous_value": (_TEXT, None)},
        keep=pl.col("action").is_in(_TRUST_LEVEL_CHANGES),
        loss="trust levels are dated by their badges alone",
    ),
    "users": Table(
        {"id": _ID, "created_at": TIME},
        loss="join dates are unknown, as are members who never acted",
    ),
    "discourse_solved_topic_answers": Table({"answer_post_id": _ID}),
    "discourse_solved_solved_topics": Table({"answer_post_id": _ID}),
    "post_custom_fields": Table(
        {"post_id": _ID, "name": _TEXT, "value": _TEXT},
        keep=(pl.col("name") == "is_accepted_answer") & (pl.col("value") == "true"),
    ),
}

SOLUTIONS = (
    "discourse_solved_topic_answers",
    "discourse_solved_solved_topics",
    "post_custom_fields",
)
"""Where the Solved plugin has kept accepted answers, newest first. The older go out of date."""


def wanted(table: str, columns: Collection[str]) -> dict[str, pl.DataType]:
    """The columns to read of a table that has these; none if it is of no use."""
    if table not in TABLES or not TABLES[table].required.keys() <= set(columns):
        return {}
    return {name: kind for name, kind in TABLES[table].schema.items() if name in columns}
