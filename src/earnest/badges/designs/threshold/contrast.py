"""The change of pace at the award, less what the placebo stretches say would happen anyway.

People slow down over their life in a community, most of all just before they leave. That drift is
learnt from the actions away from the award, as a smooth function of how many actions lie behind
and ahead, and taken off. Holding fixed how many lie ahead also makes the comparison immune to who
is in the data: a file of holders only gives the same answer.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.badges.inference import LEVEL
from earnest.badges.inference.calibration import Calibration, Placebos, variance_of
from earnest.badges.inference.regression import clustered_mean, fit_variance, nonnegative
from earnest.badges.outcomes.pace import MEASURES, PAUSE, PLACE, SCORES, Pace
from earnest.badges.windows.layout import Layout, Windows

DOUBLING, TRIPLING = np.log([2.0, 3.0]).tolist()
"""In log pace, the changes of someone twice and three times as fast before the award."""

DRIFT_DOUBT = 0.25
"""The part of a correction for drift that is taken to be wrong. Placebos cannot measure it, as the
drift is fitted to them."""

_LEAST_SPREAD = 0.01  # log pace: keeps rounding noise from ranking people whose pace never varies
_M = len(MEASURES)


@dataclass(frozen=True)
class Drift:
    """How the measures vary with a gap's place in a user's life, where no badge is near."""

    slopes: Floats
    """Shape (coordinates, measures)."""
    influence: Floats
    """Each person's pull on `slopes`: shape (people, coordinates, measures)."""
    noise: Floats
    """The variance of one gap's score about the drift, per measure."""
    pause: Floats
    """How much higher a pause scores than a gap within a sitting, per measure."""
    usual_gap: float
    """The median holder's mean gap about the award, in days."""
    capped: bool
    """Under a daily cap, pauses recur with the count. That misleads the fit, so none is trusted."""


def fit_drift(pace: Pace, layout: Layout) -> Drift:
    """Least squares within each person's stretches, so that each has its own level."""
    stretches = layout.stretches()
    products = pace.products(stretches)
    total = products.sum(axis=0)
    inverse = np.linalg.pinv(total[PLACE, PLACE], rcond=1e-9, hermitian=True)
    slopes = inverse @ total[PLACE, SCORES]
    influence = inverse @ (products[:, PLACE, SCORES] - products[:, PLACE, PLACE] @ slopes)
    free = sum(
        np.maximum(size - 1, 0).sum()
        for size in (stretches.anchor - stretches.opens, stretches.closes - stretches.resumes)
    )
    usual = float(np.median(pace.mean_gap(layout.awards())))
    pause = total[PAUSE, SCORES] / max(total[PAUSE, PAUSE], 1.0)
    noise = np.diag(total)[SCORES] / max(free, 1)
    return Drift(slopes, influence, noise, pause, usual, bool(pace.traces.capped.any()))


@dataclass(frozen=True, kw_only=True)
class Changes:
    """One row per person and level: the awards of a repeating badge are pooled."""

    windows: Windows
    """The first window behind each row."""
    total: Ints
    """All of the person's actions."""
    slowness: Floats
    """The log of the window's mean gap over that of a typical holder, kept within bounds."""
    information: Floats
    change: Floats
    """Shape (rows, measures): positive where the person slows down, after allowing for drift."""
    place: Floats
    """Shape (rows, coordinates): how far apart in life the two sides lie."""

    @cached_property
    def sources_of_variance(self) -> Floats:
        """Single gaps, which a longer window averages away, and slow waves, which it does not.

        Then refinements: clumps in a short side, the bounds on a short window's score, the
        greater steadiness of heavy users, people's own rates of drift, and how fast they are.
        """
        single, windows = 1 / self.information, self.windows
        bounded = single * np.log(windows.closes - windows.opens)
        refinements = [single**2, bounded, single / np.sqrt(self.total), self.place[:, :3] ** 2]
        by_pace = single[:, None] * np.exp(np.outer(self.slowness, [-0.7, 0.7]))
        return np.column_stack([single, np.ones(len(single)), *refinements, by_pace])


def measure(pace: Pace, drift: Drift, windows: Windows, speed: float = 1.0) -> Changes:
    raw, information = pace.differences(windows, speed), windows.information
    new = np.ones(len(windows), bool)
    new[1:] = (np.diff(windows.person) != 0) | (np.diff(windows.level) != 0)
    if not new.all():
        raw = np.add.reduceat(raw * information[:, None], np.flatnonzero(new))
        information = np.add.reduceat(information, np.flatnonzero(new))
        raw /= information[:, None]
    change = raw[:, SCORES] - raw[:, PLACE] @ drift.slopes
    windows = windows[new]
    return Changes(
        windows=windows,
        total=pace.people.total[windows.person],
        slowness=np.clip(np.log(pace.mean_gap(windows) / drift.usual_gap), -1.5, 1.5),
        information=information,
        change=change,
        place=raw[:, PLACE],
    )


