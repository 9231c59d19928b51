"""Which figures the page shows, and what each one says."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import polars as pl
from scipy.special import ndtri

from earnest.display import counted, shortened
from earnest.report.badges.figures import DRIVERS_DRAWN, curve_axes, plot_result, probabilities
from earnest.report.badges.summary import noun, of_people
from earnest.report.badges.view import BadgeView
from earnest.report.effort.labour import amount, headlines
from earnest.report.effort.result import FEWEST_ANSWERS, TAGS_DRAWN, EffortResult, well_answered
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


def minutes_charts(effort: EffortResult) -> Iterator[Chart]:
    if effort.labour is None:
        return
    if trend := headlines(effort.labour).get("trend"):
        caption = f"{trend.answer} {trend.meaning}."
        yield chart("Hours given each month", caption, partial(effort.plot, by="hours"), "hours")
    for by, costs, label in (
        ("topic", effort.topic_costs, "label"),
        ("tag", effort.tag_costs, "tag"),
    ):
        if len(shown := well_answered(costs)) > 1:
            caption = _extremes(shown, label, "minutes")
            if by == "tag":
                drawn = f", and the {TAGS_DRAWN} costliest are drawn" * (len(shown) > TAGS_DRAWN)
                caption += (
                    f" Of {counted(len(costs), 'tag')}, {len(shown):,} have {FEWEST_ANSWERS} "
                    f"answers or more by several people{drawn}."
                )
            draw = partial(effort.plot, by=f"{by}_cost")
            yield chart(f"What an answer takes, by {by}", caption, draw, f"minutes-{by}")


def effort_charts(effort: EffortResult) -> Iterator[Chart]:
    def drawn(title: str, caption: str, by: str) -> Chart:
        return chart(title, caption, partial(_draw_effort, effort, by), f"effort-{by}")

    if effort.periods["effort"].count() > 1:
        yield drawn("Over time", _drift(effort), "period")
    tables = {
        "tenure": ("By time since the author’s first post", effort.tenure, "tenure"),
        "topic": ("By topic", effort.topic_effort, "label"),
        "tag": ("By tag", effort.tags, "tag"),
    }
    for by, (title, table, label) in tables.items():
        if len(scored := table.drop_nulls("effort")) > 1:
            caption = _extremes(scored, label, "effort")
            if by == "tag" and len(table) > TAGS_DRAWN:
                caption = (
                    f"The {TAGS_DRAWN} most used are drawn. Among all {len(table):,} tags that "
                    f"several people use: {caption[0].lower()}{caption[1:]}"
                )
            yield drawn(title, caption, by)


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
    (ax.set_ylabel if by == "period" else ax.set_xlabel)("Mean novelty, with its range")


def _drift(effort: EffortResult) -> str:
    if (trend := effort.trend) is None:
        return "There are too few periods to tell a trend."
    verdict = {1: "It is rising", -1: "It is falling", 0: "There is no clear trend"}[trend.sign]
    figures = "{:+.3f} a year (range {:+.3f} to {:+.3f})".format(*trend).replace("-", "−")
    return f"{verdict}: {figures}."


def _extremes(table: pl.DataFrame, label: str, of: str) -> str:
    ordered = table.sort(of, maintain_order=True)
    low, high = ends = ordered.row(0, named=True), ordered.row(-1, named=True)
    words = "From {} to {}.".format(
        *(
            (f"{row[of]:.2f}" if of == "effort" else f"{amount(row[of])} minutes")
            + f" (“{shortened(row[label], 40)}”)"
            for row in ends
        )
    )
    if low[f"{of}_high"] is not None and high[f"{of}_low"] is not None:
        # The ends of a long list lie far apart by chance, so their ranges are widened to match.
        widening = ndtri(1 - 0.05 / len(table)) / ndtri(0.975)
        doubt = low[f"{of}_high"] - low[of] + high[of] - high[f"{of}_low"]
        if high[of] - low[of] > widening * doubt:
            return words
    return f"{words} That gap may be chance."
