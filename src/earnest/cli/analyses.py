"""The commands that write a report or its tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from earnest.cli.commands import OUTPUT, SOURCE, command
from earnest.cli.sharing import analyse_on_two, second_core
from earnest.cli.source import SOURCES, communities_at, community_at, tell_notes, warn_of
from earnest.display import printable
from earnest.errors import InputError
from earnest.options.badges import BadgesOptions
from earnest.options.reading import LoadOptions, Selection
from earnest.options.running import OutputOptions, Threaded
from earnest.options.studies import EffortRunOptions, ReportOptions
from earnest.simulate.conditions import DemoOptions

_SHARED: dict[str, Any] = {"writing": OutputOptions, "selection": Selection, "reading": LoadOptions}


@command(SOURCES, OUTPUT, options=ReportOptions, **_SHARED)
def report(sources: tuple[str, ...], options: ReportOptions, **rest: Any) -> None:
    """Test every badge, measure effort, and write report.html with all the tables.

    Several sources are analysed each alone, and their badges pooled.
    """
    with second_core(options.workers, early=len(sources) == 1) as second:
        if len(sources) > 1:
            _pool("report", "report.html", sources, options, **rest)
        else:
            study = partial(analyse_on_two, second, options=options)
            _run("report", "report.html", study, source=sources[0], **rest)


@command(SOURCES, OUTPUT, options=BadgesOptions, **_SHARED)
def badges(sources: tuple[str, ...], options: BadgesOptions, **rest: Any) -> None:
    """Say whether badges changed what members did, for whom, and by how much.

    Several sources are analysed each alone, and pooled.
    """
    from earnest.studies.run import analyse_badges

    with second_core(options.workers):
        if len(sources) > 1:
            _pool("badges", "badges.csv", sources, ReportOptions(**vars(options)), **rest)
        else:
            study = partial(analyse_badges, options=options)
            _run("badges", "badges.csv", study, source=sources[0], **rest)


@command(SOURCE, OUTPUT, options=EffortRunOptions, **_SHARED)
def effort(options: EffortRunOptions, **rest: Any) -> None:
    """Estimate the minutes that each post took, and score how novel its vocabulary is."""
    from earnest.studies.rehearsal import rehearse_sweep
    from earnest.studies.run import analyse_effort

    with second_core(options.workers, rehearsal=partial(rehearse_sweep, options)):
        _run("effort", "effort.csv", partial(analyse_effort, options=options), **rest)


@command(OUTPUT, options=DemoOptions, where=Threaded)
def demo(output: Path, options: DemoOptions, where: Threaded) -> None:
    """Simulate a forum with one badge that works and one that does nothing, and report on it."""
    with second_core(where.workers, early=True) as second:
        from earnest.report.output import check_output
        from earnest.studies.demo import run_demo

        check_output(output, "report", OutputOptions())
        result = run_demo(output, options, where.workers, partial(analyse_on_two, second))
    _announce(result, output / "report.html")


def _run(
    name: str,
    first: str,
    study: Callable[[Any], Any],
    output: Path,
    writing: OutputOptions,
    **source: Any,
) -> None:
    """A folder that could not take the results is refused before any time goes into the source."""
    from earnest.report.output import check_output

    check_output(output, name, writing)
    community = community_at(**source, warn=False)
    warn_of(community, quoting=not writing.pseudonyms)
    _announce(study(community).write(output, **vars(writing)), output / first)


def _pool(
    name: Literal["report", "badges"],
    first: str,
    sources: tuple[str, ...],
    options: ReportOptions,
    output: Path,
    writing: OutputOptions,
    **reading: Any,
) -> None:
    """What could be analysed is written before what could not is an error."""
    from earnest.report.output import check_output
    from earnest.report.pooled.output import ALSO
    from earnest.report.pooled.sources import failures_in_words
    from earnest.studies.pooling import analyse_several

    check_output(output, name, writing, ALSO)
    result = analyse_several(communities_at(sources, **reading), options, name)
    written = result.write(output, **vars(writing))
    for real, shown in zip(result.listed, written.listed, strict=True):
        tell_notes(real.provenance, f"Note on {shown.name}", quoting=not writing.pseudonyms)
    _announce(written, output / first)
    if failures := failures_in_words(result.listed):
        raise InputError("\n".join([*failures, "The rest was analysed and written."]))


def _announce(result: object, first: Path) -> None:
    print(printable(f"{result!r}\n\nWrote {first} and the tables beside it."))


COMMANDS = (report, demo, badges, effort)
