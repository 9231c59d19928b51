"""Which figures the page shows, and what each one says."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from earnest.display import counted, shortened
from earnest.report.badges.figures import DRIVERS_DRAWN, curve_axes, plot_result, probabilities
from earnest.report.badges.summary import noun, of_people
from earnest.report.badges.view import BadgeView
from earnest.report.effort.result import EffortResult
from earnest.report.page.charts import Chart, chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVES = {
    "actions": (
        "Pace around the award",
        "Chasing would put the line above the band before the award and below it after.",
    ),
    "days": (
        "Activity by day",
        "The day of the award is left out: it is busy by definition, badge or not.",
    ),
    "streak": (
        "Keeping a streak going",
        "A streak kept up for the badge would end more often just past the threshold.",
    ),
    "launch": ("Activity around the launch", "The band comes from dates with no launch."),
    "vote": (
        "Coming back after an upvote",
        "Each score is set against those around it. Only the vote at 0 brings the badge.",
    ),
    "arrival": ("Activity around the award", "The band is like members who did not get it then."),
    "holdout": ("Against the holdout group", "The band is how far chance parts two such groups."),
}


def badge_charts(result: BadgeView, key: str) -> Iterator[Chart]:
    def drawn(title: str, caption: str, kind: str, design: BadgeView = result) -> Chart:
        return chart(title, caption, partial(plot_result, design, kind=kind), f"{key}-{kind}")

    people = of_people(result)
    for design in (result, *result.beside):
        for axis in curve_axes(design)[: None if design is result else 1]:
            title, meaning = _CURVES["holdout" if design.method == "holdout" else axis]
            draw = partial(plot_result, design, axis=axis)
            yield chart(
                title, f"{meaning} {_strays(design, axis)}", draw, f"{key}-{design.method}-{axis}"
            )
    # Without an effect these would be pictures of noise.
    if result.verdict == "effect" and probabilities(people).n_unique() > 1:
        yield drawn(
            "Each holder’s chance of having been moved", _spread(people), "probabilities", people
        )
    if result.verdict == "effect" and people.drivers is not None and len(people.drivers):
        yield drawn("Who is moved", _drivers(people.drivers), "drivers", people)
    if result.timelines is not None and len(result.timelines):
        caption = f"Each line is one holder’s count of {noun(result.rule)}: steeper is faster. "
        caption += (
            "These are extremes, not typical members."
            if result.verdict == "effect"
            else "People speed up and slow down at every count, so one line proves nothing."
        )
        yield drawn("A few holders", caption, "timelines")
    if len(monthly := result.profile.get("monthly", pl.DataFrame())) > 1:
        peak = monthly.row(monthly["awards"].arg_max() or 0, named=True)
        caption = (
            f"The busiest month was {peak['month']:%B %Y}, with {counted(peak['awards'], 'award')}."
        )
        yield drawn("Awards over time", caption, "awards")


def effort_charts(effort: EffortResult) -> Iterator[Chart]:
    tables = {
        "period": ("Over time", effort.periods, "period"),
        "tenure": ("By time since the author’s first post", effort.tenure, "tenure"),
        "topic": ("By topic", effort.topic_effort, "label"),
        "tag": ("By tag", effort.tags.head(15), "tag"),
    }
    for by, (title, table, label) in tables.items():
        if len(scored := table.drop_nulls("effort")) > 1:
            draw = partial(_draw_effort, effort, by)
            yield chart(title, _extremes(scored, label), draw, f"effort-{by}")


def _strays(result: BadgeView, axis: str) -> str:
    points = pl.DataFrame(result.curve).filter(axis=axis)
    points = points.filter(pl.col("offset") != 0) if axis == "days" else points
    outside = len(points.filter(~pl.col("observed").is_between("low", "high")))
    if not outside:
        return "The line stays inside the band."
    return (
        f"The line leaves the band at {outside} of {len(points)} points; "
        f"chance alone would give about {max(round(len(points) / 20), 1)}."
    )


def _spread(result: BadgeView) -> str:
    if result.false_alarm_rate is not None:
        return (
            "This is the method’s own account. It also calls "
            f"{result.false_alarm_rate:.0%} of people influenced where there is no badge."
        )
    chances = probabilities(result)
    likely, unlikely = int((chances >= 0.8).sum()), int((chances <= 0.2).sum())
    return (
        f"Of {counted(len(chances), 'holder')}, {likely:,} were probably moved (80% or more) and "
        f"{unlikely:,} probably not (20% or less). For the rest it is open."
    )


def _drivers(drivers: pl.DataFrame) -> str:
    shown = drivers.head(DRIVERS_DRAWN)
    ways = {"being": shown.filter(pl.col("low") > 0), "not being": shown.filter(pl.col("high") < 0)}
    found = [
        f"What goes with {way} moved: {', '.join(shortened(n, 40) for n in rows['feature'])}."
        for way, rows in ways.items()
        if len(rows)
    ]
    if not found:
        return "Nothing known about members beforehand clearly sets the moved apart."
    return " ".join([*found, "Such traits need not be causes."])


def _draw_effort(effort: EffortResult, by: str, ax: "Axes") -> None:
    effort.plot(ax, by=by)
    (ax.set_ylabel if by == "period" else ax.set_xlabel)("Mean effort, with its range")


def _extremes(scored: pl.DataFrame, label: str) -> str:
    if label == "period":
        halves = scored.head(len(scored) // 2), scored.tail(-(len(scored) // 2))
        early, late = (np.average(half["effort"], weights=half["scored"]) for half in halves)
        return f"The mean was {early:.2f} in the earlier half and {late:.2f} in the later."
    ordered = scored.sort("effort", maintain_order=True)
    low, high = ordered.row(0, named=True), ordered.row(-1, named=True)
    words = (
        f"From {low['effort']:.2f} (“{shortened(low[label], 40)}”) "
        f"to {high['effort']:.2f} (“{shortened(high[label], 40)}”)."
    )
    apart = (low["effort_high"] or 9) < (high["effort_low"] or 1)
    return words if apart else f"{words} Their ranges overlap, so this may be chance."
