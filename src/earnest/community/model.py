"""A community: its tables, and where they came from."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

import polars as pl

from earnest.cleaning.assembly import assemble
from earnest.cleaning.raw import from_frame
from earnest.community import selection
from earnest.display import listed, notebook_html, printable
from earnest.errors import InputError, unknown
from earnest.options.base import checked, documents
from earnest.options.reading import INPUT_TABLES, ReadOptions, Selection
from earnest.provenance import Plain, Provenance
from earnest.schema import TABLES, conform


class Community:
    """The actions, awards, badges, users, text and votes of one online community.

    Each table is a Polars `LazyFrame` with the columns of `earnest.schema`, so an
    analysis reads only what it needs. A table that the source lacks is empty.

    Build one from pandas or Polars frames, which are checked just as files are. `options` are
    those of `ReadOptions`.

    >>> actions = pl.DataFrame({"user_id": [7, 7], "created_at": ["2024-01-30", "2024-01-31"]})
    >>> Community(actions=actions)
    Community from data frames: 2 actions
    """

    actions: pl.LazyFrame
    awards: pl.LazyFrame
    badges: pl.LazyFrame
    users: pl.LazyFrame
    profiles: pl.LazyFrame
    posts: pl.LazyFrame
    comments: pl.LazyFrame
    votes: pl.LazyFrame
    provenance: Provenance
    location: str | None = None
    """The source as it was named to `load`. It is no part of `provenance`, which is shared."""

    def __init__(
        self,
        *,
        actions: Any = None,
        awards: Any = None,
        badges: Any = None,
        users: Any = None,
        posts: Any = None,
        comments: Any = None,
        votes: Any = None,
        **options: Any,
    ) -> None:
        given = actions, awards, badges, users, posts, comments, votes
        frames = zip(INPUT_TABLES, given, strict=True)
        raws = {name: from_frame(name, frame) for name, frame in frames if frame is not None}
        if not raws:
            raise InputError("Give at least one table: badges need `actions`, effort `posts`.")
        tables, self.provenance = assemble(raws, ReadOptions(**options))
        vars(self).update(tables)

    @classmethod
    def from_clean(
        cls, tables: Mapping[str, pl.DataFrame | pl.LazyFrame], provenance: Provenance
    ) -> Self:
        """Wrap tables whose values a reader or a simulator has already checked."""
        community = cls.__new__(cls)
        for name, schema in TABLES.items():
            frame = tables[name].lazy() if name in tables else pl.LazyFrame(schema=schema)
            setattr(community, name, conform(name, frame))
        community.provenance = provenance
        return community

    @property
    def tables(self) -> dict[str, pl.LazyFrame]:
        """Every table, by name."""
        return {name: getattr(self, name) for name in TABLES}

    def has(self, table: str) -> bool:
        """Whether the named table has any row."""
        return not self.tables[table].head(1).collect().is_empty()

    def names(self, table: str, column: str) -> list[str]:
        """The distinct values of a column, in order."""
        values = self.tables[table].select(pl.col(column).unique().drop_nulls())
        return sorted(values.collect().to_series())

    def head(self, table: str = "actions", rows: int = 5) -> pl.DataFrame:
        """The first rows of a table."""
        return self._table(table).head(checked("rows", rows, int, least=0)).collect()

    def to_pandas(self, table: str = "actions") -> Any:
        """A whole table as a pandas frame."""
        return self._table(table).collect().to_pandas()

    def _table(self, name: str) -> pl.LazyFrame:
        if checked("table", name, str) not in TABLES:
            raise unknown("table", name, TABLES)
        return self.tables[name]

    @property
    def zone(self) -> str:
        """The time zone of its days, for members who have none of their own."""
        return str(self.provenance.options.get("timezone", "UTC"))

    @property
    def span(self) -> tuple[datetime, datetime] | None:
        """The first and the last moment analysed."""
        span = selection.span(self.tables)
        if span is None:
            return None
        zone = ZoneInfo(self.zone)
        return max(span[0], self.since or span[0]).astimezone(zone), span[1].astimezone(zone)

    @property
    def since(self) -> datetime | None:
        """Where `select` has put the start of analysis. Earlier rows are kept, as history."""
        times = (each["since"] for each in self.provenance.selections if "since" in each)
        return max(map(datetime.fromisoformat, times), default=None)

    @documents(Selection)
    def select(self, **options: Any) -> Self:
        """This community without some users, within some dates, or for one segment of users.

        Actions before `since` still count toward thresholds, and posts before it toward their
        authors' habits, but neither is analysed. `until` includes its day. A `segment` is one or
        more conditions on the users' columns, such as `"country=FR,BE"` or `"age>=30"`.
        """
        chosen = Selection(**options)
        exclude, since, until, segment = chosen.exclude, chosen.since, chosen.until, chosen.segment
        tables, notes = self.tables, self.provenance.notes
        zone = self.zone
        record: dict[str, Any] = {}
        if segment is not None and (conditions := selection.conditions_of(segment)):
            record["segment"] = conditions
            for condition in conditions:
                tables = selection.within(tables, condition, zone)
        if exclude is not None and (ids := selection.ids_of(exclude)):
            record["exclude"] = ids
            if len(absent := selection.absent(self.tables, ids)) == len(ids):
                raise InputError(f"There is no user {listed(absent, 5)} to exclude. Give ids.")
            if absent:
                notes += (Plain(f"{len(absent):,} of the users to exclude are not in the data."),)
            tables = selection.without(tables, ids)
        first = None if since is None else selection.moment(since, zone)
        last = None if until is None else selection.moment(until, zone, closing=True)
        if first or last:
            selection.check_period(tables, first, last)
        if last:
            tables, record["until"] = selection.up_to(tables, last), last.isoformat()
        if first:
            tables, record["since"] = selection.from_then(tables, first), first.isoformat()
        if not record:
            return self
        selections = (*self.provenance.selections, record)
        part = self.from_clean(tables, replace(self.provenance, notes=notes, selections=selections))
        part.location = self.location
        return part

    def sizes(self) -> dict[str, int]:
        """How many rows each table has, with a row's `count` as so many actions, unless derived."""
        own = ~pl.col("action").is_in(self.provenance.derived_actions)
        size = {name: pl.len() for name in TABLES}
        size["actions"] = (pl.col("count").cast(pl.Int64) * own).sum()
        found = pl.collect_all(frame.select(size[name]) for name, frame in self.tables.items())
        return {name: frame.item() for name, frame in zip(TABLES, found, strict=True)}

    def __repr__(self) -> str:
        held = [
            f"{size:,} {name[:-1] if size == 1 else name}"
            for name, size in self.sizes().items()
            if size and name != "profiles"
        ]
        whole = "Selection" if self.provenance.selections else "Community"
        return printable(f"{whole} from {self.provenance.source}: {', '.join(held) or 'empty'}")

    def _repr_html_(self) -> str:
        shown = [name for name in INPUT_TABLES if self.has(name)]
        return notebook_html(repr(self), {name: self.head(name) for name in shown})


def require_community(community: object) -> None:
    if not isinstance(community, Community):
        raise InputError(
            f"Expected a Community, not {type(community).__name__}: make one with "
            "earnest.load(path) or earnest.Community(actions=...)."
        )
