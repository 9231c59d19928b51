"""Minutes and hours, in words."""

from typing import Any

import polars as pl

from earnest.display import counted
from earnest.effort.labour.costs import REGULAR
from earnest.effort.labour.estimates import Labour
from earnest.effort.trend import Interval
from earnest.report.badges.summary import Answer
from earnest.report.badges.view import BadgeView
from earnest.report.words import percent
from earnest.writing.hours import HOURS

_WEAK = 0.2  # a rank correlation


def amount(value: float) -> str:
    """Hours or minutes, to two figures."""
    rounded = float(f"{value:.2g}")
    return (f"{rounded:,.0f}" if abs(rounded) >= 10 else f"{round(rounded, 2) + 0.0:g}").replace(
        "-", "−"
    )


def headlines(labour: Labour) -> dict[str, Answer]:
    """Those of `hours`, `trend`, `load` and `newcomers` that the data allow."""
    found = {
        "hours": _hours(labour),
        "trend": _trend(labour),
        "load": _load(labour),
        "newcomers": _newcomers(labour),
    }
    return {name: answer for name, answer in found.items() if answer}


def headline_figures(labour: Labour) -> dict[str, Any]:
    """The same as plain numbers, for `summary.json`."""
    monthly, trend, load, new = (
        labour.hours_a_month,
        labour.trend,
        labour.concentration,
        labour.newcomers,
    )
    return {
        "hours": labour.hours._asdict(),
        "session_hours": labour.session_hours,
        "hours_a_month": monthly and monthly._asdict(),
        "trend": trend and {"direction": trend.direction, **trend.change._asdict()},
        "concentration": load and vars(load),
        "newcomers": new and vars(new) | {"ratio": new.ratio._asdict()},
        "bases": {
            kind: vars(basis) | {"leans_on_defaults": basis.leans_on_defaults}
            for kind, basis in labour.bases.items()
        },
    }


def basis_in_words(labour: Labour) -> str:
    """What the minutes rest on, and where that is mostly assumption."""
    sentences = []
    for kind, basis in labour.bases.items():
        timed = counted(basis.timed, f"timed {kind}")
        if not basis.leans_on_defaults:
            some = "all" if basis.measured == basis.timed else f"{basis.measured:,}"
            own = f", {some} of them measured by the platform" * bool(basis.measured)
            sentences.append(f"Minutes for {kind}s are learnt from {timed}{own}.")
        else:
            why = f"{timed} can say too little" if basis.timed else "none could be timed"
            if basis.unused_gaps:
                why = "the gaps before them do not grow with their length as writing does"
            sentences.append(
                f"Minutes for {kind}s lean on defaults from other communities, since {why}."
            )
    return " ".join(sentences)


def total_in_words(labour: Labour) -> str:
    total = (
        f"In all, members gave about {amount(labour.hours.value)} hours ({_range(labour.hours)})."
    )
    if labour.session_hours is None:
        return total
    return (
        f"{total} A plain count of sittings, after Geiger and Halfaker, gives "
        f"{amount(labour.session_hours)}: it takes in every action and pause, and allows seven "
        "minutes for the first action of a sitting, however long the text."
    )


def score_in_words(scorecard: pl.DataFrame | None, model: str) -> str:
    """What this community's timed posts show the vocabulary score to be."""
    rows = [] if scorecard is None else scorecard.filter(measure=model).rows(named=True)
    if not rows:
        return "Too few posts are both timed and scored to check it against time here."
    row = rows[0]
    if row["low"] <= 0 <= row["high"]:
        finding = "shows no link to"
    elif row["high"] < 0:
        finding = "runs against"
    else:
        finding = "only weakly follows" if row["correlation"] < _WEAK else "follows"
    figures = (
        f"{row[name]:.2f}".replace("-", "−") for name in ("correlation", "length_correlation")
    )
    return (
        "On {:,} timed posts here it {} the time that they took: a rank correlation of {}, where "
        "length alone gets {}."
    ).format(row["posts"], finding, *figures)


def hours_bought(result: BadgeView) -> Answer | None:
    """The hours of writing behind a badge's extra actions."""
    if (hours := result.effect(HOURS)) is None:
        return None
    total = Interval(*result.in_total(hours))
    if not total.sign:
        return Answer("No clear gain in hours", f"of writing ({_range(total)})")
    way = "extra" if total.sign > 0 else "fewer"
    return Answer(f"About {amount(abs(total.value))} {way} hours", f"of writing ({_range(total)})")


def _range(found: Interval) -> str:
    return f"range {amount(found.low)} to {amount(found.high)}"


def _hours(labour: Labour) -> Answer:
    texts = " and ".join(f"{kind}s" for kind in labour.bases)
    if (monthly := labour.hours_a_month) is None:
        return Answer(
            f"About {amount(labour.hours.value)} hours",
            f"went into {texts} ({_range(labour.hours)})",
        )
    months = labour.recent_months["month"]
    return Answer(
        f"About {amount(monthly.value)} hours a month",
        f"went into {texts} in the {counted(len(months), 'month')} to {months[-1]:%B %Y} "
        f"({_range(monthly)})",
    )


def _trend(labour: Labour) -> Answer | None:
    if (trend := labour.trend) is None:
        return None
    value, low, high = trend.change
    answer = {
        "rising": f"Rising {value:.0%} a year",
        "falling": f"Falling {-value:.0%} a year",
        "steady": "Steady",
        "unclear": "No clear trend",
    }[trend.direction]
    bounds = f"{low:+.0%} to {high:+.0%}".replace("-", "−")
    return Answer(answer, f"over the last {trend.months} months (range {bounds} a year)")


def _load(labour: Labour) -> Answer | None:
    if (load := labour.concentration) is None:
        return None
    easing = {0: "none is clearly", 1: "1 is"}.get(load.easing, f"{load.easing:,} are")
    return Answer(
        counted(load.half, "member"),
        f"of {load.members:,} gave half of the last year’s hours, and {easing} easing off; "
        f"the keenest gave {percent(load.top_share)}",
    )


def _newcomers(labour: Labour) -> Answer | None:
    if (new := labour.newcomers) is None:
        return None
    clear = not new.ratio.low <= 1 <= new.ratio.high
    posts = counted(new.posts, "first post")
    timed = f"{new.timed:,} of {posts} could be timed"
    if not new.timed:
        timed = f"none of the {posts} could be timed, so that rests on their length and form"
    return Answer(
        f"About {amount(new.first)} minutes",
        f"go into a first post, against {amount(new.regular)} after a member’s first {REGULAR}"
        f"{'' if clear else ', which is no clear difference'}; {timed}",
    )
