"""The public analyses that take one community or several."""

import warnings
from collections.abc import Iterable
from functools import partial, wraps
from typing import Any, overload

from earnest.community import Community
from earnest.errors import InputError
from earnest.options.badges import BadgeOptions, BadgesOptions
from earnest.options.running import RunOptions
from earnest.options.studies import ReportOptions
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.community import CommunityResult
from earnest.report.inspection import Inspection
from earnest.report.pooled.badge import PooledBadge, PooledBadges
from earnest.report.pooled.inspection import Inspections
from earnest.report.pooled.result import PooledResult
from earnest.report.pooled.sources import failures_in_words
from earnest.sources.several import Communities
from earnest.studies import inspection, questions, run
from earnest.studies.pooling import analyse_several, inspect_several

_help_of = partial(wraps, assigned=["__doc__"])


@overload
def analyse(
    community: Community, badges: Iterable[str] | None = None, **options: Any
) -> CommunityResult: ...
@overload
def analyse(
    community: Communities, badges: Iterable[str] | None = None, **options: Any
) -> PooledResult: ...
@_help_of(run.analyse)
def analyse(community: Any, badges: Any = None, **options: Any) -> Any:
    if not isinstance(community, Communities):
        return run.analyse(community, badges, **options)
    return _warned(analyse_several(community, ReportOptions(badges=badges, **options), "report"))


@overload
def all_badges(
    community: Community, names: Iterable[str] | None = None, **options: Any
) -> BadgeResults: ...
@overload
def all_badges(
    community: Communities, names: Iterable[str] | None = None, **options: Any
) -> PooledBadges: ...
@_help_of(questions.all_badges)
def all_badges(community: Any, names: Any = None, **options: Any) -> Any:
    if not isinstance(community, Communities):
        return questions.all_badges(community, names, **options)
    chosen = ReportOptions(**vars(BadgesOptions(**{"badges": names} | options)))
    return _warned(analyse_several(community, chosen, "badges", keep=False)).badges


@overload
def badge_influence(
    community: Community, badge: str | None = None, **options: Any
) -> BadgeResult: ...
@overload
def badge_influence(
    community: Communities, badge: str | None = None, **options: Any
) -> PooledBadge: ...
@_help_of(questions.badge_influence)
def badge_influence(community: Any, badge: Any = None, **options: Any) -> Any:
    if not isinstance(community, Communities):
        return questions.badge_influence(community, badge, **options)
    asked = BadgeOptions(**options)
    if badge is None and (asked.action is None or asked.threshold is None):
        raise InputError("Name a badge, or give both an action and a threshold.")
    chosen = ReportOptions(badges=None if badge is None else (badge,), **vars(asked))
    found = _warned(analyse_several(community, chosen, "badges", keep=False)).badges
    if len(found) > 1:
        raise InputError(
            f"These communities give {badge!r} for different things, so it has no one answer. "
            f"`all_badges(communities, [{badge!r}])` has one for each rule."
        )
    return found[0]


@overload
def inspect(community: Community, **options: Any) -> Inspection: ...
@overload
def inspect(community: Communities, **options: Any) -> Inspections: ...
@_help_of(inspection.inspect)
def inspect(community: Any, **options: Any) -> Any:
    if not isinstance(community, Communities):
        return inspection.inspect(community, **options)
    return inspect_several(community, RunOptions(**options))


def _warned(result: PooledResult) -> PooledResult:
    for failure in failures_in_words(result.listed):
        warnings.warn(failure, stacklevel=3)
    return result
