"""The main job on a simulated forum, with the truth beside it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from earnest.community import Community
from earnest.folders import MANIFEST, publish
from earnest.options.running import OutputOptions
from earnest.options.studies import ReportOptions
from earnest.report.community import CommunityResult, truth_in_words
from earnest.report.output import write_files
from earnest.simulate import demo_community
from earnest.simulate.conditions import DemoOptions
from earnest.sources import load

_TABLES = "demo-forum"


def run_demo(
    directory: Path,
    options: DemoOptions,
    workers: int | None,
    analyse: Callable[[Community, ReportOptions], CommunityResult],
) -> CommunityResult:
    """Write the forum as plain tables, and report on those as on anyone else's."""
    simulation = demo_community(**vars(options))
    with publish(directory) as staging:
        simulation.write(staging / _TABLES)
        # These tables belong to the demo's output, and are replaced along with it.
        (staging / _TABLES / MANIFEST).unlink()
        result = analyse(
            load(staging / _TABLES, workers=workers),
            ReportOptions(seed=options.seed, workers=workers),
        )
        result = replace(result, preface=truth_in_words(simulation.truth))
        return write_files(result, staging, OutputOptions())
