"""The main job on a simulated forum, with the truth beside it."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from earnest.folders import MANIFEST, publish
from earnest.report.output import write_files
from earnest.simulate import demo_community
from earnest.sources import load
from earnest.studies.findings import CommunityResult
from earnest.studies.run import analyse

_TABLES = "demo-forum"


def run_demo(
    directory: Path, *, seed: int = 0, cheaper: bool = False, workers: int | None = None
) -> CommunityResult:
    """Write the forum as plain tables, and report on those as on anyone else's."""
    simulation = demo_community(seed, cheaper=cheaper)
    with publish(directory) as staging:
        simulation.write(staging / _TABLES)
        # These tables belong to the demo's output, and are replaced along with it.
        (staging / _TABLES / MANIFEST).unlink()
        result = analyse(load(staging / _TABLES, workers=workers), seed=seed, workers=workers)
        result = replace(result, preface=_truth_in_words(simulation.truth))
        write_files(result, staging)
    return result


def _truth_in_words(truth: pl.DataFrame) -> str:
    holders = truth.filter("holder").group_by("badge").agg(pl.sum("moved"), pl.len()).sort("badge")
    facts = [
        f"{badge} moved {moved or 'none'} of its {count} holders"
        for badge, moved, count in holders.rows()
    ]
    return f"This forum is simulated, so the truth is known: {', and '.join(facts)}."
