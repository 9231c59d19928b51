"""The report as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from earnest.display import counted, printable, shortened
from earnest.execution import step
from earnest.report.badges import advice, summary
from earnest.report.badges.ladders import ladder_in_words
from earnest.report.badges.view import BadgeView
from earnest.report.effort import labour
from earnest.report.effort.result import convergence_in_words
from earnest.report.page.captions import badge_charts, effort_charts, minutes_charts
from earnest.report.page.charts import Chart, sparkline
from earnest.report.run import Run
from earnest.report.words import percent

LARGEST = 4_500_000  # bytes
_MOST_ROWS = 2_000
_MOST_CARDS = 20
_MOST_CAUSES = 30


class Card(NamedTuple):
    """A tested badge in full."""

    result: BadgeView
    charts: list[Chart]


def page(result: Run, record: Mapping[str, Any]) -> str:
    tested = result.tested
    with step("Drawing figures", len(tested[:_MOST_CARDS]) + 1) as advance:
        cards = []
        for number, each in enumerate(tested[:_MOST_CARDS], 1):
            cards.append(Card(each, list(badge_charts(each, f"badge-{number}"))))
            advance(1)
        charts = list(effort_charts(result.effort)) if result.effort else []
        timed = list(minutes_charts(result.effort)) if result.effort else []
    context = {
        "result": result,
        "record": record,
        "tested": tested,
        "causes": list(_by_cause(result.badges)),
        "months": max((len(each.profile.get("monthly", ())) for each in result.badges), default=0),
        "effort_charts": charts,
        "minutes_charts": timed,
        **assets(),
    }
    # The CSV files hold everything, so a page that would be too large shows fewer rows.
    template, rows = templates().get_template("page.html"), _MOST_ROWS
    while True:
        shown = cards[: max(rows // 25, 1)]
        html = template.render(
            context, rows=rows, cards=shown, quota=_quota(context["causes"], rows)
        )
        if len(html.encode(errors="replace")) <= LARGEST or rows == 1:
            return html
        rows //= 2


def _by_cause(results: Sequence[BadgeView]) -> Iterator[tuple[str, list[BadgeView]]]:
    groups: dict[str, list[BadgeView]] = {}
    for result in sorted(results, key=lambda each: (-each.holders, each.badge)):
        if result.verdict == "untestable":
            groups.setdefault(result.cause or "other", []).append(result)
    yield from sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))[:_MOST_CAUSES]


def _quota(causes: Any, rows: int) -> int:
    """The most rows that each cause may have, for all of them together to keep within `rows`."""
    for left, size in enumerate(sorted(len(badges) for _, badges in causes)):
        if size > (share := rows // (len(causes) - left)):
            return max(share, 1)
        rows -= size
    return _MOST_ROWS


def assets() -> dict[str, str]:
    """What every page has inline."""
    script = _asset("script.js")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return {"style": _asset("style.css"), "script": script, "script_hash": digest}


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
        "number": lambda value, form=",": (
            "–" if value is None else format(value, form).replace("-", "−")
        ),
        "p": lambda value: "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.2g}",
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    environment.globals |= {
        "words": summary,
        "advice": advice,
        "hours": labour,
        "ladder_in_words": ladder_in_words,
        "sparkline": sparkline,
        "convergence_in_words": convergence_in_words,
    }
    return environment
