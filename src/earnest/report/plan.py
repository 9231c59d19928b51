"""What is known in advance about a badge that does not exist yet."""

from typing import TYPE_CHECKING, Any

import polars as pl

from earnest.badges.planning import Outlook
from earnest.folders import Place, publish
from earnest.report.drawing import BLUE, GREY, axes, literal
from earnest.report.result import Result
from earnest.report.spreadsheet import write_csv
from earnest.report.words import aligned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = {
    "threshold": ("\nThreshold", ","),
    "reached": ("\nReached", ","),
    "share": ("\nShare", ".1%"),
    "per_month": ("New each\nmonth", ",.1f"),
    "median_days": ("Median\ndays", ",.0f"),
    "within_90_days": ("Within\n90 days", ".1%"),
    "approaching": ("Now\nnear", ","),
    "weeks": ("Test:\nweeks", ","),
    "members_needed": ("members\nneeded", ","),
    "members": ("members\nat hand", ","),
    "detectable_lift": ("shows a\nrise of", ",.0%"),
}
"""Each printed column's heading and format."""


class Plan(Result, Outlook):
    """Past behaviour, set against possible thresholds. It forecasts no effect."""

    def summary(self) -> pl.DataFrame:
        return self.thresholds

    def describe(self) -> str:
        shown = self.thresholds.select(**{heading: name for name, (heading, _) in _COLUMNS.items()})
        table = aligned(shown, **dict(_COLUMNS.values()))
        opening = f"{self.participants:,} members have done '{self.action}' at least once."
        closing = [*self._stops(), self._experiment(), *self._caveats()]
        return "\n".join([opening, "", *table, "", *closing])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how many members have reached each count, with the thresholds marked."""
        from matplotlib.ticker import NullFormatter

        ax = axes(ax)
        marked = self.thresholds.filter(pl.col("reached") > 0)
        ax.step(self.dropout["count"], self.dropout["reached"], where="pre", color=BLUE)
        ax.plot(marked["threshold"], marked["reached"], "o", color=BLUE)
        for point in marked.select("threshold", "reached").iter_rows():
            offset: dict[str, Any] = {"xytext": (4, 4), "textcoords": "offset points"}
            ax.annotate(f"{point[1]:,}", point, color=GREY, **offset)
        ax.set(xscale="log", yscale="log", ylabel="Members who have reached it")
        ax.set_xlabel(literal(f"Threshold: number of '{self.action}' actions"))
        ax.set_xticks(marked["threshold"], [f"{each:,}" for each in marked["threshold"]])
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.yaxis.set_major_formatter("{x:,.0f}")
        return ax

    def write(self, directory: Place) -> None:
        """Save the three tables as CSV."""
        with publish(directory, kind="plan") as staging:
            for name in ("thresholds", "dropout", "experiments"):
                write_csv(getattr(self, name), staging / f"plan-{name}.csv")

    def _stops(self) -> list[str]:
        judged = self.dropout.filter(pl.col("judged") >= 20)
        if judged.is_empty():
            return []
        shown = judged.filter(pl.col("count").is_in([1, 2, 3, 5, 10, 25, 50, 100]))
        parts = [f"{share:.0%} at {count}" for count, share in shown["count", "stop_share"].rows()]
        return [f"Of those who get to a count, these go no further: {', '.join(parts)}."]

    def _experiment(self) -> str:
        if self.experiments.is_empty():
            return "The data hold too little recent activity to size a test."
        sentence = (
            f"Each test holds {self.holdout:.0%} of members out, and is the shortest that would "
            f"show a {self.lift:.0%} rise four times in five, if its length is fixed beforehand."
        )
        if (self.thresholds["members"] < self.thresholds["members_needed"]).any():
            sentence += " Where too few members are at hand, it is the one that comes closest."
        return sentence

    def _caveats(self) -> list[str]:
        caveats = ["These figures describe the past. They do not say that a badge would change it."]
        if not self.existing.is_empty():
            rules = self.existing["badge", "threshold"].rows()
            given = ", ".join(f"{name} at {at:,.10g}" if at else name for name, at in rules)
            caveats.append(f"Already given for this action: {given}.")
        universal = (pl.col("threshold") > 1) & (pl.col("holders") > 0.95 * self.participants)
        if names := ", ".join(self.existing.filter(universal)["badge"]):
            caveats.append(
                f"Nearly everyone here holds {names}. If the data list only holders, every figure "
                "is far too hopeful: plan from data on all members."
            )
        if self.uncounted:
            caveats.append(
                f"{self.uncounted:,} members may have acted before the data begin, so their counts "
                "are at least what is shown, and they are left out of the timings. Add "
                "`prior_count` or `joined` to the users table."
            )
        return caveats
