"""The commands that write a report or its tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from earnest.cli.commands import OUTPUT, SOURCE, command
from earnest.cli.source import community_at, warn_of
from earnest.display import printable
from earnest.options.badges import BadgesOptions
from earnest.options.reading import LoadOptions, Selection
from earnest.options.running import OutputOptions, Threaded
from earnest.options.studies import EffortRunOptions, ReportOptions
from earnest.simulate.conditions import DemoOptions

_SHARED: dict[str, Any] = {"writing": OutputOptions, "selection": Selection, "reading": LoadOptions}


@command(SOURCE, OUTPUT, options=ReportOptions, **_SHARED)
def report(options: ReportOptions, **rest: Any) -> None:
    """Test every badge, measure effort, and write report.html with all the tables."""
    from earnest.studies.run import analyse

    _run("report", "report.html", lambda community: analyse(community, **vars(options)), **rest)


@command(SOURCE, OUTPUT, options=BadgesOptions, **_SHARED)
def badges(options: BadgesOptions, **rest: Any) -> None:
    """Say whether badges changed what members did, for whom, and by how much."""
    from earnest.studies.run import analyse_badges

    _run("badges", "badges.csv", partial(analyse_badges, options=options), **rest)


@command(SOURCE, OUTPUT, options=EffortRunOptions, **_SHARED)
def effort(options: EffortRunOptions, **rest: Any) -> None:
    """Estimate the minutes that each post took, and score how novel its vocabulary is."""
    from earnest.studies.run import analyse_effort

    _run("effort", "effort.csv", partial(analyse_effort, options=options), **rest)


@command(OUTPUT, options=DemoOptions, where=Threaded)
def demo(output: Path, options: DemoOptions, where: Threaded) -> None:
    """Simulate a forum with one badge that works and one that does nothing, and report on it."""
    from earnest.report.output import check_output
    from earnest.studies.demo import run_demo

    check_output(output, "report", OutputOptions())
    _announce(run_demo(output, options, where.workers), output / "report.html")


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


def _announce(result: object, first: Path) -> None:
    print(printable(f"{result!r}\n\nWrote {first} and the tables beside it."))


COMMANDS = (report, demo, badges, effort)
