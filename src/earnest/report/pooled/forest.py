"""The forest plot: each community's own and shrunk estimate, under the pooled one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from earnest.badges.inference.random_effects import Pool
from earnest.display import shortened
from earnest.report.badges.outcomes import outcome_of
from earnest.report.drawing import BLUE, GREY, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 30


def forest(pool: Pool, names: Sequence[str], ax: "Axes | None" = None) -> "Axes":
    """Of many communities, it shows those that weigh most."""
    ax, outcome = axes(ax), outcome_of(pool.effect.outcome)
    order = np.argsort(-np.array(pool.weights), kind="stable")[:MOST_ROWS]
    rows = np.arange(len(order)) + 1.3
    own = outcome.shown([pool.own[each].interval for each in order])
    shrunk = outcome.shown([pool.shrunk[each] for each in order])
    value, low, high = outcome.shown(pool.effect.interval)

    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.axvspan(low, high, color=BLUE, alpha=0.1, linewidth=0)
    ax.fill([low, value, high, value], [0, 0.35, 0, -0.35], color=BLUE, linewidth=0)
    for figures, shift, colour, mark, label in (
        (own, -0.14, GREY, "s", "Alone"),
        (shrunk, 0.14, BLUE, "o", "With the others’ help"),
    ):
        ax.hlines(rows + shift, figures[:, 1], figures[:, 2], color=colour, linewidth=1.1)
        ax.plot(figures[:, 0], rows + shift, mark, color=colour, markersize=3.5, label=label)
    ax.set_yticks([0, *rows], ["Together", *(literal(shortened(names[e], 22)) for e in order)])
    ax.get_yticklabels()[0].set_fontweight("bold")
    # The long range of a tiny community runs off the edge, and does not flatten the others.
    ends = [0, low, high, *own[:, 0], *shrunk.ravel(), *np.median(own, axis=0)]
    margin = 0.08 * np.ptp(ends) or 1.0
    ax.set(xlim=(min(ends) - margin, max(ends) + margin), ylim=(rows[-1] + 0.7, -0.8))
    ax.set_xlabel("Change" + f" ({outcome.unit.strip()})" * bool(outcome.unit))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return ax
