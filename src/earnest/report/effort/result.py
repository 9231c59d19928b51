"""The result of `contribution_effort`."""

from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from earnest.display import SEVERAL, counted
from earnest.effort import averages
from earnest.effort.estimates import EffortEstimates
from earnest.effort.jet.convergence import ENOUGH_AGREEMENT, MOST_UNSETTLED, Convergence
from earnest.effort.settings import MODELS, Settings
from earnest.options.base import Options, documents, option
from earnest.options.effort import HypothesisOptions
from earnest.options.running import Threaded
from earnest.report.effort import figures
from earnest.report.effort.labour import basis_in_words, headlines, total_in_words
from earnest.report.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_CLAIMS = {
    "HT1": "Active users write with less effort",
    "HT2": "Fast answerers write with less effort",
    "HT3": "Users who keep to familiar words write with less effort",
}
TAGS_DRAWN = 15
FEWEST_ANSWERS = 10
"""A subject's cost is drawn only with this many answers, by several people."""


class EffortFigure(Options):
    by: Literal["period", "topic", "tenure", "tag", "hours", "topic_cost", "tag_cost"] = option(
        "period", "The groups of mean effort, or a figure of minutes.", noun="figure"
    )


class EffortResult(Result, EffortEstimates):
    """The minutes that texts took, and `effort`: how far each is from its author's vocabulary."""

    @documents(HypothesisOptions)
    def hypotheses(self, **options: Any) -> pl.DataFrame:
        """The paper's HT1 to HT3, each beside a control with the texts shuffled."""
        return with_claims(super().hypotheses(**options))

    @documents(Threaded)
    def scorecard(self, **options: Any) -> pl.DataFrame:
        """How well minutes, length and the paper's four measures track the timed posts."""
        return super().scorecard(**options)

    @documents(EffortFigure)
    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Mean effort by `period`, `topic`, `tenure` or `tag`; or `hours`, or a subject's cost."""
        match EffortFigure(**options).by:
            case "hours":
                months = self.labour.months.filter("whole") if self.labour else pl.DataFrame()
                return figures.hours_by_month(months, ax)
            case "topic_cost":
                return figures.compared(well_answered(self.topic_costs), "label", ax, "minutes")
            case "tag_cost":
                costliest = well_answered(self.tag_costs).head(TAGS_DRAWN)
                return figures.compared(costliest, "tag", ax, "minutes")
            case "period":
                return figures.over_time(self.periods, ax)
            case "topic":
                return figures.compared(self.topic_effort, "label", ax)
            case "tenure":
                return figures.compared(self.tenure, "tenure", ax)
        return figures.compared(self.tags.head(TAGS_DRAWN), "tag", ax)

    def summary(self) -> pl.DataFrame:
        """One row: the model, what it read, the mean effort, and whether it converged."""
        posts = self._posts.with_columns(model=pl.lit(self.settings.model))
        overall = averages.average(posts, "model")
        convergence = self.convergence
        return overall.select(
            "model",
            pl.lit(self.settings.preset).alias("preset"),
            pl.lit(len(self.users), pl.Int64).alias("users"),
            pl.exclude("model"),
            agreement=pl.lit(convergence and convergence.agreement, pl.Float64),
            converged=pl.lit(convergence and convergence.converged, pl.Boolean),
        )

    def describe(self) -> str:
        """The headline figures in plain sentences."""
        row = self.summary().row(0, named=True)
        whose = "its author's" if self.settings.by_author else "the community's"
        lines = [
            f"Vocabulary novelty (`effort`) by {MODELS[row['model']]} ({row['preset']} preset): "
            f"{row['scored']:,} of {counted(row['posts'], 'post')} by "
            f"{counted(row['users'], 'user')} have a score."
        ]
        if row["scored"] < row["posts"]:
            lines[0] += " The others have too little earlier writing to be compared with."
        if row["scored"]:
            interval = (
                f" (95% interval {row['effort_low']:.2f} to {row['effort_high']:.2f})"
                if row["effort_low"] is not None
                else ""
            )
            lines.append(f"The mean is {row['effort']:.2f} on a scale of 1 to 9{interval}.")
        if self.convergence:
            lines.append(convergence_in_words(self.convergence, self.settings))
        lines += [f"Topic {t}: {words}" for t, words in self.topic_effort["topic", "label"].rows()]
        lines.append(
            f"This score is a post's distance from {whose} habitual vocabulary, "
            "and no measure of quality or time spent."
        )
        if self.labour:
            facts = [f"{fact.answer} {fact.meaning}." for fact in headlines(self.labour).values()]
            lines = [*facts, total_in_words(self.labour), basis_in_words(self.labour), "", *lines]
        return "\n".join(lines)


def well_answered(costs: pl.DataFrame) -> pl.DataFrame:
    return costs.filter(pl.col("answers") >= FEWEST_ANSWERS, pl.col("answerers") >= SEVERAL)


def with_claims(tests: pl.DataFrame) -> pl.DataFrame:
    return tests.insert_column(1, pl.col("hypothesis").replace(_CLAIMS).alias("claim"))


def convergence_in_words(found: Convergence, settings: Settings) -> str:
    """The finding in a sentence, with the remedy if one is needed."""
    agreement = f"another seed would agree with these scores at about {found.agreement:.2f}"
    if found.converged:
        return f"The sampler converged: {agreement}."
    if found.agreement >= ENOUGH_AGREEMENT and found.unsettled <= 2 * MOST_UNSETTLED:
        return (
            f"The sampler nearly converged: {agreement}, but {found.unsettled:.0%} of posts "
            f"have not settled. For those, run more than {settings.sweeps} sweeps."
        )
    remedy = (
        "The paper's priors keep a chain near its start; the default preset does not."
        if settings.preset == "paper"
        else f"Run more than {settings.sweeps} sweeps."
    )
    if settings.chains == 1 and settings.preset == "paper":
        agreement = "one chain cannot tell how well another seed would agree"
    return (
        f"The sampler did not converge: {agreement}, and {found.unsettled:.0%} of posts have "
        f"not settled. {remedy}"
    )
