"""Is anything there? Several tests that share one false-alarm rate."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.stats import norm

from earnest.arrays import Bools, Floats
from earnest.badges.designs.threshold.contrast import (
    TRIPLING,
    Contrast,
    Drift,
    MeanChange,
    contrast,
    fit_drift,
)
from earnest.badges.designs.threshold.null import Scores, standardise
from earnest.badges.designs.threshold.quitting import Quitting, measure_quitting
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Cause, Refusal
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import joint_p_value
from earnest.badges.outcomes import STOPPING
from earnest.badges.outcomes.pace import MEASURES, SECOND, Pace, learn_pace
from earnest.badges.windows.layout import Layout

BUDGET = {"rhythm": 0.6, "sittings": 0.15, "rate": 0.1, "spread": 0.05, "quitting": 0.1}
"""Each test's part of the false-alarm rate (a weighted Bonferroni correction)."""

_SPRINT_PART = 0.4  # of the budget for pace, given to a third of the window where that is long
_LONG_WINDOW = 20
_ANY_CHANGE = np.array([0.5, 1.0, 1.0])  # more sittings shift `rhythm` only half as far


@dataclass(frozen=True)
class PaceTests:
    """The tests of pace with one size of window, which have `part` of their budget."""

    contrast: Contrast
    part: float

    @cached_property
    def changes(self) -> dict[str, MeanChange]:
        compared = self.contrast
        return {
            name: compared.mean_change(compared.alone(index)) for index, name in enumerate(MEASURES)
        }

    @cached_property
    def neutral(self) -> Scores:
        """Holders' changes along a mix of measures that is chosen without looking at them."""
        return standardise(self.contrast, self.contrast.best_mix(_ANY_CHANGE, for_the_mean=True))

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """Log pace before the award over after it, by each measure; and its variance."""
        people = len(self.contrast.awards.change)
        stretch = "pace" if self.contrast.window == self.contrast.layout.window else "sprint"
        return {
            name: Effect.wald(
                f"{stretch}_{name}",
                change.mean,
                change.sampling_error,
                np.sqrt(change.error**2 - change.sampling_error**2),
                freedom=people - 1,
                baseline=0.0,
                people=people,
                weight=BUDGET[name] * self.part,
            )
            for name, change in self.changes.items()
        } | {"spread": self.neutral.spread(f"{stretch}_spread", BUDGET["spread"] * self.part)}

    @cached_property
    def p_values(self) -> dict[str, float]:
        return {name: joint_p_value([each]) or 0.0 for name, each in self.effects.items()}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    layout: Layout
    pace: Pace
    drift: Drift
    bandwidths: tuple[PaceTests, ...]
    """Those behind the verdict: the layout's window, and perhaps a shorter one."""
    quitting: Quitting

    @property
    def contrast(self) -> Contrast:
        return self.bandwidths[0].contrast

    def at(self, window: int) -> PaceTests | None:
        """The same tests with any size of window, if there are placebos of that size."""
        for tests in self.bandwidths:
            if tests.contrast.window == window:
                return tests
        compared = _compare(self.layout, self.pace, self.drift, window)
        return PaceTests(compared, 1.0) if compared else None

    @cached_property
    def tested(self) -> Bools:
        """Per person: a holder who went on after the award, or has been seen to stop."""
        tested = self.quitting.stopped.copy()
        tested[self.contrast.awards.windows.person] = True
        return tested

    @property
    def quitting_p_value(self) -> float:
        return _budgeted(self.quitting)

    def effects(self, stopping: Floats) -> list[Effect]:
        """Every test behind the verdict, given draws of the excess who stop."""
        found = [each for tests in self.bandwidths for each in tests.effects.values()]
        quitting = self.quitting
        if stopping.any():
            more = {"baseline": quitting.base_rate, "people": quitting.holders}
            test = {"p_value": quitting.p_value, "weight": BUDGET["quitting"]}
            found.append(Effect.of_draws(STOPPING, stopping, **more | test))
        return found

    @property
    def detectable_share(self) -> float:
        """The share at triple pace that would be found four times in five; 1 if none would."""
        tests = self.bandwidths[0]
        needed = min(
            (norm.isf(LEVEL * BUDGET[name] * tests.part / 2) + norm.ppf(0.8)) * change.error
            for name, change in tests.changes.items()
        )
        return min(1.0, float(needed / TRIPLING))

    def table(self) -> pl.DataFrame:
        """Each test's corrected p-value and, for a measure of pace, its mean change in log pace."""
        rows = [
            {"test": name, "window": tests.contrast.window, "p_value": p_value}
            | ({"change": found.mean, "error": found.error} if found else {})
            for tests in self.bandwidths
            for name, p_value in tests.p_values.items()
            for found in [tests.changes.get(name)]
        ]
        return pl.DataFrame([*rows, {"test": "quitting", "p_value": self.quitting_p_value}])


def gather(treatment: Treatment, layout: Layout) -> Evidence | Refusal:
    """Measure the awards and the placebos, unless there are too few of either."""
    usable = len(np.unique(layout.awards().person))
    if usable < FEWEST_HOLDERS <= layout.people.holder.sum():
        return Refusal(Cause.NOTHING_AFTER, {"usable": usable})
    if usable < FEWEST_HOLDERS:
        return Refusal(Cause.TOO_FEW_HOLDERS, {"usable": usable})
    quitting = measure_quitting(treatment.traces, layout)
    if _budgeted(quitting) < LEVEL:
        # All that follows a quitter's award is the rest of a sitting, which would pass for a lift.
        people = layout.people
        last = np.where(quitting.stopped, people.anchor, people.last)
        going_on = replace(layout, people=replace(people, last=last))
        layout = going_on if len(going_on.awards()) >= FEWEST_HOLDERS else layout
    pace = learn_pace(treatment.traces, layout)
    drift = fit_drift(pace, layout)
    if drift.usual_gap < max(2 * SECOND, treatment.traces.resolution / (2 * layout.window)):
        return Refusal(Cause.COARSE_TIMES)
    whole = _compare(layout, pace, drift, layout.window)
    if whole is None:
        return Refusal(Cause.NO_ROOM)
    bandwidths: tuple[PaceTests, ...] = (PaceTests(whole, 1.0),)
    if layout.window >= _LONG_WINDOW and (
        sprint := _compare(layout, pace, drift, layout.short_window)
    ):
        bandwidths = PaceTests(whole, 1 - _SPRINT_PART), PaceTests(sprint, _SPRINT_PART)
    return Evidence(layout=layout, pace=pace, drift=drift, bandwidths=bandwidths, quitting=quitting)


def _budgeted(quitting: Quitting) -> float:
    return min(1.0, quitting.p_value / BUDGET["quitting"])


def _compare(layout: Layout, pace: Pace, drift: Drift, window: int) -> Contrast | None:
    placebos = layout.placebos(window)
    if len(np.unique(placebos.person)) < FEWEST_HOLDERS / 2:
        return None
    return contrast(layout, pace, drift, placebos, window)
