"""The result of `analyse` on several communities."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Self

from earnest.display import counted
from earnest.folders import Place, folder_at
from earnest.options.base import documents
from earnest.options.running import OutputOptions
from earnest.report.badges.summary import CAUTION
from earnest.report.community import TOLD
from earnest.report.drawing import axes, blank
from earnest.report.pooled.badge import PooledBadge
from earnest.report.pooled.output import publish_pooled
from earnest.report.pooled.run import PooledRun
from earnest.report.pooled.sources import failures_in_words
from earnest.report.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PooledResult(PooledRun, Result):
    def __getitem__(self, badge: str) -> PooledBadge:
        return self.badges[badge]

    def describe(self) -> str:
        tested = self.tested
        parts = [f"{self.title}: {self.headline()}", *failures_in_words(self.listed)]
        parts += [each.describe() for each in tested[:TOLD]]
        if len(tested) > TOLD:
            parts.append(f"And {counted(len(tested) - TOLD, 'more tested badge')}.")
        causes = Counter(each.cause for each in self.badges if each.verdict == "untestable")
        if causes:
            lines = [f"{count:,}: {cause}" for cause, count in causes.most_common()]
            parts.append(
                "\n  ".join([f"{counted(causes.total(), 'badge')} cannot be tested.", *lines])
            )
        return "\n\n".join(parts + [CAUTION] * any(each.verdict != "effect" for each in tested))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The forest plot of the first tested badge."""
        return self.tested[0].plot(ax) if self.tested else blank(axes(ax), self.headline())

    @documents(OutputOptions)
    def write(self, directory: Place, **options: Any) -> Self:
        """Write the pooled page and tables, and a folder for each community: all or nothing.

        Returns the result as it was written, which under `pseudonyms` is safe to print.
        """
        return publish_pooled(self, folder_at(directory), OutputOptions(**options))
