"""Where members are lost and which thresholds are free, in words and figures."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.badges.decisions.attrition import Attrition
from earnest.badges.inference import LEVEL
from earnest.display import shortened
from earnest.report.badges.summary import things_of
from earnest.report.drawing import BLUE, VERMILION, axes, date_axis, legend_above, literal
from earnest.report.words import percent, roughly

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def openings(found: Attrition) -> list[str]:
    """The threshold most worth trying for each action."""
    best = found.openings.filter(pl.col("action").is_first_distinct())
    return [
        f"A badge for {threshold} {things_of(action)}. About {roughly(short)} members a year stop "
        f"just short of that, and {roughly(reach)} reach it."
        for action, threshold, reach, short in best.rows()
    ]


def losses(found: Attrition, action: str) -> str:
    counts, badges = found.counts.filter(action=action), found.badges.filter(action=action)
    shares = dict(counts["count", "stop_share"].rows())
    if 1 not in shares:
        return ""
    words = f"{percent(shares[1])} of those who begin stop after their first"
    if later := next((count for count in (10, 5, 3, 2) if count in shares), None):
        words += f", and {percent(shares[later])} of those who reach {later} stop there"
    if badges.is_empty():
        return f"{words}. No badge is for a plain count of them."
    placed = [
        f"{shortened(badge, 30)} at {at:,}" for badge, at in badges["badge", "threshold"].rows()
    ]
    return f"{words}. Its badges: {', '.join(placed[:5])}{', and more' * (len(placed) > 5)}."


def plot_losses(found: Attrition, action: str, ax: "Axes | None" = None) -> "Axes":
    ax, counts = axes(ax), found.counts.filter(action=action)
    marked = counts["count"].is_in(found.badges.filter(action=action)["threshold"].implode())
    plain, given = counts.filter(~marked), counts.filter(marked)
    ax.bar(plain["count"], 100 * plain["stop_share"], color=BLUE)
    if len(given):
        heights = 100 * given["stop_share"]
        bars = ax.bar(
            given["count"], heights, color=VERMILION, hatch="////", edgecolor="white", lw=0
        )
        legend_above(ax, [bars[0]], ["A badge is given here"])
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel=literal(shortened(f"{things_of(action).capitalize()} so far", 40)))
    ax.set(ylabel="Stop there (%)")
    return ax


def newcomers(found: Attrition) -> str:
    """The latest cohort against the one before."""
    (_, before, usual), (_, people, latest) = found.cohorts.tail(2).rows()
    words = f"Of the latest {people:,} newcomers, {percent(latest)} came back within 30 days"
    error = np.sqrt(usual * (1 - usual) / before + latest * (1 - latest) / people)
    if abs(latest - usual) <= -ndtri(LEVEL / 2) * error:
        return f"{words}, which is not clearly different from the cohort before ({percent(usual)})."
    way = "up" if latest > usual else "down"
    return f"{words}, {way} from {percent(usual)} in the cohort before."


def plot_newcomers(found: Attrition, ax: "Axes | None" = None) -> "Axes":
    ax, rows = axes(ax), found.cohorts
    share = rows["returned"].to_numpy()
    margin = -ndtri(LEVEL / 2) * np.sqrt(share * (1 - share) / rows["newcomers"].to_numpy())
    ax.errorbar(rows["period"].to_numpy(), 100 * share, 100 * margin, color=BLUE, marker="o", ms=4)
    date_axis(ax)
    ax.set(ylim=(0, None), ylabel="Came back (%)", xlabel="When they first acted")
    return ax
