"""The change in activity across each of many dates, a week apart."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events.traces import Traces, before
from earnest.community.days import WEEK

_TENURES = np.array([0, 1 / 24, 1, 7, 30, 90, 365, np.inf])
_CAPPED = 0.95


@dataclass(frozen=True)
class Contrasts:
    """Arrays of shape (dates, 4) have the columns: before, after, and the same for the baseline.

    The change is the log of after over before, less the same in the baseline.
    """

    totals: Floats
    people: Floats
    """How many people are behind each total; infinite for a total that is known exactly."""
    products: Floats
    """Shape (dates, 4, 4): the sum over people of the products of their parts of the totals."""

    @property
    def change(self) -> Floats:
        return np.asarray(np.log(self._positive) @ _SIGNS)

    @property
    def variance(self) -> Floats:
        """The sampling variance of the change, with people as the units."""
        slopes = _SIGNS / self._positive
        return np.asarray(np.einsum("di,dij,dj->d", slopes, self.products, slopes))

    @property
    def _positive(self) -> Floats:
        return np.where(self.totals > 0, self.totals, np.nan)

    def without_baseline(self) -> "Contrasts":
        own = np.array([True, True, False, False])
        return Contrasts(
            np.where(own, self.totals, 1.0),
            np.where(own, self.people, np.inf),
            self.products * np.outer(own, own),
        )


_SIGNS = np.array([-1.0, 1.0, 1.0, -1.0])


def action_contrasts(
    traces: Traces, entered: Floats, passed: Floats, edges: Floats, weeks: int
) -> Contrasts:
    """Actions in the `weeks` before and after each of `edges`, by those who have `entered` the
    race for the badge, against a baseline of those who have `passed` its threshold.

    Each window sorts people afresh by where they stood as it opened. Sorting once would favour
    one side, since people pass a threshold when they are unusually busy.
    """
    data = (traces.offsets, traces.times, traces.start, entered, passed, edges)
    sizes = _window_sizes(*data, weeks)
    # A few very busy members would otherwise decide the answer.
    caps = np.argmax(sizes.cumsum(axis=1) >= _CAPPED * sizes.sum(axis=1, keepdims=True), axis=1)
    return Contrasts(*_sum_windows(*data, weeks, np.maximum(caps, 1)))


def hazard_contrasts(first: Floats, joined: Floats, edges: Floats, weeks: int) -> Contrasts:
    """First actions in the `weeks` before and after each of `edges`, against the number expected
    from how many members had yet to act and how new they were since they `joined`.
    """
    counts = _across(np.searchsorted(np.sort(first), edges).astype(float), weeks)
    expected = _across(_expected_by(edges, first, joined), weeks)
    products = np.zeros((len(edges), 4, 4))
    products[:, [0, 1], [0, 1]] = counts
    people = np.hstack([counts, np.full_like(counts, np.inf)])
    return Contrasts(np.hstack([counts, expected]), people, products)


def _across(running: Floats, weeks: int) -> Floats:
    """What a running total gains in the window before each edge, and in the window after."""
    padded = np.pad(running, weeks, mode="edge")
    return np.column_stack([running - padded[: -2 * weeks], padded[2 * weeks :] - running])


def _expected_by(edges: Floats, first: Floats, joined: Floats) -> Floats:
    """First actions expected by each edge, if the hazard depended on tenure alone."""
    expected = np.zeros(len(edges))
    for low, high in pairwise(_TENURES):
        enter, leave = joined + low, np.minimum(joined + high, first)
        at_risk = enter < leave
        exposure = _days_since(enter[at_risk], edges) - _days_since(leave[at_risk], edges)
        events = at_risk & (first == leave) & (edges[0] <= first) & (first < edges[-1])
        if exposure[-1] > exposure[0]:
            expected += exposure * events.sum() / (exposure[-1] - exposure[0])
    return expected


def _days_since(moments: Floats, edges: Floats) -> Floats:
    """At each edge, the total time that has passed since those of the moments that precede it."""
    moments = np.sort(moments) - edges[0]
    earlier = np.searchsorted(moments, edges - edges[0])
    sums = np.concatenate([[0.0], np.cumsum(moments)])
    return np.asarray(earlier * (edges - edges[0]) - sums[earlier])


@compiled
def _windows(
    times: Floats, start: float, entered: float, edges: Floats, weeks: int, counts: Ints
) -> range:
    """Fill `counts` with one user's actions in the window that opens at each edge, over the range
    of edges that is returned. Outside that range they have none that count."""
    zero = int(np.int64(0))  # a literal would have `before` compiled again
    first = before(times, zero, len(times), max(start, edges[0]))
    seen = times[first : before(times, first, len(times), edges[-1])]
    if not len(seen):
        return range(0)
    low = max(
        int((seen[0] - edges[0]) / WEEK) - weeks + 1, before(edges, zero, len(edges), entered)
    )
    high = min(int((seen[-1] - edges[0]) / WEEK) + 1, len(edges) - weeks)
    opened = closed = 0
    for edge in range(low, high):
        while opened < len(seen) and seen[opened] < edges[edge]:
            opened += 1
        while closed < len(seen) and seen[closed] < edges[edge + weeks]:
            closed += 1
        counts[edge] = closed - opened
    return range(low, high)


@compiled
def _window_sizes(
    offsets: Ints,
    times: Floats,
    start: Floats,
    entered: Floats,
    passed: Floats,
    edges: Floats,
    weeks: int,
) -> Ints:
    """How often a window holds each positive number of actions, before and past the threshold."""
    sizes = np.zeros((2, 10_000), np.int64)
    counts = np.zeros(len(edges), np.int64)
    for user in range(len(start)):
        own = times[offsets[user] : offsets[user + 1]]
        for edge in _windows(own, start[user], entered[user], edges, weeks, counts):
            group = int(passed[user] < edges[edge])
            sizes[group, min(counts[edge], sizes.shape[1] - 1)] += counts[edge] > 0
    return sizes


@compiled
def _sum_windows(
    offsets: Ints,
    times: Floats,
    start: Floats,
    entered: Floats,
    passed: Floats,
    edges: Floats,
    weeks: int,
    caps: Ints,
) -> tuple[Floats, Floats, Floats]:
    totals, people = np.zeros((len(edges), 4)), np.zeros((len(edges), 4))
    products = np.zeros((len(edges), 4, 4))
    counts = np.zeros(len(edges), np.int64)
    for user in range(len(start)):
        own = times[offsets[user] : offsets[user + 1]]
        active = _windows(own, start[user], entered[user], edges, weeks, counts)
        for edge in active:
            group = int(passed[user] < edges[edge])
            count = counts[edge] = min(counts[edge], caps[group])
            # A window is the "after" of the date that opens it, and the "before" of the next.
            for date, column in ((edge, 2 * group + 1), (edge + weeks, 2 * group)):
                totals[date, column] += count
                people[date, column] += count > 0
                products[date, column, column] += count**2
            if edge - weeks >= active.start:
                earlier, later = 2 * int(passed[user] < edges[edge - weeks]), 2 * group + 1
                products[edge, earlier, later] += count * counts[edge - weeks]
                products[edge, later, earlier] += count * counts[edge - weeks]
    return totals, people, products
