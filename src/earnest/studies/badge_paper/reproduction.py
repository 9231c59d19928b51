"""Figures 2 to 4: every method's AUC over repeated simulations."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from threadpoolctl import threadpool_limits

from earnest.badges.paper import METHODS
from earnest.display import Summarised
from earnest.drawing import svg
from earnest.errors import InputError, unknown
from earnest.execution import executor, step
from earnest.folders import check_writable, publish
from earnest.studies.badge_paper.claims import judge_claims
from earnest.studies.badge_paper.design import FIGURES, Setting
from earnest.studies.badge_paper.synthetic import DEFAULT_METHOD, trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TASKS = ("validation", "prediction")
_KIND = "reproduction of the badge figures"
_FEWEST_USERS = 200  # with fewer, the rarest class is often empty


@dataclass(frozen=True, repr=False, eq=False)
class Reproduction(Summarised):
    scores: pl.DataFrame
    """Per `figure`, setting, `repeat` and `method`: the AUC for `validation` and `prediction`, and
    the fractions of holders `called` influenced and truly `moved`."""

    @cached_property
    def claims(self) -> pl.DataFrame:
        """Whether each claim of the paper's section 6 held."""
        return judge_claims(self.summary())

    @property
    def figures(self) -> list[int]:
        return self.scores["figure"].unique().sort().to_list()

    def summary(self) -> pl.DataFrame:
        """The means over repeats, with the standard error of each AUC."""
        auc = pl.col(*TASKS)
        return self.scores.group_by("figure", *Setting._fields, "method", maintain_order=True).agg(
            auc.mean(),
            (auc.std() / auc.count().sqrt()).name.suffix("_error"),
            pl.col("called", "moved").mean(),
        )

    def describe(self) -> str:
        basic = self.summary().filter(figure=self.figures[0], **Setting()._asdict())
        repeats = self.scores["repeat"].n_unique()
        lines = [f"Mean AUC on the basic setting (repeats: {repeats})", ""]
        lines.append(f"  {'method':<21}validation  prediction")
        for method, validation, prediction in basic.select("method", *TASKS).iter_rows():
            predicted = "" if prediction is None else f"{prediction:.3f}"
            lines.append(f"  {method:<21}{validation:>10.3f}{predicted:>12}".rstrip())
        lines.append("")
        for figure, claim, held, evidence in self.claims.iter_rows():
            lines.append(f"Figure {figure}, {'held' if held else 'not held'}. {claim}: {evidence}.")
        return "\n".join(lines)

    def figure(self, number: int) -> "Figure":
        """The paper's Figure 2, 3 or 4."""
        from earnest.studies.badge_paper.auc_figures import draw

        if number not in self.figures:
            raise unknown("figure", str(number), map(str, self.figures))
        return draw(number, self.summary().filter(figure=number))

    @staticmethod
    def check_writable(directory: str | PathLike[str]) -> None:
        """Raise now what `write` would raise after a long run."""
        names = [f"figure-{number}.{form}" for number in FIGURES for form in ("csv", "svg")]
        check_writable(Path(directory), ["scores.csv", "claims.csv", *names], kind=_KIND)

    def write(self, directory: str | PathLike[str]) -> None:
        """Save each figure as SVG and CSV, with every repeat's scores and the claims."""
        with publish(Path(directory), kind=_KIND) as staging:
            self.scores.write_csv(staging / "scores.csv")
            self.claims.write_csv(staging / "claims.csv")
            for number in self.figures:
                self.summary().filter(figure=number).write_csv(staging / f"figure-{number}.csv")
                (staging / f"figure-{number}.svg").write_text(svg(self.figure(number)), "utf-8")


def reproduce_figures(
    *,
    figures: Iterable[int] = tuple(FIGURES),
    repeats: int = 20,
    users: int = 1000,
    seed: int = 0,
    workers: int | None = None,
) -> Reproduction:
    """Run the paper's five methods and the default on every setting of the `figures`."""
    chosen = sorted(set(figures)) or list(FIGURES)
    for number in set(chosen) - FIGURES.keys():
        raise InputError(f"The simulated figures are 2, 3 and 4, not {number}.")
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}.")
    if users < _FEWEST_USERS:
        raise InputError(f"users must be at least {_FEWEST_USERS}, not {users}.")
    settings = dict.fromkeys(setting for number in chosen for setting in FIGURES[number])
    runs = [(setting, repeat) for setting in settings for repeat in range(repeats)]

    def scores_of(run: tuple[Setting, int]) -> list[dict[str, Any]]:
        # All settings of a repeat share their random numbers, which smooths the curves.
        setting, repeat = run
        drawn = trial(users=users, seed=seed * repeats + repeat, **setting._asdict())
        return [drawn.score(method)._asdict() for method in (*METHODS, DEFAULT_METHOD)]

    scores = {}
    with executor(workers) as pool, threadpool_limits(1), step("Simulating", len(runs)) as advance:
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
