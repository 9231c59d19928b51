"""Single holders' actions, as in the paper's Figure 1."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.traces import Traces
from earnest.badges.events.treatment import Treatment
from earnest.badges.paper.ratio_test import log_likelihood_ratio
from earnest.badges.paper.windows import Windows
from earnest.community.days import day_of

_SHOWN = 3


def plainest(windows: Windows, calls: Bools) -> Ints:
    """The rows of a few called holders whose rate falls most plainly at the award."""
    evidence = log_likelihood_ratio(windows.counts, windows.lengths)
    # One sitting and then silence is the strongest evidence, and nothing to look at.
    hasty = (windows.lengths[0] < np.median(windows.lengths[0])) | (windows.counts[1] == 0)
    return np.lexsort([-evidence, hasty, ~windows.slows, ~calls])[:_SHOWN]


def timelines(traces: Traces, windows: Windows, chances: Floats) -> pl.DataFrame:
    """Every action in these windows, as in `BadgeResult.timelines`."""
    rows = np.repeat(np.arange(len(windows)), windows.last - windows.first)
    slots = np.concatenate([*map(np.arange, windows.first, windows.last)])
    actions = {
        "user": traces.roster.users.gather(windows.users[rows]),
        "day": traces.times[slots] - windows.anchor[rows],
        "count": slots - traces.offsets[windows.users[rows]] + 1,
        "probability": chances[rows],
    }
    return pl.DataFrame(actions, nan_to_null=True)


def frames(treatment: Treatment, windows: Windows) -> pl.DataFrame:
    """Each window's limits in days from the award, and its two rates per day."""
    introduced = day_of(treatment.rule.introduced)
    rate_before, rate_after = windows.counts / windows.lengths
    limits = {
        "user": treatment.traces.roster.users.gather(windows.users),
        "opens": windows.opens - windows.anchor,
        "closes": windows.closes - windows.anchor,
        "introduced": np.where(windows.opens == introduced, introduced - windows.anchor, np.nan),
        "rate_before": rate_before,
        "rate_after": rate_after,
    }
    return pl.DataFrame(limits, nan_to_null=True)
