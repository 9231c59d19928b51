"""Whether to keep, change or test a badge. It follows from the intervals and the profile alone."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal

import numpy as np
from scipy.special import ndtri

from earnest.badges.assessment import Assessment
from earnest.badges.designs.conferred.awards import RETURN_FIRST
from earnest.badges.designs.experiment.measures import ALL_CAPPED, CAPPED, PROGRESS, REACHED
from earnest.badges.findings import Finding
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, LOG_RATE, RETENTION, RETURN
from earnest.badges.outcomes.moments import WOKEN

Advice = Literal["keep", "change", "test", "none"]

VALUED = (
    *(RETENTION, RETURN, ACTIONS, ALL_ACTIONS, WOKEN, RETURN_FIRST),
    *(CAPPED, ALL_CAPPED, REACHED, PROGRESS, LOG_RATE),
)
"""The outcomes of which more is better, the most telling first."""

WORTH_TESTING = 0.2
"""The change in the share who come back that a year's experiment must be able to show."""

POWER = 0.8


class Ground(StrEnum):
    GAIN = auto()
    LOSS = auto()
    MIXED = auto()
    CHEAPER = auto()
    """It moves members, and what they write for it is worse."""
    BOUNDED = auto()
    """The intervals rule out a gain that matters."""
    UNSEEN = auto()
    """Most awards come after their holder has left."""
    NET_UNKNOWN = auto()
    """It moves members, and is shown neither to gain nor to lose by that."""
    OPEN = auto()
    UNDER_WAY = auto()
    """An experiment has not decided yet, or is unsound."""
    AS_SURE_AS_IT_GETS = auto()
    """A year's experiment would give no narrower an interval."""
    RARE = auto()
    NOT_OFFERED = auto()


_ADVICE: dict[Advice, tuple[Ground, ...]] = {
    "keep": (Ground.GAIN,),
    "change": (Ground.LOSS, Ground.MIXED, Ground.CHEAPER, Ground.BOUNDED, Ground.UNSEEN),
    "test": (Ground.NET_UNKNOWN, Ground.OPEN, Ground.UNDER_WAY),
    "none": (Ground.AS_SURE_AS_IT_GETS, Ground.RARE, Ground.NOT_OFFERED),
}


@dataclass(frozen=True)
class Recommendation:
    ground: Ground
    effect: Effect | None = None
    """The one that it rests on. With none, it rests on description."""

    @property
    def advice(self) -> Advice:
        return next(advice for advice, grounds in _ADVICE.items() if self.ground in grounds)


def recommend(result: Assessment) -> Recommendation:
    effects = _valued(result)
    shown = [each for each in effects if each.low * each.high > 0 and result.verdict == "effect"]
    gains, losses = ([each for each in shown if sign * each.low > 0] for sign in (1, -1))
    back = result.effect(RETURN) or next(iter(effects), None)
    if result.rule.hypothetical or result.rule.retired:
        return Recommendation(Ground.NOT_OFFERED, next(iter(shown), back))
    if losses:
        return Recommendation(Ground.MIXED if gains else Ground.LOSS, losses[0])
    if result.cheaper:
        return Recommendation(Ground.CHEAPER, next(iter(gains), result.effect(ACTIONS)))
    if gains:
        return Recommendation(Ground.GAIN, gains[0])
    if result.verdict == "effect":
        return Recommendation(Ground.NET_UNKNOWN, result.effect(ACTIONS) or back)
    if result.verdict == "no-effect":
        return Recommendation(Ground.BOUNDED, back)
    # Without a test, the figures hold whatever else comes with the award.
    return _undecided(result, back if result.p_value is not None else None)


def _undecided(result: Assessment, back: Effect | None) -> Recommendation:
    if result.method == "holdout":
        return Recommendation(Ground.UNDER_WAY, back)
    if detectable(result.holders_a_year, usual_return(result)) > WORTH_TESTING:
        return Recommendation(Ground.RARE, back)
    if (result.described("after_leaving") or 0) > 0.5:
        return Recommendation(Ground.UNSEEN)
    # Of an award that nobody works toward, an experiment too would measure only the arrival.
    if back and result.rule.unchosen and back.outcome == RETURN:
        margin = detectable(result.holders_a_year, usual_return(result), power=0.5)
        if (back.high - back.low) / 2 < margin:
            return Recommendation(Ground.AS_SURE_AS_IT_GETS, back)
    return Recommendation(Ground.OPEN, back)


def _valued(result: Assessment) -> list[Effect]:
    """Those of single arms too, which are named after a colon."""
    effects = result.found.effects if isinstance(result.found, Finding) else ()
    ranks = {each: each.outcome.partition(":")[0] for each in effects}
    valued = (each for each in effects if ranks[each] in VALUED)
    return sorted(valued, key=lambda each: VALUED.index(ranks[each]))


def usual_return(result: Assessment) -> float:
    """The share of holders who come back anyway, as nearly as is known."""
    back = result.effect(RETURN)
    return (back.baseline if back else result.described("still_active")) or 0.5


def detectable(people: float, baseline: float, power: float = POWER) -> float:
    """The rise in a share that an even split of so many people would show, by Cohen's h."""
    # A reading at the planned end has half of the level, and return a quarter of that.
    size = 2 * (ndtri(1 - LEVEL / 16) + ndtri(power)) / max(people, 1e-9) ** 0.5
    share = min(max(baseline, 0.0), 0.5)  # a half is the hardest case
    return float(np.sin(min(np.arcsin(share**0.5) + size / 2, np.pi / 2)) ** 2 - share)
