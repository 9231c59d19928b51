"""Posts that are linked by their thread, as in Discourse and most other forums."""

import polars as pl

from earnest.community.cells import NULL_WORDS, is_blank
from earnest.community.columns import key
from earnest.community.raw import RawTable
from earnest.community.sieve import Sieve

DISCOURSE_HEADERS = {
    "actions": ("user_id",),
    "awards": ("user_id", "granted_at"),
    "users": ("user_id", "id"),
    "posts": ("user_id", "cooked", "like_count"),
}
"""Discourse's choice, where it also has `username`, `raw` or the like."""

_DISCOURSE_FIELDS = (
    "post_number",
    "post_type",
    "deleted_at",
    "user_deleted",
    "hidden",
    "archetype",
)
_POST_TYPES = {"2": "moderator action", "3": "small action", "4": "whisper"}


def discourse_fields(posts: RawTable) -> dict[str, str]:
    """The headers of Discourse's own fields; none if these posts come from elsewhere."""
    headers = {key(header): header for header in posts.headers}
    if not {"topicid", "postnumber"} <= headers.keys():
        return {}
    return {name: headers[key(name)] for name in _DISCOURSE_FIELDS if key(name) in headers}


def link_replies(posts: Sieve) -> None:
    """Give each reply its parent: the one named, or else the first post of its thread."""
    post, parent = pl.col("post"), pl.col("parent")
    parents = []
    if "parent" in posts.columns:
        # Exports say "no parent" with NA, 0, -1 or the post's own id, unless a post is so named.
        codes = ["0", "-1", *NULL_WORDS]
        named = posts.rows.select(post).filter(post.str.to_lowercase().is_in(codes)).collect()
        nobody = parent.str.to_lowercase().is_in(codes) & ~parent.is_in(named["post"].to_list())
        parents.append(pl.when(~nobody, parent != post).then(parent))
    if "thread" in posts.columns:
        first = _first_in_thread(posts)
        parents.append(pl.when(first != post).then(first))
    if parents:
        posts.set(parent=pl.coalesce(parents))


def _first_in_thread(posts: Sieve) -> pl.Expr:
    """The id of the opening post, even if that is later skipped; a stand-in if it is absent."""
    post, thread = pl.col("post"), pl.col("thread")
    openers = posts.rows.drop_nulls(["post", "thread", "time"])
    if "post_number" in posts.columns:
        openers = openers.filter(_code("post_number") == "1")
    earliest = post.sort_by("time", post.str.len_bytes(), post).first()
    threads, firsts = openers.group_by("thread").agg(earliest).collect()
    return thread.replace_strict(threads, firsts, default="topic " + thread, return_dtype=pl.String)


def skip_unwritten(posts: Sieve) -> None:
    """Leave out what Discourse stores as posts, but no member wrote for all to read."""
    if "archetype" in posts.columns:
        posts.skip("private message", _code("archetype") == "private_message")
    if "post_type" in posts.columns:
        for code, reason in _POST_TYPES.items():
            posts.skip(reason, _code("post_type") == code)
    if "deleted_at" in posts.columns:
        posts.skip("deleted", ~is_blank(pl.col("deleted_at").cast(pl.String)))
    for column, reason in (("user_deleted", "deleted"), ("hidden", "hidden")):
        if column in posts.columns:
            posts.skip(reason, _code(column).is_in(["true", "t", "1"]))


def skip_system_users(sieve: Sieve) -> None:
    """Discourse gives its own accounts and its bots negative ids."""
    sieve.skip("system user", pl.col("user").str.contains(r"^(-\d+|system|discobot)$"))


def _code(column: str) -> pl.Expr:
    text = pl.col(column).cast(pl.String).str.strip_chars().str.to_lowercase()
    return text.str.replace(r"[.,]0+$", "")
