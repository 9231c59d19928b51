"""What every figure shares."""

from io import StringIO
from typing import TYPE_CHECKING
from warnings import catch_warnings, filterwarnings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The Okabe-Ito palette, which stays distinct under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#6B7280"


def axes(ax: "Axes | None" = None) -> "Axes":
    """The axes to draw on: those given, or a new figure's."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, 3.6), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: str) -> str:
    """Users' text as a label that Matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def svg(figure: "Figure") -> str:
    """A figure as SVG whose text stays text, and which depends on nothing but the figure."""
    from matplotlib import rc_context

    text = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "earnest"}), catch_warnings():
        # The reader's fonts draw the text, so it does not matter which letters ours lack.
        filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None}, dpi=150)
    return text.getvalue()
