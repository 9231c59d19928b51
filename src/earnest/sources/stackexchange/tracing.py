"""The second pass of an import: rounds of joins, each over shards that fit in memory."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl

from earnest.cleaning.times import EARLIEST
from earnest.community.store import StoreWriter
from earnest.execution import Executor, step
from earnest.sources.stackexchange import layout
from earnest.sources.stackexchange.actions import derive
from earnest.sources.stackexchange.bounties import bounties
from earnest.sources.stackexchange.facts import FACTS, Frames
from earnest.sources.stackexchange.reputation import reputation
from earnest.sources.stackexchange.revivals import revivals
from earnest.sources.stackexchange.spill import Spill
from earnest.sources.stackexchange.tags import tag_steps, with_badges
from earnest.sources.stackexchange.voting import by_post

SHARD_ROWS = 500_000
_META_TAGS = ("discussion", "support", "bug", "feature-request")


class Tracer:
    """Sets facts aside on disk as the rows come, and then derives the actions from them."""

    def __init__(self, scratch: Path, store: StoreWriter, pool: Executor) -> None:
        self.counts = Counter[str]()
        """The rows of each other frame: edits' `orphans`, `posts`, and the `unbalanced` ones."""
        self._store, self._pool = store, pool
        self._spills = {name: Spill(scratch / name, schema) for name, schema in FACTS.items()}
        self._tags = Counter[str]()
        self._questions = 0
        self._last_vote: datetime = EARLIEST
        self._has_bounties = False

    @property
    def is_meta(self) -> bool:
        """Whether this is a site's meta, whose votes earn no reputation.

        Each question there must bear one of four tags. The network's own meta has those too, but
        it has reputation, and so bounties.
        """
        required = sum(self._tags[tag] for tag in _META_TAGS)
        return required > 0.9 * self._questions and not self._has_bounties

    def add(self, frames: Frames) -> None:
        """Store the actions, and keep the facts."""
        for name, frame in frames.items():
            if name == "actions":
                # Joins keep no order, and a store should not differ from run to run.
                self._store.add(name, frame.sort("time", "user", maintain_order=True))
            elif name not in FACTS:
                self.counts[name] += frame.height
            else:
                self._spills[name].add(frame)
                self._observe(name, frame)

    def _observe(self, name: str, frame: pl.DataFrame) -> None:
        if name == "owners":
            tags = frame.filter(type=layout.QUESTION)["tags"]
            self._questions += len(tags)
            uses = tags.explode(empty_as_null=False).drop_nulls().value_counts()
            self._tags.update(dict(uses.iter_rows()))
        elif name == "ballots" and frame.height:
            self._last_vote = max(self._last_vote, frame.select(pl.max("time")).item())
            self._has_bounties |= layout.BOUNTY_START in frame["type"]

    def finish(self) -> None:
        self._round("edits", derive, "owners", "changes", "answers", "questions")
        self._round("votes", by_post, "owners", "placed", "ballots")
        if not self._spills["ballots"].height:
            return
        self._round("late answers", revivals, "rivals")
        self._round("bounties", bounties, "bounties")
        self._round("tags", partial(tag_steps, large=with_badges(self._tags)), "tagged")
        if not self.is_meta:
            self._round(
                "reputation", partial(reputation, last=self._last_vote), "gains", "joinings"
            )

    def _round(self, title: str, work: Callable[[Frames], Frames], *names: str) -> None:
        spills = {name: self._spills[name] for name in names}
        count = 1 + sum(spill.height for spill in spills.values()) // SHARD_ROWS
        shards = (
            {name: each.shard(n, count) for name, each in spills.items()} for n in range(count)
        )
        with step(f"Tracing {title}", count) as advance:
            for frames in self._pool.map(work, shards):
                self.add(frames)
                advance(1)
