"""Three measures of slowness for the gaps between actions, and their sums over windows.

Each measure scores a gap without regard to where it stands in its window, so where a user's gaps
are exchangeable the two sides of a window have the same mean exactly, however bursty the user.

`rhythm`
    The score for a change of time scale under the community's own distribution of gaps, which is
    the most powerful one if all gaps shrink alike.
`sittings`
    The square root of the pauses between sittings: people who come more often.
`rate`
    The square root of every gap: more actions a day, by any means.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events.sittings import longest_gap
from earnest.badges.events.traces import Traces
from earnest.badges.windows.layout import Layout, People, Windows

MEASURES = ("rhythm", "sittings", "rate")
RATE = MEASURES.index("rate")

# Each gap has a row: the measures; whether it is a pause; and its place in the user's life, by
# the actions behind it and ahead of it, with terms for the first few gaps and the last few.
SCORES, PAUSE, PLACE = slice(0, 3), 3, slice(4, 11)
COORDINATES, _COLUMNS = PLACE.stop - PLACE.start, PLACE.stop
_EDGE = 0.6 ** np.arange(40.0)

SECOND = 1 / 86_400
_STEP = 0.1  # of the table of rhythm scores, in log days
_LOWEST = float(np.log(SECOND)) - 3
_BINS = 280


@dataclass(frozen=True)
class Pace:
    """Scores the gaps of the given people."""

    traces: Traces
    people: People
    rhythm: Floats
    """The rhythm score on a grid of log gaps."""

    def differences(self, windows: Windows, speed: float = 1.0) -> Floats:
        """After less before, per window: a row of the same columns as a gap has.

        `speed` first shortens the gaps before the anchor, to show what a chaser would look like.
        """
        return _differences(*self._arguments(windows), speed)

    def lopsidedness(self, windows: Windows) -> float:
        """How much more often the windows' later gaps are pauses than their earlier ones."""
        return float(self.differences(windows)[:, PAUSE].mean())

    def mean_gap(self, windows: Windows) -> Floats:
        """In days, over both sides of each window."""
        users = self.people.user[windows.person]
        opens, closes = (self.traces.time_of(users, end) for end in (windows.opens, windows.closes))
        return np.maximum((closes - opens) / (windows.closes - windows.opens), SECOND)

    def products(self, stretches: Windows) -> Floats:
        """Cross-products of the columns within each side: a matrix per stretch."""
        return _products(*self._arguments(stretches))

    def gaps(self, windows: Windows) -> Floats:
        """The row of every gap, about the mean row of its window."""
        sizes = windows.anchor - windows.opens + windows.closes - windows.resumes
        return _centred(*self._arguments(windows), np.empty((sizes.sum(), _COLUMNS)))

    def _arguments(self, windows: Windows) -> tuple[Floats, Ints, Floats, float]:
        people, person = self.people, windows.person
        bounds = np.column_stack(
            [
                self.traces.offsets[people.user[person]],
                people.life[person],
                windows.opens,
                windows.anchor,
                windows.resumes,
                windows.closes,
            ]
        )
        return self.traces.times, bounds, self.rhythm, longest_gap(self.traces)


def learn_pace(traces: Traces, layout: Layout) -> Pace:
    """Estimate the rhythm score, -f'/f of the log gaps, from the people who near the threshold."""
    people, stretches = layout.people, layout.stretches()
    near = stretches[people.holder[stretches.person]]
    counts = _histogram(
        traces.times, traces.offsets[people.user[near.person]], near.opens, near.closes
    )
    width = max(0.5, 2.5 * max(counts.sum(), 1) ** -0.2)
    density = gaussian_filter1d(counts / max(counts.sum(), 1), width / _STEP) + 2e-5
    return Pace(traces, people, -np.gradient(np.log(density), _STEP))


@compiled
def _bin(gap: float) -> float:
    return min((math.log(max(gap, SECOND)) - _LOWEST) / _STEP, _BINS - 1.001)


