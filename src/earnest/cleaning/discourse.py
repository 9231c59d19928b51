"""Discourse's own fields, which its tables bear whether they come as files or as data frames."""

import polars as pl

from earnest.cleaning.cells import code, is_blank
from earnest.cleaning.columns import key
from earnest.cleaning.raw import RawTable
from earnest.cleaning.sieve import Sieve
from earnest.provenance import Plain

HEADERS = {
    "actions": ("user_id",),
    "awards": ("user_id", "granted_at"),
    "users": ("user_id", "id"),
    "posts": ("user_id", "cooked", "like_count"),
}
"""Discourse's choice, where it also has `username`, `raw` or the like."""

LIKED_POSTS = {f"post with {likes}+ likes": likes for likes in (1, 2, 5)}
LIKED_BACK = {
    f"{posts} liked posts and {likes} likes given": (posts, likes)
    for posts, likes in ((21, 10), (101, 100), (501, 1000))
}
DERIVED = (
    "day out of likes",
    *LIKED_POSTS,
    *LIKED_BACK,
    "badge post",
    "badge post:score-1",
    "reply:accepted",
    "edit:own",
    "edit:wiki",
)
"""The actions that count likes, posts or edits again, or what a member received."""

_FIELDS = (
    "post_number",
    "post_type",
    "deleted_at",
    "user_deleted",
    "hidden",
    "archetype",
)
POST_TYPES = {"2": "moderator action", "3": "small action", "4": "whisper"}


def fields_of(posts: RawTable) -> dict[str, str]:
    """The headers of Discourse's own fields; none if these posts come from elsewhere."""
    headers = {key(header): header for header in posts.headers}
    if not {"topicid", "postnumber"} <= headers.keys():
        return {}
    return {name: headers[key(name)] for name in _FIELDS if key(name) in headers}


def skip_unwritten(posts: Sieve) -> None:
    """Leave out what Discourse stores as posts, but no member wrote for all to read."""
    if "archetype" in posts.columns:
        posts.skip("private message", code("archetype") == "private_message")
    if "post_type" in posts.columns:
        for number, reason in POST_TYPES.items():
            posts.skip(reason, code("post_type") == number)
    if "deleted_at" in posts.columns:
        posts.skip("deleted", ~is_blank(pl.col("deleted_at").cast(pl.String)))
    for column, reason in (("user_deleted", "deleted"), ("hidden", "hidden")):
        if column in posts.columns:
            posts.skip(reason, code(column).is_in(["true", "t", "1"]))


def unsorted(posts: Sieve) -> list[str]:
    """Point out an export that cannot show whether its text is public."""
    if "restricted" in posts.columns or "text" not in posts.columns:
        return []
    note = "The posts do not say which are in restricted categories, so all their text is used."
    return [Plain(f"{note} A backup, or the manual's query, leaves that text out.")]


def skip_system_users(sieve: Sieve) -> None:
    """Discourse gives its own accounts and its bots negative ids."""
    sieve.skip("system user", pl.col("user").str.contains(r"^(-\d+|system|discobot)$"))
