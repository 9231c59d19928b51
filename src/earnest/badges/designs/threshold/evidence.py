"""Is anything there? Several tests that share one false-alarm rate."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.arrays import Bools
from earnest.badges.designs.threshold.amounts import LARGE_ACTIONS, large_actions
from earnest.badges.designs.threshold.comebacks import comebacks
from earnest.badges.designs.threshold.contrast import (
    DRIFT_DOUBT,
    TRIPLING,
    Contrast,
    Drift,
    MeanChange,
    contrast,
    fit_drift,
)
from earnest.badges.designs.threshold.counts import BUNCHING, SITTING_ENDS, WEEK_OFF, ByCount
from earnest.badges.designs.threshold.null import Scores, standardise
from earnest.badges.designs.threshold.payoff import Payoff
from earnest.badges.designs.threshold.quitting import Quitting
from earnest.badges.designs.threshold.timing import fit_timing
from earnest.badges.events.assignment import assign
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Cause, Exclusion, Refusal
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.imputation import pool
from earnest.badges.inference.verdict import joint_p_value
from earnest.badges.outcomes import RETURN, STOPPING
from earnest.badges.outcomes.pace import MEASURES, SECOND, Pace, learn_pace
from earnest.badges.windows.anchors import lay_out
from earnest.badges.windows.layout import Layout
from earnest.options.badges import MethodOptions

PACE_BUDGET = {"rhythm": 33, "sittings": 18, "rate": 0, "spread": 3}
COUNT_BUDGET = {
    STOPPING: 11,
    BUNCHING: 15,
    SITTING_ENDS: 16,
    WEEK_OFF: 4,
    RETURN: 3,
    LARGE_ACTIONS: 25,
}
"""The tests that the data allow share the false-alarm rate in these proportions."""

IMPUTATIONS = 8, 32
"""As a rule, and where the verdict is on the line, so that the seed might tip it."""

_ON_THE_LINE = LEVEL / 50, LEVEL * 4
_HOUR = 1 / 24
_MOST_IMPUTED = 25_000_000  # actions and members, over all imputations
_SPRINT_PART = 0.4  # of the budget for pace, given to a third of the window where that is long
_LONG_WINDOW = 20
_ANY_CHANGE = np.array([0.5, 1.0, 1.0])  # more sittings shift `rhythm` only half as far


@dataclass(frozen=True)
class PaceTests:
    """The tests of pace with one size of window, whose weights are `part` times their budget."""

    contrast: Contrast
    part: float
    pooled: Mapping[str, Effect] = field(default_factory=dict)
    """By outcome, effects over all imputations, which stand for this one's own."""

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
        # Only whole windows past the threshold say enough about the variance of the awards'.
        awards, placebos = self.contrast.awards, self.contrast.placebos
        later = placebos.information[placebos.windows.level > 0]
        whole = bool(later.max(initial=0) >= np.median(awards.information))
        own = {
            name: Effect.wald(
                f"{stretch}_{name}",
                change.mean,
                change.sampling_error,
                np.sqrt(change.error**2 - change.sampling_error**2),
                freedom=people - 1,
                baseline=0.0,
                people=people,
                weight=PACE_BUDGET[name] * self.part,
                placebos=change.placebos,
            )
            for name, change in self.changes.items()
        } | {
            "spread": self.neutral.spread(
                f"{stretch}_spread", PACE_BUDGET["spread"] * self.part * whole
            )
        }
        return {name: self.pooled.get(each.outcome, each) for name, each in own.items()}

    @cached_property
    def p_values(self) -> dict[str, float]:
        tests = {name: joint_p_value([each]) for name, each in self.effects.items()}
        return {name: 1.0 if p_value is None else p_value for name, p_value in tests.items()}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    layout: Layout
    pace: Pace
    drift: Drift
    bandwidths: tuple[PaceTests, ...]
    """Those behind the verdict: the layout's window, and perhaps a shorter one."""
    payoff: Payoff
    by_count: dict[str, Effect]
    """Every effect but those on pace, by outcome."""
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
        return PaceTests(compared, sum(each.part for each in self.bandwidths)) if compared else None

    @cached_property
    def tested(self) -> Bools:
        """Per person: a holder who went on after the award, or has been seen to stop."""
        tested = self.quitting.stopped.copy()
        tested[self.contrast.awards.windows.person] = True
        return tested

    @property
    def effects(self) -> list[Effect]:
        found = [each for tests in self.bandwidths for each in tests.effects.values()]
        return [*self.by_count.values(), *found]

    def shows(self, outcome: str) -> int:
        """The sign of an outcome by count if it passes its test, else 0."""
        return _sign(self.by_count.get(outcome))

    @property
    def detectable_share(self) -> float:
        """The share at triple pace that would be found four times in five; 1 if none would."""
        tests = self.bandwidths[0]
        needed = min(
            (-ndtri(LEVEL * PACE_BUDGET[name] * tests.part / 2) + ndtri(0.8)) * change.error
            for name, change in tests.changes.items()
            if PACE_BUDGET[name]
        )
        return min(1.0, float(needed / TRIPLING))

    @property
    def more_would_help(self) -> bool:
        """Whether the main test's error is more from sampling than from doubt about the drift."""
        main = self.bandwidths[0].changes[MEASURES[0]]
        return bool(main.sampling_error > DRIFT_DOUBT * abs(main.correction))

    def table(self) -> pl.DataFrame:
        """Each test's corrected p-value and its change. For a measure of pace that is in log pace,
        after `drift` was taken off."""
        paced = [
            ({"test": name, "window": tests.contrast.window}, each, tests.changes.get(name))
            for tests in self.bandwidths
            for name, each in tests.effects.items()
        ]
        counted = [
            ({"test": name}, each, None) for name, each in self.by_count.items() if each.weight
        ]
        return pl.DataFrame(
            label
            | {"p_value": joint_p_value([each]), "change": each.estimate, "error": each.std_error}
            | {"drift": change and change.correction}
            for label, each, change in paced + counted
        )


