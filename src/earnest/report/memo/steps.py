"""What to do next about each badge, with the commands."""

import re
import shlex
from collections import defaultdict
from typing import NamedTuple

from earnest.badges.decisions.advice import Ground
from earnest.badges.decisions.trials import Trial
from earnest.badges.designs.experiment.analysis import ExperimentFinding
from earnest.badges.designs.threshold.analysis import ThresholdFinding
from earnest.badges.designs.threshold.patterns import Pattern
from earnest.badges.findings import Cause, Refusal
from earnest.badges.planning import QUIET_DAYS
from earnest.display import listed
from earnest.report.badges.summary import noun, things_of
from earnest.report.badges.view import BadgeView
from earnest.report.record import source_words
from earnest.report.run import Run
from earnest.report.words import percent, roughly
from earnest.rules.conferred import Conferred, Score

_LATER = "LATER-EXPORT"
_STOPPING = {Pattern.STOPPED, Pattern.STAYED_AWAY, Pattern.WENT_ON}

_CHANGES = {
    Ground.CHEAPER: "Read some of what members wrote just before the award, and count only what "
    "others found useful.",
    Ground.BOUNDED: "Try it with something that asks for a next step, such as a message that "
    "names a question to answer.",
    Ground.UNSEEN: "Give it sooner, or tell the member by email when it comes.",
    Ground.LOSS: "Lower its threshold, or withdraw it.",
    Ground.MIXED: "Decide which of the two matters more to you before you change its rule.",
}
# What is missing, and for each platform where it is and the source that then has it.
_VOTES, _ACTIONS, _AWARDS, _RULES, _JOINED = "votes", "actions", "awards", "rules", "joined"
_REMEDIES = {
    "stackexchange": {
        _VOTES: "Put the dump’s `Votes.xml` and `Posts.xml` beside its other files.",
        _AWARDS: "Put the dump’s `Badges.xml` beside its other files.",
    },
    "discourse": dict.fromkeys(
        (_VOTES, _AWARDS, _JOINED),
        "A backup has all of this. Download one from Admin, Backups, and name it in place of these "
        "files.",
    ),
    "plain": {
        _VOTES: "Add `votes.csv` (`post`, `time`) and `posts.csv` (`post`, `user`, `time`).",
        _ACTIONS: "Add the rows of the action that earns it to `actions.csv` (`user`, `time`, "
        "`action`).",
        _AWARDS: "Add `awards.csv` (`user`, `badge`, `time`).",
        _RULES: "Add its rule to `badges.csv` (`badge`, `action`, `threshold`).",
        _JOINED: "Add `users.csv` (`user`, `joined`), with the members who never acted too.",
    },
}
_LACKS = {
    Cause.NO_RULE: _RULES,
    Cause.NO_THRESHOLD: _RULES,
    Cause.NO_ACTION: _ACTIONS,
    Cause.NO_AMOUNTS: _ACTIONS,
    Cause.MID_HISTORY: _JOINED,
    Cause.NO_RISK_SET: _JOINED,
}


class Step(NamedTuple):
    words: str
    commands: tuple[str, ...] = ()


def next_step(result: BadgeView, run: Run) -> Step:
    """For a badge to change or to test."""
    ground = result.recommendation.ground
    if ground is Ground.UNDER_WAY:
        return _under_way(result, run)
    change = _CHANGES.get(ground, "")
    if ground is Ground.LOSS and isinstance(result.found, ThresholdFinding):
        stops = _STOPPING & set(result.found.patterns)
        change = "Add a higher level, so that it is no finishing line." if stops else change
    if (trial := run.trials.get(result.badge)) is None:
        return Step(change or "There is too little history to size an experiment.")
    words, commands = (
        _at_award(trial, bool(change)) if trial.at_award else _offer(trial, result, run)
    )
    return Step(f"{change} {words}".strip(), commands)


