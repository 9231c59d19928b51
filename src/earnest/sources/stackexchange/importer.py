"""From a dump to a store, in two passes whose memory does not grow with the dump.

The first pass parses chunks of rows on the workers, and sets aside a few facts about each post and
edit. The second brings those back a shard at a time, and derives the actions that need a join.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from earnest.community.store import StoreWriter
from earnest.errors import InputError
from earnest.execution import Executor, step
from earnest.options.reading import ReadOptions
from earnest.provenance import Provenance
from earnest.sources import catalogue
from earnest.sources.stackexchange.actions import DERIVED, FACTS, NEEDS, derive, untraceable
from earnest.sources.stackexchange.chunks import Chunk, chunks_of
from earnest.sources.stackexchange.faults import RowError
from earnest.sources.stackexchange.layout import HISTORY
from earnest.sources.stackexchange.members import Dump, Member
from earnest.sources.stackexchange.notes import begins_late, notes_on
from earnest.sources.stackexchange.rows import Batch, Frames, convert
from earnest.sources.stackexchange.spill import Spill
from earnest.sources.stackexchange.tally import SeenIds, Tally
from earnest.sources.stackexchange.voting import by_post

SHARD_ROWS = 500_000
_ROUNDS = (
    ("Tracing edits", derive, ("owners", "changes", "answers", "questions")),
    ("Tracing votes", by_post, ("placed", "ballots")),
)


def write_dump(
    dump: Dump, folder: Path, options: ReadOptions, pool: Executor, own: catalogue.Own | None
) -> None:
    """Fill the empty `folder` with the store of a dump, under the user's `own` rules if any."""
    store = StoreWriter(folder)
    tallies: dict[str, Tally] = defaultdict(Tally)
    awarded: set[str] = set()
    with TemporaryDirectory(dir=folder) as scratch:
        spills = {name: Spill(Path(scratch, name), schema) for name, schema in FACTS.items()}
        with (
            step(f"Reading {dump.name}", sum(member.size for member in dump.members)) as advance,
            closing(chunks_of(dump, options, Path(scratch), advance)) as chunks,
        ):
            for batch in _batches(chunks, pool, tallies):
                awarded |= batch.badges
                for table, part in batch.parts.items():
                    store.add_part(table, part)
                _keep(batch.frames, spills, store)
        if orphans := _derive_actions(spills, pool, store):
            tallies[HISTORY.name].skipped["post not in the dump"] += orphans

    filled = {table for table, tally in tallies.items() if tally.filled}
    filled |= {f"{table}.{column}" for table, tally in tallies.items() for column in tally.filled}
    if not filled:
        raise InputError(f"{dump.name} has no rows in any table. Download or export it again.")
    missing = untraceable(filled)
    rules = catalogue.builtin("stackexchange")
    if own:
        rules = own.over(rules, actions=NEEDS, awarded=awarded)
    unvoted = None if "Votes" in filled else "The dump has no Votes. Add Votes.xml to test it."
    rules = catalogue.for_site(rules, awarded=awarded, missing=missing, unvoted=unvoted)
    store.add("badges", rules)
    store.finish(
        Provenance(
            source=dump.name,
            platform="stackexchange",
            rows={table.lower(): tallies[table].count for table in sorted(tallies)},
            notes=notes_on(dump, tallies, filled, unknown=awarded - set(rules["badge"])),
            derived_actions=DERIVED,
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


def _derive_actions(spills: Mapping[str, Spill], pool: Executor, store: StoreWriter) -> int:
    """Add the actions that need a join, and count the edits of posts that the dump lacks."""
    orphans = 0
    for title, work, names in _ROUNDS:
        count = 1 + sum(spills[name].height for name in names) // SHARD_ROWS
        shards = ({name: spills[name].shard(n, count) for name in names} for n in range(count))
        with step(title, count) as advance:
            for frames in pool.map(work, shards):
                orphans += len(frames.pop("orphans", ()))
                _keep(frames, spills, store)
                advance(1)
    return orphans


def _keep(frames: Frames, spills: Mapping[str, Spill], store: StoreWriter) -> None:
    for name, frame in frames.items():
        if name in spills:
            spills[name].add(frame)
        else:
            store.add(name, frame)
