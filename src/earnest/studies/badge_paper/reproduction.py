"""Figures 2 to 4: every method's AUC over repeated simulations."""

from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from earnest.execution import executor, step
from earnest.options.base import documents
from earnest.options.paper import DEFAULT_METHOD, METHODS
from earnest.options.studies import FiguresOptions
from earnest.report.papers.figures import Reproduction
from earnest.simulate.grids import FIGURES, Setting
from earnest.studies.badge_paper.synthetic import trial


@documents(FiguresOptions)
def reproduce_figures(**options: Any) -> Reproduction:
    """Run the paper's five methods and the default on every setting of the `figures`."""
    asked = FiguresOptions(**options)
    chosen, repeats = sorted(set(asked.figures)), asked.repeats
    settings = dict.fromkeys(setting for number in chosen for setting in FIGURES[number])
    runs = [(setting, repeat) for setting in settings for repeat in range(repeats)]

    def scores_of(run: tuple[Setting, int]) -> list[dict[str, Any]]:
        # All settings of a repeat share their random numbers, which smooths the curves.
        setting, repeat = run
        seed = asked.seed * repeats + repeat
        drawn = trial(users=asked.users, direction=asked.direction, seed=seed, **setting._asdict())
        return [drawn.score(method)._asdict() for method in (*METHODS, DEFAULT_METHOD)]

    scores = {}
    with (
        executor(asked.workers) as pool,
        threadpool_limits(1),
        step("Simulating", len(runs)) as advance,
    ):
        for run, found in zip(runs, pool.map(scores_of, runs), strict=True):
            scores[run] = found
            advance(1)
    rows = [
        {"figure": number, **setting._asdict(), "repeat": repeat + 1, **score}
        for number in chosen
        for setting in FIGURES[number]
        for repeat in range(repeats)
        for score in scores[setting, repeat]
    ]
    return Reproduction(pl.DataFrame(rows).fill_nan(None))
