"""The badge paper's section 7, as tables and figures."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from earnest.errors import InputError, unknown
from earnest.folders import Place, publish
from earnest.options.paper import METHODS
from earnest.report.badges.result import BadgeResult
from earnest.report.drawing import svg
from earnest.report.result import Result
from earnest.report.spreadsheet import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SCATTERED = ("age", "log views")  # the axes of the paper's Figure 5
_RANKS_SHOWN = 5


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PaperStudy(Result):
    results: tuple[BadgeResult, ...]
    """The paper's five methods, on the same holders."""
    default: BadgeResult
    """What the default method says about the same badge."""
    features: pl.DataFrame
    """Each holder's `user` and features."""

    def __getitem__(self, method: str) -> BadgeResult:
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        return self.results[METHODS.index(method)]

    @property
    def fitted(self) -> list[BadgeResult]:
        """The results of the methods that the data could carry."""
        return [result for result in self.results if result.verdict != "untestable"]

    @property
    def agreement(self) -> pl.DataFrame:
        """How often each two methods make the same call, and the p-value against chance."""
        return self.fitted[0].details["agreement"]

    @property
    def ranking(self) -> pl.DataFrame:
        """Each method's features by Kullback-Leibler divergence, with the class means."""
        return pl.concat(
            result.details["ranking"].select(pl.lit(result.method).alias("method"), pl.all())
            for result in self.fitted
        )

    def summary(self) -> pl.DataFrame:
        """Each method's verdict, and the shares that it calls influenced."""
        rows = [
            {
                "method": result.method,
                "verdict": result.verdict,
                "p_value": result.p_value,
                "tested": result.tested,
                "raw_share": result.raw_share,
                "false_alarm_rate": result.false_alarm_rate,
                "prospect_share": _prospect_share(result),
                "reason": result.reason,
            }
            for result in (*self.results, self.default)
        ]
        return pl.DataFrame(rows)

    def describe(self) -> str:
        first, last = self.fitted[0], self.fitted[-1]
        lines = [f"{first.badge}: {first.tested:,} of {first.holders:,} holders tested."]
        lines += [f"  left out, {why}: {count:,}" for why, count in first.exclusions.items()]
        lines += ["", f"{'Called influenced':<21}holders  at placebos  prospects  verdict"]
        for method, verdict, _, _, *shares, _ in self.summary().iter_rows():
            held, false, prospects = ("" if each is None else f"{each:.0%}" for each in shares)
            lines.append(f"  {method:<19}{held:>7}{false:>13}{prospects:>11}  {verdict}")
        unchecked = [each for each in self.results if each.false_alarm_rate is None]
        lines += [f"{each.method}: {each.reason}" for each in (*unchecked, self.default)]
        lines += [f"{last.method}: {note}" for note in last.notes]

        pair = self.agreement.filter(method=first.method, other=last.method)
        _, _, _, agreed, by_chance, p_value = pair.row(0)
        lines += [
            "",
            f"{first.method} and {last.method} agree on {agreed:.0%} of holders, against "
            f"{by_chance:.0%} by chance (p = {p_value:.2g}).",
        ]
        ranks = last.details["ranking"].head(_RANKS_SHOWN)
        if not ranks.is_empty():
            lines += ["", f"What sets {last.method}'s classes apart"]
            lines.append("  divergence  influenced    others  feature")
            for feature, divergence, own, others in ranks.iter_rows():
                lines.append(f"  {divergence:>10.3f}{own:>12.3g}{others:>10.3g}  {feature}")
        if last.verdict != "effect":
            lines.append(f"{last.method} did not beat its placebos: these may be any two groups.")
        return "\n".join(lines)

    def plot_timeline(self, ax: "Axes | None" = None) -> "Axes":
        """The paper's Figure 1: one holder's actions around their award."""
        from earnest.report.papers.study_figures import timeline

        return timeline(self.fitted[-1], ax)

    def scatter(self, x: str | None = None, y: str | None = None) -> "Figure":
        """The paper's Figure 5: holders by two features, coloured by each method's finding."""
        from earnest.report.papers.study_figures import scatter

        names = self.features.columns[1:]
        for name in {x, y} - {None, *names}:
            raise unknown("feature", str(name), names)
        spare = [name for name in self._telling_features() if name not in (x, y)]
        if len(spare) < [x, y].count(None):
            raise InputError("A scatter needs two features, and these data have fewer.")
        return scatter(self.fitted, self.features, x or spare.pop(0), y or spare.pop(0))

    def write(self, directory: Place) -> None:
        """Save the tables as CSV and the two figures as SVG."""
        from matplotlib.figure import Figure

        members = pl.concat(
            result.members.select(
                pl.lit(result.method).alias("method"),
                *("user", "stage", "p_value", "probability", "direction", "reason"),
            ).filter((pl.col("stage") == "holder") | pl.col("probability").is_not_null())
            for result in self.fitted
        )
        tables = {
            "methods": self.summary(),
            "agreement": self.agreement,
            "ranking": self.ranking,
            "calls": members,
        }
        with publish(directory, kind="reproduction of the badge study") as staging:
            for name, table in tables.items():
                write_csv(table, staging / f"{name}.csv")
            page = Figure(figsize=(6.4, 3.6), layout="constrained")
            self.plot_timeline(page.subplots())
            (staging / "figure-1.svg").write_text(svg(page), "utf-8")
            if len(self._telling_features()) >= 2:
                (staging / "figure-5.svg").write_text(svg(self.scatter()), "utf-8")

    def _telling_features(self) -> list[str]:
        """The paper's two where they exist, then those that best tell the classes apart."""
        ranked = self.fitted[-1].details["ranking"]["feature"]
        names = self.features.columns[1:]
        return [name for name in dict.fromkeys([*_SCATTERED, *ranked, *names]) if name in names]


def _prospect_share(result: BadgeResult) -> float | None:
    shares = result.details.get("shares")
    return None if shares is None else shares.filter(stage="prospect")["called"].item()
