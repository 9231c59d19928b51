"""The members whom a badge probably moved, and those whom it may move next."""

from datetime import datetime, timedelta

import polars as pl

from earnest.badges.events.treatment import MEMBERS
from earnest.badges.planning import QUIET_DAYS
from earnest.report.badges.summary import of_people
from earnest.report.badges.view import BadgeView


def likely_moved(result: BadgeView) -> pl.DataFrame:
    """Holders who were more likely moved than not, the likeliest first."""
    return _telling(result, "holder", pl.col("probability") > 0.5)


def within_reach(result: BadgeView, now: datetime) -> pl.DataFrame:
    """Prospects with two thirds of it done who acted lately, the likeliest to respond first."""
    close = pl.col("remaining").is_between(0, (result.rule.threshold or 0) / 3, closed="right")
    active = pl.col("last_active").dt.epoch("s") > (now - timedelta(QUIET_DAYS)).timestamp()
    return _telling(result, "prospect", close & active)


def _telling(result: BadgeView, stage: str, chosen: pl.Expr) -> pl.DataFrame:
    pieces = of_people(result).members_in_pieces(stage) if result.verdict == "effect" else ()
    rows = (each.filter("informative", chosen) for each in pieces)
    telling = pl.concat([pl.DataFrame(schema=MEMBERS), *rows])
    return telling.sort("probability", "user", descending=[True, False])
