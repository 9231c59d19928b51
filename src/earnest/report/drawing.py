"""What every figure shares."""

from io import StringIO
from typing import TYPE_CHECKING
from warnings import catch_warnings, filterwarnings

from earnest.display import printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From the Okabe-Ito palette, which stays distinct under the common kinds of colour blindness.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
GREY = "#6B7280"


def axes(ax: "Axes | None" = None) -> "Axes":
    """The axes to draw on: those given, or a new figure's."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, 3.6), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def date_axis(ax: "Axes") -> None:
    from matplotlib import dates

    locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def literal(text: str) -> str:
    """Users' text as a label that Matplotlib will not read as mathematics."""
    return printable(text).replace("$", r"\$")


def legend_above(
    ax: "Axes", handles: "list[Artist | tuple[Artist, ...]]", labels: list[str]
) -> None:
    """Above the axes, where it can hide nothing."""
    ax.legend(
        handles,
        labels,
        frameon=False,
        ncols=2,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderaxespad=0,
        columnspacing=1,
        handletextpad=0.4,
    )


def blank(ax: "Axes", why: str) -> "Axes":
    """Say why there is nothing to draw."""
    ax.text(0.5, 0.5, literal(why), ha="center", va="center", wrap=True, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def svg(figure: "Figure", salt: str = "earnest") -> str:
    """A figure as SVG whose text stays text, and which depends on nothing but the figure.

    Figures that share a page need different `salt`s, from which their elements' ids are made.
    """
    from matplotlib import rc_context

    text = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": salt}), catch_warnings():
        # The reader's fonts draw the text, so it does not matter which letters ours lack.
        filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None}, dpi=150)
    return text.getvalue()
