"""Is anything there? Five tests that share one false-alarm rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.stats import norm, t

from earnest.arrays import Bools
from earnest.badges import refusals
from earnest.badges.case import Case
from earnest.badges.placebo.anchors import Layout, lay_out
from earnest.badges.placebo.contrast import Contrast, Drift, Pooled, contrast, fit_drift
from earnest.badges.placebo.null import Scores, standardise
from earnest.badges.placebo.pace import MEASURES, Pace, learn_pace
from earnest.badges.placebo.quitting import Quitting, measure_quitting
from earnest.badges.result import Refusal
from earnest.badges.settings import FEWEST_HOLDERS, LEVEL

BUDGET = {"rhythm": 0.55, "sittings": 0.15, "rate": 0.1, "spread": 0.05, "quitting": 0.15}
"""Each test's part of the false-alarm rate."""

_ANY_CHANGE = np.array([0.5, 1.0, 1.0])  # more sittings shift `rhythm` only half as far


@dataclass(frozen=True, kw_only=True)
class Evidence:
    layout: Layout
    pace: Pace
    drift: Drift
    contrast: Contrast
    quitting: Quitting

    def at(self, window: int) -> Contrast | None:
        """The same comparison with another size of window, if there are placebos of that size."""
        if window == self.layout.window:
            return self.contrast
        return _compare(self.layout, self.pace, self.drift, window, self.contrast.recentre)

    @cached_property
    def tested(self) -> Bools:
        """Per person: a holder who went on after the award, or has been seen to stop."""
        tested = self.quitting.stopped.copy()
        tested[self.contrast.awards.windows.person] = True
        return tested

    @cached_property
    def changes(self) -> dict[str, Pooled]:
        return _changes(self.contrast)

    @cached_property
    def neutral(self) -> Scores:
        return neutral_scores(self.contrast)

    @cached_property
    def p_values(self) -> dict[str, float]:
        """Each test's p-value over its part of the budget (a weighted Bonferroni correction)."""
        return self.p_values_of(self.neutral)

    def p_values_of(self, scores: Scores) -> dict[str, float]:
        free = len(scores.awards) - 1
        raw = {
            name: 2 * float(t.sf(abs(change.mean) / change.error, free))
            for name, change in _changes(scores.contrast).items()
        }
        raw |= {"spread": scores.spread_p_value(), "quitting": self.quitting.p_value}
        return {name: min(1.0, raw[name] / part) for name, part in BUDGET.items()}

    @property
    def p_value(self) -> float:
        return min(self.p_values.values())

    @property
    def detectable_share(self) -> float:
        """The share at triple pace that would be found four times in five; 1 if none would."""
        needed = min(
            (norm.isf(LEVEL * BUDGET[name] / 2) + norm.ppf(0.8)) * change.error
            for name, change in self.changes.items()
        )
        return min(1.0, float(needed / np.log(3)))

    def table(self) -> pl.DataFrame:
        """Each test's corrected p-value and, for a measure of pace, its mean change in log pace."""
        changes = self.changes
        return pl.DataFrame(
            {
                "test": list(BUDGET),
                "p_value": list(self.p_values.values()),
                "change": [changes[name].mean if name in changes else None for name in BUDGET],
                "error": [changes[name].error if name in changes else None for name in BUDGET],
            }
        )


def neutral_scores(compared: Contrast) -> Scores:
    """Holders' changes along a mix of measures that is chosen without looking at them."""
    return standardise(compared, compared.best_mix(_ANY_CHANGE))


def gather(case: Case, layout: Layout) -> Evidence | Refusal:
    """Measure the awards and the placebos, unless there are too few of either."""
    usable = len(np.unique(layout.awards().person))
    if usable < FEWEST_HOLDERS:
        return refusals.too_few(usable, len(case.holders))
    stretches = layout.stretches()
    pace = learn_pace(case.traces, layout.people, stretches)
    drift = fit_drift(pace, stretches)
    # The action that carries a sum over its threshold is a large one, at placebos as at the award.
    compared = _compare(layout, pace, drift, layout.window, recentre=case.rule.kind == "sum")
    if compared is None:
        return Refusal(
            "no room for placebos",
            "Too few people have actions clear of the award and of other badges on the same "
            "action. Data that reach further on each side of the award would make it testable.",
        )
    quitting = measure_quitting(case.traces, layout)
    return Evidence(layout=layout, pace=pace, drift=drift, contrast=compared, quitting=quitting)


def weigh(case: Case, window: int | None = None) -> Evidence | Refusal:
    """`gather` on the usual layout: the verdict without the cost of the share and the members."""
    return gather(case, lay_out(case, window))


def _compare(
    layout: Layout, pace: Pace, drift: Drift, window: int, recentre: bool
) -> Contrast | None:
    placebos = layout.placebos(window)
    if len(np.unique(placebos.person)) < FEWEST_HOLDERS / 2:
        return None
    return contrast(layout, pace, drift, placebos, window, recentre)


def _changes(compared: Contrast) -> dict[str, Pooled]:
    return {name: compared.pooled(compared.alone(index)) for index, name in enumerate(MEASURES)}
