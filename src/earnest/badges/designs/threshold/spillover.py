"""Whether holders' other kinds of action fell or rose on the approach to the award."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.arrays import Floats
from earnest.badges.designs.threshold.contrast import DRIFT_DOUBT
from earnest.badges.events.traces import Traces
from earnest.badges.events.treatment import Treatment
from earnest.badges.inference import LEVEL
from earnest.badges.inference.calibration import Placebos
from earnest.badges.inference.regression import clustered_mean
from earnest.badges.windows.layout import Layout, Windows
from earnest.rules.blend import terms_of

_FEWEST_ACTIONS = 30


def other_actions(treatment: Treatment, layout: Layout) -> pl.DataFrame:
    """Per other kind: how many more a holder did on the approach than at their later rate.

    What people do shifts as they settle in. The placebos show how fast, per doubling of the count,
    and that is taken off. The intervals hold for all kinds at once.
    """
    roster = treatment.traces.roster
    own = [term.action for term in terms_of(roster.origin(treatment.traces.action), roster.actions)]
    others = [action for action in roster.actions if action not in own]
    awards, placebos = layout.awards(), layout.placebos()
    rows = []
    for action in others:
        other = treatment.log.traces(action)
        sides = [_rates(treatment.traces, other, layout, windows) for windows in (awards, placebos)]
        if min(weights.sum() for _, weights, _ in sides) < _FEWEST_ACTIONS / 4:
            continue
        (ratio, weights, approach), (usual, alike, _) = sides
        observed, influence = clustered_mean(ratio, weights, awards.person, len(layout.people))
        distance, apart = np.average(_separation(awards), weights=weights), _separation(placebos)
        slope, pull = clustered_mean(
            usual / apart, alike * apart**2, placebos.person, len(layout.people)
        )
        drift = slope * distance
        straying = Placebos.by_place(placebos.level, usual - slope * apart, alike).variance
        sampling = np.linalg.norm(influence - pull * distance)
        error = np.sqrt(sampling**2 + straying + (DRIFT_DOUBT * drift) ** 2)
        margin = -ndtri(LEVEL / 2 / len(others)) * error
        change = observed - drift + np.array([0, -margin, margin])
        rows.append((action, *(change * approach / layout.people.holder.sum())))
    schema = {"action": pl.String, "change": pl.Float64, "low": pl.Float64, "high": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _rates(
    traces: Traces, other: Traces, layout: Layout, windows: Windows
) -> tuple[Floats, Floats, float]:
    """Per window, the other action's log rate before over after, in one step, and its weight.

    Then the number of them that all the approaches would hold at each window's mean rate.
    """
    users, times = layout.people.user[windows.person], layout.times(traces, windows)
    opened, reached, closed = (other.count_by(users, moments) for moments in times)
    before = np.clip((times[1] - times[0] + 1e-9) / (times[2] - times[0] + 2e-9), 1e-6, 1 - 1e-6)
    expected = (closed - opened) * before
    weights = expected * (1 - before) + 1e-12
    return (reached - opened - expected) / weights, weights, float(expected.sum())


def _separation(windows: Windows) -> Floats:
    """How far apart the middles of the two sides are, in log count."""
    return np.log((windows.resumes + windows.closes) / (windows.opens + windows.anchor))