def _offer(trial: Trial, result: BadgeView, run: Run) -> Step:
    words = (
        f"Hide it from half of about {roughly(trial.members)} active members and newcomers"
        f"{' who lack it' * bool(trial.action)} for {trial.weeks} weeks. "
        f"It would show if {100 * trial.change:.1f} more in 100 came back"
    )
    if trial.lift:
        things = things_of(trial.action) if trial.action else "actions of all kinds"
        things = things if noun(result.rule) == "actions" else noun(result.rule)
        words += f", or if {things} rose by {percent(trial.lift)}"
    words += f". About {roughly(trial.earners)} of them would earn it, "
    if (needed := trial.change_for_earners) < 1:
        words += f"so it would have to bring back {100 * needed:.0f} in 100 of those."
    else:
        words += "so this is a test of what it does to everyone, and not of the award."
    sizing = ["--split", "50:50", "--active-within", str(QUIET_DAYS), "--weeks", str(trial.weeks)]
    action = ["--action", trial.action] if trial.action else []
    return Step(
        words,
        (
            _command("assign", *source_words(run), *sizing, *action, "-o", "trial"),
            _command(
                "report", _LATER, "--experiment", "trial", "--badge", trial.badge, "-o", "out"
            ),
        ),
    )


def _at_award(trial: Trial, changed: bool) -> Step:
    choice = "the new form or the old" if changed else "whether to give it or hold it back"
    words = (
        f"For {trial.weeks} weeks, toss a coin for {choice} as each member earns it: about "
        f"{roughly(trial.members)} will. In `arms.csv`, note each `user`, their `arm` (`treated` "
        "or `control`) and the day that they `entered`. It would show if its arrival brought back "
        f"{100 * trial.change:.0f} more in 100."
    )
    words += " Give the new form a name of its own." * changed
    badge = "NEW-NAME" if changed else trial.badge
    sizing = "--experiment", "arms.csv", "--split", "50:50", "--weeks", str(trial.weeks)
    return Step(words, (_command("report", _LATER, "--badge", badge, *sizing, "-o", "out"),))


def _under_way(result: BadgeView, run: Run) -> Step:
    if not isinstance(result.found, ExperimentFinding):
        return Step(result.reason)
    if result.found.ended:
        sizing = _command("assign", *source_words(run), "--lift", "0.1", "-o", "trial")
        return Step("It has ended. This deals and sizes one for a smaller change:", (sizing,))
    return Step("Let it run, and repeat this report on a later export. Looking often does no harm.")


def without_withholding(run: Run) -> Step:
    """For an owner who cannot hide a badge from anyone."""
    pooled = _command("report", source_words(run)[0], "ANOTHER-SITE", "-o", "pooled")
    if run.provenance.platform == "stackexchange":
        words = "Every site of the network has the same badges, so add other sites’ dumps."
        return Step(f"{words} Together they can show what one cannot.", (pooled,))
    return Step(
        "Launch the form that you want to try as a new badge, for everyone on one day, and change "
        "nothing else that month. Put its rule in `badges.csv`, with that day as `introduced`: a "
        "report three months later compares the weeks around it with other weeks. If other "
        "communities of yours have the same badges, they can be tested together now.",
        (pooled,),
    )


def missing_data(run: Run) -> list[str]:
    """What would make more badges testable, most holders first."""
    lacking: dict[str, list[BadgeView]] = defaultdict(list)
    for result in sorted(run.badges, key=lambda each: -each.holders):
        if remedy := _remedy(result, run):
            lacking[remedy].append(result)
    return [
        f"For {listed([each.badge for each in results], 3)}: {remedy}"
        for remedy, results in lacking.items()
    ]


def _remedy(result: BadgeView, run: Run) -> str | None:
    if not isinstance(result.found, Refusal):
        return None
    lack, platform = _LACKS.get(result.found.cause), run.provenance.platform
    # A dump's reason names the files that it lacks, if any would help: most actions are in none.
    if files := re.findall(r"\w+\.xml", result.reason) * (platform == "stackexchange"):
        return f"Put the dump’s `{'` and `'.join(files)}` beside its other files."
    if result.found.cause is Cause.NO_APPROACH and isinstance(result.rule, Score | Conferred):
        lack = _AWARDS if isinstance(result.rule, Conferred) else _VOTES
        lack = None if run.sizes[lack] else lack
    return _REMEDIES.get(platform, _REMEDIES["plain"]).get(lack or "")


def planning(run: Run) -> str:
    """The command that plans the first of the thresholds worth trying."""
    if run.attrition is None or run.attrition.openings.is_empty():
        return ""
    action, threshold = run.attrition.openings.row(0)[:2]
    return _command("plan", *source_words(run), "--action", action, "--threshold", str(threshold))


def _command(*words: str) -> str:
    return shlex.join(["earnest", *words])
