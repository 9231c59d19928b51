"""What a manager can do with a finding, and no more than the evidence carries."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from earnest.badges.decisions.advice import Advice, Ground
from earnest.badges.designs.conferred.arrival import Arrival
from earnest.badges.designs.conferred.awards import RETURN_FIRST
from earnest.badges.designs.conferred.vote import Vote
from earnest.badges.designs.experiment.measures import REACHED
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.moments import WOKEN
from earnest.display import counted
from earnest.report.badges.outcomes import outcome_of
from earnest.report.badges.summary import counted_things, gist
from earnest.report.badges.view import BadgeView
from earnest.report.words import percent, roughly

View = TypeVar("View", bound=BadgeView)

TITLES: dict[Advice, str] = {
    "keep": "Keep",
    "change": "Change",
    "test": "Test",
    "none": "No advice",
}

_MOST_STEPS = 10  # for each advice
_COUNSEL = {
    Ground.GAIN: "That would not have happened without it.",
    Ground.LOSS: "Members would do more without it as it stands.",
    Ground.MIXED: "It helps in one way and harms in another, so weigh the figures below.",
    Ground.CHEAPER: "What members write on the way to it is cheaper than usual.",
    Ground.BOUNDED: "Do not count on it to bring members back. If that is its job, try something "
    "else. It may still do good in ways that this test cannot see.",
    Ground.UNSEEN: "Most of its awards reach members who have already left.",
    Ground.NET_UNKNOWN: "Members respond to it, but it is not shown to add anything overall.",
    Ground.OPEN: "Enough members earn it for an experiment to say more.",
    Ground.UNDER_WAY: "The experiment has not decided it.",
    Ground.AS_SURE_AS_IT_GETS: "A year’s experiment would not measure its arrival more closely.",
    Ground.RARE: "Too few members earn it for a year’s experiment to tell.",
    Ground.NOT_OFFERED: "It is not on offer, so there is nothing to decide.",
}
_BRIEF = {
    Ground.GAIN: "A gain was shown",
    Ground.LOSS: "A loss was shown",
    Ground.MIXED: "Both a gain and a loss",
    Ground.CHEAPER: "Cheaper writing",
    Ground.BOUNDED: "Brings next to nobody back",
    Ground.UNSEEN: "Comes too late",
    Ground.NET_UNKNOWN: "Net gain unknown",
    Ground.OPEN: "An experiment could tell",
    Ground.UNDER_WAY: "Experiment undecided",
    Ground.AS_SURE_AS_IT_GETS: "An experiment would add little",
    Ground.RARE: "Too rare for an experiment",
    Ground.NOT_OFFERED: "Not on offer",
}
NOBODY: dict[Advice, str] = {
    "keep": "No badge was shown to do good.",
    "change": "No badge was shown to do harm, or to do nothing.",
    "test": "No badge has both an open question and the members to answer it.",
    "none": "None.",
}
_SHARES = {
    RETURN: "come back within 30 days",
    RETURN_FIRST: "come back within 30 days of their first",
    RETENTION: "are still active later",
    WOKEN: "of the idle ones act within a week",
    REACHED: "meet its rule",
}


def by_advice(results: Iterable[View]) -> dict[Advice, list[View]]:
    """Each group with the most at stake first."""
    ordered = sorted(results, key=_stake, reverse=True)
    return {advice: [each for each in ordered if each.advice == advice] for advice in TITLES}


def to_act_on(results: Iterable[View]) -> list[View]:
    """The badges that get a next step."""
    groups = by_advice(results)
    return groups["change"][:_MOST_STEPS] + groups["test"][:_MOST_STEPS]


def _stake(result: BadgeView) -> tuple[bool, float, float]:
    """The actions that it was shown to gain or lose, and then how many members it reaches."""
    extra, shown = result.extra_actions, result.verdict == "effect"
    size = abs(extra.value) if shown and extra and extra.low * extra.high > 0 else 0.0
    return shown, size, result.holders_a_year


def counsel(result: BadgeView) -> str:
    return _COUNSEL[result.recommendation.ground]


def brief(result: BadgeView) -> str:
    return _BRIEF[result.recommendation.ground]


def why_none(results: Sequence[BadgeView]) -> str:
    rare = [each for each in results if each.recommendation.ground is Ground.RARE]
    if len(rare) < 2:
        return ""
    untested = sum(each.verdict == "untestable" for each in rare)
    who = f"Of the {len(results):,} with no advice, {len(rare):,}"
    who = f"All {len(rare):,} with no advice" if len(rare) == len(results) else who
    either = f", and {untested:,} of those cannot be tested with these data either" * bool(untested)
    return f"{who} gain too few holders for a year’s experiment{either}."


def basis(result: BadgeView) -> str:
    found = result.recommendation
    return "Measured" if found.effect or found.ground is Ground.CHEAPER else "Description"


def figure(result: BadgeView) -> str:
    """The one figure behind the advice, as a sentence."""
    ground, effect = result.recommendation.ground, result.recommendation.effect
    if ground is Ground.UNSEEN:
        late = percent(result.described("after_leaving") or 0)
        return f"{late} of its awards come after the member has left."
    if effect is None:
        return _reach(result)
    if result.verdict == "effect" and effect.low * effect.high > 0:
        cheaper = " But what they write for it is cheaper." * result.cheaper
        return _shown(result, effect) + cheaper
    if result.verdict != "effect":
        return _bound(result, effect)
    lead = "What members write for it is cheaper." if result.cheaper else gist(result)
    return f"{lead} {_bound(result, effect)}"


def _shown(result: BadgeView, effect: Effect) -> str:
    outcome, _, arm = effect.outcome.partition(":")
    way, where = "more" if effect.estimate > 0 else "fewer", f" in the arm “{arm}”" * bool(arm)
    if outcome in _SHARES:
        size, least, most = map(_in_a_hundred, _sizes(effect.interval))
        who = "members offered it" if result.method == "holdout" else "who get it"
        return f"Of 100 {who}{where}, {size} {way} {_SHARES[outcome]} (range {least} to {most})."
    if effect.outcome == ACTIONS and (extra := result.extra_actions):
        size, least, most = map(roughly, _sizes(extra))
        verb = "has added" if effect.estimate > 0 else "has cost"
        return f"It {verb} about {size} {counted_things(result)} (range {least} to {most})."
    words = outcome_of(outcome)
    return f"{words.title}{where}: {words.in_words(effect.interval)}."


def _sizes(figures: Iterable[float]) -> tuple[float, float, float]:
    value, *ends = map(abs, figures)
    return value, min(ends), max(ends)


def _bound(result: BadgeView, effect: Effect) -> str:
    """A bound is a finding."""
    extra, things = result.extra_actions, counted_things(result)
    if effect.outcome == ACTIONS and extra:
        low, high = (roughly(each, signed=True) for each in extra[1:])
        return f"Its net effect lies between {low} and {high} {things}."
    if effect.outcome not in (RETURN, RETENTION):
        unit = outcome_of(effect.outcome.partition(":")[0])
        return f"{unit.title}: from {unit.span(effect.interval)}{result.doubt(effect)}."
    most = _in_a_hundred(effect.high)
    most += " member" if most == "1" else " members"
    words = f"It {'brings back' if effect.outcome == RETURN else 'keeps'} at most {most} in 100"
    if effect.high <= 0:
        words = "It is not shown to bring anyone back"
    if result.method in (Vote.name, Arrival.name):
        if effect.outcome == RETURN and (kept := result.effect(RETENTION)):
            words += f", and keeps at most {_in_a_hundred(kept.high)}"
            words += " in 100" * (effect.high <= 0)
    elif extra and extra.high > 0:
        words += f", and has added at most {roughly(extra.high)} {things}"
    return f"{words}."


def _in_a_hundred(share: float) -> str:
    points = max(100 * share, 0.1)
    return f"{points:.{1 * (points < 10)}f}".removesuffix(".0")


def _reach(result: BadgeView) -> str:
    yearly, active = result.holders_a_year, result.described("ever_active")
    if yearly < 1.5:
        return f"It has {counted(result.holders, 'holder')}, and next to no new ones."
    idle = (
        f", and {percent(1 - active)} of holders never contribute"
        if active and active < 0.8
        else ""
    )
    return f"About {roughly(yearly)} members a year earn it{idle}."


def tally(groups: dict[Advice, list[View]]) -> str:
    """The advice in a sentence."""
    sizes = [(advice, len(some)) for advice, some in groups.items() if some and advice != "none"]
    told = [f"{advice} {size:,}" for advice, size in sizes]
    if not told:
        return "There are no grounds to keep, change or test any."
    told[0] = f"{sizes[0][0]} {counted(sizes[0][1], 'badge')}"
    return f"The advice is to {' and '.join(filter(None, [', '.join(told[:-1]), told[-1]]))}."
