"""The commands that come before an analysis."""

from pathlib import Path
from typing import Any

import click

from earnest.cli.commands import OUTPUT, SOURCE, command
from earnest.cli.sharing import second_core
from earnest.cli.source import SOURCES, communities_at, community_at, warn_of
from earnest.display import printable
from earnest.errors import InputError
from earnest.options.badges import PlanOptions
from earnest.options.reading import LoadOptions, Selection


@command(SOURCES, selection=Selection, reading=LoadOptions)
def inspect(sources: tuple[str, ...], **reading: Any) -> None:
    """Say what a source holds, which badges it can test, and what it lacks.

    Of several, also say which badges they can test together.
    """
    from earnest.report.pooled.sources import failures_in_words
    from earnest.studies import dispatch

    workers = reading["reading"].workers
    with second_core(workers):
        if len(sources) == 1:
            print(
                dispatch.inspect(community_at(sources[0], **reading, warn=False), workers=workers)
            )
            return
        found = dispatch.inspect(communities_at(sources, **reading))
    print(found)
    if failures := failures_in_words(found.listed):
        raise InputError("\n".join(failures))


@command(SOURCE, OUTPUT, name="import", reading=LoadOptions)
def import_(source: Path, output: Path, reading: LoadOptions) -> None:
    """Convert a source to a store once, to analyse it many times."""
    from earnest.sources import import_source

    community = import_source(source, output, **vars(reading))
    warn_of(community)
    print(printable(f"Imported {community.provenance.source} into {output}."))
    for table, count in community.provenance.rows.items():
        skipped = f"; skipped {count.reasons}" if count.skipped else ""
        print(f"  {table}: read {count.read:,}{skipped}")


@command(
    SOURCE,
    click.Option(["--action"], required=True, help="The action that would earn the badge."),
    click.Option(["--output", "-o"], type=Path, metavar="DIR", help="Also write the tables here."),
    options=PlanOptions,
    selection=Selection,
    reading=LoadOptions,
)
def plan(action: str, output: Path | None, options: PlanOptions, **source: Any) -> None:
    """Plan a new badge: who would reach each threshold, and what a test of it would take."""
    from earnest.studies.questions import plan_badge

    found = plan_badge(community_at(**source), action, **vars(options))
    if output is not None:
        found.write(output)
    print(found)


COMMANDS = (inspect, import_, plan)
