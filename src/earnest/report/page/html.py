"""The report as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from earnest.badges.decisions.advice import Advice
from earnest.display import counted, printable, shortened
from earnest.execution import step
from earnest.report.badges import advice, description, summary
from earnest.report.badges.ladders import ladder_in_words
from earnest.report.badges.view import BadgeView
from earnest.report.effort import labour
from earnest.report.effort.result import convergence_in_words
from earnest.report.memo import additions, people, steps
from earnest.report.page import labels
from earnest.report.page.captions import (
    attrition_charts,
    badge_charts,
    effort_charts,
    minutes_charts,
)
from earnest.report.page.charts import Chart, sparkline
from earnest.report.run import Run
from earnest.report.words import percent

LARGEST = 4_500_000  # bytes
_MOST_ROWS = 2_000
_MOST_CARDS = 20


class Card(NamedTuple):
    """A tested badge in full."""

    result: BadgeView
    charts: list[Chart]


@cache
def prepare() -> None:
    """Do the part of a page's work that needs no result."""
    for name in templates().list_templates(["html"]):
        if name != "pooled.html":
            templates().get_template(name)


def page(result: Run, record: Mapping[str, Any]) -> str:
    groups = advice.by_advice(result.badges)
    tested = in_full(groups)
    with step("Drawing figures", len(tested) + 1) as advance:
        cards = []
        for number, each in enumerate(tested, 1):
            cards.append(Card(each, list(badge_charts(each, f"badge-{number}"))))
            advance(1)
        charts = {
            "attrition_charts": list(attrition_charts(result.attrition))
            if result.attrition
            else [],
            "effort_charts": list(effort_charts(result.effort)) if result.effort else [],
            "minutes_charts": list(minutes_charts(result.effort)) if result.effort else [],
        }
    acting = advice.to_act_on(result.badges)
    context: dict[str, Any] = {
        "title": shortened(result.provenance.source, 80),
        "result": result,
        "record": record,
        "groups": groups,
        "ladders": result.ladders,
        "steps": [(each, steps.next_step(each, result)) for each in acting],
        "step_links": {each.badge: f"next-{number}" for number, each in enumerate(acting, 1)},
        "otherwise": steps.without_withholding(result),
        "missing": steps.missing_data(result),
        "planning": steps.planning(result),
        "months": max((len(each.profile.get("monthly", ())) for each in result.badges), default=0),
        **charts,
        **assets(),
    }
    # The CSV files hold everything, so a page that would be too large shows fewer rows.
    template, rows = templates().get_template("page.html"), _MOST_ROWS
    while True:
        shown = cards[: max(rows // 25, 1)]
        links = context["step_links"] | links_to(each.result for each in shown)
        html = template.render(context, rows=rows, cards=shown, links=links)
        if len(html.encode(errors="replace")) <= LARGEST or rows == 1:
            return html
        rows //= 2


def in_full(groups: Mapping[Advice, list[advice.View]]) -> list[advice.View]:
    """The tested badges that get a card: decided verdicts first, then as in the memo."""
    tested = [each for group in groups.values() for each in group if each.verdict != "untestable"]
    return sorted(tested, key=lambda each: list(summary.VERDICTS).index(each.verdict))[:_MOST_CARDS]


def links_to(results: Iterable[BadgeView]) -> dict[str, str]:
    return {each.badge: f"badge-{number}" for number, each in enumerate(results, 1)}


def assets() -> dict[str, str]:
    """What every page has inline."""
    script = _asset("script.js")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return {"style": _asset("style.css"), "script": script, "script_hash": digest}


def number(value: float | None, form: str = ",") -> str:
    if value is None:
        return "–"
    shown = format(value, form)
    return shown.replace("-", "−") if shown.strip("+-0.%") else shown.lstrip("+-")


def _asset(name: str) -> Markup:
    return Markup((files("earnest.report.page") / "templates" / name).read_text(encoding="utf-8"))


def _shown(value: Any) -> Any:
    """Whatever is put into the page, which is then escaped unless it is our own markup."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value if len(value) <= 2_000 else shortened(value, 2_000))
    return "" if value is None else value


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("earnest.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "short": shortened,
        "percent": lambda share: "–" if share is None else percent(share),
        "number": number,
        "p": lambda value: "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.2g}",
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    environment.globals |= {
        "words": summary,
        "advice": advice,
        "ADVICE": advice.TITLES,
        "labels": labels,
        "additions": additions,
        "description": description,
        "people": people,
        "hours": labour,
        "ladder_in_words": ladder_in_words,
        "sparkline": sparkline,
        "convergence_in_words": convergence_in_words,
    }
    return environment