@dataclass(frozen=True, kw_only=True)
class MeanChange:
    """The mean change over holders along some mix of the measures, in log pace."""

    mean: float
    sampling_error: float
    """With people, not windows, as the units."""
    centre_error: float
    """The part of `error` that is uncertainty about where "no change" lies."""
    error: float
    correction: float
    """The drift that was taken off."""
    placebos: Calibration


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """Awards and placebos, measured alike with one size of window."""

    layout: Layout
    window: int
    drift: Drift
    awards: Changes
    placebos: Changes
    halves: Changes
    misplaced: float
    """The fraction of anchors that may have a pause on the wrong side."""
    units: Floats
    """What each measure gains per unit of log pace."""

    def alone(self, measure: int) -> Floats:
        """The mix that is one measure, in log pace."""
        return np.asarray(np.eye(_M)[measure] / self.units)

    def best_mix(self, towards: Floats, *, for_the_mean: bool = False) -> Floats:
        """The mix that best shows a change like `towards`, in one holder or in their mean."""
        residuals = self.placebos.change / self.units * np.sqrt(self.placebos.information)[:, None]
        spread = residuals.T @ residuals / len(residuals)
        spread += 0.05 * np.diag(np.diag(spread))
        if for_the_mean:
            bias = self._misplacement / self.units
            spread += np.outer(bias, bias) * self.awards.information.sum()
        mix = nonnegative(spread, towards)
        return np.asarray((mix / mix.sum() if mix.any() else np.full(_M, 1 / _M)) / self.units)

    def spread(self, mix: Floats, *, by_pace: bool) -> tuple[Floats, Floats]:
        """The standard deviation that each award and each placebo would have with no effect."""
        # Placebos are shorter than a much longer window, and only the plain sources carry that far.
        used = slice(2 if self.window > 2 * self.layout.window else None if by_pace else -2)
        awards, placebos = (
            each.sources_of_variance[:, used] for each in (self.awards, self.placebos)
        )
        parts = fit_variance(placebos, (self.placebos.change @ mix) ** 2)
        return np.sqrt(awards @ parts + _LEAST_SPREAD**2), np.sqrt(
            placebos @ parts + _LEAST_SPREAD**2
        )

    def mean_change(self, mix: Floats) -> MeanChange:
        """The mean change at the awards, with errors that allow for the drift being misjudged."""
        awards, people = self.awards, len(self.drift.influence)
        # A fast holder's score may vary less only because it can show less, so pace sets no weight.
        weights, alike = (scale**-2 for scale in self.spread(mix, by_pace=False))
        mean, own = clustered_mean(awards.change @ mix, weights, awards.windows.person, people)
        place = np.average(awards.place, axis=0, weights=weights)
        correction = float(place @ self.drift.slopes @ mix)
        centre = np.zeros(people)
        if self.layout.crossing:
            placebos = self.placebos
            offset, centre = clustered_mean(
                placebos.change @ mix, alike, placebos.windows.person, people
            )
            mean, place = mean - offset, place - np.average(placebos.place, axis=0, weights=alike)
        centre += self.drift.influence @ mix @ place
        doubted = (1.0 if self.drift.capped else DRIFT_DOUBT) * correction
        calibration = {
            "drift and anchors": Placebos.bias(doubted, float(self._misplacement @ mix)),
            **self._halves(mix, mean),
            **self._thresholds(self.placebos.change @ mix, alike),
        }
        bias = variance_of(calibration)
        sampling = float(np.sum((own - centre) ** 2))
        return MeanChange(
            mean=mean,
            sampling_error=np.sqrt(sampling),
            centre_error=np.sqrt(max(sampling - np.sum(own**2), 0) + bias),
            error=np.sqrt(sampling + bias),
            correction=correction,
            placebos=calibration,
        )

    @property
    def _misplacement(self) -> Floats:
        """The bias of each measure if some inferred anchors fall on the wrong side of a pause."""
        gaps_a_side = 2 * float(self.awards.information.mean())
        return self.drift.pause * (self.misplaced / gaps_a_side)

    def _halves(self, mix: Floats, across: float) -> Calibration:
        """The change `across` the award, and the change within its two sides."""
        halves = self.halves
        if len(halves.change) < 2:
            return {}
        mean, influence = clustered_mean(
            halves.change @ mix, halves.information, halves.windows.person
        )
        found = {0: (across, 0.0), 1: (mean, float(influence @ influence))}
        return {"halves": Placebos.at(found, _under_way)}

    def _thresholds(self, change: Floats, weights: Floats) -> Calibration:
        """The mean change at each placebo threshold."""
        # Between repeating rewards no placebo is wholly clear of a real effect.
        if self.layout.period:
            return {}
        levels = self.placebos.windows.level
        return {"thresholds": replace(Placebos.by_place(levels, change, weights), rule=_misfit)}


def _under_way(halves: Placebos) -> float:
    """How much of a slowdown across the award a slowdown within its sides would explain, squared.

    A badge makes a step. Something smooth that the drift has missed goes on within each side too,
    by half as much.
    """
    across, within = halves.estimates
    return float(2 * max(0.0, within * np.sign(across) - 1.5 * np.sqrt(halves.variances[1]))) ** 2


def _misfit(thresholds: Placebos) -> float:
    """How far those on either side stray from zero beyond what chance explains, squared."""
    sides = thresholds.places < 0, thresholds.places > 0
    return max(thresholds.excess(side, LEVEL) for side in sides)


def contrast(layout: Layout, pace: Pace, drift: Drift, placebos: Windows, window: int) -> Contrast:
    """Measure the awards with `window` actions a side, and the given placebos with them."""
    sample = placebos[:: max(1, len(placebos) // 5000)]
    plain, doubled = (measure(pace, drift, sample, speed) for speed in (1.0, 2.0))
    gain = np.average(doubled.change - plain.change, axis=0, weights=plain.information)
    return Contrast(
        layout=layout,
        window=window,
        drift=drift,
        awards=measure(pace, drift, layout.awards(window)),
        placebos=measure(pace, drift, placebos),
        misplaced=abs(pace.lopsidedness(layout.awards(1))) if layout.timed else 0.0,
        halves=measure(pace, drift, layout.halves(window)),
        units=np.maximum(gain / DOUBLING, 1e-3),
    )
