"""A badge's result as one row of figures, and in words that need no statistics."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import polars as pl

from earnest.badges.designs.conferred.awards import ConferredFinding
from earnest.badges.designs.experiment.analysis import IF_AWARDED, ExperimentFinding
from earnest.badges.designs.streak import StreakFinding
from earnest.badges.designs.threshold.analysis import ThresholdFinding
from earnest.badges.designs.threshold.patterns import Pattern
from earnest.badges.inference.effect import Effect, Estimate
from earnest.badges.outcomes import RETENTION, RETURN
from earnest.display import counted, shortened
from earnest.report.badges import experiment
from earnest.report.badges.outcomes import ANY_CHANGE, outcome_of
from earnest.report.badges.rules import inference_in_words
from earnest.report.badges.view import BadgeView
from earnest.report.words import percent, roughly
from earnest.rules import Rule
from earnest.rules.conferred import Score
from earnest.rules.count import First
from earnest.rules.repeating import Repeating
from earnest.rules.streak import Streak
from earnest.rules.sum import Sum

_ESTIMATES = ("share", "extra_actions", "rate_ratio", "extra_quitting")
_OF_RULE = ("kind", "action", "threshold", "introduced", "retired", "rule_source")
_ENDS = ("", "_low", "_high")


def _with_range(name: str) -> dict[str, pl.DataType]:
    return {name + end: pl.Float64() for end in _ENDS}


SUMMARY = pl.Schema(
    {
        **dict.fromkeys(("badge", "method", "verdict", "reason"), pl.String()),
        **dict.fromkeys(("holders", "tested"), pl.Int64()),
        **_with_range("share"),
        **dict.fromkeys(("p_value", "q_value"), pl.Float64()),
        "direction": pl.String(),
        **_with_range("extra_actions"),
        "horizon": pl.Float64(),
        "share_is_lower_bound": pl.Boolean(),
        "detectable_share": pl.Float64(),
        **_with_range("rate_ratio"),
        **_with_range("extra_quitting"),
        **dict.fromkeys(("raw_share", "false_alarm_rate", "agreement"), pl.Float64()),
        "window": pl.Int64(),
        **dict.fromkeys(("cause", "kind", "action"), pl.String()),
        "threshold": pl.Float64(),
        **dict.fromkeys(("introduced", "retired"), pl.Datetime("us", "UTC")),
        **dict.fromkeys(("rule_source", "advice"), pl.String()),
    }
)

VERDICTS = {
    "effect": "Changed behaviour",
    "no-effect": "No change around the award",
    "inconclusive": "Cannot tell",
    "untestable": "Cannot be tested",
}
CAUTION = (
    "No change around the award is not, alone, a reason to drop a badge: it may still welcome "
    "newcomers, show what is valued, or matter long before anyone is close to it."
)

_DIRECTIONS = {
    "chase": "Members hurry to earn it, then ease off.",
    "lift": "Members do more once they have it.",
    "both": "Some hurry to earn it; others do more afterwards.",
    "rise": "Members did more with the badge on offer.",
    "fall": "Members did less with the badge on offer.",
}
_GISTS = {
    Pattern.SPRINT: _DIRECTIONS["chase"],
    Pattern.ONLY_EARLIER: "Members act earlier for it, then rest.",
    Pattern.TOP_UP: "Members add a few actions to their last sitting for it.",
    Pattern.KEPT_GOING: "Members who would have stopped short go on to it.",
    Pattern.LARGER: "Members make larger contributions for it.",
    Pattern.SMALLER: "Members make smaller contributions as it nears.",
    Pattern.WENT_ON: "Members who would have stopped short go on to it, then stop.",
    Pattern.STOPPED: "Members stop once they have it.",
    Pattern.STAYED_AWAY: "Members take a break once they have it.",
    Pattern.CAME_BACK: "More members come back once they have it.",
    Pattern.LIFT: _DIRECTIONS["lift"],
}
_NOUNS = {"reply": "replies", "tag-wiki-edit": "tag wiki edits"} | {
    action: f"{action}s"
    for action in ("answer", "comment", "edit", "like", "post", "question", "topic", "vote")
}


class Answer(NamedTuple):
    """An answer in a few words, and what it means, with its range."""

    answer: str
    meaning: str


def summary_table(results: Iterable[BadgeView]) -> pl.DataFrame:
    """`badges.csv`: a row for each result."""
    return pl.DataFrame([_row(result) for result in results], schema=SUMMARY, orient="row")


def _row(result: BadgeView) -> list[Any]:
    values = {name: getattr(result.rule, name) for name in _OF_RULE}
    for name in _ESTIMATES:
        values |= zip(_with_range(name), getattr(result, name) or [None] * len(_ENDS), strict=True)
    return [values[name] if name in values else getattr(result, name) for name in SUMMARY]


def sentences(result: BadgeView) -> str:
    """The verdict, its grounds, and what the badge moved and bought."""
    lines = [
        f"{shortened(result.badge, 80)}: {VERDICTS[result.verdict].lower()} ({result.verdict})"
    ]
    details = [result.reason]
    if result.verdict != "untestable":
        details += [f"{k}: {v.answer.lower()} ({v.meaning})." for k, v in figures(result).items()]
        details.append(result.rule.caveat or "")
    details += [
        f"By the {other.method} design: {VERDICTS[other.verdict].lower()}. {other.reason}"
        for other in result.beside
    ]
    return "\n  ".join(filter(None, [*lines, *details, inference_in_words(result.rule)]))


def figures(result: BadgeView) -> dict[str, Answer]:
    """By title, each that the design can give."""
    found = {"Moved": moved(result), "Bought": bought(result), **kept(result)}
    return {title: answer for title, answer in found.items() if answer}


def gist(result: BadgeView) -> str:
    """What members do for a badge that has an effect, in a line."""
    if isinstance(result.found, ExperimentFinding):
        return experiment.gist(result.found, result)
    if isinstance(result.found, ConferredFinding):
        return f"Members do {'more' if result.direction == 'rise' else 'less'} once it arrives."
    if isinstance(result.found, StreakFinding) and result.direction == "chase":
        return "Members keep a streak up for it, then let it end."
    if isinstance(result.found, ThresholdFinding) and result.direction != "both":
        return _GISTS[result.found.patterns[0]]
    return _DIRECTIONS.get(result.direction or "", "Members change their pace at the award.")


def of_people(result: BadgeView) -> BadgeView:
    """The design that counts people: one beside the verdict, if that compares only totals."""
    agreeing = (each for each in (result, *result.beside) if each.verdict == result.verdict)
    return next((each for each in agreeing if each.share), result)


def of_holders(result: BadgeView) -> str:
    """Which of the holders the test is about, where it is about holders."""
    if isinstance(found := result.found, ExperimentFinding):
        some = f"of whom {found.awarded:,} were offered it and got it in the experiment’s days"
        return some * (found.awarded != result.holders)
    if result.method == "launch":
        return ""
    some = f"of whom {result.tested:,} could be tested"
    return "all tested" if result.tested == result.holders else some


def moved(result: BadgeView) -> Answer | None:
    """How many people the badge moved, if the design can count them."""
    result = of_people(result)
    share, tested = result.share, result.tested * result.stride
    if share is None:
        return None
    value, low, high = (_part_of(part, tested) for part in share)
    of = f"of the {counted(tested, 'holder')} tested"
    if result.stride > 1:
        of = f"of about {roughly(tested)} holders, from a sample of {result.tested:,}"
    if result.verdict != "effect":
        if share.high >= 0.995 or high == f"{tested:,}":
            return Answer("None shown", f"any number {of} is possible")
        # A slighter change in more people, or a change in who comes back, is not ruled out.
        how = " quit or tripled their pace" * isinstance(result.found, ThresholdFinding)
        return Answer("None shown", f"from 0 to {high} {of}: up to {percent(share.high)}{how}")
    if result.share_is_lower_bound:
        return Answer(
            f"At least {_as_people(low)}" if low != "0" else "Some people",
            f"best guess {value}, or {percent(share.value)} {of}; slight changes go uncounted",
        )
    return Answer(
        f"About {_as_people(value)}", f"range {low} to {high}; {percent(share.value)} {of}"
    )


def bought(result: BadgeView) -> Answer | None:
    """How many actions the badge added, net, if the design can count them."""
    extra, things = result.extra_actions, counted_things(result)
    if extra is None:
        return None
    bounds = f"range {_range(extra)}" + f" {things}" * (result.verdict != "effect")
    if result.horizon is not None:
        days = counted(round(result.horizon), "day")
        bounds += {"launch": f", in the {days} after its launch", "holdout": f", over {days}"}.get(
            result.method, f", up to {days} after the award"
        )
    if isinstance(result.found, ConferredFinding):
        scaled = "scaled up " * (result.stride > 1)
        bounds += f", {scaled}from the {counted(result.found.covered, 'award')} tested"
    if result.verdict != "effect":
        return Answer("None shown", bounds)
    if extra.low <= 0 <= extra.high:
        return Answer("No clear net gain", f"best guess {_signed(extra.value)} {things}; {bounds}")
    way = "extra" if extra.value > 0 else "fewer"
    return Answer(f"About {roughly(abs(extra.value))} {way} {things}", bounds)


def kept(result: BadgeView) -> dict[str, Answer]:
    """By title, what the badge did to `return` and `retention`, if the design can say."""
    answers = {}
    titles = {RETURN: "Back within 30 days", RETENTION: "Still active later"}
    if isinstance(found := result.found, ExperimentFinding) and found.awarded < found.treated:
        titles |= {IF_AWARDED[name]: f"{titles[name]}, of those who got it" for name in titles}
    for outcome, title in titles.items():
        if (effect := result.effect(outcome)) and (effect.baseline or effect.estimate):
            answers[title] = _of_share(result, effect)
    return answers


def _of_share(result: BadgeView, effect: Effect) -> Answer:
    words, without = outcome_of(RETURN), effect.baseline or 0
    if words.says_nothing(effect.interval):
        return Answer("Cannot tell", ANY_CHANGE)
    # Both levels are uncertain, so the range is not to be added to either.
    shares = (percent(min(max(each, 0), 1)) for each in (without + effect.estimate, without))
    meaning = "range {}{}; best guess {} with it, {} without".format(
        words.span(effect.interval), result.doubt(effect), *shares
    )
    if result.verdict == "effect" and effect.low * effect.high > 0:
        return Answer(words.figure(effect.estimate) + words.unit, meaning)
    return Answer("No clear change", meaning)


def noun(rule: Rule) -> str:
    """What the rule counts, in the plural."""
    action, narrowed, _ = (rule.action or "").partition(":")
    if narrowed and rule.rule_source == "catalogue":
        return f"qualifying {_NOUNS.get(action, 'actions')}"
    return _NOUNS.get(rule.action or "", "actions")


def things_of(action: str) -> str:
    """Any kind of action in the plural, by its name if it has no noun."""
    return _NOUNS.get(action) or "actions" + f" of the kind “{action}”" * (action != "action")


def counted_things(result: BadgeView) -> str:
    """What its extra actions are. Of an award for a post, they are all posts of that kind."""
    words = noun(result.rule)
    return (
        words.removeprefix("qualifying ") if isinstance(result.found, ConferredFinding) else words
    )


def rule_in_words(rule: Rule) -> str:
    """What earns the badge; empty if that is unknown."""
    if rule.description or rule.action is None or rule.threshold is None:
        return (rule.description or "").removesuffix(".")
    things, level = noun(rule), f"{rule.threshold:,.10g}"
    things = things_of(rule.action) if things == "actions" else things
    words = {
        Repeating: f"Every {level} {things}",
        Streak: f"{level} days in a row with {things}",
        Sum: f"A total of {level} from {things}",
        Score: f"A score of {level} for one of a member’s {things}",
        First: f"The first of a member’s {things}",
    }.get(type(rule), f"{level} {things}")
    words += ", as inferred from the awards" * (rule.evidence is not None)
    return f"{words}, with or without a badge" if rule.hypothetical else words


def _range(estimate: Estimate) -> str:
    return f"{_signed(estimate.low)} to {_signed(estimate.high)}"


def _signed(value: float) -> str:
    return roughly(value, signed=True)


def _as_people(count: str) -> str:
    return "1 person" if count == "1" else f"{count} people"


def _part_of(share: float, tested: int) -> str:
    """Rounding must not make more people than there are."""
    return f"{tested:,}" if float(f"{share * tested:.2g}") > tested else roughly(share * tested)
