"""Single holders' actions, as in the paper's Figure 1."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.paper.ratio_test import log_likelihood_ratio
from earnest.badges.paper.windows import Windows
from earnest.badges.traces import Traces

_SHOWN = 3


def timelines(traces: Traces, windows: Windows, chances: Floats, calls: Bools) -> pl.DataFrame:
    """`BadgeResult.timelines` for the called holders whose rate falls most plainly at the award."""
    evidence = log_likelihood_ratio(windows.counts, windows.lengths)
    # Someone who earned the badge in one sitting has the strongest evidence, and nothing to see.
    hasty = windows.lengths[0] < np.median(windows.lengths[0])
    frames = []
    for row in np.lexsort([-evidence, hasty, ~windows.slows, ~calls])[:_SHOWN]:
        user, slots = int(windows.users[row]), np.arange(windows.first[row], windows.last[row])
        actions = {
            "user": traces.roster.users[user],
            "day": traces.times[slots] - windows.anchor[row],
            "count": slots - traces.offsets[user] + 1,
            "probability": chances[row],
        }
        frames.append(pl.DataFrame(actions))
    return pl.concat(frames).fill_nan(None)
