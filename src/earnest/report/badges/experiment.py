"""An experiment's read-out and its health, in words."""

import polars as pl

from earnest.badges.assessment import Assessment
from earnest.badges.designs.experiment.analysis import IF_AWARDED, ExperimentFinding
from earnest.badges.designs.experiment.measures import ALL_CAPPED, CAPPED, PROGRESS, REACHED
from earnest.badges.findings import Cause, Refusal
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS, LOG_RATE, RETENTION, RETURN
from earnest.display import counted, listed, quoted
from earnest.report.badges.outcomes import outcome_of
from earnest.report.words import roughly

_UNEVEN, _NOT_RANDOM = "uneven arms", "arms not random"
CAUSES = {
    Cause.SMALL_EXPERIMENT: (
        "too small an experiment",
        "Its arms have {sizes} members, of whom {active:,} have acted since they entered. An "
        "experiment needs {fewest} in each arm, and as many who act.",
    ),
    Cause.HOLDOUT_AWARDED: (
        "the holdout got it too",
        "The group that was held out was denied it at first, but has had it since. Say when "
        "the experiment ended, with --weeks or --until.",
    ),
    Cause.SPLIT_MISMATCH: (
        _UNEVEN,
        "The arms are uneven: {arms}, which a split of {split} does not give by chance (a "
        "sample-ratio mismatch). {loss}",
    ),
    Cause.UNUSUAL_SPLIT: (
        _UNEVEN,
        "The arms are uneven: {arms}, which no usual split explains. Give the one that was "
        "intended, as in --split 50:50. If it was {nearest}, this is a sample-ratio mismatch. "
        "{loss}",
    ),
    Cause.SPLIT_OF_OTHER_ARMS: (
        _UNEVEN,
        "The split {split} does not have one part for each arm: {arms}. Check --split, and that no "
        "arm is missing from the users table or spelled in two ways.",
    ),
    Cause.UNBALANCED_ARMS: (
        _NOT_RANDOM,
        "The arms differed in their activity before the badge could act, so they were not dealt "
        "at random, or one has lost members. `earnest assign` deals them by lot.",
    ),
    Cause.UNEVEN_ENTRY: (
        _NOT_RANDOM,
        "The arms entered at different times, so they were not dealt at random, or the split "
        "changed on the way. If it did, read out each stretch alone, as with --segment "
        "'entered>=DATE'.",
    ),
    Cause.UNEVEN_OBSERVATION: (
        "arms observed unequally",
        "By `start` and `end` in the users table, one arm was observed for longer than another, "
        "which would pass for an effect. If `end` is only when a member left, leave it out.",
    ),
}
# For each test: what a rise and a fall mean, and the figures.
_MORE = ("Members did more", "Members did less")
_TESTS = {
    RETURN: (
        ("More members came back", "Fewer members came back"),
        "{treated:.1%} were active within {last:.0f} days, against {holdout:.1%}",
    ),
    RETENTION: (
        ("More members stayed", "Fewer members stayed"),
        "{treated:.1%} were active on days {first:.0f} to {last:.0f}, against {holdout:.1%}",
    ),
    CAPPED: (
        _MORE,
        "the mean was {treated:.3g} actions, against {holdout:.3g}, with the largest counts capped",
    ),
    ALL_CAPPED: (
        _MORE,
        "the mean was {treated:.3g} actions of all kinds, against {holdout:.3g}, with the largest "
        "counts capped",
    ),
    PROGRESS: (
        _MORE,
        "the mean step toward the threshold was {treated:.3g} actions, against {holdout:.3g}",
    ),
    REACHED: (
        ("More members met its rule", "Fewer members met its rule"),
        "{treated:.1%} reached the threshold, against {holdout:.1%}",
    ),
}


def refusal_in_words(refusal: Refusal) -> tuple[str, str]:
    label, sentence = CAUSES[refusal.cause]
    facts = dict(refusal.facts)
    if "sizes" in facts:
        facts["sizes"] = _joined([f"{size:,}" for size in facts["sizes"]])
    if "arms" in facts:
        facts["arms"] = _joined(
            [f"{size:,} in {quoted(arm)}" for arm, size in facts["arms"].items()]
        )
        facts["split"] = _split(facts["split"] or ())
    if "short" in facts:
        facts |= {"nearest": _split(facts["shares"]), "loss": _loss(refusal)}
    return label, sentence.format(**facts, fewest=FEWEST_HOLDERS)


def _loss(refusal: Refusal) -> str:
    facts = refusal.facts
    words = f"About {roughly(facts['missing'])} members are missing from {quoted(facts['short'])}"
    if facts["week"]:
        words += f", above all of those who entered in the week from {facts['week']:%Y-%m-%d}"
    elif facts["light"]:
        words += ", and they are light users: the busier members do fit the split"
    return f"{words}. Such a loss passes for an effect. Export everyone who was dealt an arm."


