"""The result of `analyse`."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from earnest.display import counted, shortened
from earnest.folders import Place, folder_at
from earnest.options.base import documents
from earnest.options.running import OutputOptions
from earnest.report.badges.advice import by_advice, tally
from earnest.report.badges.ladders import ladder_in_words
from earnest.report.badges.result import BadgeResult
from earnest.report.badges.summary import CAUTION
from earnest.report.drawing import BLUE, GREY, axes, blank, literal
from earnest.report.effort.labour import hours_bought
from earnest.report.output import publish_result
from earnest.report.result import Result
from earnest.report.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


TOLD = 20
"""The most badges that a result's account gives in full."""


class CommunityResult(Run, Result):
    def __getitem__(self, badge: str) -> BadgeResult:
        return self.badges[badge]

    def describe(self) -> str:
        parts = [shortened(self.provenance.source, 80)]
        if self.badges:
            parts[0] += f": {self.headline()} {tally(by_advice(self.badges))}"
        parts += [self.preface] * bool(self.preface)
        if self.faults:
            parts.append("\n  ".join(["Health of the log", *self.faults]))
        parts += [self._account(result) for result in self.tested[:TOLD]]
        if len(self.tested) > TOLD:
            parts.append(f"And {counted(len(self.tested) - TOLD, 'more tested badge')}.")
        parts += map(ladder_in_words, self.ladders[:TOLD])
        refused = [each for each in self.badges if each.verdict == "untestable"]
        if len(refused) > 3:
            causes = Counter(each.cause for each in refused).most_common()
            listed = "".join(f"\n  {count:,}: {cause}" for cause, count in causes)
            parts.append(f"{len(refused):,} badges cannot be tested.{listed}")
        else:
            parts += [each.describe() for each in refused]
        if any(each.verdict != "effect" for each in self.tested):
            parts.append(CAUTION)
        if self.effort:
            parts.append(self.effort.describe())
        return "\n\n".join([*parts, *self.limits.values()])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The share of holders that each tested badge moved; with no such badge, effort."""
        shown = [(each, each.share) for each in self.tested if each.share][:TOLD]
        if not shown:
            return self.effort.plot(ax) if self.effort else blank(axes(ax), self.headline())
        ax = axes(ax)
        for row, (result, share) in enumerate(shown):
            effect = result.verdict == "effect"
            ax.plot([100 * share.low, 100 * share.high], [row, row], color=BLUE if effect else GREY)
            if effect:
                ax.plot(100 * share.value, row, "o", color=BLUE)
        ax.set_yticks(range(len(shown)), [literal(shortened(each.badge, 30)) for each, _ in shown])
        ax.set(xlim=(0, 100), ylim=(len(shown) - 0.5, -0.5))
        ax.set_xlabel("Holders moved (%), with a dot where an effect was shown")
        return ax

    @documents(OutputOptions)
    def write(self, directory: Place, **options: Any) -> Self:
        """Write the page, the tables and `summary.json`, all at once or not at all.

        Returns the result as it was written, which under `pseudonyms` is safe to print.
        """
        return publish_result(self, folder_at(directory), OutputOptions(**options))

    def _account(self, result: BadgeResult) -> str:
        writing = self.writing.get(result.badge)
        lines = [result.describe()]
        if hours := hours_bought(result):
            lines.append(f"Time: {hours.answer.lower()} {hours.meaning}.")
        if writing and writing.verdict != "untestable":
            lines.append(f"Writing: {writing.reason}")
        return "\n  ".join(lines)


def truth_in_words(truth: pl.DataFrame) -> str:
    holders = truth.filter("holder").group_by("badge").agg(pl.sum("moved"), pl.len()).sort("badge")
    facts = [
        f"{badge} moved {moved or 'none'} of its {count} holders"
        for badge, moved, count in holders.rows()
    ]
    return f"This forum is simulated, so the truth is known: {', and '.join(facts)}."
