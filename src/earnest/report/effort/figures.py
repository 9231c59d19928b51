"""Figures of an effort result."""

from typing import TYPE_CHECKING

import polars as pl

from earnest.display import shortened
from earnest.report.drawing import BLUE, axes, blank, date_axis, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCALE = "Mean effort (1 to 9), with 95% interval"


def over_time(periods: pl.DataFrame, ax: "Axes | None" = None) -> "Axes":
    """Mean effort in each period, in a band of its interval."""
    ax = axes(ax)
    scored = periods.drop_nulls("effort")
    if scored.is_empty():
        return blank(ax, "No post has a score.")
    when, effort, low, high = (
        scored[name].to_numpy() for name in ("period", "effort", "effort_low", "effort_high")
    )
    ax.plot(when, effort, color=BLUE, marker="o", markersize=2.5, linewidth=1.2)
    # A period with two or three authors has an interval that would flatten all the rest.
    typical = (scored["effort_high"] - scored["effort"]).median()
    margin = 1.5 * typical if isinstance(typical, float) and typical > 0 else 0.25
    ax.fill_between(when, low, high, color=BLUE, alpha=0.18, linewidth=0)
    ax.set_ylim(max(effort.min() - margin, 0.9), min(effort.max() + margin, 9.1))
    date_axis(ax)
    ax.set_ylabel(_SCALE)
    return ax


def hours_by_month(months: pl.DataFrame, ax: "Axes | None" = None) -> "Axes":
    """The hours of each month, in a band of their interval."""
    ax = axes(ax)
    if months.is_empty():
        return blank(ax, "The data hold no whole month of minutes.")
    when, hours, low, high = months["month", "hours", "hours_low", "hours_high"]
    ax.plot(when, hours, color=BLUE, marker="o", markersize=2.5, linewidth=1.2)
    ax.fill_between(when, low, high, color=BLUE, alpha=0.18, linewidth=0)
    ax.set_ylim(bottom=0)
    date_axis(ax)
    ax.set_ylabel("Hours a month")
    return ax


def compared(
    table: pl.DataFrame, label: str, ax: "Axes | None" = None, of: str = "effort"
) -> "Axes":
    """Means `of` effort or minutes, from the top down, each named by its `label`."""
    ax = axes(ax)
    scored = table.drop_nulls(of)
    if scored.is_empty():
        return blank(ax, "No post has a score." if of == "effort" else "There are too few answers.")
    rows = range(len(scored))
    ax.hlines(rows, scored[f"{of}_low"].to_numpy(), scored[f"{of}_high"].to_numpy(), color=BLUE)
    ax.plot(scored[of].to_numpy(), rows, "o", color=BLUE)
    ax.set_yticks(rows, [literal(shortened(name, 22)) for name in scored[label]])
    ax.set_ylim(len(scored) - 0.5, -0.5)
    ax.set_xlabel(_SCALE if of == "effort" else "Minutes an answer")
    return ax
