"""The paper's Figures 1 and 5, for a real badge."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earnest.report.badges.result import BadgeResult
from earnest.report.drawing import BLUE, GREY, VERMILION, axes, literal

_SCATTERED_METHODS = ("poisson", "bootstrap", "two-phase-bootstrap")


def timeline(result: BadgeResult, ax: Axes | None) -> Axes:
    """The running count of the holder whose rate falls most plainly at the award."""
    ax = axes(ax)
    actions = result.timelines
    if actions is None or actions.is_empty():
        return ax
    actions = actions.filter(user=actions["user"][0])
    days, counts = actions["day"].to_numpy(), actions["count"].to_numpy()
    window = result.details["timeline"].row(0, named=True)
    ax.step(
        [window["opens"], *days, window["closes"]],
        [counts[0] - 1, *counts, counts[-1]],
        where="post",
        color=BLUE,
    )
    ax.plot(days, np.zeros(len(days)), "|", color=BLUE, transform=ax.get_xaxis_transform(), ms=14)
    ax.axvline(0, color=VERMILION, label="Award")
    if window["introduced"] is not None:
        ax.axvline(window["introduced"], color=GREY, linestyle="--", label="Badge introduced")
    ax.legend(frameon=False, loc="center right")
    ax.set(xlabel="Days from the award", ylabel=literal(f"Running count: {result.rule.action}"))
    ax.set_title(
        literal(f"A holder of {result.badge} whose pace falls at the award\n")
        + f"{30 * window['rate_before']:.3g} a month before it, "
        f"{30 * window['rate_after']:.3g} after",
        fontsize=11,
    )
    return ax


def scatter(results: Sequence[BadgeResult], features: pl.DataFrame, x: str, y: str) -> Figure:
    shown = [result for result in results if result.method in _SCATTERED_METHODS]
    figure = Figure(figsize=(3.6 * len(shown) + 0.8, 3.8), layout="constrained")
    panels = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    points = features.select("user", x=pl.selectors.by_name(x), y=pl.selectors.by_name(y))
    for result, ax in zip(shown, panels, strict=True):
        # A test gives no probability, only a call.
        chance = pl.coalesce("probability", pl.col("direction").is_not_null().cast(pl.Float64))
        tested = result.members.filter(pl.col("reason").is_null(), stage="holder")
        own = tested.select("user", chance).join(points, on="user", maintain_order="left")
        dots = axes(ax).scatter(
            own["x"], own["y"], c=own["probability"], s=12, cmap="coolwarm", vmin=0, vmax=1, lw=0
        )
        dots.set_rasterized(own.height > 2000)
        alarms = result.false_alarm_rate
        placebos = "no placebo" if alarms is None else f"{alarms:.0%} at placebos"
        ax.set_title(f"{result.method}\n{result.raw_share:.0%} called, {placebos}", fontsize=11)
        ax.set_xlabel(literal(x))
    panels[0].set_ylabel(literal(y))
    figure.colorbar(dots, ax=panels, label="Probability of influence")
    return figure
