"""Figures 2 to 4, drawn from mean AUCs."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earnest.options.paper import DEFAULT_METHOD
from earnest.report.drawing import BLUE, GREEN, VERMILION, axes
from earnest.simulate.grids import DELTA_FEATURES, DELTA_RATES

_TASKS = ("validation", "prediction")
# A test alone is dashed, in the colour of the two-phase method that is built on it.
_STYLES = {
    "poisson": (GREEN, "-"),
    "chi2": (VERMILION, "--"),
    "bootstrap": (BLUE, "--"),
    "two-phase-chi2": (VERMILION, "-"),
    "two-phase-bootstrap": (BLUE, "-"),
    DEFAULT_METHOD: ("black", "-"),
}


def draw(number: int, means: pl.DataFrame) -> Figure:
    if number == 2:
        return _grids(means)
    if number == 3:
        return _curves(means, "trend", "Trend A, per day")
    return _curves(means, "share", "Share of users moved, π")


def _label(method: str) -> str:
    return f"{method} (default)" if method == DEFAULT_METHOD else method


def _grids(means: pl.DataFrame) -> Figure:
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    panels = figure.subplots(len(_TASKS), len(_STYLES), sharex=True, sharey=True)
    for task, row in zip(_TASKS, panels, strict=True):
        row[0].set_ylabel(f"{task.capitalize()} AUC\nBadge effect Δλ")
        for method, ax in zip(_STYLES, row, strict=True):
            _grid(ax, means.filter(method=method)[task].to_numpy())
    for method, top, bottom in zip(_STYLES, *panels, strict=True):
        top.set_title(_label(method), fontsize=11)
        bottom.set_xlabel("Feature shift Δx")
    return figure


def _grid(ax: Axes, values: np.ndarray) -> None:
    grid = values.reshape(len(DELTA_RATES), len(DELTA_FEATURES))
    ax.imshow(grid, vmin=0.5, vmax=1, cmap="Blues", origin="lower", aspect="auto")
    ax.set_xticks(range(len(DELTA_FEATURES)), [f"{delta:g}" for delta in DELTA_FEATURES])
    ax.set_yticks(range(len(DELTA_RATES)), [f"{delta:g}" for delta in DELTA_RATES])
    ax.spines[:].set_visible(False)
    if np.isnan(grid).all():
        ax.text(0.5, 0.5, "a test cannot\npredict", ha="center", transform=ax.transAxes)
        return
    for (row, column), auc in np.ndenumerate(grid):
        colour = "white" if auc > 0.8 else "black"
        ax.text(column, row, f"{auc:.2f}", ha="center", va="center", color=colour, fontsize=9)


def _curves(means: pl.DataFrame, varied: str, label: str) -> Figure:
    figure = Figure(figsize=(9.6, 3.4), layout="constrained")
    panels = figure.subplots(1, len(_TASKS), sharey=True)
    for task, ax in zip(_TASKS, panels, strict=True):
        axes(ax).set(title=task.capitalize(), xlabel=label)
        ax.axhline(0.5, color="0.8", linewidth=0.8)
        for method, (colour, dashes) in _STYLES.items():
            own = means.filter(method=method)
            auc, error = own[task].to_numpy(), own[f"{task}_error"].fill_null(0).to_numpy()
            ax.plot(own[varied], auc, dashes, color=colour, label=_label(method))
            ax.fill_between(own[varied], auc - error, auc + error, color=colour, alpha=0.12, lw=0)
        if varied == "trend":
            ticks = means[varied].unique().sort()
            ax.set_xscale("symlog", linthresh=ticks[1], linscale=0.3)
            ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    panels[0].set_ylabel("Mean AUC, ± one standard error")
    figure.legend(handles=panels[0].lines[1:], loc="outside right center", frameon=False)
    return figure
