"""The result of a whole community's run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from earnest.badges.result import BadgeResult
from earnest.badges.summary import CAUTION, VERDICTS, summary_table
from earnest.display import Summarised, counted, shortened
from earnest.drawing import BLUE, GREY, axes, blank, literal
from earnest.errors import unknown
from earnest.provenance import Provenance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from earnest.effort import EffortResult
    from earnest.studies.writing import WritingResult

_TOLD = 20


def by_interest(results: Iterable[BadgeResult]) -> list[BadgeResult]:
    """Effects first, then the other verdicts; within each, the most holders first."""
    order = list(VERDICTS)
    return sorted(results, key=lambda each: (order.index(each.verdict), -each.holders, each.badge))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CommunityResult(Summarised):
    """What was found in one community, and enough about the run to repeat it."""

    provenance: Provenance
    sizes: Mapping[str, int]
    span: tuple[datetime, datetime] | None
    """The first and the last moment analysed."""
    seed: int
    command: Literal["report", "badges", "effort"] = "report"
    """The command that gives this result."""
    asked: Mapping[str, Any] = field(default_factory=dict)
    """The options that differ from their defaults."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Every setting in force, by analysis."""
    limits: Mapping[str, str] = field(default_factory=dict)
    """Why the data allowed no analysis of `badges`, or of `effort`."""
    preface: str = ""
    """What a reader should know first, such as that the data are simulated."""
    badges: tuple[BadgeResult, ...] = ()
    effort: "EffortResult | None" = None
    hypotheses: pl.DataFrame | None = None
    writing: Mapping[str, "WritingResult"] = field(default_factory=dict)
    """By tested badge."""
    paper_methods: Mapping[str, tuple[BadgeResult, ...]] = field(default_factory=dict)
    """The badge paper's five methods, without their members, for the first 20 tested badges."""

    def __getitem__(self, badge: str) -> BadgeResult:
        for result in self.badges:
            if result.badge == badge:
                return result
        raise unknown("badge", badge, (result.badge for result in self.badges))

    @property
    def tested(self) -> list[BadgeResult]:
        """The badges that have a verdict, effects first."""
        return [each for each in by_interest(self.badges) if each.verdict != "untestable"]

    def summary(self) -> pl.DataFrame:
        """`badges.csv`, effects first."""
        ordered = by_interest(self.badges)
        writing = [
            found and found.verdict for found in (self.writing.get(each.badge) for each in ordered)
        ]
        return summary_table(ordered).with_columns(writing=pl.Series(writing, dtype=pl.String))

    def headline(self) -> str:
        """What was found about the badges, in a sentence."""
        total, tested = len(self.badges), self.tested
        names = [shortened(each.badge, 60) for each in tested if each.verdict == "effect"]
        if not total:
            return "These data have no badges to test."
        if not tested:
            which = "The badge cannot" if total == 1 else f"None of the {total:,} badges can"
            return f"{which} be tested with these data."
        if len(names) > 2:
            return f"{len(names):,} of the {len(tested):,} badges tested changed what members did."
        if names:
            return f"{' and '.join(names)} changed what members did."
        only = shortened(tested[0].badge, 60) if len(tested) == 1 else None
        if all(each.verdict == "inconclusive" for each in tested):
            which = only or f"any of the {len(tested):,} badges tested"
            return f"These data cannot tell whether {which} changed what members did."
        if only:
            return f"{only} made no difference near its threshold."
        which = "Neither" if len(tested) == 2 else "None"
        return f"{which} of the {len(tested):,} badges tested was shown to change what members did."

    def describe(self) -> str:
        parts = [shortened(self.provenance.source, 80)]
        if self.badges:
            parts[0] += f": {self.headline()}"
        parts += [self.preface] * bool(self.preface)
        parts += [self._account(result) for result in self.tested[:_TOLD]]
        if len(self.tested) > _TOLD:
            parts.append(f"And {counted(len(self.tested) - _TOLD, 'more tested badge')}.")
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
        shown = [(each, each.share) for each in self.tested if each.share][:_TOLD]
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

    def write(
        self,
        directory: str | PathLike[str],
        *,
        pseudonyms: bool = False,
        window_table: bool = False,
        save: bool = False,
    ) -> None:
        """Write the page, the tables and `summary.json`, all at once or not at all.

        `pseudonyms` replaces every user's and post's id by a random one, and leaves out exact
        times. `window_table` adds each holder's windows at the award and at the placebos, and
        `save` the effort result as a file that `EffortResult.load` opens.
        """
        from earnest.report.output import publish_result

        publish_result(
            self, Path(directory), pseudonyms=pseudonyms, window_table=window_table, save=save
        )

    def _account(self, result: BadgeResult) -> str:
        writing = self.writing.get(result.badge)
        if writing is None or writing.verdict == "untestable":
            return result.describe()
        return f"{result.describe()}\n  Writing: {writing.reason}"
