"""Which action earned an award, where the recorded count cannot say.

Taking the last action before the award would be wrong for a nightly job or whole-day times: that
action ends a sitting, so a long pause follows it whether or not the badge mattered. Instead the
delay from action to award is estimated, and each earning action is drawn from its posterior. The
result is a typical action, as the action at a placebo threshold is.
"""

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.traces import Traces

LONGEST_JOB = 8.0
"""Days that an award may wait for a periodic job."""

_MINUTES = np.array([0, 0.1, 1, 5, 15, 60, 180, 360, 720, 1080, 1440, 1800, 2880])
_MINUTE = 1 / 1440
_RATE_SPAN = 20  # the actions over which a holder's pace before the award is taken
_LEAST_EVIDENCE = 10.0  # log likelihood by which delays must beat "no link to any action"
_LEAST_GAIN = 0.05  # and per award, by which delays of up to a week must beat those of a day or two


def earning_actions(
    traces: Traces, users: Ints, deadline: Floats, grain: float, quantiles: Floats
) -> tuple[Ints, Bools]:
    """Each user's earning action, counting from 1, and whether the award is adrift of any.

    `deadline` is the latest moment at which each award can have been earned, and `grain` the
    precision of the times, in days. Each action is at one of the `quantiles` of its posterior.
    """
    deadline = deadline + (clock_error(traces, users, deadline) if grain < _MINUTE else 0)
    daily = np.arange(4) * grain if grain >= 1 else np.unique(np.maximum(_MINUTES * _MINUTE, grain))
    daily[0] = 0
    edges = np.union1d(daily, np.arange(3, LONGEST_JOB + 2) if grain <= 1 else [])
    done = np.stack([traces.count_by(users, deadline - edge) for edge in edges], axis=1)
    last = done[:, 0]
    span = np.minimum(last, _RATE_SPAN)
    elapsed = deadline - traces.time_of(users, last - span + 1)
    pace = np.where(last > 0, span / np.fmax(elapsed, edges[1]), 1.0)

    # An award's likelihood is the density of actions at each delay, or the pace if it has no link.
    density = np.column_stack([-np.diff(done) / np.diff(edges), pace]) / pace[:, None]
    seen, soon = density[last > 0], np.append(edges[1:] <= daily[-1], True)
    (weights, fit), (weekly, weekly_fit) = _mixing_weights(seen, soon), _mixing_weights(seen, True)
    if weekly_fit > fit + _LEAST_EVIDENCE + _LEAST_GAIN * len(seen):
        weights, fit = weekly, weekly_fit
    if fit < _LEAST_EVIDENCE and grain < 1:
        return last, np.ones(len(users), bool)

    masses = density * weights
    posterior, rows = np.cumsum(masses, axis=1), np.arange(len(users))
    marks = quantiles * posterior[:, -1]
    chosen = (posterior < marks[:, None]).sum(axis=1)
    adrift, later = chosen == len(edges) - 1, np.minimum(chosen + 1, len(edges) - 1)
    newest, oldest = done[rows, chosen], done[rows, later] + 1
    within = (posterior[rows, chosen] - marks) / np.maximum(masses[rows, chosen], 1e-300)
    drawn = np.minimum(oldest + (within * (newest - oldest + 1)).astype(np.int64), newest)
    return np.where(adrift, last, drawn), adrift


def clock_error(traces: Traces, users: Ints, deadline: Floats) -> float:
    """How early the awards' clock runs, as it does if they were exported in another time zone."""
    users, deadline = users[:2000], deadline[:2000]
    offsets = np.append([0, 1], np.arange(30, 15 * 60, 30) + 0.5) * _MINUTE
    hits = np.array(
        [
            np.sum(traces.count_by(users, at) > traces.count_by(users, at - _MINUTE))
            for at in deadline + offsets[:, None]
        ]
    )
    clear = hits.max() > max(0.4 * len(users), 2 * hits[0], 2 * np.median(hits))
    return float(offsets[hits.argmax()]) if clear else 0.0


def _mixing_weights(density: Floats, allowed: Bools | bool) -> tuple[Floats, float]:
    """Maximum-likelihood weights of the allowed columns, by EM, and the log likelihood."""
    weights = np.ones(density.shape[1]) * allowed
    sample = density[:: max(1, len(density) // 20_000)]
    for _ in range(200 if len(sample) else 0):
        weights = weights * (sample.T @ (1 / (sample @ weights))) / len(sample)
        weights[-1] = max(weights[-1], 1e-9)
    return weights, float(np.log(density @ weights).sum())
