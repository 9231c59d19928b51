"""What members had done by given moments, and what they did next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events import traces as kernels
from earnest.badges.events.traces import Traces
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.actions import capped
from earnest.badges.outcomes.returning import RETURN_DAYS, observed_actions
from earnest.community.days import WEEK

WOKEN = "woken"
"""Of those idle for a month, the fraction who do anything within a week."""

_SPANS = np.array([2, 14, 60, 180, 730, np.inf])


@dataclass(frozen=True, kw_only=True)
class Moments:
    activity: Traces
    rewarded: Traces | None
    """The action that the badge is about, if it has one."""
    users: Ints
    times: Floats

    def history(self, before: float = 0.0, more: Sequence[Floats] = ()) -> Floats:
        """Covariates, as they stood so many days before each moment, and any `more` columns."""
        activity, users, times = self.activity, self.users, self.times - before
        longest = max(
            each.counts[users].max(initial=0) for each in (activity, self.rewarded or activity)
        )
        asked = np.array(users), np.argsort(users), times, np.zeros(longest + 1)
        counts = _faded(activity.offsets, activity.times, *asked, _SPANS)
        ever = counts[-1].astype(np.int64)
        first, last = activity.time_of(users, np.sign(ever)), activity.time_of(users, ever)
        # A silence says more of someone who used to act often.
        overdue = np.log1p(np.nan_to_num(counts[-1] * (times - last) / (last - first + WEEK)))
        if kind := self.rewarded:
            counts = np.vstack([counts, _faded(kind.offsets, kind.times, *asked, _SPANS[3:])])
        since = np.log1p(np.nan_to_num(times - np.array([first, last])))
        years = (times - activity.roster.first_day) / 365
        rest = [*since, since[1] ** 2, overdue, overdue**2, years, years**2, *more]
        shapes: tuple[Callable[[Floats], Floats], ...] = np.log1p, np.sign, capped
        # Filled a column at a time, since millions of votes make this the largest of all arrays.
        table = np.empty((len(shapes) * len(counts) + len(rest), len(users)))
        for slot, column in enumerate(chain((f(each) for f in shapes for each in counts), rest)):
            table[slot] = column
        return table.T

    def active(self, opens: float, closes: float) -> Floats:
        """Whether each does anything between so many days after their moment."""
        return np.sign(self._count(self.activity, opens, closes))

    def outcomes(
        self, horizon: float, retention: tuple[float, float], before: float = 0.0
    ) -> dict[str, Floats]:
        idle = self.active(-before - RETURN_DAYS, -before) == 0
        found = {
            RETURN: self.active(0, RETURN_DAYS),
            RETENTION: self.active(*retention),
            ACTIONS: capped(self._count(self.rewarded or self.activity, 0, horizon)),
            WOKEN: np.where(idle, self.active(0, WEEK), np.nan),
        }
        return found | (
            {ALL_ACTIONS: capped(self._count(self.activity, 0, horizon))} if self.rewarded else {}
        )

    def _count(self, traces: Traces, opens: float, closes: float) -> Floats:
        return observed_actions(traces, self.users, self.times + opens, self.times + closes)


@compiled
def _faded(
    offsets: Ints,
    times: Floats,
    users: Ints,
    by_user: Ints,
    moments: Floats,
    sums: Floats,
    spans: Floats,
) -> Floats:
    """Shape (spans, moments): earlier actions, each fading to nothing over the span.

    With a sharp edge, a first sitting would drop out of the count on an anniversary.
    """
    counts, user = np.zeros((len(spans), len(users))), -1
    for row in by_user:
        start, stop = offsets[users[row]], offsets[users[row] + 1]
        if users[row] != user:
            user = users[row]
            for slot in range(stop - start):
                sums[slot + 1] = sums[slot] + times[start + slot]
        last = kernels.before(times, start, stop, moments[row])
        for column, span in enumerate(spans):
            first = kernels.before(times, start, last, moments[row] - span)
            ages = (last - first) * moments[row] - (sums[last - start] - sums[first - start])
            counts[column, row] = max(last - first - ages / span, 0.0)
    return counts
