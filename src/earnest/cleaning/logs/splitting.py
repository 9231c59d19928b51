"""From one table of events to actions, awards and posts, in one pass over it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from shlex import join
from typing import Any

import polars as pl

from earnest.cleaning.columns import check_mapping, find_columns, key, mapped_to, meant, named_in
from earnest.cleaning.logs.awards import (
    Specimens,
    carrying_badges,
    is_one_of,
    rows_of,
    sounds_like_award,
)
from earnest.cleaning.logs.layout import guess_columns, layout_of, spelled
from earnest.cleaning.parsing import AWARDS, Parser
from earnest.cleaning.raw import RawTable
from earnest.cleaning.sieve import Sieve
from earnest.cleaning.spill import copied, kept
from earnest.display import listed
from earnest.errors import InputError, unknown
from earnest.options.reading import ReadOptions, flags

_POSTS = "posts."
_ROW = "(row)"


class Rereading(str):
    """A note that advises reading the source again, with these `options` added."""

    options: Mapping[str, Any]


class Log:
    """The table of actions, which may hold the awards and the posts that no other table does."""

    def __init__(
        self,
        raw: RawTable,
        options: ReadOptions,
        tables: Collection[str],
        preferred: Collection[str],
    ) -> None:
        self.raw, self.options, self.tables = raw, options, tables
        self.layout = layout_of(raw)
        self.guessed = guess_columns(raw, options)
        mapping = {f"actions.{column}": path for column, path in self.guessed.items()}
        self.columns = find_columns("actions", raw, {**options.columns, **mapping}, preferred)
        self.notes: list[str] = []

    def sieves(self, rules: Sieve | None) -> dict[str, Sieve]:
        """Each table that the log holds. An action that the `rules` count is no award."""
        events, held = self.options.award_events, _held_in(self.raw, self.options, self.tables)
        if events and "action" not in self.columns:
            raise InputError(
                f"{self.raw.label} has no column for 'action', in which to find {listed(events)}. "
                f"Its headers are {listed(self.raw.headers)}. Name it with --column action=HEADER."
            )
        further = self._award_columns(events) if "awards" in held else {}
        further |= self._post_columns() if "posts" in held else {}
        options = replace(self.options, timezone="UTC") if self.layout.in_utc else self.options
        is_award = partial(rows_of, events)
        log = Sieve(Parser("actions", self.raw, self.columns | further, options, is_award))
        log.notes += self._guesses() + self.notes
        sieves = {"actions": log}
        names = _actions(log)
        for event in events:
            if not any(is_one_of([event], name) for name in names):
                raise unknown("award event", event, names)
        awarded = pl.col("action").is_in([name for name in names if is_one_of(events, name)])
        if "awards" in held:
            sieves["awards"] = self._awards(log, awarded)
            log.hand_over(awarded)
        elif events:
            log.skip("award, for which the table of awards stands", awarded)
        elif self.options.award_event is None and names:
            ruled = _actions(rules) if rules else []
            self._spot_awards(log, [name for name in names if not is_one_of(ruled, name)])
        if events and (
            more := [n for n in names if sounds_like_award(n) and not is_one_of(events, n)]
        ):
            log.notes.append(
                f"{self.raw.label}: the rows of {listed(more)} look like awards too, but are "
                "counted as actions. To read them as awards, repeat --award-event."
            )
        return sieves | ({"posts": self._posts(log)} if "posts" in held else {})

    def _guesses(self) -> list[str]:
        told = [f"the {c} is {path!r}" for c, path in self.guessed.items() if c != "id"]
        return [f"{self.raw.label}: {', '.join(told)}. To change that, use --column."] * bool(told)

    def _award_columns(self, events: Collection[str]) -> dict[str, str]:
        """The badge, and any user or time of an award that is not the event's own."""
        mapping, found = self.options.columns, self._recipient()
        for column, wanted in named_in("awards", mapping).items():
            own = column == "badge" or (column != "id" and AWARDS + column in mapping)
            if own and wanted and (headers := meant(wanted, self.raw.headers)):
                found[AWARDS + column] = headers[0]
        if AWARDS + "badge" in found or mapped_to("awards", "badge", mapping) == "":
            return found
        fields, rest = self._badge_fields(events)
        if len(fields) == 1:
            self.notes.append(f"{self.raw.label}: the badge is {fields[0]!r}.")
            return found | {AWARDS + "badge": fields[0]}
        if rest:
            raise InputError(
                f"{self.raw.label}: which field of {listed(events)} names the badge? It has "
                f"{listed(fields or rest)}. Choose with --column badge=FIELD, or say "
                "--column badge= if the event's own name is the badge's."
            )
        return found

    def _recipient(self) -> dict[str, str]:
        """Where the user is named in the layout's own way, so is whoever got an award."""
        usual = key(self.columns["user"]) == self.layout.columns.get("user")
        recipient = spelled(self.layout.recipient, self.raw)
        return {AWARDS + "user": recipient} if usual and recipient else {}

    def _badge_fields(self, events: Collection[str]) -> tuple[list[str], list[str]]:
        """The fields of awards that are likely to name the badge, and all that are not used."""
        found = [
            Specimens.of(self.raw, self.columns["action"], partial(rows_of, [e])) for e in events
        ]
        used = {each.strip() for path in self.columns.values() for each in path.split("|")}
        usual = spelled(self.layout.badge, self.raw)
        likely = [each.badge_fields(used, usual) for each in found]
        fields = list(dict.fromkeys(chain.from_iterable(likely)))
        if all(len(each) == 1 for each in likely):
            fields = ["|".join(fields)]
        return fields, sorted({path for each in found for path in each.fields} - used)

    def _post_columns(self) -> dict[str, str]:
        shared = {_POSTS + column: self.columns[column] for column in ("user", "time")}
        found = find_columns("posts", self.raw, {**self.options.columns, **shared})
        return {_POSTS + c: path for c, path in found.items() if _POSTS + c not in shared}

    def _awards(self, log: Sieve, awarded: pl.Expr) -> Sieve:
        sources = {"user": "user", "time": "time", "badge": "action", "id": "id"}
        sources |= {c: AWARDS + c for c in sources if AWARDS + c in log.columns}
        awards = _table_within(log, "awards", awarded, sources)
        if awards.count.read and not awards.how_many(pl.col("badge").is_not_null()):
            fields = self._badge_fields(self.options.award_events)[1]
            raise unknown("field of the awards", awards.columns["badge"], fields)
        return awards

    def _posts(self, log: Sieve) -> Sieve:
        sources = {c.removeprefix(_POSTS): c for c in log.columns if c.startswith(_POSTS)}
        sources |= {"user": "user", "time": "time", "id": "id"}
        return _table_within(log, "posts", pl.col(sources["text"]).is_not_null(), sources)

    def _spot_awards(self, log: Sieve, names: list[str]) -> None:
        """Keep what are surely awards from counting as activity, and say how to read them."""
        events = [name for name in names if sounds_like_award(name)]
        if events and log.how_many(~pl.col("action").is_in(events)):
            log.skip("likely award", pl.col("action").is_in(events))
            found = "are not counted as actions"
        elif "awards" in self.tables or set(self.raw.headers) <= set(self.columns.values()):
            return
        else:
            carrying = carrying_badges(self.raw, self.columns["user"], self.columns["action"])
            events = [name for name in carrying if name in names]
            found = "are counted as actions until you say so"
        if not events:
            return
        start = f"{self.raw.label}: the rows of {listed(events)} look like awards, and {found}."
        end = "If they are actions, say --award-event ''."
        if "awards" in self.tables:
            log.notes.append(f"{start} {end}")
            return
        columns = {c: path for c, path in self.guessed.items() if c != "id"} | self._recipient()
        columns["badge"] = next(iter(self._badge_fields(events)[0]), "")
        advised = {"award_event": events, "columns": {"badge": columns["badge"]}}
        note = Rereading(f"{start} To test them, read it with {join(flags(advised))}. {end}")
        note.options = advised | {"columns": columns}
        log.notes.append(note)


