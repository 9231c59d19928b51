"""What the badge bought: net extra actions.

An action uses up two things: time, in which others would have been done, and a chance of being the
last. Extra actions are the time saved near the threshold and the stops avoided, each at its price.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.badges.designs.threshold.accounts import averaged
from earnest.badges.designs.threshold.counts import ByCount
from earnest.badges.designs.threshold.timing import ACCOUNTS, Timing
from earnest.badges.inference.averaging import Bounds
from earnest.badges.inference.bunching import Comparison, Excess, calibrated_excess, excess
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS
from earnest.badges.windows.layout import Layout

_MOST_PRICED = 5000  # holders from whom the price of time is taken
_COUNTS_PRICED = 17  # and counts of the zone


@dataclass(frozen=True)
class Payoff:
    """Per holder, from the opening of the window to `horizon` days after the award."""

    counts: ByCount
    timing: Timing
    horizon: float

    @property
    def layout(self) -> Layout:
        return self.counts.layout

    @cached_property
    def later(self) -> Floats:
        """Each holder's actions between the award and the horizon."""
        traces, holders = self.counts.treatment.traces, self.layout.holders
        due = traces.time_of(holders.user, holders.anchor) + self.horizon
        return (traces.count_by(holders.user, due) - holders.anchor).astype(float)

    @cached_property
    def earlier(self) -> float:
        """The mean holder's actions between the opening and the award."""
        holders = self.layout.holders
        return float(np.minimum(holders.anchor - holders.first, self.layout.window).mean())

    def exposure(self, offsets: Ints, *, of_gaps: bool) -> Floats:
        """The fraction of holders whose action at each offset, or the gap after it, counts."""
        holders = self.layout.holders
        opens = np.sort(np.maximum(holders.first - holders.anchor, -self.layout.window))
        closes = np.sort(np.minimum(self.later, holders.last - holders.anchor - of_gaps))
        inside = np.searchsorted(opens, offsets, "right") - np.searchsorted(closes, offsets)
        return np.asarray(inside / len(holders))

    @cached_property
    def price_of_time(self) -> float:
        """The actions that one gap pushes beyond the horizon."""
        traces, holders, zone = self.counts.treatment.traces, self.layout.holders, self.timing.zone
        holders = holders[:: 1 + len(holders) // _MOST_PRICED]
        left = traces.end[holders.user] - traces.time_of(holders.user, holders.anchor)
        ahead = min(self.horizon, float(np.median(left)) / 2)
        offsets = np.unique(np.linspace(-zone, zone, _COUNTS_PRICED).astype(np.int64))
        users, nth = np.repeat(holders.user, len(offsets)), np.add.outer(holders.anchor, offsets)
        opens, closes = (traces.time_of(users, nth.ravel() + each) + ahead for each in (0, 1))
        seen = (opens <= traces.end[users]) & ~np.isnan(closes)
        before, by = (traces.count_by(users[seen], each[seen]) for each in (opens, closes))
        return min(1.0, float(np.mean(by - before))) if seen.any() else 1.0

    @cached_property
    def stops(self) -> Excess | None:
        """The excess of those who stop within the zone, if those who stop short are in the data."""
        if self.layout.period or not self.counts.is_complete:
            return None
        hazard, zone = self.counts.hazard, self.timing.zone
        offsets = hazard.counts - self.layout.run_up
        clear = (offsets < -zone) | (offsets >= zone)
        target = self.exposure(offsets, of_gaps=False) * ~clear * (hazard.at_risk > 0)
        comparison = Comparison(target=target, reference=clear)
        calibrated = calibrated_excess(hazard, comparison, clear, 1, stride=max(1, zone // 2))
        return calibrated or excess(hazard, comparison)

    @cached_property
    def saved(self) -> Excess:
        """The usual gaps that a passing change of pace saves a holder."""
        return self.timing.saved(self.exposure(self.timing.offsets, of_gaps=True))

    @cached_property
    def left_sooner(self) -> float:
        """The most holders who may have brought their leaving forward along with their actions.

        Had they left on the same day as ever, the time saved would show as stops avoided.
        """
        expected = max(self.saved.estimate, 0) * self.later_hazard
        avoided = -self.stops.estimate if self.stops else 0.0
        return float(np.clip(expected - avoided, 0, expected))

    @cached_property
    def later_hazard(self) -> float:
        """The chance that an action past the threshold is the last."""
        hazard = self.counts.hazard
        after = hazard.counts > self.layout.run_up
        return float(hazard.events[after].sum() / max(hazard.at_risk[after].sum(), 1))

    @cached_property
    def from_stops(self) -> Bounds:
        """The actions gained, or lost, by who stops."""
        holders, stops, quitting = self.layout.holders, self.stops, self.counts.stopping
        stays = holders.total > self.counts.sitting_end(holders, holders.anchor)
        later = self.later[stays] if stays.any() else self.later
        worth, total, lost = float(later.mean()), Bounds(), 0.0
        if stops:
            # A gap and the chance of a stop together cost one action, which prices a usual stop.
            price = min((1 - self.price_of_time) * stops.weight / stops.baseline, worth)
            total = Bounds.of(stops, -price)
            if quitting:
                # Those whom the award itself stops would have done as much as any holder.
                lost = float(np.clip(stops.estimate, 0, max(quitting.estimate, 0)))
                total += Bounds.of(quitting._replace(estimate=lost), price - worth)
        elif quitting:
            # They may have been about to stop short of it, as far as that many usually do.
            lost, short = quitting.estimate, self.timing.zone * self.later_hazard
            total = Bounds.of(quitting, -worth, -worth * (1 - short / lost if lost > short else 0))
        # What they would have done is known only on average, and that only from the others.
        unknown = lost**2 / len(later) + abs(lost) / len(holders)
        return total + Bounds(sampling_variance=float(unknown * later.var()))

    @cached_property
    def accounts(self) -> tuple[Bounds, Bounds]:
        """If the change of pace passes, and if it lasts.

        Time is worth a whole action a gap if people leave when they would have, however much they
        do. Stops within the zone show whether they do, but only for a passing change.
        """
        timing, price = self.timing, self.price_of_time
        prices = np.outer(timing.readings, [price] if self.stops else [price, 1.0])
        passing = Bounds.of(self.saved, *prices.ravel())
        return passing + self.from_stops, self.lasting(1 if timing.step.estimate > 0 else -1)[0]

    def lasting(self, way: int) -> tuple[Bounds, float]:
        """If the step is a hurry before the award (1), or a lift after it (−1); and the actions on
        its faster side."""
        step, price = self.timing.step, self.price_of_time
        hurried = self.earlier if way > 0 else float(self.later.mean())
        anyway = hurried * float(np.exp(-way * step.estimate))
        saved = step.times(anyway)._replace(estimate=hurried - anyway)
        # That holds if all change alike. A lift in a few adds more, and so does a hurry in those
        # who leave too soon to show it, so the upper bound is the tangent at no change.
        uneven = hurried * min(way * step.estimate, 1) - saved.estimate
        return Bounds.of(saved, price, 1.0) + Bounds(most=uneven) + self.from_stops, hurried

    def effect(self) -> Effect:
        effect = averaged(ACTIONS, self.timing, self.accounts, self.lasting, people=len(self.later))
        return replace(effect, baseline=float(self.earlier + self.later.mean() - effect.estimate))

    def table(self) -> pl.DataFrame:
        """The parts of the estimate and of its error."""
        parts = pl.DataFrame([each.figures for each in self.accounts])
        return parts.select(
            pl.Series("account", ACCOUNTS),
            pl.Series("probability", self.timing.chances),
            "least",
            "most",
            sampling_error=pl.col("sampling_variance").sqrt(),
            placebo_error=pl.col("placebo_variance").sqrt(),
        )
