"""The share of holders moved, and in which direction."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.badges.placebo.evidence import Evidence, Reading
from earnest.badges.placebo.mixture import DRAWS, Mixture, Way, fit_mixture
from earnest.badges.placebo.null import standardise
from earnest.badges.placebo.pace import MEASURES, RATE
from earnest.badges.result import Estimate
from earnest.badges.settings import LEVEL

_CLEARLY_BETTER = 3.0  # log Bayes factor that a less simple account must gain
_LOG_PRIOR = {"chase": 0.0, "lift": -1.5, "both": -_CLEARLY_BETTER}
_STEADY = 1.2  # the most that slow waves may add to a placebo's variance, for a long window


@dataclass(frozen=True, kw_only=True)
class Moved:
    """Posterior draws of who was moved, as fractions of the tested holders."""

    mixture: Mixture
    by_pace: Floats
    by_quitting: Floats
    ceiling: Floats
    """The share, supposing that there is some effect: this gives the upper bound."""
    p_value: float
    pace_changed: bool
    quit_more: bool

    @property
    def draws(self) -> Floats:
        return self.by_quitting + (1 - self.by_quitting) * self.by_pace

    @property
    def share(self) -> Estimate:
        value, low = np.quantile(self.draws, [0.5, 0.025])
        if not (self.pace_changed or self.quit_more):
            value, low = self.draws.mean(), 0.0
        high = max(np.quantile(self.ceiling, 0.975), value)
        return Estimate(float(value), float(low), float(high))

    @property
    def direction(self) -> Way:
        way = self.mixture.way if self.pace_changed else "chase"
        return "both" if way == "lift" and self.quit_more else way


def estimate_share(
    evidence: Evidence, fixed_window: bool, random: np.random.Generator
) -> tuple[Moved, pl.DataFrame]:
    """The share from the size of window that tells holders apart best, and from each size tried."""
    layout = evidence.layout
    longer = min(round(layout.window * (3 if _steady(evidence) else 1.5)), layout.longest)
    sizes = {layout.short_window, layout.window, longer}
    tried = {
        size: _moved(evidence, reading, random)
        for size in sorted(sizes)
        if (reading := evidence.at(size))
    }
    # Only a window that the verdict rests on can bring a change to light; others may sharpen it.
    found = [tried[reading.contrast.window] for reading in evidence.readings]
    chosen = next((moved for moved in found if moved.pace_changed), found[0])
    if chosen.pace_changed and not fixed_window:
        for moved in tried.values():
            better = moved.mixture.log_evidence > chosen.mixture.log_evidence + _CLEARLY_BETTER
            if better and moved.pace_changed:
                chosen = moved
    rows = [
        (size, len(moved.mixture.scores.awards), moved.p_value, *moved.share)
        for size, moved in tried.items()
    ]
    columns = ["window", "tested", "p_value", "share", "low", "high"]
    return chosen, pl.DataFrame(rows, schema=columns, orient="row")


def _moved(evidence: Evidence, reading: Reading, random: np.random.Generator) -> Moved:
    compared, scores, p_values = reading.contrast, reading.neutral, reading.p_values
    mean_changed = min(p_values[name] for name in MEASURES) < LEVEL
    spread_changed = p_values["spread"] < LEVEL
    pace_changed = mean_changed or spread_changed
    quit_more = evidence.quitting_p_value < LEVEL
    quitters = np.clip(evidence.quitting.excess(random, DRAWS), 0, 1)

    if mean_changed:
        means = np.array([change.mean for change in reading.changes.values()])
        sign = np.sign(reading.changes[min(MEASURES, key=p_values.__getitem__)].mean)
        scores = standardise(compared, compared.best_mix(sign * means))
        ways: list[Way] = ["chase" if sign > 0 else "lift"]
    else:
        ways = [] if pace_changed else ["chase", "lift"]
    fits = [fit_mixture(scores, way, random) for way in ways + ["both"] * spread_changed]
    mixture = max(fits, key=lambda fit: fit.log_evidence + _LOG_PRIOR[fit.way])

    # Short of a significant change, "nobody" starts as likely as all other shares together.
    real = pace_changed | (random.logistic(size=DRAWS) < mixture.log_evidence)
    by_pace = mixture.share * real
    if pace_changed or quit_more:
        ceiling = quitters * quit_more + (1 - quitters * quit_more) * by_pace
    else:
        ceiling = quitters + (1 - quitters) * max((fit.share for fit in fits), key=np.mean)
    return Moved(
        mixture=mixture,
        by_pace=by_pace,
        by_quitting=quitters * quit_more,
        ceiling=ceiling,
        p_value=min(evidence.quitting_p_value, *p_values.values()),
        pace_changed=pace_changed,
        quit_more=quit_more,
    )


def _steady(evidence: Evidence) -> bool:
    """Whether placebos vary no more than independent gaps would: a longer window is then safe."""
    placebos = evidence.contrast.placebos
    variance = np.mean(placebos.change[:, RATE] ** 2 * placebos.information)
    return bool(variance < _STEADY * evidence.drift.noise[RATE])