def grounds(found: ExperimentFinding, result: Assessment) -> tuple[str, dict[str, object]]:
    reason = (
        f"Over {counted(round(found.days), 'day')}, {found.treated:,} members were offered it, of "
        f"whom {found.awarded:,} got it, and {found.held_out:,} were held out. "
    )
    if shown := _shown(found, result):
        told: dict[str, list[str]] = {}
        for effect in shown[:3]:
            arm = effect.outcome.partition(":")[2]
            where = f"In the arm {quoted(arm)}" if arm else "With it on offer"
            told.setdefault(where, []).append(_figures(found, effect))
        reason += " ".join(f"{where}, {'; '.join(figures)}." for where, figures in told.items())
        reason += " That is more of a difference than chance explains."
    elif result.verdict == "no-effect":
        reason += _bounds(found)
    else:
        reason += "Chance alone often sets groups as far apart."
    if rate := result.effect(LOG_RATE):
        reason += " Those offered it did {:.2f} times as much each ({:.2f} to {:.2f}).".format(
            *rate.interval.exp()
        )
    return reason + _by_action(found) * bool(shown), _notes(found, result)


def _shown(found: ExperimentFinding, result: Assessment) -> list[Effect]:
    """The tests behind a verdict of `effect`, the clearest first."""
    levels = {each: (each.p_value or 0) / each.weight for each in found.effects if each.weight}
    shown = [each for each in levels if levels[each] < LEVEL and result.verdict == "effect"]
    return sorted(shown, key=levels.__getitem__)


def _figures(found: ExperimentFinding, effect: Effect) -> str:
    outcome = effect.outcome.partition(":")[0]
    (first, last), holdout = found.covered.get(outcome, (0, 0)), effect.baseline or 0.0
    return _TESTS[outcome][1].format(
        treated=holdout + effect.estimate, holdout=holdout, first=first, last=last
    )


def _bounds(found: ExperimentFinding) -> str:
    largest = {each: max(-each.low, each.high) for each in found.effects if each.negligible}
    counts = [each for each in largest if each.outcome.startswith(CAPPED)]
    points = max(largest[each] for each in largest if each not in counts)
    share = max(largest[each] / (each.baseline or 1) for each in counts)
    return (
        f"Offering it changed return and retention by {100 * points:.1f} points at most, and "
        f"actions by {share:.1%}."
    )


def _by_action(found: ExperimentFinding) -> str:
    table = found.details["by_action"]
    if table.is_empty():
        return ""
    moved = table.filter(pl.col("low") * pl.col("high") > 0, outcome=RETURN).head(3)
    told = [
        f"{row['treated']:.1%} did {quoted(row['action'])}, against {row['holdout']:.1%}"
        for row in moved.to_dicts()
    ]
    return f" Taking each action alone, in the same days as return: {'; '.join(told)}." * bool(told)


def _notes(found: ExperimentFinding, result: Assessment) -> dict[str, object]:
    notes: dict[str, object] = {
        "The ranges and the verdict hold however often the experiment is read.": True,
        "It has come to its planned end, and nothing later is counted.": found.ended,
    }
    for name in found.unfinished:
        words = f"It is too early to measure {name}."
        if days := found.covered.get(name):
            words = (
                f"So far, {name} covers only days {days[0]:.0f} to {days[1]:.0f} after entering."
            )
        measured = result.effect(name)
        notes[words] = not measured or measured.baseline or measured.estimate
    if award := result.effect(IF_AWARDED[ACTIONS]):
        notes[
            f"For each member who got it, the extra actions are "
            f"{outcome_of(ACTIONS).in_words(award.interval)}. Figures for those who got it suppose "
            "that the offer did nothing to the others, and are too large if some tried for it and "
            "fell short."
        ] = True
    own = listed(found.details["ignored"]["action"])
    return notes | {
        f"Left out, as the holdout group next to never does them: {own}.": own,
        f"No split was given. The arms fit {_split(found.guessed_split or ())}; if another was "
        "intended, say so with --split.": found.guessed_split,
        f"Arms left out, as they did not get it either: {found.other_arms}.": found.other_arms,
        "Whatever else the holdout group was denied is part of the result.": True,
        f"{found.crossovers:,} of the holdout group got the badge anyway. They stay in that group, "
        "which can only shrink the estimate.": found.crossovers,
    }


def gist(found: ExperimentFinding, result: Assessment) -> str:
    shown = _shown(found, result)
    rise, fall = _TESTS[shown[0].outcome.partition(":")[0]][0]
    return f"{rise if shown[0].estimate > 0 else fall} with the badge on offer."


def _split(parts: tuple[float, ...]) -> str:
    return ":".join(f"{100 * part / sum(parts):.3g}" for part in parts)


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