def check_log(raws: Mapping[str, RawTable], options: ReadOptions) -> None:
    """Refuse options that speak of what neither the tables nor a log among them can hold."""
    log = raws.get("actions")
    if log is None and options.award_events:
        raise InputError(
            f"--award-event needs a log of events, and there are only the {', '.join(raws)}. "
            "Name the log events or actions, as in events.jsonl."
        )
    tables = {**raws, **dict.fromkeys(_held_in(log, options, raws), log)} if log else raws
    if log and "badge" in options.columns and not tables.keys() & {"awards", "badges"}:
        raise InputError(
            f"{log.label} is a log of events. --column badge= says where an award's name is: "
            "say too which events are awards, with --award-event NAME."
        )
    check_mapping(options.columns, tables)


def _actions(sieve: Sieve) -> list[str]:
    if "action" not in sieve.columns:
        return []
    if not sieve.count.skipped:
        return sorted(sieve.uses("action")["action"])
    sieve.as_text("action")
    return sorted(sieve.frame.select(pl.col("action").unique().drop_nulls()).collect()["action"])


def _held_in(log: RawTable, options: ReadOptions, tables: Collection[str]) -> list[str]:
    """The tables that the options say are within the log."""
    text = options.columns.get("posts.text")
    text = text or (None if "comments" in tables else options.columns.get("text"))
    asked = {"awards": options.award_events, "posts": text and meant(text, log.headers)}
    return [table for table in asked if asked[table] and table not in tables]


def _table_within(log: Sieve, table: str, held: pl.Expr, sources: Mapping[str, str]) -> Sieve:
    """Some of the log's rows as a table of their own, whose messages point into the log."""
    sources = {column: source for column, source in sources.items() if source in log.columns}
    columns = {column: log.columns[source] for column, source in sources.items()}
    cells = {columns[column]: pl.col(source) for column, source in sources.items()}
    rows = log.frame.with_row_index(_ROW).filter(log.passed, held).select(_ROW, **cells)
    frame = kept(chain([rows.clear().collect()], copied(rows).collect_batches()))
    places = frame.select(_ROW).collect().to_series()
    ends = places.search_sorted(pl.Series([0, *log.raw.heights]).cum_sum())
    raw = RawTable(
        label=f"{log.raw.label}, among its {table}",
        frame=frame.drop(_ROW),
        columnar=True,
        separator=log.raw.separator,
        locate=lambda index: log.raw.row(places[index]),
        heights=[end - start for start, end in pairwise(ends)],
    )
    return Sieve(Parser(table, raw, columns, log.parser.options))
