"""The page of a pooled run."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from earnest.execution import step
from earnest.report.badges.advice import by_advice
from earnest.report.badges.outcomes import outcome_of
from earnest.report.page.charts import Chart, chart
from earnest.report.page.html import assets, in_full, links_to, templates
from earnest.report.pooled.badge import PooledBadge
from earnest.report.pooled.forest import MOST_ROWS
from earnest.report.pooled.run import PooledRun

_MOST_ROWS = 500  # in any one table


def page(result: PooledRun, record: Mapping[str, Any]) -> str:
    cards, groups = [], by_advice(iter(result.badges))
    tested = in_full(groups)
    with step("Drawing figures", len(tested)) as advance:
        for number, badge in enumerate(tested, 1):
            charts = [
                _forest(badge, each, f"badge-{number}-{n}") for n, each in enumerate(badge.shown)
            ]
            cards.append((badge, charts))
            advance(1)
    return (
        templates()
        .get_template("pooled.html")
        .render(
            assets(),
            title=result.title,
            result=result,
            record=record,
            groups=groups,
            cards=cards,
            links=links_to(tested),
            rows=_MOST_ROWS,
            months=0,
            ladders=(),
        )
    )


def _forest(badge: PooledBadge, outcome: str, key: str) -> Chart:
    communities = len(badge.pools[outcome].own)
    caption = f"Together: {badge.finding(outcome)}"
    if communities > 1:
        caption += f" {badge.differences(outcome) or 'The communities do not clearly differ.'}"
    if communities > MOST_ROWS:
        caption += f" Shown are the {MOST_ROWS} of {communities:,} that weigh most."
    draw = partial(badge.plot, outcome=outcome)
    return chart(outcome_of(outcome).title, caption, draw, key, named=True)
