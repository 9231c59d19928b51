"""The likelihood-ratio test for a change of rate at the award (section 5.1)."""

from math import log

import numpy as np
from scipy.special import erfc, xlogy

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.paper.windows import Windows

# A virtual badge whose statistic equals the real one counts against it, whatever the rounding.
_TIE = 1e-9


def log_likelihood_ratio(counts: Ints, lengths: Floats) -> Floats:
    """LLR of two rates over one, from counts and lengths of shape (2, windows). Never negative."""
    total = counts.sum(axis=0)
    two_rates = xlogy(counts, counts / lengths).sum(axis=0)
    one_rate = xlogy(total, total / lengths.sum(axis=0))
    return np.asarray(np.maximum(two_rates - one_rate, 0))


def chi2_p_values(windows: Windows) -> Floats:
    """P-values from Wilks's theorem, which holds if actions are a steady Poisson process."""
    # The tail of a chi-square with one degree of freedom, at twice the ratio.
    return np.asarray(erfc(np.sqrt(log_likelihood_ratio(windows.counts, windows.lengths))))


def bootstrap_p_values(
    times: Floats, windows: Windows, phases: Floats, *, draws: int, margin: float
) -> Floats:
    """P-values from virtual badges, each tested within its own side of the real award.

    The badges are a systematic sample: evenly spaced, and shifted by the window's entry of
    `phases`, a random number in [0, 1). Each is uniform, as in the paper, but together they leave
    less to chance than independent draws, and they come sorted. A window that lies wholly within
    the margin has no virtual badge, and a p-value of 1.
    """
    observed = log_likelihood_ratio(windows.counts, windows.lengths) - _TIE
    limits = np.stack([windows.opens, windows.anchor, windows.closes], axis=1)
    slots = np.stack([windows.first, windows.split, windows.last], axis=1)
    rivals = _count_rivals(times, limits, slots, observed, phases, draws, float(margin))
    return (1 + rivals) / (1 + draws)


@compiled
def _count_rivals(
    times: Floats,
    limits: Floats,
    slots: Ints,
    observed: Floats,
    phases: Floats,
    draws: int,
    margin: float,
) -> Ints:
    """How many of each window's virtual badges have a statistic of at least `observed`."""
    rivals, tally = np.full(len(observed), draws), np.empty(draws + 1, np.int64)
    for row in range(len(observed)):
        opens, anchor, closes = limits[row, 0], limits[row, 1], limits[row, 2]
        first, split, last = slots[row, 0], slots[row, 1], slots[row, 2]
        before, after = max(anchor - margin - opens, 0.0), max(closes - anchor - margin, 0.0)
        if before + after == 0 or observed[row] <= 0:
            continue
        stop, resume = split, split
        while stop > first and times[stop - 1] > anchor - margin:
            stop -= 1
        while resume < last and times[resume] < anchor + margin:
            resume += 1
        gap = (before + after) / draws
        early = min(int(np.ceil(before / gap - phases[row])), draws)
        lead = phases[row] * gap
        late_lead = lead + early * gap - before
        rivals[row] = _rivals_within(
            times[first:stop], opens, before, lead, gap, observed[row], tally[: early + 1]
        ) + _rivals_within(
            times[resume:last], anchor + margin, after, late_lead, gap, observed[row], tally[early:]
        )
    return rivals


@compiled
def _rivals_within(
    times: Floats,
    opens: float,
    length: float,
    lead: float,
    gap: float,
    observed: float,
    tally: Ints,
) -> int:
    """The same on one side, whose virtual badges lie `lead`, `lead + gap`, ... days into it.

    `tally` is scratch space, one longer than the number of those badges.
    """
    total, draws = len(times), len(tally) - 1
    if total == 0 or draws == 0:
        return 0
    tally[:] = 0
    for time in times:
        tally[min(max(int(np.ceil((time - opens - lead) / gap)), 0), draws)] += 1
    rivals, done, pace, bar = 0, 0, total / length, 2 * observed / total
    for draw in range(draws):
        done += tally[draw]
        rest, expected = total - done, (lead + draw * gap) * pace
        # The statistic is the squared surprise over twice the binomial variance at some count
        # between the actual and the expected one. Its extremes settle nearly every draw without
        # a logarithm.
        squared = (done - expected) ** 2
        widest = min(max(total / 2, min(done, expected)), max(done, expected))
        surely = squared > bar * widest * (total - widest)
        maybe = squared >= bar * min(done * rest, expected * (total - expected))
        if surely != maybe:
            ratio = done * log(done / expected) if done else 0.0
            ratio += rest * log(rest / (total - expected)) if rest else 0.0
            surely = ratio >= observed
        rivals += surely
    return rivals
