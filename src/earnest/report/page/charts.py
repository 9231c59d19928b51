"""Figures as inline SVG."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earnest.report.drawing import BLUE, GREY, VERMILION, svg

_INK, _RULE = "#3d4450", "#b4b9c1"
_STYLE = {
    "font.size": 11,
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": _RULE,
    "xtick.color": _RULE,
    "ytick.color": _RULE,
    "xtick.labelcolor": _INK,
    "ytick.labelcolor": _INK,
    "savefig.transparent": True,
}
_SIZE = (4.2, 2.8)  # inches: near a phone's width, so that the lettering stays legible there
_MARGINS = {"left": 0.18, "right": 0.97, "bottom": 0.18, "top": 0.88}
_BARS = 32
# The page's themes give these their colours.
_THEMED = {
    _INK: "ink",
    _RULE: "line",
    BLUE: "mark",
    VERMILION: "accent",
    GREY: "soft",
    "#ffffff": "panel",
}


class Chart(NamedTuple):
    title: str
    caption: str
    """What the figure shows, in words: also its text alternative."""
    svg: Markup


def chart(
    title: str, caption: str, draw: Callable[[Axes], object], key: str, *, named: bool = False
) -> Chart:
    """Draw a figure. `key`, of letters, digits and hyphens, is unique within the page.

    Only one whose rows are `named` has its margins measured, which doubles the time.
    """
    with style.context(["default", _STYLE]):
        figure = Figure(figsize=_SIZE, layout="constrained" if named else None)
        draw(ax := figure.subplots(gridspec_kw=None if named else _MARGINS))
        if named:
            figure.set_figheight(max(_SIZE[1], 1.2 + 0.22 * len(ax.get_yticks())))
        text = svg(figure, salt=key)
    # Text in a figure has its "<" escaped, so these patterns can match only Matplotlib's markup.
    text = re.sub(r"(?s)\A.*?<svg[^>]*?(viewBox=\"[^\"]*\")[^>]*>", r"<svg \1>", text, count=1)
    text = re.sub(r"(?s)<metadata>.*?</metadata>|<style.*?</style>", "", text)
    text = re.sub(r">\s+<", "><", re.sub(r'<g id="[^"]*"', "<g", text))
    text = re.sub(r"<(?:path|use|text|rect)[^>]*>", _compact, text)
    opening = Markup('<svg role="img" aria-label="{}"').format(f"{title}. {caption}")
    return Chart(title, caption, opening + Markup(text.removeprefix("<svg")))


def _compact(tag: re.Match[str]) -> str:
    """A hundredth of a point is enough, and the page sets the typeface and the colours."""
    text = re.sub(r"(\.\d\d)\d+", r"\1", tag[0])
    for colour, name in _THEMED.items():
        text = text.replace(f": {colour.lower()}", f": var(--{name})")
    return re.sub(r"font-family:[^;\"]*;?", "", re.sub(r"\s+", " ", text))


def sparkline(monthly: pl.DataFrame | None, months: int) -> Markup:
    """Awards over the last `months`, so that all the lines of a table share one time axis."""
    if monthly is None or monthly.is_empty() or months < 3:
        return Markup()
    awards = monthly["awards"].to_numpy()[-months:]
    padded = np.pad(awards, (months - len(awards), 0))
    means = np.array([part.mean() for part in np.array_split(padded, min(months, _BARS))])
    heights = np.round(20 - 19 * means / max(means.max(), 1e-9)).astype(int)
    steps = "".join(f"V{height}h1" for height in heights)
    return Markup(
        '<svg class="spark" role="img" aria-label="Awards over time: at most {} in a month" '
        'viewBox="0 0 {} 20" preserveAspectRatio="none"><path d="M0 20{}V20z"/></svg>'
    ).format(awards.max(), len(heights), steps)
