"""Outcomes by count: what everyone who reaches a count does next.

Nothing is conditioned on the future, so those who stop stay in. The counts at and just before the
threshold are set against a curve through their neighbours.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit, ndtri

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.sittings import ends_by_count, sitting_end
from earnest.badges.events.stopping import has_stopped
from earnest.badges.events.treatment import Treatment
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.bunching import Comparison, Excess, Rates, calibrated_excess, excess
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import STOPPING
from earnest.badges.windows.layout import COUNTS_A_SIDE, Layout, People
from earnest.badges.windows.lookalikes import SURE
from earnest.community.days import WEEK

SITTING_ENDS, WEEK_OFF, BUNCHING = "sitting_ends", "week_off", "bunching"

NEAR = 5
"""Counts just short of the threshold that the badge may sway, and that no curve is fitted to."""
BANDWIDTH = 20
"""Counts beyond those, on each side, that a curve is fitted to."""

AWARD = {0: 1.0}
"""The target that is the threshold alone."""


_AT_ONCE = 2000  # people

Outcome = Callable[[People, Ints], Floats]
"""For people and the number of one action of each: 1, 0, or NaN if it cannot be seen."""


@dataclass(frozen=True)
class ByCount:
    treatment: Treatment
    layout: Layout
    fewest: int = FEWEST_HOLDERS

    @property
    def near(self) -> int:
        return min(NEAR, self.layout.run_up // 2)

    @cached_property
    def spill(self) -> int:
        """The counts after the threshold that the award's sitting reaches, for nine in ten."""
        cohort = self.layout.cohort
        there = cohort[(cohort.first <= cohort.anchor) & (cohort.anchor <= cohort.last)]
        beyond = self.sitting_end(there, there.anchor) - there.anchor
        return min(int(np.quantile(beyond, 0.9)), BANDWIDTH // 2) if len(there) else 0

    @cached_property
    def offsets(self) -> Ints:
        """Far enough for a curve on each side of the threshold, and of as many placebos."""
        below, above = self.layout.span
        return np.arange(max(below, -COUNTS_A_SIDE), min(above, COUNTS_A_SIDE))

    @cached_property
    def stopped(self) -> Bools:
        """Per person of the cohort."""
        return has_stopped(self.treatment.traces, self.layout.cohort.user)

    @cached_property
    def hazard(self) -> Rates:
        """Stopping for good at each count of the layout's whole span."""
        cohort, (below, above) = self.layout.cohort, self.layout.span

        def tally(nth: Ints, chosen: Bools | slice = slice(None)) -> Floats:
            column = np.clip((nth - cohort.anchor - below)[chosen], 0, above - below)
            return np.bincount(column, minlength=above - below + 1)[:-1].astype(float)

        at_risk = np.cumsum(tally(cohort.first) - tally(cohort.last + 1))
        bounds = cohort.first, cohort.last, cohort.anchor + below
        ends = ends_by_count(self.treatment.traces, cohort.user, *bounds)
        ends = np.append(ends, np.zeros(len(at_risk)))[: len(at_risk)]
        return Rates(
            counts=self.layout.run_up + np.arange(below, above),
            at_risk=at_risk,
            events=tally(cohort.total, self.stopped & (cohort.last == cohort.total)),
            # People stop where a sitting ends, which is likelier at some counts than at others.
            foreseen=np.log((ends + 0.5) / (at_risk + 1)),
        )

    @cached_property
    def people(self) -> int:
        """Those of the cohort who reach the threshold."""
        return int(self.hazard.at_risk[self.hazard.counts == self.layout.run_up].sum())

    @cached_property
    def is_complete(self) -> bool:
        """Whether the data have those who stop short of the threshold. Where they are missing or
        sampled, stopping is too rare all the way to it, and only later counts are a reference."""
        hazard = self._near_hazard
        offsets = hazard.counts - self.layout.run_up
        earlier = (offsets < 0) & (hazard.at_risk > 0)
        if not hazard.events[earlier][: self.near].any():
            return False
        beyond = offsets < -min(self.near, earlier.sum() // 2)
        comparison = Comparison(
            target=(beyond & (offsets >= -2 * self.near) & earlier).astype(float),
            reference=(beyond | (offsets > self.spill)) & (offsets <= self.near + BANDWIDTH),
            shifted=earlier,
        )
        found = excess(hazard, comparison)
        return found is None or bool(found.estimate > ndtri(SURE) * found.error)

    def compare(
        self, rates: Rates, target: Mapping[int, float], *, short_of: float = 0, spills: bool = True
    ) -> Excess | None:
        """The excess at the `target` offsets, by their weights.

        Earlier counts are a reference only if they are over `short_of` from the threshold. An
        outcome `spills` if the rest of the sitting has a part in it.
        """
        offsets = rates.counts - self.layout.run_up
        weights = np.array([target.get(offset, 0.0) for offset in offsets])
        if np.sum(rates.at_risk[weights != 0] >= self.fewest) < len(target):
            return None
        spill = self.spill * spills
        clear = (offsets < -max(self.near, spill, short_of)) | (offsets > spill)
        clear &= offsets < self.layout.span[1] - spill
        if not self.is_complete:
            clear &= offsets > 0
        comparison = Comparison(
            target=weights,
            reference=clear & (np.abs(offsets) <= self.near + BANDWIDTH),
        )
        # Every round count of a repeating badge is rewarded.
        threshold = 1 if self.layout.period else self.layout.run_up
        return calibrated_excess(rates, comparison, clear, threshold)

    def rates(self, outcome: Outcome) -> Rates:
        cohort = self.layout.cohort
        outcomes = np.full((len(cohort), len(self.offsets)), np.nan, np.float32, order="F")
        origin = cohort.anchor + (self.offsets[0] if len(self.offsets) else 0)
        first = np.maximum(cohort.first - origin, 0)
        reached = np.maximum(np.minimum(cohort.last - origin + 1, len(self.offsets)) - first, 0)
        for start in range(0, len(cohort), _AT_ONCE):
            own = reached[start : start + _AT_ONCE]
            row = start + np.repeat(np.arange(len(own)), own)
            column = np.arange(len(row)) - np.repeat(np.cumsum(own) - own, own) + first[row]
            outcomes[row, column] = outcome(cohort[row], origin[row] + column)
        return Rates.of(self.layout.run_up + self.offsets, outcomes)

    def at_sittings_end(self, outcome: Outcome) -> Outcome:
        """Only for those whose sitting ends there, so that its usual length does not matter."""

        def conditional(people: People, nth: Ints) -> Floats:
            return np.where(self.sitting_end(people, nth) == nth, outcome(people, nth), np.nan)

        return conditional

    def week_off(self, people: People, nth: Ints) -> Floats:
        traces = self.treatment.traces
        due = traces.time_of(people.user, nth) + WEEK
        idle = ~(traces.time_of(people.user, nth + 1) <= due)
        return np.where(due <= traces.end[people.user], idle, np.nan)

    def sitting_ends(self) -> Rates:
        """Whether a sitting ends, beyond what its length so far foretells."""
        ends = self.rates(lambda people, nth: 1.0 * (self.sitting_end(people, nth) == nth))
        return replace(ends, foreseen=logit(np.exp(self._near_hazard.foreseen)))

    def sitting_end(self, people: People, nth: Ints) -> Ints:
        return sitting_end(self.treatment.traces, people.user, nth)

    def whole_sitting(self, people: People, nth: Ints) -> tuple[Ints, Floats]:
        """The number of its last action, and 0, or NaN where a wall cuts the sitting short."""
        ends = self.sitting_end(people, nth)
        return ends, np.where(ends - people.anchor < self.layout.wall, 0.0, np.nan)

    def last_sitting(self, people: People, nth: Ints) -> Floats:
        """Stopping for good with this sitting."""
        ends, unseen = self.whole_sitting(people, nth)
        stopped = self.stopped[np.searchsorted(self.layout.cohort.user, people.user)]
        return np.asarray((stopped & (ends == people.total)) + unseen)

    @cached_property
    def stopping(self) -> Excess | None:
        """Stopping for good with the award's sitting."""
        return self.compare(self.rates(self.last_sitting), AWARD)

    @cached_property
    def stop_at_award(self) -> Bools:
        """Per person of the layout: a holder seen to stop with the award's sitting."""
        people = self.layout.people
        # Where the next gap is long by selection, so is a silence.
        stops = people.holder & (people.skip == 0) & (self.stopping is not None)
        watched = people[stops]
        last = self.sitting_end(watched, watched.anchor) == watched.total
        stops[stops] = last & has_stopped(self.treatment.traces, watched.user)
        return np.asarray(stops)

    @cached_property
    def went_on(self) -> Excess | None:
        """Stopping, summed over the counts just short of the threshold."""
        short = dict.fromkeys(range(-self.near, 0), 1.0)
        return self.compare(self._near_hazard, short) if self.is_complete else None

    @cached_property
    def _near_hazard(self) -> Rates:
        near = np.isin(self.hazard.counts - self.layout.run_up, self.offsets)
        columns = ("counts", "at_risk", "events", "foreseen")
        return Rates(**{name: getattr(self.hazard, name)[near] for name in columns})

    @cached_property
    def tests(self) -> list[Effect]:
        """Those that the data allow, with no weights yet."""
        found, near = [self._effect(STOPPING, self.stopping)], self.near
        # The nearer the threshold, the more people are within reach of it.
        approach = {step - near - 1: 2 * step / near / (near + 1) for step in range(1, near + 1)}
        if not (self.layout.timed or self.layout.period):
            stops = self.rates(self.at_sittings_end(self.last_sitting))
            missing = dict.fromkeys(approach, -1 / near) if self.is_complete else {}
            bunching = self.compare(stops, AWARD | missing, spills=False)
            bunching = bunching or self.compare(stops, AWARD, spills=False)
            found.append(self._effect(BUNCHING, bunching, 1))
        if self.is_complete:
            weeks = self.rates(self.at_sittings_end(self.week_off))
            for name, rates in ((SITTING_ENDS, self.sitting_ends()), (WEEK_OFF, weeks)):
                found.append(self._effect(name, self.compare(rates, approach, spills=False), -1))
        return [each for each in found if each]

    @cached_property
    def carried_on(self) -> float:
        """The fraction of holders who stop at the award, and would have stopped short of it."""
        if not (self.went_on and self.stopping):
            return 0.0
        extra = -self.went_on.estimate
        return max(0.0, min(extra, self.stopping.estimate / (1 - self.stopping.baseline)))

    def of_holders(self, effect: Effect) -> Effect:
        """An effect as a fraction of all holders, if it is one of those whose sitting ends."""
        if effect.outcome not in (BUNCHING, WEEK_OFF):
            return effect
        holders = self.layout.holders
        ends = float(np.mean(self.sitting_end(holders, holders.anchor) == holders.anchor))
        estimate, low, high = (ends * each for each in effect.interval)
        return replace(effect, estimate=estimate, low=low, high=high)

    def _effect(self, outcome: str, found: Excess | None, sign: int = 0) -> Effect | None:
        """With a `sign`, the test is one-sided: the other direction is no pull of a badge."""
        if found is None:
            return None
        return Effect.wald(
            outcome,
            found.estimate,
            found.sampling_error,
            found.placebo_error,
            baseline=found.baseline,
            people=self.people,
            side=sign,
            placebos=found.placebos,
        )
