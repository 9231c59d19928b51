"""From a dump to a store, in two passes whose memory does not grow with the dump.

The first pass parses chunks of rows on the workers, and sets aside a few facts about each post,
edit and vote. The second brings those back a shard at a time, and derives the actions that need a
join.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from earnest.community.store import StoreWriter
from earnest.errors import InputError
from earnest.execution import Executor, step
from earnest.options.reading import ReadOptions
from earnest.provenance import Provenance
from earnest.sources import catalogue
from earnest.sources.stackexchange.actions import BY_SCORE, DERIVED, NEEDS, untraceable
from earnest.sources.stackexchange.chunks import Chunk, chunks_of
from earnest.sources.stackexchange.faults import RowError
from earnest.sources.stackexchange.layout import HISTORY, TAG_BADGE, TAG_BADGES
from earnest.sources.stackexchange.members import Dump, Member
from earnest.sources.stackexchange.notes import begins_late, notes_on, on_balance
from earnest.sources.stackexchange.privileges import CAVEATS
from earnest.sources.stackexchange.rows import Batch, convert
from earnest.sources.stackexchange.tally import SeenIds, Tally
from earnest.sources.stackexchange.tracing import Tracer

_BY_FINAL_SCORE = "The dump has no Votes, so the trace is dated to the post, by its final score."


def write_dump(
    dump: Dump, folder: Path, options: ReadOptions, pool: Executor, own: catalogue.Own | None
) -> None:
    """Fill the empty `folder` with the store of a dump, under the user's `own` rules if any."""
    store = StoreWriter(folder)
    tallies: dict[str, Tally] = defaultdict(Tally)
    awarded: set[str] = set()
    with TemporaryDirectory(dir=folder) as scratch:
        tracer = Tracer(Path(scratch), store, pool)
        with (
            step(f"Reading {dump.name}", sum(member.size for member in dump.members)) as advance,
            closing(chunks_of(dump, options, Path(scratch), advance)) as chunks,
        ):
            for batch in _batches(chunks, pool, tallies):
                awarded |= batch.badges
                for table, part in batch.parts.items():
                    store.add_part(table, part)
                tracer.add(batch.frames)
        tracer.finish()
    if orphans := tracer.counts["orphans"]:
        tallies[HISTORY.name].skipped["post not in the dump"] += orphans

    filled = {table for table, tally in tallies.items() if tally.filled}
    filled |= {f"{table}.{column}" for table, tally in tallies.items() for column in tally.filled}
    if not filled:
        raise InputError(f"{dump.name} has no rows in any table. Download or export it again.")
    missing = untraceable(filled, is_meta=tracer.is_meta)
    rules = catalogue.builtin("stackexchange")
    # A dump's tag badges are folded either by class or all together.
    unused = TAG_BADGES.values() if TAG_BADGE in awarded else [TAG_BADGE]
    rules = rules.filter(~pl.col("badge").is_in(list(set(unused) - awarded)))
    unvoted = None if "Votes" in filled else "The dump has no Votes. Add Votes.xml to test it."
    if unvoted:
        dated = pl.when(pl.col("action").is_in(BY_SCORE)).then(pl.lit(_BY_FINAL_SCORE))
        rules = rules.with_columns(caveat=dated.otherwise("caveat"))
    if own:
        rules = own.over(rules, actions=NEEDS, awarded=awarded)
    rules = catalogue.for_site(rules, awarded=awarded, missing=missing, unvoted=unvoted)
    store.add("badges", rules)
    store.finish(
        Provenance(
            source=dump.name,
            platform="stackexchange",
            rows={table.lower(): tallies[table].count for table in sorted(tallies)},
            notes=(
                *notes_on(dump, tallies, filled, unknown=awarded - set(rules["badge"])),
                *on_balance(tracer.counts["unbalanced"], tracer.counts["posts"], filled),
            ),
            derived_actions=DERIVED,
            caveats=CAVEATS,
            whole_history=not begins_late(dump, tallies),
            options=options.given() | ({"catalogue": own.file} if own else {}),
        )
    )


def _batches(
    chunks: Iterable[Chunk], pool: Executor, tallies: Mapping[str, Tally]
) -> Iterator[Batch]:
    """Convert the chunks. Only here, with all of them in order, do rows have numbers."""
    underway: deque[Chunk] = deque()

    def noted() -> Iterator[Chunk]:
        for chunk in chunks:
            underway.append(chunk)
            yield chunk

    seen: dict[str, SeenIds] = defaultdict(SeenIds)
    rows: Counter[Member] = Counter()
    for batch in pool.map(convert, noted()):
        chunk = underway.popleft()
        table = chunk.member.table.name
        if isinstance(batch, Batch) and (repeats := seen[table].repeats(batch.ids)).any():
            batch = convert(chunk, repeats)
        if isinstance(batch, RowError):
            row = chunk.first_row + rows[chunk.member] + batch.row
            raise InputError(f"{chunk.member.label}, row {row}{batch.problem}")
        tallies[table].add(batch)
        rows[chunk.member] += len(batch.ids)
        yield batch
