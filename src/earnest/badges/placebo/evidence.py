"""Is anything there? Several tests that share one false-alarm rate."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.stats import norm, t

from earnest.arrays import Bools
from earnest.badges import refusals
from earnest.badges.case import Case
from earnest.badges.placebo.contrast import TRIPLING, Contrast, Drift, Pooled, contrast, fit_drift
from earnest.badges.placebo.layout import Layout
from earnest.badges.placebo.null import Scores, standardise
from earnest.badges.placebo.pace import MEASURES, SECOND, Pace, learn_pace
from earnest.badges.placebo.quitting import Quitting, measure_quitting
from earnest.badges.result import Refusal
from earnest.badges.settings import FEWEST_HOLDERS, LEVEL

BUDGET = {"rhythm": 0.6, "sittings": 0.15, "rate": 0.1, "spread": 0.05, "quitting": 0.1}
"""Each test's part of the false-alarm rate (a weighted Bonferroni correction)."""

_SPRINT_PART = 0.4  # of the budget for pace, given to a third of the window where that is long
_LONG_WINDOW = 20
_ANY_CHANGE = np.array([0.5, 1.0, 1.0])  # more sittings shift `rhythm` only half as far


@dataclass(frozen=True)
class Reading:
    """The tests of pace with one size of window, which have `part` of their budget."""

    contrast: Contrast
    part: float

    @cached_property
    def changes(self) -> dict[str, Pooled]:
        compared = self.contrast
        return {name: compared.pooled(compared.alone(index)) for index, name in enumerate(MEASURES)}

    @cached_property
    def neutral(self) -> Scores:
        """Holders' changes along a mix of measures that is chosen without looking at them."""
        return standardise(self.contrast, self.contrast.best_mix(_ANY_CHANGE, for_the_mean=True))

    @cached_property
    def p_values(self) -> dict[str, float]:
        free = len(self.contrast.awards.change) - 1
        raw = {
            name: 2 * float(t.sf(abs(change.mean) / change.error, free))
            for name, change in self.changes.items()
        }
        raw["spread"] = self.neutral.spread_p_value()
        return {name: min(1.0, p / (BUDGET[name] * self.part)) for name, p in raw.items()}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    layout: Layout
    pace: Pace
    drift: Drift
    readings: tuple[Reading, ...]
    """Those behind the verdict: the layout's window, and perhaps a shorter one."""
    quitting: Quitting

    @property
    def contrast(self) -> Contrast:
        return self.readings[0].contrast

    def at(self, window: int) -> Reading | None:
        """The same tests with any size of window, if there are placebos of that size."""
        for reading in self.readings:
            if reading.contrast.window == window:
                return reading
        compared = _compare(self.layout, self.pace, self.drift, window)
        return Reading(compared, 1.0) if compared else None

    @cached_property
    def tested(self) -> Bools:
        """Per person: a holder who went on after the award, or has been seen to stop."""
        tested = self.quitting.stopped.copy()
        tested[self.contrast.awards.windows.person] = True
        return tested

    @property
    def quitting_p_value(self) -> float:
        return _budgeted(self.quitting)

    @property
    def p_value(self) -> float:
        return min(self.quitting_p_value, *(min(each.p_values.values()) for each in self.readings))

    @property
    def detectable_share(self) -> float:
        """The share at triple pace that would be found four times in five; 1 if none would."""
        reading = self.readings[0]
        needed = min(
            (norm.isf(LEVEL * BUDGET[name] * reading.part / 2) + norm.ppf(0.8)) * change.error
            for name, change in reading.changes.items()
        )
        return min(1.0, float(needed / TRIPLING))

    def table(self) -> pl.DataFrame:
        """Each test's corrected p-value and, for a measure of pace, its mean change in log pace."""
        rows = [
            {"test": name, "window": reading.contrast.window, "p_value": p_value}
            | ({"change": found.mean, "error": found.error} if found else {})
            for reading in self.readings
            for name, p_value in reading.p_values.items()
            for found in [reading.changes.get(name)]
        ]
        return pl.DataFrame([*rows, {"test": "quitting", "p_value": self.quitting_p_value}])


def gather(case: Case, layout: Layout) -> Evidence | Refusal:
    """Measure the awards and the placebos, unless there are too few of either."""
    usable = len(np.unique(layout.awards().person))
    if usable < FEWEST_HOLDERS <= layout.people.holder.sum():
        return Refusal(
            "too little seen after the award",
            f"Only {usable:,} holders have any action after the award. The test needs what "
            "they did next: check that the data do not stop at each award.",
        )
    if usable < FEWEST_HOLDERS:
        return refusals.too_few(usable, len(case.holders))
    quitting = measure_quitting(case.traces, layout)
    if _budgeted(quitting) < LEVEL:
        # All that follows a quitter's award is the rest of a sitting, which would pass for a lift.
        people = layout.people
        last = np.where(quitting.stopped, people.anchor, people.last)
        going_on = replace(layout, people=replace(people, last=last))
        layout = going_on if len(going_on.awards()) >= FEWEST_HOLDERS else layout
    pace = learn_pace(case.traces, layout)
    drift = fit_drift(pace, layout)
    if drift.usual_gap < max(2 * SECOND, case.traces.resolution / (2 * layout.window)):
        return Refusal(
            "times carry no pace",
            "Most holders' actions about the award all have the same time. Give finer times.",
        )
    whole = _compare(layout, pace, drift, layout.window)
    if whole is None:
        return Refusal(
            "no room for placebos",
            "Too few people have actions clear of the award and of other badges on the same "
            "action. Data that reach further on each side of the award would make it testable.",
        )
    readings: tuple[Reading, ...] = (Reading(whole, 1.0),)
    if layout.window >= _LONG_WINDOW and (
        sprint := _compare(layout, pace, drift, layout.short_window)
    ):
        readings = Reading(whole, 1 - _SPRINT_PART), Reading(sprint, _SPRINT_PART)
    return Evidence(layout=layout, pace=pace, drift=drift, readings=readings, quitting=quitting)


def _budgeted(quitting: Quitting) -> float:
    return min(1.0, quitting.p_value / BUDGET["quitting"])


def _compare(layout: Layout, pace: Pace, drift: Drift, window: int) -> Contrast | None:
    placebos = layout.placebos(window)
    if len(np.unique(placebos.person)) < FEWEST_HOLDERS / 2:
        return None
    return contrast(layout, pace, drift, placebos, window)
