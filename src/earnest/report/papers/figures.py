"""The badge paper's Figures 2 to 4, from the scores of repeated simulations."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from earnest.errors import unknown
from earnest.folders import Place, check_writable, publish
from earnest.report.drawing import svg
from earnest.report.papers.claims import judge_claims
from earnest.report.result import Result
from earnest.report.spreadsheet import write_csv
from earnest.simulate.grids import FIGURES, Setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TASKS = ("validation", "prediction")
_KIND = "reproduction of the badge figures"


@dataclass(frozen=True, repr=False, eq=False)
class Reproduction(Result):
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
        from earnest.report.papers.auc_figures import draw

        if number not in self.figures:
            raise unknown("figure", str(number), map(str, self.figures))
        return draw(number, self.summary().filter(figure=number))

    @staticmethod
    def check_writable(directory: Place) -> None:
        """Raise now what `write` would raise after a long run."""
        names = [f"figure-{number}.{form}" for number in FIGURES for form in ("csv", "svg")]
        check_writable(directory, ["scores.csv", "claims.csv", *names], kind=_KIND)

    def write(self, directory: Place) -> None:
        """Save each figure as SVG and CSV, with every repeat's scores and the claims."""
        with publish(directory, kind=_KIND) as staging:
            write_csv(self.scores, staging / "scores.csv")
            write_csv(self.claims, staging / "claims.csv")
            for number in self.figures:
                write_csv(self.summary().filter(figure=number), staging / f"figure-{number}.csv")
                (staging / f"figure-{number}.svg").write_text(svg(self.figure(number)), "utf-8")
