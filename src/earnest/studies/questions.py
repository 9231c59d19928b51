"""One question at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from earnest.badges.assessment import assess_all
from earnest.badges.events.blends import with_blends
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.members.features import checked_timed_features
from earnest.badges.planning import look_ahead
from earnest.badges.recovery.search import with_inferred_rules
from earnest.community import Community
from earnest.community.model import require_community
from earnest.options.badges import BadgeOptions, BadgesOptions, PlanOptions, RuleOptions
from earnest.options.base import Options, documents
from earnest.options.effort import EffortOptions
from earnest.options.running import Seeded
from earnest.options.studies import WritingOptions
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.effort.result import EffortResult
from earnest.report.plan import Plan
from earnest.report.writing import WritingResult
from earnest.rules import Rule
from earnest.studies.protocols import as_planned, enrolled
from earnest.writing.analysis import compare_writing


@documents(BadgeOptions)
def badge_influence(community: Community, badge: str | None = None, **options: Any) -> BadgeResult:
    """Did this badge change what members did, for how many, for whom, and by how much?

    Without a badge, `action` and `threshold` ask about the threshold-th action itself, whether or
    not a badge is there. With one, they replace parts of its rule.

    >>> from earnest.simulate import simulate_community
    >>> simulation = simulate_community(holders=300, share=0.3, shape="faster")
    >>> result = badge_influence(simulation.community, "Badge")
    >>> result.verdict, result.direction
    ('effect', 'chase')
    """
    chosen = BadgeOptions(**options)
    log = event_log(community, chosen)
    rule = rule_asked(log, badge, chosen)
    return judge_badges(log, [rule], chosen)[0]


@documents(BadgeOptions)
def all_badges(
    community: Community, names: Iterable[str] | None = None, **options: Any
) -> BadgeResults:
    """`badge_influence` for every badge, or the named ones, allowing for multiple testing."""
    options.setdefault("badges", names)
    chosen = BadgesOptions(**options)
    log = event_log(community, chosen)
    return judge_badges(log, rules_asked(log, chosen), chosen)


@documents(WritingOptions)
def badge_writing(community: Community, badge: str | None = None, **options: Any) -> WritingResult:
    """Do holders write shorter, lower-scored or more repetitive texts as they near the award?"""
    chosen = WritingOptions(**options)
    log = event_log(community, chosen)
    rule = rule_asked(log, badge, chosen)
    return WritingResult(**vars(compare_writing(log, [rule], chosen)[0]))


@documents(PlanOptions)
def plan_badge(community: Community, action: str, **options: Any) -> Plan:
    """Describe how a badge for so many of `action` would fit the community as it has behaved.

    The `lift` that the experiment is sized for is a supposition, never a forecast.
    """
    chosen = PlanOptions(**options)
    return Plan(**vars(look_ahead(event_log(community, chosen), action, chosen)))


@documents(EffortOptions)
def contribution_effort(community: Community, **options: Any) -> EffortResult:
    """Estimate the minutes that each post took, and score its vocabulary's novelty from 1 to 9."""
    require_community(community)
    return EffortResult.of(community, EffortOptions(**options))


def event_log(community: Community, options: Seeded) -> EventLog:
    require_community(community)
    asked = options.action if isinstance(options, RuleOptions) else None
    community = with_blends(enrolled(community, options), asked)
    return with_inferred_rules(EventLog(community, options.seed))


def rule_asked(log: EventLog, badge: str | None, options: Options) -> Rule:
    return choose_rule(log.community, badge, **options.of(RuleOptions), among=log.rules)


def rules_asked(log: EventLog, options: BadgesOptions) -> list[Rule]:
    if options.badges is None and not any(options.of(RuleOptions).values()):
        return log.rules
    names: Iterable[str | None] = [None] if options.badges is None else options.badges
    return list(dict.fromkeys(rule_asked(log, name, options) for name in names))


def judge_badges(log: EventLog, rules: Sequence[Rule], options: BadgeOptions) -> BadgeResults:
    if options.timed_features is not None and not callable(options.timed_features):
        options = replace(options, timed_features=checked_timed_features(options.timed_features))
    return BadgeResults(map(BadgeResult.of, assess_all(log, rules, as_planned(options))))
