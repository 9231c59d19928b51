"""What a badge did to what its holders wrote."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from earnest.badges.findings import Cause, Refusal
from earnest.badges.inference import LEVEL
from earnest.display import shortened
from earnest.report.badges.causes import refusal_in_words
from earnest.report.drawing import BLUE, GREY, axes, blank
from earnest.report.result import Result
from earnest.report.words import COULD_BE_CHANCE, signed
from earnest.rules.conferred import Conferred, Score
from earnest.writing.changes import CHEAPER, NoTexts, Writing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELS = {
    "cheaper": "Cheaper",
    "fuller": "Fuller",
    "mixed": "Mixed",
    "none-found": "No change found",
    "untestable": "Not checked",
}

_SEEN = {
    "length": ("were longer", "were shorter"),
    "score": ("scored higher", "scored lower"),
    "repetition": ("repeated themselves less", "repeated themselves more"),
}


class WritingResult(Result, Writing):
    """The result of `badge_writing`."""

    @property
    def reason(self) -> str:
        """The grounds of the verdict, in a sentence."""
        if isinstance(self.obstacle, Refusal):
            if (
                isinstance(self.rule, Score | Conferred)
                or self.obstacle.cause is Cause.FIRST_ACTION
            ):
                return "Nobody works up to it text by text, so there are no last few to compare."
            return refusal_in_words(self.obstacle, self.rule, 0)[1]
        if self.obstacle is NoTexts.NO_LAST_FEW:
            return "A streak has no last few texts to compare."
        if self.obstacle:
            return "The data hold no post or comment for these actions."
        if self.verdict == "untestable":
            return f"Too few holders have a {self.kind} on each side of the award."
        ending = ", compared with nearby counts that earn nothing" * bool(self.changed())
        return f"On the approach to the award, holders’ {self.gist}{ending}."

    @property
    def label(self) -> str:
        return _LABELS[self.verdict]

    @property
    def gist(self) -> str:
        """What was seen, as in "comments were shorter and scored lower"."""
        if seen := [_SEEN[name][cheaper] for name, cheaper in self.changed().items()]:
            return f"{self.kind}s {_joined(seen, 'and')}"
        names = self.deciding["measure"].to_list()
        return f"{self.kind}s showed no clear change in {_joined(names or ['anything'], 'or')}"

    @property
    def time_spent(self) -> str | None:
        """Whether holders spend less time on a text on the approach, in a sentence."""
        if (change := self.change_in("minutes")) is None:
            return None
        bounds = f"range {_step('minutes', change.low)} to {_step('minutes', change.high)}"
        if self.measures.filter(measure="minutes")["q_value"].item() >= LEVEL:
            doubt = COULD_BE_CHANCE * (change.low * change.high > 0)
            return f"The time spent on a {self.kind} did not clearly change ({bounds}{doubt})."
        way = "less" if change.value < 0 else "more"
        return f"Holders spent {abs(change.value):.1f} minutes {way} on a {self.kind} ({bounds})."

    def summary(self) -> pl.DataFrame:
        """This badge's rows of `writing.csv`."""
        return self.measures.select(
            pl.lit(self.badge).alias("badge"), pl.lit(self.verdict).alias("verdict"), pl.all()
        )

    def in_words(self) -> list[dict[str, Any]]:
        """Each `measure` in its own unit: `approach`, `change`, `range`, and if it `changed`."""
        return [
            {
                "measure": row["measure"],
                "approach": _level(row["measure"], row["approach"]),
                "change": _step(row["measure"], row["change"]),
                "range": " to ".join(_step(row["measure"], row[end]) for end in ("low", "high")),
                "changed": row["q_value"] < LEVEL,
            }
            for row in self.measures.iter_rows(named=True)
        ]

    def describe(self) -> str:
        lines = [f"Writing for {shortened(self.badge, 80)}: {self.label.lower()}", self.reason]
        lines += [
            "{measure}: {approach}, a change of {change} ({range})".format(**row)
            for row in self.in_words()
        ]
        return "\n  ".join(lines)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each measure's change in standard deviations, with cheaper writing to the left."""
        ax = axes(ax)
        if self.measures.is_empty():
            return blank(ax, self.reason)
        for place, row in enumerate(self.measures.iter_rows(named=True)):
            scale = -CHEAPER[row["measure"]] / row["spread"]
            colour, face = (BLUE, BLUE) if row["q_value"] < LEVEL else (GREY, "white")
            ax.plot([scale * row["low"], scale * row["high"]], [place, place], color=colour)
            ax.plot(scale * row["change"], place, "o", color=colour, mfc=face)
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        ax.set_yticks(range(len(self.measures)), self.measures["measure"].to_list())
        ax.set(ylim=(len(self.measures) - 0.5, -0.5))
        ax.set_xlabel("cheaper ← standard deviations → fuller")
        return ax


def _level(measure: str, value: float) -> str:
    return {
        "length": f"{np.expm1(min(value, 20)):,.0f} words",
        "score": f"{value:.2f}",
        "repetition": f"{value:.1%} of phrases",
        "minutes": f"{value:.1f} minutes",
        "effort": f"{value:.2f} of 9",
    }[measure]


def _step(measure: str, value: float) -> str:
    return {
        "length": f"{signed(100 * np.expm1(min(value, 20)), 0)}%",
        "repetition": f"{signed(100 * value, 1)} pts",
        "minutes": f"{signed(value, 1)} min",
    }.get(measure, signed(value, 2))


def _joined(items: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
