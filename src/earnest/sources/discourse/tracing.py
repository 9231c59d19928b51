"""The actions that Discourse's badges count. The queries in the manual export the same."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from earnest.cleaning.discourse import LIKED_BACK, LIKED_POSTS
from earnest.community.store import StoreWriter
from earnest.schema import TIME
from earnest.sources.discourse.layout import SOLUTIONS
from earnest.sources.discourse.lookup import Lookup
from earnest.sources.discourse.posts import Posts
from earnest.sources.discourse.shelf import Shelf

_USER, _EARNS, _IN_FORUM = pl.col("user_id"), pl.col("earns"), pl.col("in_forum")
_WRITTEN, _OPENS = pl.col("skip").is_null(), pl.col("post_number") == 1
_NEVER = np.iinfo(np.int64).max
_SHARD_ROWS = 2_000_000


class Tracer:
    """Adds a forum's actions and votes to a store, holding some twenty bytes for each post."""

    def __init__(self, shelf: Shelf, store: StoreWriter) -> None:
        self.actions: set[str] = set()
        self.voted = False
        self.restricted = 0
        self._shelf, self._store = shelf, store

    def visits(self) -> None:
        """What members did on whole days, which needs no post."""
        for batch in self._shelf.batches("user_visits"):
            self._add(batch, {"visit": True}, time="visited_at")
        for batch in self._shelf.batches("given_daily_likes"):
            self._add(batch, {"day out of likes": True}, time="given_date")

    def writing(self, posts: Posts) -> Lookup:
        """Posts, and the likes and edits of them. Gives the `opener` of each topic."""
        index, openers = self._posts(posts)
        self._likes(index)
        own, wiki = _USER.eq(pl.col("author")), pl.col("wiki") & ~pl.col("hidden")
        for batch in self._shelf.batches("post_revisions"):
            kinds = {"edit": _IN_FORUM, "edit:own": _EARNS & own, "edit:wiki": _EARNS & wiki}
            self._add(index.beside(batch, "post_id"), kinds)
        return openers

    def _add(
        self, rows: pl.DataFrame, kinds: Mapping[str, pl.Expr | bool], time: str = "created_at"
    ) -> None:
        """Each row is every one of the `kinds` of action whose condition it meets."""
        for action, condition in kinds.items():
            done = rows.lazy().filter(condition, _USER > 0).select(user=_USER, time=time).collect()
            if done.height:
                self.actions.add(action)
                self._store.add("actions", done.with_columns(action=pl.lit(action)))

    def _posts(self, posts: Posts) -> tuple[Lookup, Lookup]:
        table = next((name for name in SOLUTIONS if name in self._shelf.columns), SOLUTIONS[0])
        solutions = Lookup(self._shelf.whole(table).select(pl.first(), accepted=True))
        kinds = {
            "topic": _WRITTEN & _OPENS,
            "reply": _WRITTEN & ~_OPENS,
            "badge post": _EARNS,
            "reply:accepted": _EARNS & pl.col("accepted") & _USER.ne(pl.col("asker")),
            **{action: pl.col("like_count") >= likes for action, likes in LIKED_POSTS.items()},
        }
        index, openers = [], []
        for batch in posts:
            self._add(solutions.beside(batch, "id"), kinds)
            self._shelf.skipped["posts"] += dict(batch["skip"].drop_nulls().value_counts().rows())
            self.restricted += batch.select((_WRITTEN & pl.col("restricted")).sum()).item()
            facts = ("id", _USER.alias("author"), _WRITTEN.alias("written"), _IN_FORUM, _EARNS)
            index.append(batch.select(*facts, "wiki"))
            openers.append(batch.filter(_WRITTEN, _OPENS).select("topic_id", opener="id"))
        return Lookup(pl.concat(index)), Lookup(pl.concat(openers))

    def _likes(self, index: Lookup) -> None:
        first = np.full(index.rows.height, _NEVER)
        for batch in self._shelf.batches("post_actions"):
            batch = batch.with_columns(place=index.places(batch["post_id"])).drop_nulls("place")
            likes = batch.hstack(index.rows[batch["place"]])
            places, times = (
                likes[name].to_physical().to_numpy() for name in ("place", "created_at")
            )
            np.minimum.at(first, places, times)
            self._add(likes, {"like": _EARNS, "other like": _IN_FORUM & ~_EARNS})
            votes = likes.filter(_EARNS, "written").select(post="post_id", time="created_at")
            self._store.add("votes", votes)
            self.voted |= bool(votes.height)
        liked = (
            index.rows.select(_EARNS, user_id="author", created_at=first)
            .filter(pl.col("created_at") != _NEVER)
            .cast({"created_at": TIME})
        )
        for rows in liked.iter_slices(_SHARD_ROWS // 4):
            self._add(rows, {"badge post:score-1": _EARNS})
        self._liked_back(liked, index)

    def _liked_back(self, liked: pl.DataFrame, index: Lookup) -> None:
        """A rule of two conditions is met when the later of them is."""
        fewest = min(posts for posts, _ in LIKED_BACK.values())
        authors = liked.group_by("user_id").len().filter(pl.col("len") >= fewest)["user_id"]
        shards = 1 + self._shelf.read["post_actions"] // _SHARD_ROWS
        for shard in range(shards if len(authors) else 0):
            among = _USER.is_in(authors.filter(authors % shards == shard).implode())
            received, given = _in_order(liked.filter(among)), _in_order(self._given(among, index))
            for action, (posts, likes) in LIKED_BACK.items():
                both = _nth(received, posts).join(_nth(given, likes), on="user_id")
                met = both.select(_USER, created_at=pl.max_horizontal(pl.exclude("user_id")))
                self._add(met, {action: True})

    def _given(self, among: pl.Expr, index: Lookup) -> pl.DataFrame:
        return pl.concat(
            index.beside(batch.filter(among), "post_id")
            .filter(_IN_FORUM)
            .select(_USER, "created_at")
            for batch in self._shelf.batches("post_actions")
        )


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("user_id").agg(pl.col("created_at").sort())


def _nth(times: pl.DataFrame, nth: int) -> pl.DataFrame:
    return times.with_columns(pl.col("created_at").list.get(nth - 1, null_on_oob=True)).drop_nulls()
