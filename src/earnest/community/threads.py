"""Posts that are linked by their thread, as in Discourse and most other forums."""

import polars as pl

from earnest.community.cells import is_blank
from earnest.community.columns import key
from earnest.community.raw import RawTable
from earnest.community.sieve import Sieve

DISCOURSE_HEADERS = ("user_id", "created_at", "cooked", "like_count")
"""Discourse's choice, where it also has `username`, `raw` or the like."""

_DISCOURSE_FIELDS = ("post_number", "post_type", "deleted_at", "hidden", "archetype")
_POST_TYPES = {"2": "moderator action", "3": "small action", "4": "whisper"}


def discourse_fields(posts: RawTable) -> dict[str, str]:
    """The headers of Discourse's own fields; none if these posts come from elsewhere."""
    headers = {key(header): header for header in posts.headers}
    if not {"topicid", "postnumber"} <= headers.keys():
        return {}
    return {name: headers[key(name)] for name in _DISCOURSE_FIELDS if key(name) in headers}


def link_replies(posts: Sieve) -> None:
    """Make each thread's first post the parent of the rest, even if it is later skipped."""
    post, thread = pl.col("post"), pl.col("thread")
    openers = posts.rows.filter(thread.is_not_null(), pl.col("time").is_not_null())
    if "post_number" in posts.columns:
        opens = _code("post_number") == "1"
        openers = openers.filter(opens)
    openers = openers.group_by("thread").agg(
        post.sort_by("time", post.str.len_bytes(), post).first()
    )
    first = thread.replace_strict(
        *openers.collect().get_columns(), default="topic " + thread, return_dtype=pl.String
    )
    posts.set(parent=pl.when(first != post).then(first))


def skip_unwritten(posts: Sieve) -> None:
    """Leave out what Discourse stores as posts, but no member wrote for all to read."""
    if "archetype" in posts.columns:
        posts.skip("private message", _code("archetype") == "private_message")
    if "post_type" in posts.columns:
        for code, reason in _POST_TYPES.items():
            posts.skip(reason, _code("post_type") == code)
    if "deleted_at" in posts.columns:
        posts.skip("deleted", ~is_blank(pl.col("deleted_at").cast(pl.String)))
    if "hidden" in posts.columns:
        posts.skip("hidden", _code("hidden").is_in(["true", "t", "1"]))


def skip_system_users(sieve: Sieve) -> None:
    """Discourse gives its own accounts and its bots negative ids."""
    sieve.skip("system user", pl.col("user").str.contains(r"^(-\d+|system|discobot)$"))


def _code(column: str) -> pl.Expr:
    text = pl.col(column).cast(pl.String).str.strip_chars().str.to_lowercase()
    return text.str.replace(r"[.,]0+$", "")
