"""Posts that are linked by their thread, as in Discourse and most other forums."""

import polars as pl

from earnest.cleaning.cells import NULL_WORDS, code
from earnest.cleaning.sieve import Sieve
from earnest.provenance import Plain


def number_posts(posts: Sieve) -> None:
    """Give posts that have no ids numbers in order of time, which no order of rows can change."""
    if "post" in posts.columns:
        return
    if "parent" in posts.columns:
        note = "The posts have no ids, so no reply is linked to its parent. If a column holds them,"
        posts.notes.append(Plain(f"{note} name it with --column posts.post=HEADER."))
    order = [
        pl.col("time"),
        pl.col("user"),
        *([pl.col("text").hash()] if "text" in posts.columns else []),
    ]
    places = posts.frame.select(pl.arg_sort_by(order, maintain_order=True).arg_sort()).collect()
    posts.set(post="#" + pl.lit(places.to_series() + 1).cast(pl.String))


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
        openers = openers.filter(code("post_number") == "1")
    earliest = post.sort_by("time", post.str.len_bytes(), post).first()
    threads, firsts = openers.group_by("thread").agg(earliest).collect()
    return thread.replace_strict(threads, firsts, default="topic " + thread, return_dtype=pl.String)
