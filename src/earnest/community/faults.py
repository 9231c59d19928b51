"""Finding faults in one series of daily counts, or of moments. Days are numbered from 0."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import percentile_filter
from scipy.special import ndtri, xlogy

from earnest.arrays import Bools, Floats, Ints

FEWEST_DAYS = 28
"""With fewer active days, nothing says what is usual."""

_FALSE_ALARMS = 0.01  # the chance of finding any gap in a sound log
_MOST_LEFT = 0.75  # of the usual activity: a shallower dip is the community's own doing
_LENGTHS = np.unique(np.geomspace(1, 366, 60).round().astype(int))
_CROWD, _LEAD = 10, 4  # people in one minute, and how many times the usual peak, that are a batch
_BY_CHANCE = 30  # moments in a row, each of which stands an even number of times: odds of 2⁻³⁰


class Stretch(NamedTuple):
    start: float
    end: float
    size: float


def gaps(people: Floats) -> list[Stretch]:
    """The days on which far fewer people acted than on both sides, and how many are missing.

    It is a scan statistic: the Poisson deviance of every stretch, scaled by the dispersion that
    other stretches of its length show, so that a community's own lulls set the standard.
    """
    days = len(people)
    weekday = np.arange(days) % 7
    # One crowded day must not set the level of its neighbours.
    people = np.minimum(people, 3 + 3 * percentile_filter(people, 75, FEWEST_DAYS + 1))
    usual = (np.bincount(weekday, people, 7) / np.maximum(np.bincount(weekday, minlength=7), 1))[
        weekday
    ]
    missing = np.zeros(days)
    while True:
        starts, ends, scale = _candidates(people, usual)
        seen, expected = _against_both_sides(people, usual, starts, ends)
        scores = -_deviation(seen, expected) / scale * (seen < _MOST_LEFT * expected)
        best = int(scores.argmax())
        if scores[best] < -ndtri(_FALSE_ALARMS / days / np.log(days)):
            runs = zip(*_runs(missing > 0), strict=True)
            return [Stretch(start, end, missing[start:end].sum()) for start, end in runs]
        gap = slice(starts[best], ends[best])
        missing[gap] += (expected[best] - seen[best]) / (gap.stop - gap.start)
        # From now on those days are as if they had not been.
        people[gap] = usual[gap] = 0


def batches(peaks: Floats, people: Floats) -> Ints:
    """The days whose busiest minute holds far more people than others', and half a day's worth."""
    active = np.flatnonzero(people)
    peak, whole = (
        percentile_filter(each[active], rank, 2 * FEWEST_DAYS + 1)
        for each, rank in ((peaks, 90), (people, 50))
    )
    return active[peaks[active] >= np.maximum(np.maximum(_LEAD * peak, whole / 2), _CROWD)]


def may_repeat(ticks: Ints) -> bool:
    """Whether so many rows in a run share their times that there could be `repeats`."""
    same = np.diff(np.sort(ticks)) == 0
    firsts, lasts = _runs(np.append(same, False) | np.append(False, same))
    return bool((lasts - firsts >= 2 * _BY_CHANCE).any())


def repeats(moments: Floats, copies: Ints) -> list[Stretch]:
    """The stretches in which every row stands twice, or three times, as where exports overlap.

    `copies` counts the rows of each of the ascending `moments`. Where most of the history is so,
    and the rows do not come in pairs, people act in fixed batches.
    """
    found = []
    for times in (2, 3):
        firsts, lasts = _runs(copies % times == 0)
        for first, last in zip(
            *(each[lasts - firsts >= _BY_CHANCE] for each in (firsts, lasts)), strict=True
        ):
            doubled = times == 2 == np.median(copies[first:last])
            if doubled or last - first < len(copies) / 2:
                found.append(Stretch(moments[first], moments[last - 1], times))
    return found


def _runs(marked: Bools) -> tuple[Ints, Ints]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _candidates(people: Floats, usual: Floats) -> tuple[Ints, Ints, Floats]:
    """Stretches of many lengths and every whole silence, with the dispersion at that length."""
    days = len(people)
    lengths = _LENGTHS[: np.searchsorted(_LENGTHS, days / 3)]
    starts = np.minimum(np.arange(days), (days - lengths)[:, None])
    ends = starts + lengths[:, None]
    seen, expected = _against_both_sides(people, usual, starts, ends)
    deviations = np.where(expected > 0, _deviation(seen, expected), np.nan)
    spread = np.ones(len(lengths))
    if (known := np.isfinite(deviations).any(axis=1)).any():
        # The quieter side is the standard, so only the lower half of the deviations is chance.
        low, middle = np.nanquantile(deviations[known], [0.16, 0.5], axis=1)
        spread[known] = np.maximum(middle - low, 1)
    opens, closes = _runs(people == 0)
    nearest = np.minimum(np.searchsorted(lengths, closes - opens), len(lengths) - 1)
    scale = np.append(spread[nearest], spread.repeat(days))
    return np.append(opens, starts), np.append(closes, ends), scale


def _against_both_sides(
    people: Floats, usual: Floats, starts: Ints, ends: Ints
) -> tuple[Floats, Floats]:
    """What each stretch holds, and what it would at the level of its quieter side.

    A step to a new level is thus no gap. At an end of the record, only utter silence can be one.
    """
    totals, weights = (np.append(0, np.cumsum(each)) for each in (people, usual))
    reach = np.clip(ends - starts, FEWEST_DAYS / 2, 3 * FEWEST_DAYS).astype(int)
    before, after = np.maximum(starts - reach, 0), np.minimum(ends + reach, len(people))
    seen = totals[ends] - totals[starts]
    with np.errstate(invalid="ignore", divide="ignore"):
        left, right = (
            (totals[last] - totals[first]) / (weights[last] - weights[first])
            for first, last in ((before, starts), (ends, after))
        )
    # The record's last day is usually a part of one.
    silent = (seen == 0) & (starts > 0) & (starts < len(people) - 1)
    level = np.where(silent, np.fmin(left, right), np.minimum(left, right))
    return seen, np.nan_to_num(level, posinf=0) * (weights[ends] - weights[starts])


def _deviation(seen: Floats, expected: Floats) -> Floats:
    """The signed root of the Poisson deviance, which is near enough a standard normal."""
    deviance = 2 * (xlogy(seen, seen / np.maximum(expected, 1e-9)) - seen + expected)
    return np.asarray(np.sign(seen - expected) * np.sqrt(np.maximum(deviance, 0)))
