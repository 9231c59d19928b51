"""`earnest reproduce`."""

from pathlib import Path
from typing import Any

import click

from earnest.cli.commands import OUTPUT, SOURCE, command
from earnest.cli.source import community_at
from earnest.options.reading import LoadOptions, Selection
from earnest.options.studies import EffortPaperOptions, FiguresOptions, StudyOptions


@command(SOURCE, OUTPUT, options=EffortPaperOptions, selection=Selection, reading=LoadOptions)
def effort(output: Path, options: EffortPaperOptions, **source: Any) -> None:
    """The effort paper's Table 1 for JET and αJET, with effect sizes and a shuffled control."""
    from earnest.folders import check_writable
    from earnest.report.papers.effort import FILES, KIND
    from earnest.studies.effort_paper import reproduce_effort

    check_writable(output, FILES, kind=KIND)
    _finish(reproduce_effort(community_at(**source), **vars(options)), output)


@command(OUTPUT, options=FiguresOptions)
def figures(output: Path, options: FiguresOptions) -> None:
    """The badge paper's Figures 2 to 4, with the default method beside its five."""
    from earnest.report.papers.figures import Reproduction
    from earnest.studies.badge_paper import reproduce_figures

    Reproduction.check_writable(output)
    _finish(reproduce_figures(**vars(options)), output)


@command(SOURCE, OUTPUT, options=StudyOptions, selection=Selection, reading=LoadOptions)
def study(output: Path, options: StudyOptions, **source: Any) -> None:
    """The badge paper's section 7: its five methods and its analyses, on one badge."""
    from earnest.folders import check_writable
    from earnest.studies.badge_paper import reproduce_study

    check_writable(output)
    _finish(reproduce_study(community_at(**source), **vars(options)), output)


def _finish(result: Any, output: Path) -> None:
    result.write(output)
    print(result)


group = click.Group(
    "reproduce",
    [effort, figures, study],
    help="Reproduce the figures and tables of the two papers.",
)
