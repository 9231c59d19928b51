"""The results of `badge_influence` and `all_badges`."""

from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import polars as pl

from earnest.badges.events.rules import spelled
from earnest.badges.ladders import Ladder, ladders_of
from earnest.options.base import documents
from earnest.report.badges.advice import brief
from earnest.report.badges.figures import BadgeFigure, plot_result
from earnest.report.badges.summary import sentences, summary_table
from earnest.report.badges.view import BadgeView, effects_table
from earnest.report.result import Result
from earnest.report.words import aligned

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class BadgeResult(Result, BadgeView):
    """What the strongest design says about one badge."""

    def summary(self) -> pl.DataFrame:
        """This badge's row of `badges.csv`."""
        return summary_table([self])

    def describe(self) -> str:
        counsel = f"\n  Advice: {self.advice} ({brief(self).lower()})."
        return sentences(self) + counsel * (not self.rule.hypothetical)

    @documents(BadgeFigure)
    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the event study over its placebo band, or another of the result's figures."""
        return plot_result(self, ax, **vars(BadgeFigure(**options)))


class BadgeResults(Result, list[BadgeResult]):
    """A list of results that also looks them up by name, and gives them as one table."""

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> BadgeResult: ...
    @overload
    def __getitem__(self, key: slice, /) -> list[BadgeResult]: ...
    def __getitem__(self, key: Any, /) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        named = {result.badge: result for result in self}
        return named[spelled("badge", key, list(named))]

    def __contains__(self, key: object) -> bool:
        return any(key is result or key == result.badge for result in self)

    @property
    def effects(self) -> pl.DataFrame:
        return effects_table(self)

    @property
    def ladders(self) -> list[Ladder]:
        """A joint answer for each set of badges that are levels of one rule."""
        return ladders_of(self)

    def summary(self) -> pl.DataFrame:
        """`badges.csv`."""
        return summary_table(self)

    def describe(self) -> str:
        return "\n".join(aligned(self.summary()["badge", "verdict", "holders", "method", "cause"]))
