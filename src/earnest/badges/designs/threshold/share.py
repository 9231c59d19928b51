"""The share of holders moved, and in which direction."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit, logit

from earnest.arrays import Floats
from earnest.badges.designs.threshold.contrast import DOUBLING, TRIPLING
from earnest.badges.designs.threshold.evidence import Evidence, PaceTests
from earnest.badges.designs.threshold.mixture import DRAWS, Mixture, Way, fit_mixture
from earnest.badges.designs.threshold.null import standardise
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect, Estimate
from earnest.badges.inference.verdict import joint_p_value
from earnest.badges.outcomes import RETURN, STOPPING
from earnest.badges.outcomes.pace import MEASURES, RATE

_CLEARLY_BETTER = 3.0  # log Bayes factor that a less simple account must gain
_COMING_BACK = {STOPPING: -1, RETURN: 1}
SHAPE_BIAS = 0.25  # log odds: no real change is exactly a shifted copy of the placebos
_LASTING = 0.7  # of the mean change, which a longer window must keep if it is no mere sprint
_STEADY = 1.2  # the most that slow waves may add to a placebo's variance, for a long window


@dataclass(frozen=True, kw_only=True)
class Moved:
    """Posterior draws of who was moved, as fractions of the tested holders."""

    mixture: Mixture
    by_pace: Floats
    by_quitting: Floats
    ceiling: float
    """The most who could have quit or tripled their pace, given the mean change: a 95% bound."""
    p_value: float
    pace_changed: bool
    quit_more: bool
    by_count: Effect | None
    """The largest of the outcomes by count that pass their tests. At least as many were moved."""

    @property
    def window(self) -> int:
        return self.mixture.scores.contrast.window

    @property
    def mean(self) -> float:
        return self.mixture.scores.mean_change.mean

    @property
    def draws(self) -> Floats:
        return self.by_quitting + (1 - self.by_quitting) * self.by_pace

    @property
    def share(self) -> Estimate:
        if self.pace_changed or self.quit_more:
            return Estimate.of(self.draws)
        if self.by_count:
            size, *ends = (
                np.sign(self.by_count.estimate) * np.array(self.by_count.interval)
            ).tolist()
            return Estimate(size, max(min(ends), 0.0), max(*ends, self.ceiling))
        # The interval starts at zero, so all of its 5% lies above.
        implied = abs(self.mean) / TRIPLING
        return Estimate(min(float(self.draws.mean()), implied, self.ceiling), 0.0, self.ceiling)

    @property
    def is_lower_bound(self) -> bool:
        return self.quit_more or (
            self.mixture.at_floor if self.pace_changed else bool(self.by_count)
        )

    @property
    def direction(self) -> Way:
        way = self.mixture.way if self.pace_changed else "chase"
        if not self.pace_changed and (found := self.by_count):
            way = "lift" if found.estimate * _COMING_BACK.get(found.outcome, 0) > 0 else "chase"
        return "both" if way == "lift" and self.quit_more else way


def estimate_share(
    evidence: Evidence, fixed_window: bool, random: np.random.Generator
) -> tuple[Moved, pl.DataFrame]:
    """The share from the size of window that tells holders apart best, and from each size tried."""
    layout, steady = evidence.layout, _steady(evidence)
    longer = min(round(layout.window * (3 if steady else 1.5)), layout.longest)
    sizes = {layout.short_window, layout.window, longer}
    # Only a window that the verdict rests on can bring a change to light; others may sharpen it.
    sign = next(filter(None, map(_sign, evidence.bandwidths)), 0)
    tried = {
        size: _moved(evidence, tests, sign, random)
        for size in sorted(sizes)
        if (tests := evidence.at(size))
    }
    found = [tried[tests.contrast.window] for tests in evidence.bandwidths]
    chosen = next((moved for moved in found if moved.pace_changed), found[0])
    if not chosen.pace_changed:
        chosen = replace(chosen, ceiling=max(moved.ceiling for moved in found))
    elif not fixed_window:
        way = chosen.mixture.way
        alike = [
            moved for moved in tried.values() if moved.pace_changed and moved.mixture.way == way
        ]
        # A shorter window leaves actions out, so it has to earn its place.
        merits = [
            moved.mixture.log_evidence + _CLEARLY_BETTER * np.log2(moved.window) for moved in alike
        ]
        chosen = alike[int(np.argmax(merits))]
        # Evidence understates a long window, whose drift is less sure but which ranks best.
        lasting = abs(alike[-1].mean) > _LASTING * abs(chosen.mean)
        chosen = alike[-1] if lasting and way != "both" and steady else chosen
    rows = [
        (size, len(moved.mixture.scores.awards), moved.p_value, *moved.share)
        for size, moved in tried.items()
    ]
    columns = ["window", "tested", "p_value", "share", "low", "high"]
    return chosen, pl.DataFrame(rows, schema=columns, orient="row")


def _sign(tests: PaceTests) -> int:
    """1 for a significant slowdown at the award, -1 for a speeding up, else 0."""
    clearest = min(MEASURES, key=tests.p_values.__getitem__)
    return int(np.sign(tests.changes[clearest].mean)) * (tests.p_values[clearest] < LEVEL)


def _moved(evidence: Evidence, tests: PaceTests, sign: int, random: np.random.Generator) -> Moved:
    compared, scores, p_values = tests.contrast, tests.neutral, tests.p_values
    spread_changed = p_values["spread"] < LEVEL
    pace_changed = bool(sign) or spread_changed
    quit_more = evidence.shows(STOPPING) > 0
    quitters = evidence.quitting.quitters(random, DRAWS)

    if sign:
        means = np.array([change.mean for change in tests.changes.values()])
        scores = standardise(compared, compared.best_mix(sign * means))
        ways: list[Way] = ["chase" if sign > 0 else "lift"]
    else:
        ways = [] if pace_changed else ["chase", "lift"]
    # A change that has been shown may be as small as one holder's noise.
    floor = min(DOUBLING, float(np.median(scores.scale))) if pace_changed else DOUBLING
    fits = [fit_mixture(scores, way, floor, random) for way in ways + ["both"] * spread_changed]
    mixture = max(fits, key=lambda fit: fit.log_evidence - _CLEARLY_BETTER * (fit.way == "both"))

    # Short of a significant change, "nobody" starts as likely as all other shares together.
    real = pace_changed | (random.logistic(size=DRAWS) < mixture.log_evidence)
    by_pace = expit(logit(mixture.share) + random.normal(0, SHAPE_BIAS, DRAWS)) * real
    tripled = (
        random.normal(abs(scores.mean_change.mean), scores.mean_change.error, DRAWS) / TRIPLING
    )
    ceiling = float(np.clip(np.quantile(tripled + quitters, 0.95), 0, 1))
    counts = evidence.payoff.counts
    shown = [
        counts.of_holders(each) for name, each in evidence.by_count.items() if evidence.shows(name)
    ]
    return Moved(
        mixture=mixture,
        by_pace=by_pace,
        by_quitting=quitters * quit_more,
        ceiling=ceiling,
        p_value=joint_p_value([*tests.effects.values(), *evidence.by_count.values()]) or 0.0,
        pace_changed=pace_changed,
        quit_more=quit_more,
        by_count=max(shown, key=lambda each: abs(each.estimate), default=None),
    )


def _steady(evidence: Evidence) -> bool:
    """Whether placebos vary no more than independent gaps would: a longer window is then safe."""
    placebos = evidence.contrast.placebos
    variance = np.mean(placebos.change[:, RATE] ** 2 * placebos.information)
    return bool(variance < _STEADY * evidence.drift.noise[RATE])
