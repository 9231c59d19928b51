"""The grounds of each design's verdict, and what its reader should know besides."""

from functools import singledispatch

from earnest.badges.assessment import Assessment
from earnest.badges.designs.conferred.arrival import ArrivalFinding
from earnest.badges.designs.conferred.vote import VoteFinding
from earnest.badges.designs.experiment.analysis import ExperimentFinding
from earnest.badges.designs.launch.analysis import LaunchFinding
from earnest.badges.designs.streak import StreakFinding
from earnest.badges.designs.threshold.analysis import ThresholdFinding
from earnest.badges.designs.threshold.patterns import Pattern
from earnest.badges.findings import Finding
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.effect import Estimate
from earnest.badges.outcomes import LOG_RATE, RETENTION, RETURN, SHARE_MOVED
from earnest.badges.paper.analysis import PaperFinding
from earnest.badges.paper.controls import NoPlacebo
from earnest.badges.windows.lookalikes import LookAlikes
from earnest.report.badges import conferred, experiment
from earnest.report.words import percent

_PATTERNS = {
    Pattern.SPRINT: "sped up for the badge and eased off once they had it",
    Pattern.ONLY_EARLIER: "mainly acted earlier, speeding up for the badge and then resting",
    Pattern.TOP_UP: "kept a sitting going until they had the badge",
    Pattern.KEPT_GOING: "went on to the threshold who would have stopped short",
    Pattern.LARGER: "made larger contributions as the badge came near",
    Pattern.SMALLER: "made smaller contributions as the badge came near",
    Pattern.WENT_ON: "who would have stopped short went on to the threshold and stopped there",
    Pattern.STOPPED: "stopped altogether once they had the badge",
    Pattern.STAYED_AWAY: "stayed away for a month once they had the badge",
    Pattern.CAME_BACK: "came back after the award who would not have",
    Pattern.LIFT: "became more active once they had the badge",
}
_NO_PLACEBO = {
    NoPlacebo.NOT_COUNTED: "a {kind} rule has no neighbouring count to compare with",
    NoPlacebo.SHORT_SIDE: "there are too few actions on one side of the award to place one",
    NoPlacebo.FEW_HOLDERS: "fewer than {fewest} holders have enough actions on both sides of "
    "the award",
    NoPlacebo.FEW_GO_ON: "too few holders go on for long enough after the award",
    NoPlacebo.FEW_OBSERVED: "too few people are observed on both sides of one",
    NoPlacebo.TOO_FEW_TO_FIT: "too few people reach one to carry the fit",
}

Grounds = tuple[str, dict[str, object]]
"""The reason, and notes that each hold where their value is true."""


@singledispatch
def grounds(found: Finding, result: Assessment) -> Grounds:
    """A design with no words of its own is told by its effects."""
    told = (f"{e.outcome} {e.estimate:+.2g} ({e.low:+.2g} to {e.high:+.2g})" for e in found.effects)
    return f"With the badge, against without it: {'; '.join(told)}.", {}


grounds.register(VoteFinding, conferred.of_vote)
grounds.register(ArrivalFinding, conferred.of_arrival)
grounds.register(ExperimentFinding, experiment.grounds)


@grounds.register
def _(found: ThresholdFinding, result: Assessment) -> Grounds:
    notes = _look_alikes(found.look_alikes)
    if result.verdict == "effect":
        seen = ", and some ".join(_PATTERNS[each] for each in found.patterns)
        return (
            f"Some holders {seen}, more than people do at nearby counts where nothing is awarded."
        ), notes | {
            "One holder's actions say too little to tell who was moved: use the share, not the "
            "members' probabilities.": not found.ranks_holders,
            "The features predict nothing about holders they were not fitted to, so every prospect "
            "has about the base rate.": not found.ranks_prospects,
        }
    reason = "No change at the award stands out from those at nearby counts"
    share = result.effect(SHARE_MOVED)
    if result.verdict == "no-effect" and share:
        reason += f". At most {share.high:.1%} of them can have tripled their pace or quit."
        if bounds := [max(-e.low, e.high) for e in map(result.effect, (RETURN, RETENTION)) if e]:
            reason += f" The share who come back changed by {100 * max(bounds):.1f} points at most."
    elif not found.more_would_help:
        reason += (
            ". But pace changes so much from count to count, with no badge, that an effect could "
            "hide in that, and more holders would not help."
        )
    elif not share or share.high >= 0.995:
        reason += ", but with so few even a large effect could have been missed."
    else:
        reason += (
            f", but one could have been missed: up to {percent(share.high)} of holders may have "
            "quit or tripled their pace."
        )
    return reason, notes | {
        "With no effect shown, members' probabilities carry no information.": True
    }


