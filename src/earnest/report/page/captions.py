"""Which figures the page shows, and what each one says."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import polars as pl
from scipy.special import ndtri

from earnest.badges.decisions.attrition import Attrition
from earnest.display import counted, shortened
from earnest.report.badges import evidence
from earnest.report.badges.figures import DRIVERS_DRAWN, curve_axes, plot_result, probabilities
from earnest.report.badges.summary import of_people, things_of
from earnest.report.badges.view import BadgeView
from earnest.report.effort.labour import amount, headlines
from earnest.report.effort.result import FEWEST_ANSWERS, TAGS_DRAWN, EffortResult, well_answered
from earnest.report.memo import additions
from earnest.report.page.charts import Chart, chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVES = {
    "actions": (
        "Pace around the award",
        "A sprint lifts the line before the award and drops it after. The verdict takes all the "
        "points together, so each may lie inside the band.",
    ),
    "streak": (
        "Keeping a streak going",
        "A streak kept up for the badge ends more often just past the threshold. The band is what "
        "other lengths lead one to expect.",
    ),
    "launch": ("Activity around the launch", "The band comes from dates with no launch."),
    "vote": (
        "Coming back after an upvote",
        "Each score is set against those around it. Only the vote at 0 brings the badge.",
    ),
    "arrival": ("Activity around the award", "The band is like members who did not get it then."),
    "holdout": (
        "Through the experiment",
        "The rate of those offered it, over the others’. The band is how far chance parts two such "
        "groups in one stretch.",
    ),
}


def badge_charts(result: BadgeView, key: str) -> Iterator[Chart]:
    """The picture that the verdict rests on. Without an effect, any more would be of noise."""

    def drawn(title: str, caption: str, kind: str, design: BadgeView = result) -> Chart:
        return chart(
            title,
            caption,
            partial(plot_result, design, kind=kind),
            f"{key}-{kind}",
            named=kind == "drivers",
        )

    shown, people = result.verdict == "effect", of_people(result)
    if test := evidence.deciding(result):
        yield drawn(evidence.title_of(result, test), evidence.caption_of(result, test), "evidence")
    axis = "holdout" if result.method == "holdout" else next(iter(curve_axes(result)), None)
    # A curve of pace says nothing for an effect that showed in who stops or comes back.
    bears = not test or (
        shown and (axis != "actions" or test.outcome.startswith(("pace", "sprint")))
    )
    if curve_axes(result) and axis in _CURVES and bears:
        yield drawn(*_CURVES[axis], "curve")
    if shown and probabilities(people).n_unique() > 1:
        title = "Each holder’s chance"
        yield drawn(title, _spread(people), "probabilities", people)
    if shown and people.drivers is not None and len(people.drivers):
        yield drawn("Who is moved", _drivers(people.drivers), "drivers", people)


def attrition_charts(found: Attrition) -> Iterator[Chart]:
    for number, action in enumerate(found.counts["action"].unique(maintain_order=True)):
        if caption := additions.losses(found, action):
            draw = partial(additions.plot_losses, found, action)
            yield chart(
                f"Where {shortened(things_of(action), 60)} stop", caption, draw, f"losses-{number}"
            )
    if len(found.cohorts) > 1:
        draw = partial(additions.plot_newcomers, found)
        yield chart("Newcomers who come back", additions.newcomers(found), draw, "newcomers")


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
            yield chart(
                f"What an answer takes, by {by}", caption, draw, f"minutes-{by}", named=True
            )


def effort_charts(effort: EffortResult) -> Iterator[Chart]:
    def drawn(title: str, caption: str, by: str) -> Chart:
        return chart(
            title, caption, partial(_draw_effort, effort, by), f"effort-{by}", named=by != "period"
        )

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
    (ax.set_ylabel if by == "period" else ax.set_xlabel)("Mean novelty")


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
