"""Figures as files."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure


def save(figure: Figure, path: Path) -> None:
    """Write an SVG whose text stays text, and whose bytes depend on nothing but the figure."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "earnest"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None}, dpi=150)
