"""From the tables of Discourse's database to a store, whether a backup or a server gives them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import polars as pl

from earnest.cleaning.discourse import DERIVED
from earnest.community.store import StoreWriter
from earnest.errors import InputError
from earnest.execution import Executor, executor, step
from earnest.options.reading import LoadOptions
from earnest.provenance import Plain, Provenance, RowCount
from earnest.sources.catalogue import Own
from earnest.sources.discourse.awards import awards_of
from earnest.sources.discourse.badges import builtin_rules, spellings
from earnest.sources.discourse.layout import TABLES
from earnest.sources.discourse.lookup import Lookup
from earnest.sources.discourse.posts import Posts, encode_posts, unsortable
from earnest.sources.discourse.shelf import Packed, Shelf, pack
from earnest.sources.discourse.tracing import Tracer

Batch = tuple[str, Callable[[], pl.DataFrame]]
"""A table's name, and what a worker calls for some of its rows. An empty table has one too."""

_MOST_WORKERS = 3  # one thread unpacks, and more than these would only hold more batches
_APPLICABLE = ("timezone", "restricted_text", "skip_bad_rows")


def write_forum(
    name: str, batches: Iterable[Batch], folder: Path, options: LoadOptions, own: Own | None
) -> None:
    """Fill the empty `folder` with a forum's store, under the user's `own` rules if any."""
    given = options.reading.given()
    for option in sorted(given.keys() - _APPLICABLE):
        raise InputError(f"{name} is a Discourse forum, which takes no {options.flag(option)}.")
    store = StoreWriter(folder)
    workers = min(options.workers or _MOST_WORKERS, _MOST_WORKERS)
    with TemporaryFile(dir=folder) as file, executor(workers) as pool:
        shelf = Shelf(file)
        for packed in pool.map(_packed, batches):
            shelf.add(packed)
        if not shelf.columns.keys() & {"posts", "post_actions", "user_visits", "user_badges"}:
            raise InputError(
                f"{name} has none of a Discourse forum's rows, as COPY statements. Make a backup "
                "under Admin > Backups. For another database, restore it and give its address."
            )
        tracer = Tracer(shelf, store)
        with step("Tracing badges"):
            notes = _write_traces(shelf, tracer, store, pool, options.restricted_text)
            spelling, awarded = spellings(shelf.whole("badges")), set[str]()
            for awards in awards_of(shelf, spelling):
                store.add("awards", awards)
                awarded.update(awards["badge"].unique())
            for users in shelf.batches("users"):
                members = users.filter(pl.col("id") > 0)
                store.add("users", members.select(user="id", joined="created_at"))
    if not (tracer.actions or awarded):
        raise InputError(f"No member has done anything in {name} yet, so there is nothing to read.")
    rules = builtin_rules(
        spelling,
        actions=tracer.actions,
        awarded=awarded,
        voted=tracer.voted,
        remedy="The notes on the source say if a table is missing.",
    )
    store.add("badges", own.over(rules, actions=tracer.actions, awarded=awarded) if own else rules)
    store.finish(
        Provenance(
            source=name,
            platform="discourse",
            rows={
                table: RowCount(shelf.read[table], dict(sorted(shelf.skipped[table].items())))
                for table in sorted(shelf.columns)
            },
            notes=tuple(map(Plain, (*_missing(shelf), *notes))),
            derived_actions=DERIVED,
            whole_history=True,
            options=given | ({"catalogue": own.file} if own else {}),
        )
    )


def _packed(batch: Batch) -> Packed:
    table, rows = batch
    return pack(table, rows())


def _write_traces(
    shelf: Shelf, tracer: Tracer, store: StoreWriter, pool: Executor, restricted_text: bool
) -> list[str]:
    """Write the actions, votes and posts, and say what text is left out."""
    tracer.visits()
    if "posts" not in shelf.columns:
        return []
    posts = Posts(shelf)
    openers = tracer.writing(posts)
    shown, notes = pl.lit(True), []
    if unsortable(shelf, restricted_text):
        shown, notes = pl.lit(False), ["No text is used, as nothing shows which posts are public."]
    elif tracer.restricted and not restricted_text:
        shown = ~pl.col("restricted")
        notes = [f"The text of restricted posts is left out ({tracer.restricted:,})."]
    timings = Lookup(shelf.whole("post_stats"))
    encoded = partial(encode_posts, shown=shown, openers=openers, timings=timings)
    for part in filter(None, pool.map(encoded, posts.with_texts())):
        store.add_part("posts", part)
    return notes


def _missing(shelf: Shelf) -> Iterator[str]:
    for name, table in TABLES.items():
        if table.loss and name not in shelf.columns:
            yield f"There is no table {name} with Discourse's columns, so {table.loss}."
    for column, loss in (("cooked", "effort is unknown"), ("like_count", "scores are unknown")):
        if column not in shelf.columns.get("posts", [column]):
            yield f"The posts have no column {column}, so {loss}."
