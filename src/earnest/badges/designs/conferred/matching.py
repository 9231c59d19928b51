"""Holders at the moments of their awards, each beside like members who got nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.designs.conferred.awards import awarded_between, recorded_awards
from earnest.badges.designs.conferred.neighbours import Pool
from earnest.badges.events.log import EventLog
from earnest.badges.events.traces import Traces, dated_in
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.cells import Cells
from earnest.badges.inference.regression import foretold
from earnest.badges.outcomes.actions import actions_between
from earnest.badges.outcomes.moments import Moments
from earnest.badges.outcomes.returning import RETURN_DAYS

QUIET = 60.0
"""The days for which the action that can set an award off must have rested."""
LEAD = 3.0
"""Members are matched so many days before the award, and must stay alike until it."""

_CONTROLS = 4
MOST_AWARDS = 50_000  # beyond this, a sample of the holders serves
_GAP = np.array([1.0, -1.0])


@dataclass(frozen=True, kw_only=True)
class Matched:
    moments: Moments
    """Of holders and their controls: when the outcomes begin."""
    control: Bools
    earlier: Floats
    """Shape (rows, 2): awards before the match, of this badge and of any."""
    repeat: Bools
    """Whether the award that a row stands for was not its holder's first."""
    blur: float
    """The days before each moment within which the award may have come."""
    most_each: int | None
    """The awards of one member that were kept, if some had more."""

    @cached_property
    def _history(self) -> Floats:
        more = [*np.log1p(self.earlier).T, *np.sign(self.earlier).T]
        history = self.moments.history(LEAD + self.blur, more)
        # A busy member's nearest are less busy, and a straight fit misjudges what that is worth.
        odds = foretold(self.moments.active(0, RETURN_DAYS), self.moments.users, history)
        return np.vstack([history.T, expit(odds)]).T

    @cached_property
    def early(self) -> Floats:
        """Who is active between the match and the award."""
        return self.moments.active(-LEAD - self.blur, -self.blur)

    @cached_property
    def lead(self) -> tuple[float, float]:
        return self.gap(self.early)

    def cells(self, values: Floats) -> Cells:
        """Holders, then controls."""
        return Cells.of(values, 1 * self.control, self.moments.users, self._history, 2)

    def each_in_cells(self, outcomes: dict[str, Floats], fewest: int) -> dict[str, Cells]:
        """Those that enough people have."""
        cells = {name: self.cells(values) for name, values in outcomes.items()}
        return {name: each for name, each in cells.items() if each.people.min() >= fewest}

    def gap(self, values: Floats) -> tuple[float, float]:
        """Holders less controls, and the variance of that."""
        return gap_of(self.cells(values))


def gap_of(cells: Cells) -> tuple[float, float]:
    return cells.contrast(_GAP)


def match(
    log: EventLog, badge: str, awards: pl.DataFrame, trigger: Traces | None, shift: float = 0.0
) -> Matched:
    """Controls for each of the `awards`, moved by `shift` days. Neither they nor its holder have
    done the `trigger` of late. Nothing after the moment is looked at."""
    activity, given = log.activity, recorded_awards(log, badge)
    if log.people is None:
        awards = awards.filter(pl.col("index") % (1 + len(awards) // MOST_AWARDS) == 0)
    users, days = (each.to_numpy() for each in awards.unique(maintain_order=True))
    repeat = awarded_between(given, users, 0 * days, days) > 0
    grain = max(activity.resolution, float(bool(dated_in(log.community, days))))
    blur, times = grain + activity.resolution, days + shift + grain

    def free(people: Ints, moments: Floats) -> Bools:
        busy = actions_between(trigger, people, moments - QUIET, moments) if trigger else 0
        watched = (activity.start[people] <= moments - LEAD - blur) & (
            moments < activity.end[people]
        )
        return (busy == 0) & watched

    kept = np.flatnonzero(free(users, times))
    nth = np.arange(len(kept)) - np.searchsorted(users[kept], users[kept])
    most_each = _most_each(nth)
    kept = kept[nth < (most_each or np.inf)]
    users, times, repeat = users[kept], times[kept], repeat[kept]
    pool = log.once(Pool, lambda: Pool.of(activity, log.typical))
    others = pool.nearest(activity, trigger or activity, users, times - LEAD - blur)
    row, usable = np.nonzero(others >= 0)[0], others >= 0
    people, at = others[usable], times[row]
    usable[others >= 0] = free(people, at) & (
        awarded_between(given, people, at - LEAD - blur, at) == 0
    )
    # As many controls for every award, so that both groups have the same dates.
    matched = usable.sum(axis=1) >= _CONTROLS
    usable &= (usable.cumsum(axis=1) <= _CONTROLS) & matched[:, None]
    row = np.append(np.flatnonzero(matched), np.nonzero(usable)[0])
    people, at = np.append(users[matched], others[usable]), times[row]
    earlier = [
        awarded_between(each, people, 0 * at, at - LEAD - blur)
        for each in (given, recorded_awards(log))
    ]
    control = np.arange(len(row)) >= matched.sum()
    # At a later date a holder's own award would tell what it cannot on its day.
    before = np.column_stack(earlier) - (~control & (shift > LEAD + blur))[:, None].astype(float)
    return Matched(
        moments=Moments(activity=activity, rewarded=trigger, users=people, times=at),
        control=control,
        earlier=before,
        repeat=repeat[row],
        blur=blur,
        most_each=most_each,
    )


def _most_each(nth: Ints) -> int | None:
    """A cap on each member's awards, numbered from 0, if one member would otherwise weigh more
    than in the smallest test. Controls cannot make up for one person's ways."""
    totals = np.bincount(nth).cumsum()
    fair = totals >= FEWEST_HOLDERS * np.arange(1, len(totals) + 1)
    return None if fair.all() else max(int(fair.sum()), 1)