def _look_alikes(found: LookAlikes) -> dict[str, object]:
    counts = " and ".join(f"{wall:,}" for wall in found.walls)
    return {
        f"Far more people stop at {counts} actions than at other counts, as they do at the end of "
        "a course or at a paywall. Counts beyond that are not compared.": found.walls,
        "First sittings have a usual length that is near the threshold, and look like a sprint "
        f"for the badge. Members left out: {found.first_sittings:,}.": found.first_sittings,
        "Some accounts act like clockwork up to the threshold and stop there. Left out as "
        f"scripted: {found.scripted:,}.": found.scripted,
    }


@grounds.register
def _(found: StreakFinding, result: Assessment) -> Grounds:
    how = "ended their streak" if found.direction == "chase" else "kept their streak going"
    return (
        f"Holders {how} at the award more often than people do at other lengths of streak."
        if result.verdict == "effect"
        else "Streaks ended no more often at the award than at other lengths. People who keep up "
        "a streak for the badge and then go on anyway would not show."
    ), {"One streak cannot tell who was moved, so every member has the base rate.": True}


@grounds.register
def _(found: LaunchFinding, result: Assessment) -> Grounds:
    action, first_time = str(result.rule.action), result.rule.first_time
    if result.rule.rule_source == "catalogue" and ":" in action:
        action = f"qualifying {action.partition(':')[0]}"
    what = f"the rate of '{action}' among members who could earn it"
    if first_time:
        what = f"the rate at which members did '{action}' for the first time"
    against = ", allowing for those already past the threshold" * (
        found.controlled and not first_time
    )
    ratio, low, high = _ratio(found)
    often = "seldom show such a change" if result.verdict == "effect" else "show as much"
    siblings = ", ".join(found.siblings)
    return (
        f"In the {found.horizon:.0f} days after its launch on {found.launched:%Y-%m-%d}, {what} "
        f"was {ratio:.2f} times what the days before foretold ({low:.2f} to {high:.2f}){against}. "
        f"Other dates {often}."
    ), {
        "Anything else that changed for these members on the same day is part of the result.": True,
        f"Launched at about the same time, on the same action: {siblings}.": siblings,
        "There is no control group: too few active members were done with the badge.": not (
            found.controlled or first_time
        ),
    }


@grounds.register
def _(found: PaperFinding, result: Assessment) -> Grounds:
    check, fit, calls = found.check, found.diagnostics, f"calls {found.raw_share:.0%} of holders"
    if isinstance(check, NoPlacebo):
        why = _NO_PLACEBO[check].format(kind=result.rule.kind, fewest=FEWEST_HOLDERS)
        reason = (
            f"The data allow no placebo threshold: {why}. The method {calls} "
            "influenced, and all of those calls could be false alarms."
        )
    else:
        reason = (
            f"The method {calls} influenced, and {check.false_alarm_rate:.0%} of people at placebo "
            f"thresholds, where there is no badge. On equal {2 * check.step}-action windows it is "
            f"{check.at_award:.0%} against {check.at_placebos:.0%}, so the award "
        ) + ("stands out." if result.verdict == "effect" else "cannot be told from a false alarm.")
    lumpy, incomplete = ", ".join(fit.lumpy), found.incomplete_prospects
    return reason, {
        "EM was still climbing when it stopped, so the data barely tell the classes apart.": (
            fit.unconverged
        ),
        "The test rejected nobody, so there was no influenced class to refine.": (
            fit.rejected_nobody
        ),
        "The second phase agrees with the test no more than by chance: it has found clusters in "
        "the features that have nothing to do with the award. Try more clusters, or fewer "
        "features.": fit.unrelated_to_test,
        "No feature varies enough among the holders to cluster them, so the second phase only "
        "restates the test. Add columns to the users table or, for a dump, use the paper's "
        "features.": fit.nothing_to_cluster,
        f"Left out of the clustering, as half the holders share one value: {lumpy}.": (
            lumpy and not fit.nothing_to_cluster
        ),
        f"Prospects with an incomplete record have no probability ({incomplete:,}).": incomplete,
    }


def _ratio(found: Finding) -> Estimate:
    return next(each.interval.exp() for each in found.effects if each.outcome == LOG_RATE)
