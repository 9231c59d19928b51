"""What a badge did to what its holders wrote."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

import polars as pl

from earnest.badges.findings import Refusal
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Estimate
from earnest.rules import Rule

WritingVerdict = Literal["cheaper", "fuller", "mixed", "none-found", "untestable"]

CHEAPER = {"length": -1, "score": -1, "repetition": 1, "minutes": -1, "effort": -1}
"""Each measure, and the sign of its change where writing gets cheaper."""

ASIDE = ("minutes", "effort")
"""These have no say in the verdict. Minutes mostly repeat length, and pasted text scores as high
effort."""

MEASURES = pl.Schema(
    {"measure": pl.String(), "holders": pl.Int64()}
    | dict.fromkeys(
        ("approach", "expected", "change", "low", "high", "spread", "p_value", "q_value"),
        pl.Float64(),
    )
)


class NoTexts(Enum):
    NO_LAST_FEW = auto()
    NOT_WRITING = auto()


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Writing:
    """Holders' texts on the approach to the award, against the same stretch at placebos."""

    rule: Rule
    kind: str = "text"
    """`post` or `comment`."""
    window: int | None = None
    """The actions on each side of the award that were compared."""
    measures: pl.DataFrame
    """A row for each `measure`: `length` (log of 1 + words), `score`, `repetition` (a share),
    `minutes` and `effort`. Its mean on the `approach` is `change` more than `expected`, between
    `low` and `high`. `spread` is its deviation among texts; `q_value` allows for all tested."""
    obstacle: Refusal | NoTexts | None = None
    """Why nothing could be measured."""

    @property
    def badge(self) -> str:
        return self.rule.badge

    @property
    def deciding(self) -> pl.DataFrame:
        """The `measures` that have a say in the verdict."""
        return self.measures.filter(~pl.col("measure").is_in(ASIDE))

    @property
    def verdict(self) -> WritingVerdict:
        if self.deciding.is_empty():
            return "untestable"
        ways = set(self.changed().values())
        if len(ways) != 1:
            return "mixed" if ways else "none-found"
        return "cheaper" if ways.pop() else "fuller"

    def change_in(self, measure: str) -> Estimate | None:
        rows = self.measures.filter(measure=measure)["change", "low", "high"].rows()
        return Estimate(*rows[0]) if rows else None

    def changed(self) -> dict[str, bool]:
        """The measures that clearly changed, and whether each did so toward the cheap."""
        clear = self.deciding.filter(pl.col("q_value") < LEVEL)
        return {name: step * CHEAPER[name] > 0 for name, step in clear["measure", "change"].rows()}
