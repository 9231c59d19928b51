"""What the health check found, and what the tests do about it."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import polars as pl

from earnest.community.health import Health
from earnest.display import quoted
from earnest.report.words import percent, roughly

_MOST = 10
_FAULTS = {
    "gap": "A gap {days}: about {size} fewer visits{of} than the days on both sides foretell. Rows "
    "are missing, or the community was at rest. The tests keep clear of it.",
    "batch": "A batch on {end:%Y-%m-%d}: {size} people's rows{of} bear the minute {end:%H:%M}, as "
    "after a late import. The tests keep clear of it.",
    "repeats": "Repeats {days}: every row{of} stands {size} times, as where exports overlap. The "
    "tests count each once. If they are separate actions, say so in a `count` column.",
}


def health_in_words(health: Health, zone: str) -> list[str]:
    """A sentence or two for each of the largest faults, in order of time, and for each bot."""
    lines = []
    largest = health.faults.top_k(_MOST, by=pl.col("end") - pl.col("start")).sort("start", "fault")
    for fault, action, *ends, size in largest.rows():
        start, end = (each.astimezone(ZoneInfo(zone)) for each in ends)
        end -= timedelta(seconds=fault != "repeats")
        days = (
            f"on {end:%Y-%m-%d}"
            if start.date() == end.date()
            else f"from {start:%Y-%m-%d} to {end:%Y-%m-%d}"
        )
        of = f" of {quoted(action)}" if action else ""
        size = roughly(size) if fault == "gap" else f"{size:,.0f}"
        lines.append(_FAULTS[fault].format(days=days, end=end, of=of, size=size))
    lines += [
        f"A likely bot: {quoted(user)} did {quoted(action)} {count:,} times, {percent(share)} of "
        "all. The tests of badges leave this account out."
        for user, action, count, share in health.bots.head(_MOST).rows()
    ]
    if rest := max(len(health.faults) - _MOST, 0) + max(len(health.bots) - _MOST, 0):
        lines.append(f"And {rest:,} more, which a report lists in `health.csv`.")
    return lines


def health_table(health: Health) -> pl.DataFrame:
    """`health.csv`."""
    bots = health.bots.select(
        "action", "user", fault=pl.lit("bot"), size=pl.col("count").cast(float)
    )
    return pl.concat([health.faults, bots], how="diagonal")
