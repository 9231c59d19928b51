"""The page of a pooled run."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earnest.execution import step
from earnest.report.page.charts import Chart, chart
from earnest.report.page.html import assets, templates
from earnest.report.pooled.badge import PooledBadge
from earnest.report.pooled.forest import MOST_ROWS
from earnest.report.pooled.outcomes import outcome_of
from earnest.report.pooled.run import PooledRun

_MOST_CARDS = 20
_MOST_ROWS = 200  # in any one table


def page(result: PooledRun, record: Mapping[str, Any]) -> str:
    cards = []
    with step("Drawing figures", len(result.tested[:_MOST_CARDS])) as advance:
        for number, badge in enumerate(result.tested[:_MOST_CARDS], 1):
            charts = [
                _forest(badge, each, f"badge-{number}-{n}") for n, each in enumerate(badge.shown)
            ]
            cards.append((badge, charts))
            advance(1)
    template = templates().get_template("pooled.html")
    return template.render(
        assets(), result=result, record=record, cards=cards, rows=_MOST_ROWS, outcome_of=outcome_of
    )


def _forest(badge: PooledBadge, outcome: str, key: str) -> Chart:
    communities = len(badge.pools[outcome].own)
    caption = f"Together: {badge.finding(outcome)}"
    if communities > 1:
        caption += f" {badge.differences(outcome) or 'The communities do not clearly differ.'}"
    if communities > MOST_ROWS:
        caption += f" Shown are the {MOST_ROWS} of {communities:,} that weigh most."
    draw = partial(_tall, badge, outcome, min(communities, MOST_ROWS))
    return chart(outcome_of(outcome).title, caption, draw, key)


def _tall(badge: PooledBadge, outcome: str, rows: int, ax: Axes) -> None:
    assert isinstance(ax.figure, Figure)
    ax.figure.set_figheight(1.2 + 0.22 * rows)
    badge.plot(ax, outcome=outcome)
