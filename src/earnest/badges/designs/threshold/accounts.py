"""An effect over the two accounts of the waits, in one community or in many.

In a small community noise often passes for a lasting step, and a step of either sign counts as a
gain. So pooling takes each account by itself, and weighs the two on the pooled evidence.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from scipy.special import chdtri

from earnest.badges.designs.threshold.timing import Timing, chance_of_lasting
from earnest.badges.inference import LEVEL
from earnest.badges.inference.averaging import Bounds, average
from earnest.badges.inference.effect import Effect, Recipe


def averaged(
    outcome: str,
    timing: Timing,
    accounts: Sequence[Bounds],
    lasting: Callable[[int], tuple[Bounds, float]] | None = None,
    **more: Any,
) -> Effect:
    """`accounts` are the bounds if the change of pace passes, and if it lasts. Where the second
    depends on the way that the step goes, `lasting` gives it for either, with what a step of
    one in log pace can add at most."""
    ways = (lasting(way) if lasting else (accounts[1], 0.0) for way in (1, -1))
    alone = [
        average(outcome, [1], [each], placebos=each.calibration, baseline=reach, **more)
        for each, reach in ((accounts[0], 0.0), *ways)
    ]
    evidence = [
        Effect.wald(outcome, *each[:3], placebos=each.placebos, **more)
        for each in timing.terms.evidence
    ]
    recipe = Recipe((*alone, *evidence), _of_pooled)
    return average(outcome, timing.chances, accounts, recipe=recipe, **more)


def paces_among(effects: Sequence[Effect]) -> list[Effect]:
    return [each for each in effects if each.outcome.endswith(("_rhythm", "_sittings"))]


def _of_pooled(parts: Sequence[Effect], beside: Sequence[Effect]) -> Effect:
    """The tests of pace are keener than the waits, and may show that something did change."""
    passing, hurry, lift, *evidence = (each.as_wide_as_its_interval() for each in parts)
    paces = ((each.estimate / each.std_error) ** 2 for each in paces_among(beside))
    against = max(max(paces, default=0.0) - float(chdtri(1, LEVEL)), 0.0)
    scores = [each.estimate / each.std_error for each in evidence]
    chance = chance_of_lasting(scores, passing.people, against)
    way, part = (1, hurry) if scores[-1] > 0 else (-1, lift)
    lasting = Bounds.about(part)
    # The waits understate a step that is uneven over people, and pace measures the same step.
    steps = (way * each.estimate for each in beside if each.outcome == "pace_rhythm")
    if part.baseline and (step := max(steps, default=0.0)) > 0:
        lasting = replace(lasting, most=max(lasting.most, part.baseline * step))
    accounts = Bounds.about(passing), lasting
    return average(passing.outcome, [1 - chance, chance], accounts, people=passing.people)
