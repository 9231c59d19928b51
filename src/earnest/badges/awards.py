"""Who got a badge and when: from the record if there is one, else from the rule."""

import numpy as np
import polars as pl

from earnest.badges.case import Case
from earnest.badges.rules import Rule
from earnest.badges.traces import Traces, days
from earnest.community import Community


def open_case(community: Community, rule: Rule, traces: Traces, seed: int = 0) -> Case:
    """Join a rule and the traces of its action to the awards."""
    roster = traces.roster
    prior = roster.table["prior_count"].fill_null(0).to_numpy()
    own = community.awards.filter(badge=rule.badge).group_by("user").agg(days("time").min())
    awards = roster.indexed(own).select("index", pl.col("time")).collect()
    recorded = not rule.hypothetical and not awards.is_empty()
    award = np.full(len(roster), np.nan)
    if recorded:
        award[awards["index"].to_numpy()] = awards["time"].to_numpy()
    else:
        award = traces.time_of(np.arange(len(roster)), int(rule.threshold or 1) - prior)
    return Case(
        community=community, rule=rule, traces=traces, award=award, recorded=recorded, prior=prior
    )
