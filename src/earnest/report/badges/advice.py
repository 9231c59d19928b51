"""What a manager can do with a finding, and no more than the evidence carries."""

from earnest.badges.designs.conferred.awards import ConferredFinding
from earnest.badges.designs.experiment.analysis import ExperimentFinding
from earnest.badges.outcomes import RETENTION, RETURN
from earnest.report.badges import experiment
from earnest.report.badges.summary import counted_things
from earnest.report.badges.view import BadgeView
from earnest.writing.changes import Writing

HYPOTHESES = {
    "supported": "Yes",
    "as expected, no control": "Seems so, but no control was run",
    "not beyond control": "Not shown: shuffled texts give as much",
    "no difference found": "No difference found",
    "opposite": "No: the opposite",
    "untestable": "Too few users to say",
}
DESIGNS = {
    "placebo": "Placebo thresholds",
    "launch": "Before and after the launch",
    "holdout": "Holdout experiment",
    "vote": "The same vote, with and without a badge",
    "arrival": "Like members on the same day",
    "poisson": "Poisson clustering",
    "chi2": "Chi-square test",
    "bootstrap": "Virtual badges",
    "two-phase-chi2": "Two-phase, chi-square",
    "two-phase-bootstrap": "Two-phase, virtual badges",
}

_EXPERIMENT = "Withholding it from a random group of members for a while would"


def advice(result: BadgeView, writing: Writing | None) -> str:
    words = _on_activity(result)
    if writing and writing.verdict == "cheaper":
        words += (
            " Note that what holders write on the way to it is cheaper: read some of those "
            f"{writing.kind}s, and consider counting only the well-received ones."
        )
    return words


def _on_activity(result: BadgeView) -> str:
    extra, things = result.extra_actions, counted_things(result)
    if isinstance(result.found, ExperimentFinding):
        return experiment.advice(result.found, result)
    if result.verdict == "no-effect" and isinstance(result.found, ConferredFinding):
        return (
            "Do not count on its arrival to bring members back. The hope of it may still do good "
            "in ways that this test cannot see."
        )
    if result.verdict == "no-effect":
        return (
            "Do not count on it for a last push toward the threshold. It may still do good in "
            "ways that this test cannot see."
        )
    if result.verdict != "effect":
        return f"{experiment.NO_GROUNDS} {_EXPERIMENT} say more."
    if extra is None:
        return (
            f"Members respond to it, but this method cannot say whether it adds {things} overall."
        )
    if extra.low > 0:
        return f"It brings in {things} that would not have come without it."
    if extra.high < 0:
        return f"Overall it costs more {things} than it brings in, so its rule deserves a look."
    if any(each and each.low > 0 for each in map(result.effect, (RETURN, RETENTION))):
        return f"It brings members back, though it is not shown to add {things} overall."
    if isinstance(result.found, ConferredFinding):
        return f"Members respond when it arrives, but it is not shown to add {things} overall."
    return (
        f"It changes when members act, but is not shown to add {things} overall. "
        f"{_EXPERIMENT} measure that."
    )
