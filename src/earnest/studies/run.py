"""A whole community's run: every badge, effort, and what joins them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from earnest.badges import all_badges, badge_influence, paper, refusals
from earnest.badges.inquiry import Inquiry
from earnest.badges.result import BadgeResult, Refusal
from earnest.badges.rules import Rule, choose_rule
from earnest.badges.settings import Settings
from earnest.community import Community
from earnest.effort import NoWordsError, contribution_effort
from earnest.errors import InputError
from earnest.execution import executor, step
from earnest.studies.findings import CommunityResult, by_interest
from earnest.studies.writing import compare_writing

_SIDE_BY_SIDE = 20  # the paper's five methods cost more than the verdict, and only illustrate it


def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


_SHARED = ("seed", "workers", "cluster")
_EFFORT = _defaults(contribution_effort) | {"shuffles": 1}
_DEFAULTS = _defaults(badge_influence) | asdict(paper.PaperOptions()) | _EFFORT


def analyse(
    community: Community,
    badges: Iterable[str] | None = None,
    *,
    seed: int = 0,
    workers: int | None = None,
    cluster: Any = None,
    **options: Any,
) -> CommunityResult:
    """Everything that the data allow. What they do not allow is left out, and `limits` says why.

    Effort is a feature for who is moved, and each tested badge has its holders' writing compared
    and the badge paper's methods run beside its verdict.

    Parameters
    ----------
    badges
        The names of the badges to test; by default all of them.
    **options
        Those of `badge_influence` and of `contribution_effort`, and `shuffles` for the control
        of the effort hypotheses.

    Examples
    --------
    >>> from earnest.simulate import demo_community
    >>> result = analyse(demo_community().community, model="astan")
    >>> [(each.badge, each.verdict == "effect") for each in result.badges]
    [('Conversationalist', True), ('Storyteller', False)]
    """
    shared = {"seed": seed, "workers": workers, "cluster": cluster}
    of_effort = {name: options.pop(name) for name in _EFFORT if name in options}
    rule = {name: options.pop(name, None) for name in ("action", "threshold", "kind")}
    # A misspelt name should not have to wait for the sampler.
    inquiry = Inquiry.of(community, seed=seed, **options)
    names = None if badges is None else [each.badge for each in _rules(community, badges, rule)]

    try:
        wrote = analyse_effort(community, **of_effort, **shared)
    except NoWordsError as error:
        wrote = replace(_blank(community, seed, of_effort), limits={"effort": str(error)})
    if wrote.effort and options.get("timed_features") is None:
        options["timed_features"] = wrote.effort.posts.select("user", "time", "effort")
        inquiry = replace(inquiry, timed_features=options["timed_features"])

    earned = _test_badges(community, names, rule, options, shared)
    tested = [each.rule for each in by_interest(earned.badges) if each.verdict != "untestable"]
    language = of_effort.get("language", _EFFORT["language"])
    writing = compare_writing(inquiry, tested, language=language, workers=workers)
    return replace(
        earned,
        command="report",
        asked={**earned.asked, **wrote.asked},
        settings={**earned.settings, **wrote.settings},
        limits={**earned.limits, **wrote.limits},
        effort=wrote.effort,
        hypotheses=wrote.hypotheses,
        writing={each.badge: each for each in writing},
        paper_methods=_side_by_side(inquiry, tested[:_SIDE_BY_SIDE], workers),
    )


def analyse_badges(
    community: Community, badges: Iterable[str] | None = None, **options: Any
) -> CommunityResult:
    """The badges alone, with the options of `badge_influence`."""
    shared = {name: options.pop(name, _DEFAULTS[name]) for name in _SHARED}
    rule = {name: options.pop(name, None) for name in ("action", "threshold", "kind")}
    names = None if badges is None else [each.badge for each in _rules(community, badges, rule)]
    result = _test_badges(community, names, rule, options, shared)
    if not result.badges:
        raise InputError(result.limits["badges"])
    return result


def analyse_effort(community: Community, *, shuffles: int = 1, **options: Any) -> CommunityResult:
    """Effort and its hypotheses alone, with the options of `contribution_effort`."""
    effort = contribution_effort(community, **options)
    where = {name: options.get(name) for name in ("workers", "cluster")}
    return replace(
        _blank(community, effort.settings.seed, {**options, "shuffles": shuffles}),
        command="effort",
        settings={"effort": {**asdict(effort.settings), "shuffles": shuffles}},
        effort=effort,
        hypotheses=effort.hypotheses(shuffles=shuffles, **where),
    )


def _rules(community: Community, badges: Iterable[str], rule: Mapping[str, Any]) -> list[Rule]:
    if isinstance(badges, str):
        raise InputError(f"badges must be a list of names, such as [{badges!r}].")
    rules = [choose_rule(community, name, **rule) for name in badges]
    if len(rules) > 1 and any(part is not None for part in rule.values()):
        raise InputError("An action, threshold or kind replaces the rule of one badge: name one.")
    return rules


def _test_badges(
    community: Community,
    names: list[str] | None,
    rule: Mapping[str, Any],
    options: Mapping[str, Any],
    shared: Mapping[str, Any],
) -> CommunityResult:
    if any(part is not None for part in rule.values()):
        name = names[0] if names else None
        results = [badge_influence(community, name, **rule, **options, **shared)]
    else:
        results = all_badges(community, names, **options, **shared)
    inquiry = Inquiry.of(community, seed=shared["seed"], **options)
    settings = {"method": inquiry.method, "features": inquiry.features}
    settings |= {name: getattr(inquiry.settings, name) for name in Settings.__dataclass_fields__}
    return replace(
        _blank(community, shared["seed"], {"badge": names, **rule, **options}),
        command="badges",
        settings={"badges": settings, "paper": vars(inquiry.options)},
        limits={} if results else {"badges": _why_no_badges(community)},
        badges=tuple(results),
    )


def _why_no_badges(community: Community) -> str:
    actions = community.actions.group_by("action").len().sort("len", "action").collect()["action"]
    if actions.is_empty():
        return (
            "These data have no badges and no actions. Testing a badge needs an `actions` table "
            "(`user`, `time`) and a `badges` table (`badge`, `action`, `threshold`)."
        )
    return (
        "These data have no badges. To test one, add a `badges` table (`badge`, `action`, "
        f"`threshold`), or ask about any count of an action, as in "
        f"`--action {actions[-1]} --threshold 10`."
    )


def _side_by_side(
    inquiry: Inquiry, rules: list[Rule], workers: int | None
) -> dict[str, tuple[BadgeResult, ...]]:
    def methods(rule: Rule) -> tuple[BadgeResult, ...]:
        case = inquiry.case(rule)
        if isinstance(case, Refusal) or refusals.of_records(case):
            return ()
        found = paper.analyse_all(case, inquiry.paper_inputs(), inquiry.settings, inquiry.options)
        # Five more tables of every member would be most of the run's memory.
        return tuple(replace(each, members=each.members.clear()) for each in found)

    found = {}
    with executor(workers) as pool, step("Running the paper's methods", len(rules)) as advance:
        for rule, results in zip(rules, pool.map(methods, rules), strict=True):
            found[rule.badge] = results
            advance(1)
    return found


def _blank(community: Community, seed: int, options: Mapping[str, Any]) -> CommunityResult:
    unrecorded = (*_SHARED, "timed_features", "checkpoint", "checkpoint_seconds")
    return CommunityResult(
        provenance=community.provenance,
        sizes=community.sizes(),
        span=community.span,
        seed=seed,
        asked={
            name: value
            for name, value in options.items()
            if name not in unrecorded and value != _DEFAULTS.get(name)
        },
    )
