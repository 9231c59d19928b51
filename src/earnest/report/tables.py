"""The output tables of a run, by file name."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from earnest.badges.events.treatment import MEMBERS
from earnest.effort.labour.minutes import MINUTES
from earnest.report.badges.ladders import ladders_table
from earnest.report.badges.rules import rules_table
from earnest.report.badges.summary import summary_table
from earnest.report.badges.view import BadgeView
from earnest.report.health import health_table
from earnest.report.run import Run
from earnest.report.spreadsheet import Table

Tables = dict[str, pl.LazyFrame]

_OF_DESIGNS = {
    "curves.csv": "curve",
    "drivers.csv": "drivers",
    "sensitivity.csv": "sensitivity",
    "other_actions.csv": "other_actions",
    "timelines.csv": "timelines",
}
_OF_PROFILES = {
    "profiles.csv": "overview",
    "profiles_monthly.csv": "monthly",
    "profiles_time_to_earn.csv": "time_to_earn",
    "profiles_same_day.csv": "same_day",
    "profiles_later_activity.csv": "later_activity",
}
_OF_ATTRITION = {"dropout.csv": "counts", "openings.csv": "openings", "newcomers.csv": "cohorts"}
_OF_TEXTS = {"effort.csv": "post", "effort_comments.csv": "comment"}
_OF_EFFORT = {
    "topics.csv": "topics",
    "effort_users.csv": "users",
    "effort_periods.csv": "periods",
    "effort_topics.csv": "topic_effort",
    "effort_tags.csv": "tags",
    "effort_tenure.csv": "tenure",
    "minutes_tags.csv": "tag_costs",
    "minutes_topics.csv": "topic_costs",
}
_OF_LABOUR = {
    "minutes_comments.csv": "comment_parts",
    "minutes_months.csv": "months",
    "minutes_members.csv": "members",
}
# Scripts rely on these files, so they are there even when they have no rows.
_ALWAYS = {
    "effort.csv": ("post", "user", "period", "words", "effort", "topic", *MINUTES),
    "topics.csv": ("topic", "word", "weight"),
}
NAMES = {
    "badges": [
        "badges.csv",
        "effects.csv",
        "members.csv",
        "health.csv",
        "rules.csv",
        "ladders.csv",
        *_OF_DESIGNS,
        *_OF_PROFILES,
    ],
    "effort": [*_OF_TEXTS, *_OF_EFFORT, *_OF_LABOUR, "hypotheses.csv", "scorecard.csv"],
}
"""The files that each part of a run usually writes."""


def badge_tables(result: Run, window_table: bool, by_badge: bool = False) -> dict[str, Table]:
    """Beyond `badges.csv`, `effects.csv` and `members.csv`, only the tables that have rows."""
    badges = result.badges
    beside = [other for each in badges for other in each.beside]
    methods = [method for each in result.paper_methods.values() for method in each]
    designs = [*badges, *beside]
    tables: dict[str, Any] = {
        "designs.csv": summary_table(beside),
        "rules.csv": rules_table(badges),
        "ladders.csv": ladders_table(result.ladders),
        "paper_methods.csv": summary_table(methods),
        "health.csv": health_table(result.health) if result.health else pl.DataFrame(),
        "trials.csv": pl.DataFrame([vars(each) for each in result.trials.values()]),
        **{name: getattr(result.attrition, part, ()) for name, part in _OF_ATTRITION.items()},
        "writing.csv": _stacked(each.summary() for each in result.writing.values()),
    }
    for name, part in (_OF_DESIGNS | ({"windows.csv": "windows"} if window_table else {})).items():
        tables[name] = _labelled((each, getattr(each, part)) for each in designs)
    for part in sorted({part for each in designs for part in each.details}):
        tables[f"details_{part}.csv"] = _labelled(
            (each, each.details.get(part)) for each in designs
        )
    for name, part in _OF_PROFILES.items():
        tables[name] = _stacked(
            each.profile[part]
            .rename({"badge": "other"}, strict=False)
            .select(pl.lit(each.badge).alias("badge"), pl.all())
            for each in badges
            if each.profile and len(each.profile[part])
        )
    return {
        "badges.csv": result.summary().lazy(),
        "effects.csv": result.effects.lazy(),
        "members.csv": _members(badges, by_badge),
        **_with_rows(tables),
    }


def _members(badges: Sequence[BadgeView], by_badge: bool) -> Table:
    """A large community's in pieces: small ones, or one for each badge in the order of names."""
    if not any(each.listing for each in badges):
        header = pl.DataFrame(schema=MEMBERS)
        return pl.concat([header, *(each.members for each in badges)], rechunk=False).lazy()
    if by_badge:
        return (each.members for each in sorted(badges, key=lambda each: each.badge))
    return (piece for each in badges for piece in each.members_in_pieces())


def effort_tables(result: Run) -> Tables:
    """Beyond `effort.csv` and `topics.csv`, only the tables that have rows."""
    if result.effort is None:
        return {
            name: pl.LazyFrame(schema=dict.fromkeys(columns, pl.String))
            for name, columns in _ALWAYS.items()
        }
    tables: dict[str, Any] = {
        name: result.effort.in_parts[kind] for name, kind in _OF_TEXTS.items()
    }
    tables |= {name: getattr(result.effort, part) for name, part in _OF_EFFORT.items()}
    if result.labour:
        tables |= {name: getattr(result.labour, part) for name, part in _OF_LABOUR.items()}
    tables["hypotheses.csv"] = pl.DataFrame(result.hypotheses)
    tables["scorecard.csv"] = pl.DataFrame(result.scorecard)
    lazy = {name: table.lazy() for name, table in tables.items()}
    return {
        name: each for name, each in lazy.items() if name in _ALWAYS or len(each.first().collect())
    }


def _labelled(parts: Iterable[tuple[BadgeView, pl.DataFrame | None]]) -> pl.DataFrame:
    return _stacked(
        rows.select(
            pl.lit(each.badge).alias("badge"), pl.lit(each.method).alias("design"), pl.all()
        )
        for each, rows in parts
        if rows is not None and len(rows)
    )


def _stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    frames = list(frames)
    return pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()


def _with_rows(tables: dict[str, pl.DataFrame]) -> Tables:
    return {name: table.lazy() for name, table in tables.items() if len(table)}
