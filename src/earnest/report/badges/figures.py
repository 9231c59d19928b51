"""Figures of a badge's result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
import polars.selectors as cs

from earnest.display import shortened
from earnest.errors import unknown
from earnest.options.base import Options, option
from earnest.report.badges.evidence import plot_evidence
from earnest.report.badges.summary import noun
from earnest.report.badges.view import BadgeView
from earnest.report.drawing import (
    BLUE,
    GREY,
    VERMILION,
    axes,
    blank,
    date_axis,
    legend_above,
    literal,
)
from earnest.report.words import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DRIVERS_DRAWN = 8
_MOST_STEPS = 200
# The ticks of a scale of ratios, by the most that its top may be over its bottom.
_MULTIPLES = {
    3: (0.4, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 2.5),
    10: (0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5),
    np.inf: (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
}

# The horizontal axis, the vertical one, and the name of the line that is measured.
_LABELS = {
    "actions": ("{Things} before and after the award", "Pace, against own average", "Holders"),
    "days": ("Days before and after the award", "% of nearby {things}", "Holders"),
    "streak": ("Streak length less the threshold (days)", "Chance of another day", "Observed"),
    "launch": ("Days before and after the launch", "Rate (1 = as before)", "Observed"),
    "vote": ("Score less the badge’s", "Active within 30 days (points)", "Observed"),
    "arrival": ("Days before and after the award", "% active in the week", "Holders"),
    "holdout": ("Days into the experiment", "Rate (1 = the others’)", "Offered it"),
}


class BadgeFigure(Options):
    kind: Literal["curve", "probabilities", "drivers", "timelines", "awards", "evidence"] = option(
        "curve", "What to draw.", noun="figure"
    )
    axis: str | None = option(None, 'For a curve with several: "actions" or "days".')


def plot_result(
    result: BadgeView, ax: "Axes | None" = None, *, kind: str = "curve", axis: str | None = None
) -> "Axes":
    """Draw one of a result's figures. Without a curve, the default is the nearest thing to it."""
    if kind != "curve":
        return _OTHERS[kind](result, axes(ax))
    known = curve_axes(result)
    if axis is not None and axis not in known:
        raise unknown("axis", axis, known)
    if known:
        return _curve(result, axes(ax), axis or known[0])
    return (_awards if result.timelines is None else _timelines)(result, axes(ax))


def curve_axes(result: BadgeView) -> list[str]:
    """The axes along which the result has a curve, the main one first."""
    return (
        [] if result.curve is None else result.curve["axis"].unique(maintain_order=True).to_list()
    )


def probabilities(result: BadgeView) -> pl.Series:
    """Each tested holder's probability of having been moved."""
    return result.members.filter(stage="holder")["probability"].drop_nulls()


def _curve(result: BadgeView, ax: "Axes", axis: str) -> "Axes":
    points = pl.DataFrame(result.curve).filter(axis=axis).sort("offset")
    if axis == "days":
        # The award's own day is busy by construction, and would flatten all the others.
        points = points.with_columns(
            pl.when(pl.col("offset") != 0).then(cs.float() - cs.by_name("offset"))
        )
    at, observed, usual, low, high = (
        points[name].to_numpy() for name in ("offset", "observed", "placebo", "low", "high")
    )
    across, up, measured = _LABELS["holdout" if result.method == "holdout" else axis]
    band = ax.fill_between(at, low, high, color=GREY, alpha=0.2, linewidth=0)
    (centre,) = ax.plot(at, usual, color=GREY, linewidth=1, linestyle="--")
    (line,) = ax.plot(at, observed, color=BLUE, linewidth=1.8, marker="o" if len(at) < 40 else "")
    line.set_markersize(3.5)
    ax.axvline(0, color=VERMILION, linewidth=1, zorder=1)
    legend_above(ax, [line, (band, centre)], [measured, "With no badge"])
    ax.locator_params(axis="x", integer=True)
    if axis == "actions":
        _as_multiples(ax)
    things = noun(result.rule)
    ax.set(xlabel=across.format(Things=things.capitalize()), ylabel=up.format(things=things))
    return ax


