"""The grounds of a verdict on a badge that members do not time, and whom it covers."""

from earnest.badges.assessment import Assessment
from earnest.badges.designs.conferred.arrival import ArrivalFinding
from earnest.badges.designs.conferred.awards import RETURN_FIRST, RETURN_REPEAT, ConferredFinding
from earnest.badges.designs.conferred.matching import QUIET
from earnest.badges.designs.conferred.vote import VoteFinding
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import clearest
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.moments import WOKEN
from earnest.report.badges.outcomes import outcome_of
from earnest.report.words import COULD_BE_CHANCE, signed

_SHARES = {
    RETURN: "the share active within 30 days",
    RETENTION: "the share still active later",
    WOKEN: "the share of idle members who act within a week",
    RETURN_FIRST: "the share active within 30 days of a first award",
    RETURN_REPEAT: "the share active within 30 days of a repeat",
}
_COUNTS = {ACTIONS: "actions", ALL_ACTIONS: "actions of all kinds"}


def of_vote(found: VoteFinding, result: Assessment) -> tuple[str, dict[str, object]]:
    against = f"Against upvotes at other scores than {found.score}, which bring no badge"
    beyond = f", and beyond what {found.beyond} does" * bool(found.beyond)
    first = (
        " The badge comes with the member's first such upvote, and cannot be told from it: "
        "the figures are for the two together."
    )
    reason = f"{against}{beyond}, {_change(found, result)}.{first * found.first_vote}"
    lead = found.lead or 0
    return f"{reason} {coverage(found)}", _notes(found) | {
        f"In the week before that vote, the share of authors who were active differed from that at "
        f"other scores by {signed(100 * lead, 1)} points. Some may have sought the vote, so all "
        "who were active are left out, and the ranges are widened for it.": lead,
        f"A hundred such votes bring {100 * found.jump:.0f} more awards within two days than votes "
        "at nearby scores, and the estimates are scaled by that.": True,
        "Authors at nearby scores get the badge sooner or later too, so this is the effect of "
        "getting it now, not of its being on offer.": True,
    }


def of_arrival(found: ArrivalFinding, result: Assessment) -> tuple[str, dict[str, object]]:
    reason = f"Against like members who did not get it that day, {_change(found, result)}."
    return f"{reason} {coverage(found)}", _notes(found) | {
        "Anything else that reached these members with the award is part of the result.": True
    }


def coverage(found: ConferredFinding) -> str:
    """Which awards the estimates speak for."""
    which = "that reached members seen before"
    if isinstance(found, VoteFinding):
        which = "on posts that had gone quiet" + ", by authors idle that week" * bool(found.lead)
    elif isinstance(found, ArrivalFinding):
        if found.action:
            action = found.action.partition(":")[0]
            which = f"that came {QUIET:.0f} days or more after the member's last “{action}”"
        elif found.anniversaries:
            which = "that came on the anniversary itself"
        which += f", at most {found.most_each} for each member" * bool(found.most_each)
    return f"This covers the {found.covered:,} of its {found.awards:,} awards {which}."


def _change(found: ConferredFinding, result: Assessment) -> str:
    if result.verdict == "no-effect":
        bound = max(max(-e.low, e.high) for e in found.effects if e.negligible)
        small = min(each.negligible for each in found.effects if each.negligible)
        return (
            f"the share who come back or stay changed by {100 * bound:.1f} points at most, where "
            f"under {100 * small:g} counts as no change"
        )
    if result.verdict != "effect":
        back = found.effects[0]
        return _told(back) + COULD_BE_CHANCE * bool(back.weight and back.low * back.high > 0)
    return _told(clearest(found.effects) or found.effects[0])


def _told(effect: Effect) -> str:
    words = outcome_of(ACTIONS if effect.outcome in _COUNTS else RETURN)
    value, low, high = map(words.figure, effect.interval)
    if effect.outcome in _COUNTS:
        return f"{_COUNTS[effect.outcome]} differed by {value} an award ({low} to {high})"
    if words.says_nothing(effect.interval):
        return f"{_SHARES[effect.outcome]} could have changed by almost anything"
    return f"{_SHARES[effect.outcome]} differed by {value} points ({low} to {high})"


def _notes(found: ConferredFinding) -> dict[str, object]:
    lesser = (WOKEN, ALL_ACTIONS, RETURN_FIRST, RETURN_REPEAT)
    return {
        f"Taken alone, {_told(each)}.": True for each in found.effects if each.outcome in lesser
    }
