"""A whole community's run: every badge, effort, and what joins them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from earnest.badges.assessment import assess_by_paper
from earnest.badges.decisions.attrition import attrition_of
from earnest.badges.decisions.trials import trial_of
from earnest.badges.designs.conferred.awards import ConferredFinding
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.treatment import MEMBERS
from earnest.badges.members.features import checked_timed_features
from earnest.community import Community
from earnest.effort import NoWordsError
from earnest.errors import InputError
from earnest.execution import executor, step
from earnest.options.badges import BadgeOptions, BadgesOptions
from earnest.options.base import Options, documents
from earnest.options.effort import HypothesisOptions
from earnest.options.running import Threaded
from earnest.options.studies import EffortRunOptions, ReportOptions, WritingOptions
from earnest.report.badges.advice import to_act_on
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.community import CommunityResult
from earnest.report.effort.result import EffortResult
from earnest.report.writing import WritingResult
from earnest.rules import Rule
from earnest.studies.questions import event_log, judge_badges, rules_asked
from earnest.writing.analysis import compare_writing
from earnest.writing.hours import with_hours

_SIDE_BY_SIDE = 20  # the paper's five methods cost more than the verdict, and only illustrate it


@documents(ReportOptions)
def analyse(
    community: Community, badges: Iterable[str] | None = None, **options: Any
) -> CommunityResult:
    """Everything that the data allow. What they do not allow is left out, and `limits` says why.

    Effort is a feature for who is moved, and each tested badge has its holders' writing compared,
    its extra actions priced in hours, and the badge paper's methods run beside its verdict.

    >>> from earnest.simulate import demo_community
    >>> result = analyse(demo_community().community, model="astan")
    >>> [(each.badge, each.verdict == "effect") for each in result.badges]
    [('Conversationalist', True), ('Storyteller', False)]
    """
    return analyse_all(community, ReportOptions(badges=badges, **options))  # type: ignore[arg-type]


def analyse_all(
    community: Community,
    chosen: ReportOptions,
    awaited: Callable[[], CommunityResult] | None = None,
) -> CommunityResult:
    """`awaited` waits for an `effort_if_any` that runs elsewhere, while the badges are tested."""
    log = event_log(community, chosen)
    rules = rules_asked(log, chosen)  # a misspelt name should not have to wait for the sampler
    if awaited is None:
        result = effort_if_any(community, chosen)
        scores: Any = _scores(result)
    else:
        scores = cache(lambda: _scores(awaited()))
    if chosen.timed_features is None:
        chosen = replace(chosen, timed_features=scores)
    judged, attrition = judge_badges(log, rules, chosen), attrition_of(log)
    if awaited:
        result = awaited()
    result = replace(result, command="report", health=log.health, badges=judged)

    asked = {rule.badge: rule for rule in rules}
    tested = [asked[each.badge] for each in result.tested]
    paced = [asked[e.badge] for e in result.tested if not isinstance(e.found, ConferredFinding)]
    labour = result.labour
    compared = compare_writing(log, tested, WritingOptions(**chosen.of(WritingOptions)), labour)
    writing = {each.badge: WritingResult(**vars(each)) for each in compared}
    cheaper = {name for name, each in writing.items() if each.verdict == "cheaper"}
    found = [replace(each, cheaper=each.badge in cheaper) for each in result.badges]
    if labour:
        found = [with_hours(each, log, labour, writing.get(each.badge)) for each in found]
    trials = (trial_of(log, each) for each in to_act_on(found))
    return replace(
        result,
        badges=BadgeResults(found),
        writing=writing,
        trials={each.badge: each for each in trials if each},
        attrition=attrition,
        paper_methods=_side_by_side(log, paced[:_SIDE_BY_SIDE], chosen),
    )


def analyse_badges(community: Community, options: BadgesOptions) -> CommunityResult:
    log = event_log(community, options)
    found = judge_badges(log, rules_asked(log, options), options)
    result = _blank(community, options, command="badges", health=log.health, badges=found)
    if not found:
        raise InputError(result.limits["badges"])
    return result


def analyse_effort(community: Community, options: EffortRunOptions) -> CommunityResult:
    effort = EffortResult.of(community, options)
    return _blank(
        community,
        options,
        command="effort",
        effort=effort,
        hypotheses=effort.hypotheses(**options.of(HypothesisOptions)),
        scorecard=effort.scorecard(**options.of(Threaded)),
    )


def effort_if_any(community: Community, options: EffortRunOptions) -> CommunityResult:
    try:
        return analyse_effort(community, options)
    except NoWordsError as error:
        return _blank(community, options, no_words=error)


def _scores(result: CommunityResult) -> pl.DataFrame | None:
    """Effort, as a feature for who is moved."""
    if result.effort is None:
        return None
    return checked_timed_features(result.effort.posts["user", "time", "effort"])


def _side_by_side(
    log: EventLog, rules: list[Rule], options: BadgeOptions
) -> dict[str, tuple[BadgeResult, ...]]:
    def methods(rule: Rule) -> tuple[BadgeResult, ...]:
        badge = Badge(log, rule)
        found = [] if badge.obstacle else assess_by_paper(badge, options)
        # Five more tables of every member would be most of the run's memory.
        empty = pl.DataFrame(schema=MEMBERS)
        bare = (replace(each, found=replace(each.found, members=empty)) for each in found)
        return tuple(map(BadgeResult.of, bare))

    found = {}
    with executor(options.workers) as pool, step("The paper's methods", len(rules)) as advance:
        for rule, results in zip(rules, pool.map(methods, rules), strict=True):
            found[rule.badge] = results
            advance(1)
    return found


def _blank(community: Community, options: Options, **found: Any) -> CommunityResult:
    return CommunityResult(
        provenance=community.provenance,
        sizes=community.sizes(),
        span=community.span,
        options=replace(ReportOptions(**vars(options)), cluster=None),
        zone=community.zone,
        **found,
    )
