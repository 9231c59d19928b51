"""Why a badge or a holder was not tested, in words."""

from earnest.badges.findings import Cause, Exclusion, Refusal
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.report.badges import experiment
from earnest.report.badges.rules import proposal_in_words
from earnest.rules import Rule
from earnest.rules.conferred import Conferred, Manual, Score
from earnest.rules.unscored import Compound, Period

_CONTROLS = "Only an experiment can test it, or a launch date within the data."
_NO_AWARDS = "Testing it takes its `awards`, and members' `actions`."
_CHECK = "Check its action and threshold."
_DISAGREE, _NO_ROOM = "awards disagree with the rule", "no room for placebos"
_OWN_DOING = "holders differed before the award"


def _launch(why: str) -> tuple[str, str]:
    return "too little data around the launch", (
        f"It was launched on {{launched:%Y-%m-%d}}, but {why}. Testing a launch takes {{fewest}} "
        "such members, active in the weeks around it, and about half a year of history."
    )


# A label that all badges with the same problem share, and a sentence about the refusal's facts.
_CAUSES = {
    Cause.NO_RULE: (
        "rule unknown",
        "Its rule is unknown. Give its action and threshold in a `badges` table or catalogue.",
    ),
    Cause.RETIRED_EARLIER: (
        "retired before the data begin",
        "It was retired on {rule.retired:%Y-%m-%d}, and the data hold no actions from before then.",
    ),
    Cause.NO_THRESHOLD: (
        "rule unknown",
        "Its rule has no threshold: add one to the `badges` table.",
    ),
    Cause.UNREACHABLE_THRESHOLD: (
        "rule unknown",
        "Its threshold, {rule.threshold:g}, is no number of actions or days that anyone could "
        "reach. If the rule adds up amounts, give it the kind `sum`.",
    ),
    Cause.NO_ACTION: (
        "action not in the data",
        "The data do not record {action}. Add who did it, and when, to `actions`.",
    ),
    Cause.NO_AMOUNTS: ("action not in the data", "A sum needs an `amount` column in `actions`."),
    Cause.NO_APPROACH: (
        "no approach",
        f"Its rule has no run-up in which a change could show. {_CONTROLS}",
    ),
    Cause.FIRST_ACTION: (
        "earned by a first action",
        f"A first action has no run-up in which a change could show. {_CONTROLS}",
    ),
    Cause.LOW_THRESHOLD: (
        "threshold too low",
        f"A threshold under 3 leaves no run-up in which a change could show. {_CONTROLS}",
    ),
    Cause.MID_HISTORY: (
        "data begin mid-history",
        "The data seem to begin in the middle of the community's history, so too few counts are "
        "known. Add `joined` or `prior_count` (0 for none) to the users table, or add the recorded "
        "awards.",
    ),
    Cause.AWARDS_OFF_RULE: (
        _DISAGREE,
        f"Only {{agreement:.0%}} of the recorded awards fall where the rule says. {_CHECK}",
    ),
    Cause.AWARDS_ELSEWHERE: (
        _DISAGREE,
        "The recorded awards come at {level:,}, and the rule says {rule.goal:,}. Check its "
        "threshold. If the rule changed, give each version a row, or analyse from that day with "
        "--since.",
    ),
    Cause.GAP: (
        "a gap in the log",
        "The log has a gap from {start:%Y-%m-%d} to {end:%Y-%m-%d}, just where the test would "
        "look, and missing rows can pass for an effect. Export those days again, if you can.",
    ),
    Cause.BATCH: (
        "a batch in the log",
        "A batch of rows bears one time on {end:%Y-%m-%d}, just where the test would look, and "
        "that can pass for an effect. If they were imported then, give them their own times.",
    ),
    Cause.FEW_UNASKED: (
        "too few holders",
        "Too few holders ({of_holders}) got it unprompted, had been seen before, and were followed "
        "for a month beside like members who did not: a test needs {fewest}.",
    ),
    Cause.NOT_FLAT: (
        _OWN_DOING,
        "Before the award, the share of holders who were active already differed from "
        "like members' by {lead:+.1f} points, so what follows cannot be put down to the badge. "
        "If they earn it by an action, give its rule. Otherwise only an experiment can test it.",
    ),
    Cause.PRESENT_AT_AWARD: (
        _OWN_DOING,
        "Holders are often active at the very time of the award, so they may earn it by something "
        "that the log leaves out. If it is given unasked, say so with the kind `conferred`.",
    ),
    Cause.FEW_OTHER_DATES: (
        _NO_ROOM,
        "Holders must also be compared with like members at other dates, which takes about five "
        "months of data before the awards, or after them.",
    ),
    Cause.FEW_QUIET_VOTES: (
        "too few holders",
        "Too few holders ({of_holders}) got it for a post that had gone quiet, where one vote can "
        "be told from the next: a test needs {fewest}.",
    ),
    Cause.NO_JUMP: (
        _DISAGREE,
        f"The vote that brings a post to {{score}} does not clearly bring the badge. {_CHECK}",
    ),
    Cause.UNBALANCED_VOTES: (
        _OWN_DOING,
        "In the week before the earning vote, the share of authors who were active already "
        "differed from that at other scores by {lead:+.1f} points. They may have sought the vote, "
        "so what follows cannot be put down to the badge.",
    ),
    Cause.FEW_PLACEBO_SCORES: (_NO_ROOM, "Too few posts have scores near the badge's."),
    Cause.AWARDS_MISSING: (
        _DISAGREE,
        f"{{missed:,}} people met the rule and got no award. {_CHECK}",
    ),
    Cause.AWARDS_IN_PAUSES: (
        _DISAGREE,
        f"Most awards come long after the holder's last action. {_CHECK}",
    ),
    Cause.TOO_FEW_HOLDERS: (
        "too few holders",
        "Too few holders ({of_holders}): a test needs {fewest}. Data from a longer time, or a "
        "lower threshold, would give more.",
    ),
    Cause.TOO_FEW_TO_CLUSTER: (
        "too few holders",
        "{clusters} Gaussian clusters on {features} features need {needed} holders, and {usable} "
        "are usable. Use fewer features or clusters, or the test alone.",
    ),
    Cause.NOTHING_AFTER: (
        "too little seen after the award",
        "Only {usable:,} holders have any action after the award. The test needs what they did "
        "next: check that the data do not stop at each award.",
    ),
    Cause.COARSE_TIMES: (
        "times carry no pace",
        "Most holders' actions about the award all have the same time. Give finer times.",
    ),
    Cause.NO_ROOM: (
        _NO_ROOM,
        "Too few people have actions clear of the award and of other badges on the same action. "
        "Data that reach further on each side of the award would make it testable.",
    ),
    Cause.FIRST_SITTINGS: (
        "first sittings end near the threshold",
        "For {lost:,} holders the first sitting goes most of the way to the threshold, or past it. "
        "First sittings of a usual length look exactly like a sprint for a badge, and more "
        f"holders would not help. {_CONTROLS}",
    ),
    Cause.SCRIPTED: (
        "holders are scripted accounts",
        "{lost:,} holders act like clockwork up to the threshold, and most of them stop there. "
        "They look scripted, and too few others hold the badge.",
    ),
    Cause.HOLDERS_ONLY: (
        _NO_ROOM,
        "It is set against shorter streaks, and the data hold only people who went on to earn the "
        "badge. Add the actions of everyone else.",
    ),
    Cause.NO_RISK_SET: (
        "no joining dates",
        "It was launched on {launched:%Y-%m-%d}, but the data do not say who could have earned it "
        "and did not, so a rush of newcomers would pass for an effect. Add `joined` to the users "
        "table, for members who never acted too.",
    ),
    Cause.LAUNCH_AT_EDGE: _launch("there is not a whole week of data on each side of it"),
    Cause.LAUNCH_FEW_HOLDERS: _launch("too few of its holders were on their way to it ({usable})"),
    Cause.LAUNCH_FEW_ACTIVE: _launch("too few of those who could earn it were active around it"),
    Cause.LAUNCH_FEW_DATES: _launch("the history holds too few other dates to compare with"),
}
_NO_APPROACH: dict[type[Rule], tuple[str, str]] = {
    Period: (
        "earned within a period",
        "A rule per period selects people for being fast, so their slowing down afterwards "
        f"proves nothing. {_CONTROLS}",
    ),
    Compound: (
        "earned by several conditions",
        f"A compound rule has no single action whose pace would show a change. {_CONTROLS}",
    ),
    Manual: ("granted by hand", _NO_AWARDS),
    Conferred: ("conferred by others", _NO_AWARDS),
    Score: ("earned by votes", "Testing it takes the `posts`, and `votes` with their dates."),
}
EXCLUSIONS = {
    Exclusion.BACKFILLED: "met the rule before the badge existed",
    Exclusion.UNOBSERVED: "awarded outside the time observed",
    Exclusion.IN_OUTAGE: "awarded during a gap or a batch in the log",
    Exclusion.OVERDUE: "awarded long after meeting the rule",
    Exclusion.STRANDED: "no recorded action shortly before the award",
    Exclusion.SHORT_RECORD: "too few recorded actions before the award",
    Exclusion.LONG_FIRST_SITTING: "first sitting came near the threshold",
    Exclusion.CLOCKWORK: "acts like a script",
    Exclusion.CENSORED: "too little seen after the award",
    Exclusion.STREAK_UNSEEN: "streak not seen from start to end",
    Exclusion.PAST_AT_LAUNCH: "passed the threshold before the launch",
    Exclusion.DONE_AT_LAUNCH: "did it before the launch",
    Exclusion.IDLE_AT_LAUNCH: "not active around the launch",
    Exclusion.NOT_TREATED: "not in the treated arm",
    Exclusion.INCOMPLETE: "incomplete record",
    Exclusion.UNCOVERED: "no award of the kind that the estimates cover",
    Exclusion.UNSAMPLED: "not in the sample",
    Exclusion.ONE_SIDED: "no time observed on one side of the award",
}


def refusal_in_words(refusal: Refusal, rule: Rule, holders: int) -> tuple[str, str]:
    """Its label and its reason. A catalogue knows best why a rule has no trace."""
    cause, usable = refusal.cause, refusal.facts.get("usable", holders)
    if cause in experiment.CAUSES:
        return experiment.refusal_in_words(refusal)
    label, sentence = _CAUSES[cause]
    if cause is Cause.NO_APPROACH:
        label, sentence = _NO_APPROACH.get(type(rule), (label, sentence))
    if rule.reason and cause in (Cause.NO_APPROACH, Cause.NO_ACTION):
        return label, rule.reason
    reason = sentence.format(
        **refusal.facts,
        rule=rule,
        fewest=FEWEST_HOLDERS,
        action=f"the action {rule.action!r}" if rule.action else "the action that earns it",
        of_holders=f"{usable:,} usable of " * (usable != holders) + f"{holders:,}",
    )
    return label, f"{reason} {proposal_in_words(refusal)}".rstrip()
