"""A badge's profile, in words."""

from collections.abc import Iterable
from typing import NamedTuple

from earnest.display import counted
from earnest.report.badges.view import BadgeView
from earnest.report.words import percent

_SHARES = {
    "reach": "{} of members hold it.",
    "ever_active": "{} of holders ever contribute.",
    "still_active": "{} were still active 90 days on.",
    "after_leaving": "{} of awards came after the holder had left.",
}


class Trend(NamedTuple):
    answer: str
    meaning: str = ""
    change: float | None = None


def holders(result: BadgeView) -> str:
    shares = {name: result.described(name) for name in _SHARES if result.holders}
    told = (_SHARES[name].format(percent(v)) for name, v in shares.items() if v is not None)
    return " ".join(each[0].upper() + each[1:] for each in told)


def trend(result: BadgeView) -> Trend:
    recent, earlier = (result.described(name) for name in ("recent_awards", "earlier_awards"))
    if not (recent or earlier):
        return Trend("–")
    counts = f"{earlier:,} then {recent:,}"
    if not earlier:
        return Trend("Up from none", counts)
    change = (recent or 0) / earlier - 1
    return Trend(f"{change:+z.0%}".replace("-", "−"), counts, change)


def period(results: Iterable[BadgeView]) -> str:
    days = next(filter(None, (each.described("trend_days") for each in results)), 0)
    return f"A trend sets the last {counted(int(days), 'day')} against as many before them."
