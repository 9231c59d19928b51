"""The score at which awards come, if there is one.

A record may lack actions but does not invent them, so an award can come early while nobody can
pass the threshold without one. The threshold is therefore where the hazard of the award jumps to
one, which need not be where most awards are.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from earnest.arrays import Floats, Ints
from earnest.badges.events.assignment import TOLERANCE
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.rules.evidence import Evidence

FEWEST_FITTING = 10
"""Fewer could not beat `_CHANCE`, even with none against."""
ODDS = 9
"""Of the award, on meeting the rule."""

_CHANCE = 0.001
_SHARPNESS = 4  # how many times as many members stand on one side of an edge as on the other


@dataclass(frozen=True, kw_only=True)
class Standings:
    """Each member's best score at three moments. Holders are in the order of their awards."""

    opened: Floats
    """When the badge was first awarded. What was met by then says nothing of the rule."""
    waited: Floats
    """The longest delay before their award, or before the last of all if they have none."""
    reached: Floats
    """At their award; NaN if they have none."""

    def fitting(self, levels: Floats) -> Ints:
        return _spanning(np.maximum(self.opened, self.waited), self.reached, levels)

    def missed(self, levels: Floats) -> Ints:
        return _spanning(self.opened, self.waited, levels)

    def best_level(self) -> float | None:
        """Where fitting awards most outweigh misses, if they do anywhere."""
        levels = np.unique(self.reached[self.reached > 0])
        fitting = self.fitting(levels)
        support = np.where(fitting >= FEWEST_FITTING, fitting - ODDS * self.missed(levels), -1)
        return float(levels[support.argmax()]) if (support >= 0).any() else None


def threshold_of(standings: Standings, step: float, delay: float) -> tuple[float, Evidence] | None:
    """The threshold that the standings bear out. `step` is what one action usually scores."""
    if (level := standings.best_level()) is None:
        return None
    open_to = standings.opened < level
    waited, reached = standings.waited[open_to], standings.reached[open_to]
    stalled, overstayed = _either_side(waited, level, step)
    undershot, landed = _either_side(reached, level, step)
    # Members who all act alike reach some level or other shortly before any anniversary. Only a
    # rule makes one action matter: waiting ends there, or awards begin there. Where few members
    # stand at any one score, it takes the two together to tell.
    edges = (stalled, overstayed), (landed, undershot), (stalled + landed, overstayed + undershot)
    if not any(_is_edge(*each) for each in edges):
        return None
    # Early awards are put down to deleted actions, but a record lacks only so many. If it seems to
    # lack more, there are other ways to the badge, or the threshold has been lowered of late.
    lacking = 1 - np.minimum(reached[~np.isnan(reached)] / level, 1)
    if max(lacking.mean(), lacking[-FEWEST_HOLDERS:].mean()) > TOLERANCE:
        return None
    evidence = Evidence(
        delay=delay,
        fitting=int(standings.fitting(np.array([level]))[0]),
        early=int(np.sum(reached < level)),
        missed=int(np.sum(waited >= level)),
        stalled=stalled,
    )
    return _roundest(waited[waited < level].max(initial=level - step), level), evidence


def _spanning(low: Floats, high: Floats, levels: Floats) -> Ints:
    """How many of the intervals (low, high] hold each level."""
    kept = low < high
    return np.searchsorted(np.sort(low[kept]), levels) - np.searchsorted(
        np.sort(high[kept]), levels
    )


def _either_side(scores: Floats, level: float, step: float) -> tuple[int, int]:
    """How many scores lie within a step below the level, and how many within a step from it."""
    below, above = np.diff([np.sum(scores < level + side * step) for side in (-1, 0, 1)])
    return int(below), int(above)


def _is_edge(many: int, few: int) -> bool:
    return many >= _SHARPNESS * few and bool(bdtrc(many - 1, many + few, 0.5) < _CHANCE)


def _roundest(above: float, most: float) -> float:
    """Of the thresholds that the data cannot tell apart, the one that a person would choose."""
    powers = range(int(np.log10(most)) + 1, -10, -1)
    units = (digit * 10.0**power for power in powers for digit in (1, 0.5))
    rounded = (round(most // unit * unit, 9) for unit in units)
    return float(next((each for each in rounded if each > max(above, 0)), most))