def _as_multiples(ax: "Axes") -> None:
    """A scale on which half the pace is as far down as twice the pace is up."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    steps = next(ticks for span, ticks in _MULTIPLES.items() if high / low <= span)
    ticks = [tick for tick in steps if low <= tick <= high]
    ax.set_yticks(ticks, [f"{tick:g}×" for tick in ticks])
    ax.minorticks_off()


def _probabilities(result: BadgeView, ax: "Axes") -> "Axes":
    chances = probabilities(result)
    if chances.is_empty():
        return blank(ax, "No holder has a probability.")
    counts, edges = np.histogram(100 * chances.to_numpy(), bins=20, range=(0, 100))
    ax.stairs(counts, edges, fill=True, color=BLUE, alpha=0.85)
    ax.locator_params(axis="y", integer=True)
    ax.set(xlim=(0, 100), xlabel="Chance that the badge moved them (%)", ylabel="Holders")
    return ax


def _drivers(result: BadgeView, ax: "Axes") -> "Axes":
    if result.drivers is None or result.drivers.is_empty():
        return blank(ax, "Nothing is known about who is moved.")
    shown = result.drivers.head(DRIVERS_DRAWN)
    for row, driver in enumerate(shown.iter_rows(named=True)):
        clear = driver["low"] > 0 or driver["high"] < 0
        colour = BLUE if clear else GREY
        ax.plot([driver["low"], driver["high"]], [row, row], color=colour, linewidth=1.4)
        ax.plot(driver["effect"], row, "o", color=colour, mfc=colour if clear else "white")
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set_yticks(range(len(shown)), [literal(shortened(name, 24)) for name in shown["feature"]])
    ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel="less ← likely to be moved → more")
    return ax


def _timelines(result: BadgeView, ax: "Axes") -> "Axes":
    """Two likely moved holders and an unlikely one: more lines than that cannot be told apart."""
    if result.timelines is None or result.timelines.is_empty():
        return blank(ax, "No holder’s timeline was kept.")
    holders = result.timelines.partition_by("user", maintain_order=True)
    styles = [(BLUE, "-"), (VERMILION, "--"), (GREY, ":")]
    lines, labels = [], []
    for own, (colour, dashes) in zip([*holders[:2], *holders[2:][-1:]], styles, strict=False):
        own = own.gather_every(1 + len(own) // _MOST_STEPS)
        lines += ax.step(own["day"], own["count"], dashes, where="post", color=colour, lw=1.6)
        label, chance = shortened(own["user"][0], 14), own["probability"][0]
        telling = chance is not None and result.verdict == "effect" and result.raw_share is None
        labels.append(literal(f"{label}: {percent(chance)} moved" if telling else label))
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.locator_params(axis="y", integer=True)
    ax.legend(lines, labels, edgecolor="none", framealpha=0.85, loc="best")
    ax.set_xlabel("Days before and after the award")
    ax.set_ylabel(f"{noun(result.rule).capitalize()} so far")
    return ax


def _awards(result: BadgeView, ax: "Axes") -> "Axes":
    monthly = result.profile.get("monthly")
    if monthly is None or monthly.is_empty():
        return blank(ax, result.reason)
    months = monthly["month"]
    edges = pl.concat([months, months.tail(1).dt.offset_by("1mo")]).to_numpy()
    counts = monthly["awards"].to_numpy()
    ax.fill_between(edges, np.append(counts, counts[-1]), step="post", color=BLUE, alpha=0.85, lw=0)
    date_axis(ax)
    ax.locator_params(axis="y", integer=True)
    ax.set(ylim=(0, None), ylabel="Awards a month")
    return ax


_OTHERS: dict[str, Callable[[BadgeView, "Axes"], "Axes"]] = {
    "probabilities": _probabilities,
    "drivers": _drivers,
    "timelines": _timelines,
    "awards": _awards,
    "evidence": plot_evidence,
}
