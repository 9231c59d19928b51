"""The stretch of a user's trace around an award, or around a placebo."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.case import Case
from earnest.badges.traces import Traces


@dataclass(frozen=True, kw_only=True)
class Windows:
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

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(**{each.name: getattr(self, each.name)[rows] for each in fields(self)})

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


def award_windows(case: Case, days: float) -> Windows:
    """A window for each of `case.holders`, which opens no earlier than the badge's launch (τ)."""
    users, traces = case.holders, case.traces
    return windows_around(
        traces, users, case.award[users], case.opens[users], traces.end[users], days
    )
