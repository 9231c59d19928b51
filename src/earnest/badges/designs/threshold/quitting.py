"""Whether holders stop altogether at the award more often than at the counts that follow it.

Only later counts serve as placebos. Earlier ones would be biased: a file of holders has nobody who
stopped there, and people who chase a badge put off stopping until they have it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import nbinom

from earnest.arrays import Bools, Floats
from earnest.badges.events.traces import Traces
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.regression import fit_hazard
from earnest.badges.outcomes.stopping import has_stopped
from earnest.badges.windows.layout import Layout

_BIAS = 0.15  # relative error of carrying the hazard back from the placebos to the award


@dataclass(frozen=True, kw_only=True)
class Quitting:
    stopped: Bools
    """Per person: a holder whose last action came with the award, or just after it."""
    holders: int
    expected: float
    """How many would stop there with no badge."""
    uncertainty: float
    """The standard error of the logarithm of `expected`."""

    @property
    def base_rate(self) -> float:
        return min(self.expected / max(self.holders, 1), 0.99)

    @property
    def p_value(self) -> float:
        if self.holders < FEWEST_HOLDERS:
            return 1.0
        size = self.uncertainty**-2
        return float(nbinom.sf(self.stopped.sum() - 1, size, size / (size + self.expected)))

    def excess(self, random: np.random.Generator, draws: int) -> Floats:
        """Draws of the fraction of holders who stop, less the fraction that usually would."""
        if self.holders < FEWEST_HOLDERS:
            return np.zeros(draws)
        stops = int(self.stopped.sum())
        observed = random.beta(stops + 0.5, self.holders - stops + 0.5, draws)
        usual = np.minimum(self.base_rate * random.lognormal(0, self.uncertainty, draws), 1)
        return np.asarray(observed - usual)


def measure_quitting(traces: Traces, layout: Layout) -> Quitting:
    people = layout.people
    silent = has_stopped(traces, people.user, people.first)
    # Where the next gap is long by selection, so is a silence.
    watched = people.holder & (people.skip == 0)
    stops = watched & silent & (people.last == people.total)
    beyond = people.last - people.anchor

    offsets = np.arange(beyond[watched].max(initial=0) + 1)
    at_risk = np.bincount(beyond[watched], minlength=len(offsets))[::-1].cumsum()[::-1]
    events = np.bincount(beyond[stops], minlength=len(offsets))
    cycle = offsets % layout.period if layout.period else offsets
    near = cycle < max(min(3, -(-layout.window // 3)), round(layout.window / 5))
    design = np.column_stack([np.ones(len(offsets)), np.log1p(offsets / layout.run_up)])
    # The hazard of stopping usually falls with the count, about as its square root.
    fit = fit_hazard(
        design[~near], events[~near], at_risk[~near], centre=[-3.0, -0.5], width=[4.0, 1.0]
    )
    expected = at_risk[near] * fit.chance(design[near])
    where = np.average(design[near], axis=0, weights=expected + 1e-12)
    # Where sittings have a usual size, people stop at some counts far more than at others.
    usual = at_risk[~near] * fit.chance(design[~near]) + 1e-9
    counted = usual >= 0.5
    pearson = np.sum((events[~near] - usual)[counted] ** 2 / usual[counted])
    uneven = max(0.0, pearson - counted.sum() - 2 * np.sqrt(counted.sum())) / max(usual.sum(), 1)
    return Quitting(
        stopped=stops & near[np.clip(beyond, 0, len(offsets) - 1)],
        holders=int(watched.sum()),
        expected=float(expected.sum()) + 1e-9,
        uncertainty=float(np.sqrt(where @ fit.covariance @ where + _BIAS**2 + uneven)),
    )
