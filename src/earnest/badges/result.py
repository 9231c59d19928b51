"""The one result type of every badge method."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.badges.rules import Rule
from earnest.display import Summarised

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Verdict = Literal["effect", "no-effect", "inconclusive", "untestable"]
Direction = Literal["chase", "lift", "both", "rise", "fall"]
"""`chase`: faster before the award than after. `lift`: faster after it. Designs that compare
groups or dates, not the two sides of an award, find a `rise` or a `fall`."""

MEMBERS = pl.Schema(
    {
        "badge": pl.String(),
        "user": pl.String(),
        "stage": pl.String(),  # "holder" or "prospect"
        "p_value": pl.Float64(),
        "q_value": pl.Float64(),
        "probability": pl.Float64(),
        "informative": pl.Boolean(),  # false where `probability` is no more than the base rate
        "direction": pl.String(),
        "reason": pl.String(),  # why a holder was not tested
        "remaining": pl.Float64(),  # a prospect's distance from the threshold
        "last_active": pl.Datetime("us", "UTC"),
    }
)


class Refusal(NamedTuple):
    """Why a badge is untestable."""

    cause: str
    """A short label that all badges with the same problem share."""
    reason: str


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Estimate":
        """The median and the central 95% of draws from a distribution."""
        return cls(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist())

    def reaching_zero(self) -> "Estimate":
        """Widened to agree with a verdict, stricter than this interval, that nothing is shown."""
        return Estimate(self.value, min(self.low, 0.0), max(self.high, 0.0))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BadgeResult(Summarised):
    """What one design says about one badge. A design leaves empty what it cannot measure."""

    rule: Rule
    method: str
    """The design: `placebo`, `launch`, `holdout`, one of the paper's methods, or `none`."""
    verdict: Verdict
    reason: str
    """One or two plain sentences behind the verdict."""
    cause: str | None = None
    """For an untestable badge, a short label shared by all that fail for the same reason."""
    holders: int
    tested: int = 0
    p_value: float | None = None
    q_value: float | None = None
    """`p_value` after allowing for the other badges tested in the same run."""
    direction: Direction | None = None
    share: Estimate | None = None
    """The fraction of tested holders whom the badge moved."""
    share_is_lower_bound: bool = False
    detectable_share: float | None = None
    """The smallest share that this many holders would show four times in five."""
    rate_ratio: Estimate | None = None
    """For designs that compare groups or dates: the action's rate with the badge over without."""
    extra_actions: Estimate | None = None
    """Net over `horizon` days, summed over the people tested."""
    horizon: float | None = None
    window: int | None = None
    """The actions on each side of the award that were compared (k)."""
    extra_quitting: Estimate | None = None
    """The fraction of holders who stop altogether, less the same at the placebos."""
    agreement: float | None = None
    """The fraction of recorded awards that fall where the rule says."""
    raw_share: float | None = None
    """For the paper's methods: the fraction of holders that the method calls influenced."""
    false_alarm_rate: float | None = None
    """`raw_share` at placebo thresholds of the same community."""
    exclusions: Mapping[str, int] = field(default_factory=dict)
    """Holders left untested, by reason."""
    notes: tuple[str, ...] = ()
    members: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=MEMBERS))
    """A row for every holder and prospect, with the columns of `MEMBERS`."""
    curve: pl.DataFrame | None = None
    """Event study: `axis` ("actions", "days", "streak" or "launch"), `offset`, `observed`,
    `placebo`, `low`, `high`. The last two bound where `observed` would lie with no effect."""
    drivers: pl.DataFrame | None = None
    """Who is moved, strongest first: `feature`, `effect` on the log odds, `low`, `high`."""
    other_actions: pl.DataFrame | None = None
    """Per other `action`: the `change` per holder on the approach to the award, `low`, `high`."""
    sensitivity: pl.DataFrame | None = None
    """Per `window` size: `tested`, `p_value`, `share`, `low`, `high`."""
    windows: pl.DataFrame | None = None
    """Per award and placebo: `user`, `placebo`, `weight`, the times at which the window
    `opens`, reaches its `anchor` and `closes`, and the statistic."""
    timelines: pl.DataFrame | None = None
    """A few holders' actions: `user`, `day` (from the award), `count` (so far), `probability`."""
    profile: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Description, not cause: tables from the awards alone."""
    details: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Tables that only this method has."""
    beside: tuple["BadgeResult", ...] = ()
    """What other designs say about the same badge."""

    @property
    def badge(self) -> str:
        return self.rule.badge

    def summary(self) -> pl.DataFrame:
        """This badge's row of `badges.csv`."""
        from earnest.badges.summary import summary_row

        return summary_row(self)

    def describe(self) -> str:
        from earnest.badges.summary import sentences

        return sentences(self)

    def plot(
        self, ax: "Axes | None" = None, *, kind: str = "curve", axis: str | None = None
    ) -> "Axes":
        """Draw the event-study "curve", by `axis` "actions" or "days", over its placebo band.

        The other kinds are "probabilities", "drivers", "timelines" and "awards".
        """
        from earnest.badges.figures import plot_result

        return plot_result(self, ax, kind=kind, axis=axis)