def gather(treatment: Treatment, layout: Layout, options: MethodOptions) -> Evidence | Refusal:
    """The evidence, pooled over imputations where the record lacks times or the earning actions."""
    first = _measure(treatment, layout, options)
    coarse = treatment.traces.resolution >= _HOUR
    drawn = layout.timed and not treatment.adrift[treatment.holders].all()
    if isinstance(first, Refusal) or not (coarse or drawn):
        return first
    log = treatment.log
    size = len(log.roster) + len(log.activity.times)
    found = {each.outcome: [each] for each in first.effects}
    # Every first few of these lie evenly between 0 and 1.
    turns = [int(f"{n:016b}"[::-1], 2) / 2**16 for n in range(IMPUTATIONS[1])]
    for number, turn in enumerate(turns[1 : _MOST_IMPUTED // size], 1):
        if number == IMPUTATIONS[0]:
            p_value = joint_p_value([pool(effects) for effects in found.values()]) or 0.0
            if not _ON_THE_LINE[0] < p_value < _ON_THE_LINE[1]:
                break
        other = assign(log.respread(number) if coarse else log, treatment.rule, turn)
        evidence = _measure(other, lay_out(other, layout.window, screened=True), options)
        for each in () if isinstance(evidence, Refusal) else evidence.effects:
            found.get(each.outcome, []).append(each)
    pooled = {outcome: pool(effects) for outcome, effects in found.items()}
    return replace(
        first,
        bandwidths=tuple(replace(tests, pooled=pooled) for tests in first.bandwidths),
        by_count={outcome: pooled[outcome] for outcome in first.by_count},
    )


def _measure(treatment: Treatment, layout: Layout, options: MethodOptions) -> Evidence | Refusal:
    """Measure the awards and the placebos, unless there are too few of either."""
    usable = len(np.unique(layout.awards().person))
    if refusal := _look_alike(layout, usable):
        return refusal
    if usable < FEWEST_HOLDERS <= layout.people.holder.sum():
        return Refusal(Cause.NOTHING_AFTER, {"usable": usable})
    if usable < options.fewest:
        return Refusal(Cause.TOO_FEW_HOLDERS, {"usable": usable})
    counts = ByCount(treatment, layout, options.fewest)
    payoff = Payoff(counts, fit_timing(counts), options.horizon)
    found = [payoff.effect(), *comebacks(payoff, options), *counts.tests]
    if treatment.rule.by_amount and (sizes := large_actions(treatment, layout)):
        found.append(sizes)
    budgets = [COUNT_BUDGET.get(each.outcome, 0) for each in found]
    unit = 1 / (sum(PACE_BUDGET.values()) + sum(budgets))
    by_count = {e.outcome: replace(e, weight=b * unit) for e, b in zip(found, budgets, strict=True)}
    quitting = Quitting(counts.stop_at_award, counts.stopping)
    if _sign(by_count.get(STOPPING)) > 0:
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
    bandwidths: tuple[PaceTests, ...] = (PaceTests(whole, unit),)
    if layout.window >= _LONG_WINDOW and (
        sprint := _compare(layout, pace, drift, layout.short_window)
    ):
        parts = unit * (1 - _SPRINT_PART), unit * _SPRINT_PART
        bandwidths = PaceTests(whole, parts[0]), PaceTests(sprint, parts[1])
    return Evidence(
        layout=layout,
        pace=pace,
        drift=drift,
        bandwidths=bandwidths,
        payoff=payoff,
        by_count=by_count,
        quitting=quitting,
    )


def _look_alike(layout: Layout, usable: int) -> Refusal | None:
    """A look-alike that leaves too few holders to test, and took most of them."""
    for cause, exclusion in (
        (Cause.FIRST_SITTINGS, Exclusion.LONG_FIRST_SITTING),
        (Cause.SCRIPTED, Exclusion.CLOCKWORK),
    ):
        lost = int(layout.reasons.eq(exclusion.value).sum())
        if usable < min(FEWEST_HOLDERS, lost):
            return Refusal(cause, {"lost": lost})
    return None


def _sign(effect: Effect | None) -> int:
    p_value = joint_p_value([effect]) if effect else None
    return (
        int(np.sign(effect.estimate)) if effect and p_value is not None and p_value < LEVEL else 0
    )


def _compare(layout: Layout, pace: Pace, drift: Drift, window: int) -> Contrast | None:
    placebos = layout.placebos(window)
    if len(np.unique(placebos.person)) < FEWEST_HOLDERS / 2:
        return None
    return contrast(layout, pace, drift, placebos, window)