@compiled
def _histogram(times: Floats, starts: Ints, opens: Ints, closes: Ints) -> Floats:
    counts = np.zeros(_BINS)
    for row in range(0, len(starts), max(1, len(starts) // 20_000)):
        for slot in range(starts[row] + opens[row], starts[row] + closes[row]):
            counts[round(_bin(times[slot] - times[slot - 1]))] += 1
    return counts


@compiled
def locate(gap: int, total: int, place: Floats) -> None:
    """Fill `place` with the coordinates of a gap in a life of `total` actions."""
    place[0], place[1], place[2] = np.log(gap), np.log(total - gap), gap / total
    place[3], place[4] = _EDGE[min(gap, len(_EDGE) - 1)], _EDGE[min(total - gap, len(_EDGE) - 1)]
    place[5], place[6] = gap == 1, gap == total - 1


@compiled
def _score(
    times: Floats, bounds: Ints, rhythm: Floats, sitting: float, speed: float, scores: Floats
) -> tuple[int, int]:
    """Fill `scores` with a row per gap of one window; give the number before, and in all."""
    start, total, opens, anchor, resumes, closes = bounds
    rows = pauses = 0
    pause_sum = gap_sum = 0.0
    for gap_index in range(opens, closes):
        if anchor <= gap_index < resumes:
            continue
        gap = max(times[start + gap_index] - times[start + gap_index - 1], SECOND)
        gap /= speed if gap_index < anchor else 1.0
        is_pause = gap > sitting
        place, root = _bin(gap), np.sqrt(gap)
        low = int(place)
        scores[rows, 0] = rhythm[low] + (place - low) * (rhythm[low + 1] - rhythm[low])
        scores[rows, 1] = root * is_pause
        scores[rows, 2] = root
        scores[rows, PAUSE] = is_pause
        locate(gap_index, total, scores[rows, PAUSE + 1 :])
        rows, pauses = rows + 1, pauses + is_pause
        pause_sum, gap_sum = pause_sum + root * is_pause, gap_sum + root
    # Relative to the window's own mean, so that neither slow nor fast users dominate.
    for row in range(rows):
        if scores[row, 1] > 0:
            scores[row, 1] = 2 * (scores[row, 1] * pauses / pause_sum - 1)
        scores[row, 2] = 2 * (scores[row, 2] * rows / gap_sum - 1)
    return anchor - opens, rows


@compiled
def _scratch(bounds: Ints) -> Floats:
    longest = 1
    for row in range(len(bounds)):
        longest = max(longest, bounds[row, 5] - bounds[row, 2])
    return np.empty((longest, _COLUMNS))


@compiled
def _centre(scores: Floats, rows: int) -> None:
    for column in range(_COLUMNS):
        mean = 0.0
        for row in range(rows):
            mean += scores[row, column] / rows
        for row in range(rows):
            scores[row, column] -= mean


@compiled
def _differences(
    times: Floats, bounds: Ints, rhythm: Floats, sitting: float, speed: float
) -> Floats:
    found, scores = np.zeros((len(bounds), _COLUMNS)), _scratch(bounds)
    for window in range(len(bounds)):
        before, rows = _score(times, bounds[window], rhythm, sitting, speed, scores)
        for row in range(rows):
            weight = -1 / before if row < before else 1 / (rows - before)
            for column in range(_COLUMNS):
                found[window, column] += weight * scores[row, column]
    return found


@compiled
def _products(times: Floats, bounds: Ints, rhythm: Floats, sitting: float) -> Floats:
    found, scores = np.zeros((len(bounds), _COLUMNS, _COLUMNS)), _scratch(bounds)
    alone = np.empty(6, np.int64)
    for stretch in range(len(bounds)):
        for side in (2, 4):
            alone[0], alone[1] = bounds[stretch, 0], bounds[stretch, 1]
            alone[2] = bounds[stretch, side]
            alone[3] = alone[4] = alone[5] = bounds[stretch, side + 1]
            rows = _score(times, alone, rhythm, sitting, 1.0, scores)[1]
            _centre(scores, rows)
            for row in range(rows):
                for one in range(_COLUMNS):
                    for other in range(_COLUMNS):
                        found[stretch, one, other] += scores[row, one] * scores[row, other]
    return found


@compiled
def _centred(times: Floats, bounds: Ints, rhythm: Floats, sitting: float, found: Floats) -> Floats:
    filled = 0
    for window in range(len(bounds)):
        rows = _score(times, bounds[window], rhythm, sitting, 1.0, found[filled:])[1]
        _centre(found[filled:], rows)
        filled += rows
    return found
