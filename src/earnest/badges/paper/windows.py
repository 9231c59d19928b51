"""The stretch of a user's trace around an award, or around a placebo."""

from dataclasses import dataclass

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.traces import Traces
from earnest.badges.events.treatment import Treatment
from earnest.badges.windows.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Windows(Rows):
    """One row per window. Its actions are `traces.times[first:last]`, cut in two at `split`."""

    users: Ints
    opens: Floats
    """s_u"""
    anchor: Floats
    """b_u. An action at this very moment earned the award, so it counts as before."""
    closes: Floats
    """e_u"""
    first: Ints
    split: Ints
    last: Ints

    @property
    def counts(self) -> Ints:
        """Actions before the anchor and after it (n⁰, n¹), shape (2, windows)."""
        return np.stack([self.split - self.first, self.last - self.split])

    @property
    def lengths(self) -> Floats:
        """Days before the anchor and after it (l⁰, l¹), shape (2, windows)."""
        return np.stack([self.anchor - self.opens, self.closes - self.anchor])

    @property
    def slows(self) -> Bools:
        """Whether the rate is higher before the anchor than after it."""
        before, after = self.counts / self.lengths
        return np.asarray(before > after)

    @property
    def two_sided(self) -> Bools:
        """Whether there is time on both sides, without which no two rates can be compared."""
        return (self.opens < self.anchor) & (self.anchor < self.closes)


def windows_around(
    traces: Traces, users: Ints, anchor: Floats, earliest: Floats, latest: Floats, days: float
) -> Windows:
    """Windows of up to `days` on each side of `anchor`, from `earliest` to `latest` inclusive."""
    opens = np.maximum(earliest, anchor - days)
    closes = np.minimum(latest, anchor + days)
    first, split, last = (
        traces.offsets[users] + traces.count_by(users, moment)
        for moment in (np.nextafter(opens, -np.inf), anchor, closes)
    )
    return Windows(
        users=users, opens=opens, anchor=anchor, closes=closes, first=first, split=split, last=last
    )


def award_windows(treatment: Treatment, days: float) -> Windows:
    """A window for each holder, which opens no earlier than the badge's launch (τ)."""
    users, traces = treatment.holders, treatment.traces
    return windows_around(
        traces, users, treatment.award[users], treatment.opens[users], traces.end[users], days
    )
