"""Which kinds of behaviour the tests that pass add up to."""

from enum import StrEnum, auto

from scipy.special import ndtri

from earnest.badges.designs.threshold.amounts import LARGE_ACTIONS
from earnest.badges.designs.threshold.counts import BUNCHING, SITTING_ENDS, WEEK_OFF
from earnest.badges.designs.threshold.evidence import Evidence
from earnest.badges.designs.threshold.share import Moved
from earnest.badges.inference import LEVEL
from earnest.badges.inference.bunching import Excess
from earnest.badges.outcomes import RETURN, STOPPING


class Pattern(StrEnum):
    SPRINT = auto()
    ONLY_EARLIER = auto()
    """A sprint whose lead is mostly given back."""
    TOP_UP = auto()
    KEPT_GOING = auto()
    LARGER = auto()
    SMALLER = auto()
    WENT_ON = auto()
    """To the threshold, where they then stop."""
    STOPPED = auto()
    STAYED_AWAY = auto()
    CAME_BACK = auto()
    LIFT = auto()


def patterns(evidence: Evidence, moved: Moved) -> tuple[Pattern, ...]:
    shows, timing, counts = evidence.shows, evidence.payoff.timing, evidence.payoff.counts
    way = moved.mixture.way if moved.pace_changed else None
    bunched, topped_up = shows(BUNCHING) > 0, shows(SITTING_ENDS) < 0
    stopped = shows(STOPPING) > 0 or (bunched and _leans(counts.stopping) > 0)
    went_on = stopped and _leans(counts.went_on) < 0
    sprint = way in ("chase", "both") or (shows(WEEK_OFF) < 0 and not went_on)
    approach, aftermath = timing.passing
    repaid = _leans(aftermath) > 0 and aftermath.estimate > -approach.estimate / 2
    earlier = sprint and repaid and timing.chances[0] > timing.chances[1]
    seen = {
        Pattern.SPRINT: sprint and not earlier,
        Pattern.ONLY_EARLIER: earlier,
        Pattern.TOP_UP: topped_up,
        Pattern.KEPT_GOING: bunched and not (stopped or sprint or topped_up),
        Pattern.LARGER: shows(LARGE_ACTIONS) > 0,
        Pattern.SMALLER: shows(LARGE_ACTIONS) < 0,
        Pattern.WENT_ON: went_on,
        Pattern.STOPPED: stopped and not went_on,
        Pattern.STAYED_AWAY: shows(RETURN) < 0 and not stopped,
        Pattern.CAME_BACK: shows(STOPPING) < 0 or shows(RETURN) > 0,
        Pattern.LIFT: way in ("lift", "both"),
    }
    return tuple(pattern for pattern, holds in seen.items() if holds)


def _leans(found: Excess | None) -> int:
    """Its sign, by a one-sided test. That will do to say what kind a shown effect is."""
    if found is None or abs(found.estimate) <= -ndtri(LEVEL) * found.error:
        return 0
    return 1 if found.estimate > 0 else -1
