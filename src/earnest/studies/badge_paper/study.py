"""The paper's section 7, on any community and badge."""

from dataclasses import replace
from typing import Any

import polars as pl

from earnest.badges.assessment import assess, assess_by_paper, record
from earnest.badges.events.badge import Badge
from earnest.badges.members.features import fixed_features
from earnest.community import Community
from earnest.errors import InputError
from earnest.options.badges import BadgeOptions
from earnest.options.base import documents
from earnest.options.studies import StudyOptions
from earnest.report.badges.result import BadgeResult
from earnest.report.papers.study import PaperStudy
from earnest.studies.questions import event_log, rule_asked


def paper_methods(
    community: Community, badge: str | None = None, **options: Any
) -> tuple[BadgeResult, ...]:
    """All five of the paper's methods on one badge. The arguments are `badge_influence`'s."""
    chosen = BadgeOptions(**options)
    return tuple(map(BadgeResult.of, assess_by_paper(_studied(community, badge, chosen), chosen)))


@documents(StudyOptions)
def reproduce_study(community: Community, badge: str | None = None, **options: Any) -> PaperStudy:
    """The five methods with the paper's features and analyses, and the default beside them."""
    chosen = StudyOptions(badge=badge, **options)
    studied = _studied(community, badge, chosen)
    log, holders = studied.log, studied.treatment.holders
    results = tuple(map(BadgeResult.of, assess_by_paper(studied, chosen)))
    if all(result.verdict == "untestable" for result in results):
        raise _refused(results[0])
    features = fixed_features(log, chosen)
    table = pl.DataFrame({"user": log.roster.users.gather(holders)}).with_columns(
        pl.Series(name, column, nan_to_null=True)
        for name, column in zip(features.names, features.values[holders].T, strict=True)
    )
    default = BadgeResult.of(assess(log, studied.rule, replace(chosen, method="placebo")))
    return PaperStudy(results=results, default=default, features=table)


def _studied(community: Community, name: str | None, options: BadgeOptions) -> Badge:
    log = event_log(community, options)
    badge = Badge(log, rule_asked(log, name, options))
    if obstacle := badge.obstacle:
        raise _refused(BadgeResult.of(record(badge, "none", obstacle)))
    return badge


def _refused(result: BadgeResult) -> InputError:
    left_out = "; ".join(f"{why}: {count:,}" for why, count in result.exclusions.items())
    return InputError(f"{result.badge} cannot be studied. {result.reason} ({left_out})")
