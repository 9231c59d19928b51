"""What is compared between the arms of an experiment, and how."""

from dataclasses import dataclass

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.traces import Traces

_CAPPED = 0.99
_DRAWS = 4999
_LARGE_ARM = 300
"""With this many in each arm, the mean of a capped outcome is as good as normal."""


@dataclass(frozen=True)
class Period:
    """What some users did between two days, and what was known of them beforehand."""

    actions: Floats
    covariates: Floats
    """Shape (users, 3): actions in the last 90 days, actions ever, and days as a member to come."""


def observe(traces: Traces, users: Ints, opens: float, closes: float) -> Period:
    def done_by(day: float) -> Floats:
        return traces.count_by(users, np.full(len(users), np.nextafter(day, -np.inf))).astype(float)

    earlier = done_by(opens)
    # Only `joined` will do: a member's first action, or their leaving, may be the badge's doing.
    exposure = closes - np.fmax(traces.roster.days("joined")[users], opens)
    covariates = np.column_stack([earlier - done_by(opens - 90), earlier, exposure])
    return Period(done_by(closes) - earlier, covariates)


def capped(values: Floats) -> Floats:
    """Cut the largest hundredth of the positive values down to the next, blind to the arms."""
    positive = values[values > 0]
    return np.minimum(values, np.quantile(positive, _CAPPED)) if len(positive) else values


def adjusted(outcomes: Floats, covariates: Floats) -> Floats:
    """The outcomes, less the part that the covariates explain. This too is blind to the arms."""
    columns = np.column_stack([capped(column) for column in covariates.T])
    columns = np.hstack([columns, np.sqrt(columns.clip(0))])
    columns = columns[:, np.ptp(columns, axis=0) > 1e-9]
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    slopes = np.linalg.pinv(columns.T @ columns, rcond=1e-10) @ (columns.T @ outcomes)
    return np.asarray(outcomes - columns @ slopes)


def p_values(outcomes: Floats, treated: Bools, random: np.random.Generator) -> Floats:
    """For each column, how often dealing the arms at random sets any column so far apart."""
    centred = outcomes - outcomes.mean(axis=0)
    spread = centred.std(axis=0)
    scores = centred / np.where(spread > 1e-9, spread, np.inf)
    smaller = treated if treated.mean() < 0.5 else ~treated
    count, size = len(scores), int(smaller.sum())
    if size < _LARGE_ARM:
        deals = (random.choice(count, size, replace=False, shuffle=False) for _ in range(_DRAWS))
        sums = np.array([scores.take(deal, axis=0).sum(axis=0) for deal in deals])
    else:
        covariance = scores.T @ scores * (size / count * (count - size) / (count - 1))
        sums = random.multivariate_normal(np.zeros(len(covariance)), covariance, _DRAWS)
    largest, observed = np.abs(sums).max(axis=1), np.abs(scores[smaller].sum(axis=0))
    return np.asarray((1 + (largest[:, None] >= observed - 1e-9).sum(axis=0)) / (1 + _DRAWS))
