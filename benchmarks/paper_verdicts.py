"""How often each of the badge paper's methods gives the verdict `effect`, with and without one.

Run from the repository with `python -m benchmarks.paper_verdicts [RUNS] [WORD]`; WORD keeps the
conditions whose name contains it.
"""

import sys
from collections.abc import Callable
from functools import partial

import polars as pl
from threadpoolctl import threadpool_limits

from earnest.report.badges.result import BadgeResult
from earnest.simulate import Simulation, simulate_community, simulate_paper
from earnest.studies.badge_paper import paper_methods

bursty = partial(simulate_community, holders=400, features=1.0)

CONDITIONS: dict[str, Callable[..., Simulation]] = {
    "none: the paper's setting": partial(simulate_paper, delta_rate=0.0),
    "none: the paper's setting, trend 0.1": partial(simulate_paper, delta_rate=0.0, trend=0.1),
    "none: bursty": bursty,
    "none: 50 holders": partial(bursty, holders=50),
    "none: threshold 10": partial(bursty, threshold=10, holders=1500),
    "none: holders only": partial(bursty, holders_only=True),
    "none: holders only, threshold 10": partial(
        bursty, holders_only=True, threshold=10, holders=1500
    ),
    "none: nightly awards, deleted actions": partial(
        bursty, nightly=True, deleted=0.1, threshold=20
    ),
    "none: whole days, deleted actions": partial(
        bursty, whole_days=True, deleted=0.1, threshold=20
    ),
    "none: every tenth action": partial(bursty, kind="repeating"),
    "none: a sum of amounts": partial(bursty, kind="sum"),
    "none: late launch": partial(bursty, introduced=900),
    "none: a sprint for another badge": partial(bursty, second_threshold=130, second_share=0.6),
    "effect: the paper's setting, Δλ = 4": partial(simulate_paper, delta_rate=4.0),
    "effect: 30% at triple pace": partial(bursty, share=0.3),
    "effect: 60% at five times the pace": partial(bursty, share=0.6, pace=5.0),
    "effect: 50% quit at the award": partial(bursty, share=0.5, shape="quit"),
}


def results_for(simulation: Simulation, seed: int) -> tuple[BadgeResult, ...]:
    return paper_methods(simulation.community, simulation.truth["badge"][0], seed=seed)


def measure(runs: int = 60, word: str = "") -> pl.DataFrame:
    """The share of runs with the verdict `effect`, per condition and method."""
    with threadpool_limits(1):
        rows = [
            {"condition": name, "method": result.method, "effect": result.verdict == "effect"}
            for name, simulate in CONDITIONS.items()
            if word in name
            for seed in range(runs)
            for result in results_for(simulate(seed=seed), seed)
        ]
    table = pl.DataFrame(rows).group_by("condition", "method", maintain_order=True).mean()
    return table.pivot("method", index="condition")


if __name__ == "__main__":
    print(measure(*map(int, sys.argv[1:2]), *sys.argv[2:]).write_csv(float_precision=2), end="")
