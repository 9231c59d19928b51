"""A community's actions and awards as numbers, from one reading of its tables."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.community.histories import Histories, Rows
from earnest.community.model import Community
from earnest.community.numbering import Numbering
from earnest.community.shelf import Kept, Shelf
from earnest.schema import USERS

Table = Literal["actions", "awards", "profiles"]
LAST_VISIT = "last_visit"
"""The one kind of row of `profiles`."""
_BATCH = 1_000_000


class _Piece(NamedTuple):
    numbers: Kept
    ticks: Kept
    counts: Kept | None
    """None if all are 1."""
    amounts: Kept | None


class Ledger:
    """Rows by table and kind: an action's name, or a badge's. Beyond a size, they lie on disk."""

    def __init__(self, community: Community) -> None:
        self.community, self._shelf, self._lock = community, Shelf(), Lock()
        self._pieces: dict[Table, dict[str, list[_Piece]]] = defaultdict(lambda: defaultdict(list))
        self._histories: dict[tuple[Table, frozenset[str]], Histories] = {}
        ids, stated = self._read()
        order = ids.arg_sort()
        self.ids = ids.gather(order).rename("user")
        """Of everyone in the actions, awards, users and profiles, sorted. A user is a place."""
        self._places = np.empty(len(order), np.int32)
        self._places[order.to_numpy()] = np.arange(len(order), dtype=np.int32)
        rows = np.full(len(order), -1, np.int32)
        rows[self._places[stated["user"].to_numpy()]] = np.arange(len(stated), dtype=np.int32)
        picked = pl.Series(rows).set(pl.Series(rows < 0), None)
        self.users = pl.DataFrame(
            [self.ids, *(each.gather(picked) for each in stated.drop("user"))]
        )
        """Those of the fixed columns of `users` that hold anything, in the order of `ids`."""

    def kinds(self, table: Table) -> list[str]:
        return sorted(self._pieces[table])

    def size(self, table: Table, kinds: Collection[str]) -> int:
        """The number of rows."""
        return sum(len(piece.ticks) for piece in self._of(table, kinds))

    def rows(self, table: Table, kinds: Collection[str]) -> Iterator[Rows]:
        """A piece at a time, in no set order. The arrays must not be changed."""
        for numbers, ticks, counts, amounts in self._of(table, kinds):
            yield Rows(
                self._places[numbers[:]].astype(np.int64),
                ticks[:],
                np.ones(len(ticks), np.int64) if counts is None else counts[:].astype(np.int64),
                np.full(len(ticks), np.nan) if amounts is None else amounts[:],
            )

    def span(self, table: Table, kinds: Collection[str]) -> tuple[int, int] | None:
        """The first and the last tick."""
        ticks = (piece.ticks[:] for piece in self._of(table, kinds))
        ends = [int(end) for each in ticks for end in (each.min(), each.max())]
        return (min(ends), max(ends)) if ends else None

    def totals(self, table: Table, kinds: Collection[str]) -> Ints:
        """Each user's counts, added up."""
        totals = np.zeros(len(self.ids), np.int64)
        for rows in self.rows(table, kinds):
            np.add.at(totals, rows.users, rows.counts)
        return totals

    def histories(self, table: Table, kinds: Collection[str]) -> Histories:
        """Sorted once, and one at a time, since that takes a word or two of memory for each row."""
        key = table, frozenset(kinds)
        if key not in self._histories:
            with self._lock:
                if key not in self._histories:
                    summed = any(piece.amounts is not None for piece in self._of(table, kinds))
                    rows, totals = self.rows(table, kinds), self.totals(table, kinds)
                    self._histories[key] = Histories.of(rows, totals, summed, self._shelf)
        return self._histories[key]

    def _of(self, table: Table, kinds: Collection[str]) -> list[_Piece]:
        return [piece for kind in kinds for piece in self._pieces[table].get(kind, ())]

    def _read(self) -> tuple[pl.Series, pl.DataFrame]:
        """The ids in the order met, and the `users` table with places there for ids."""
        community, numbering = self.community, Numbering()

        def numbered(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
            for batch in table.collect_batches(chunk_size=_BATCH, maintain_order=False):
                filled = batch.with_columns(user=numbering.of(batch["user"]))
                yield pl.DataFrame([each for each in filled if each.count()])

        stated = [
            pl.DataFrame(schema={"user": pl.Int32}),
            *numbered(community.users.select(*USERS)),
        ]
        ticks = pl.col("time").dt.epoch("us")
        visits = pl.col(LAST_VISIT).dt.epoch("us")
        tables: dict[Table, pl.LazyFrame] = {
            "profiles": community.profiles.select("user", time=visits, kind=pl.lit(LAST_VISIT)),
            "awards": community.awards.select("user", ticks, kind="badge"),
            "actions": community.actions.select("user", ticks, "count", "amount", kind="action"),
        }
        for name, table in tables.items():
            for batch in (each for each in numbered(table) if "time" in each):
                self._keep(name, batch.drop_nulls("time"))
        return numbering.ids, pl.concat(stated, how="diagonal")

    def _keep(self, table: Table, batch: pl.DataFrame) -> None:
        def put(column: pl.Series) -> Kept:
            return self._shelf.put(column.to_numpy(writable=True))

        first = batch["kind"][0]
        alike = (batch["kind"] == first).all()
        parts = {(first,): batch} if alike else batch.partition_by("kind", as_dict=True)
        for (kind,), rows in parts.items():
            counted = "count" in rows and (rows["count"] != 1).any()
            summed = "amount" in rows and rows["amount"].count()
            self._pieces[table][kind].append(
                _Piece(
                    put(rows["user"]),
                    put(rows["time"]),
                    put(rows["count"]) if counted else None,
                    put(rows["amount"]) if summed else None,
                )
            )
