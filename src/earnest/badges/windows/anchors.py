"""Whom the test uses, and which of their actions."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from earnest.arrays import Bools, Ints
from earnest.badges.events.treatment import Treatment
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.findings import Exclusion, first_exclusion
from earnest.badges.windows.layout import MOST_CYCLES, REACH, Layout, People
from earnest.badges.windows.neighbours import room_around

_MOST_BYSTANDERS = 200_000  # beyond this a regular sample says as much


def default_window(run_up: int) -> int:
    """A third of the threshold, but no fewer than 16 actions where there are that many."""
    return max(1, min(run_up - 1, max(16, run_up // 3)))


def lay_out(treatment: Treatment, window: int | None = None) -> Layout:
    """Choose the people and their stretches of actions. `window` is k, the actions a side."""
    traces, rule = treatment.traces, treatment.rule
    everyone, awarded = np.arange(len(treatment.award)), ~np.isnan(treatment.award)
    run_up, period = rule.run_up(treatment.position[treatment.position > 0]), rule.period
    below, above, longest = room_around(treatment, run_up)
    known = treatment.prior != UNKNOWN
    longest = min(longest, period // 2 if period else max(1, run_up - 1))
    window = min(window or default_window(run_up), longest)

    anchor = np.where(awarded, treatment.position, run_up - treatment.prior)
    if rule.by_amount:
        anchor = np.where(awarded, anchor, np.maximum(anchor, traces.counts))
    reach = MOST_CYCLES * period if period else REACH * window
    unseen = traces.count_by(everyone, np.nextafter(treatment.opens, -np.inf))
    first = np.maximum(unseen + 1, anchor - min(below, max(run_up, REACH * window)))
    last = np.minimum(traces.counts, anchor + min(above, reach))

    reasons = first_exclusion(
        treatment.holders,
        {
            Exclusion.BACKFILLED: treatment.backfilled,
            Exclusion.UNOBSERVED: (treatment.award < treatment.opens - traces.resolution)
            | (treatment.award > traces.end + 2),
            Exclusion.IN_OUTAGE: treatment.in_outage,
            Exclusion.OVERDUE: treatment.overdue,
            Exclusion.STRANDED: _stranded(treatment),
            Exclusion.SHORT_RECORD: first >= anchor,
        },
    )
    holder = np.zeros(len(anchor), bool)
    holder[treatment.holders] = reasons.is_null().to_numpy()
    bystander = ~awarded & known & (last - first >= 2)
    bystander &= np.cumsum(bystander) % (1 + bystander.sum() // _MOST_BYSTANDERS) == 0
    people = People(
        user=everyone,
        holder=holder,
        anchor=anchor,
        skip=(treatment.adrift | rule.by_amount).astype(np.int64),
        first=first,
        last=last,
        shift=np.where(known, treatment.prior, np.maximum(run_up - anchor, 0)),
        total=traces.counts,
    )
    return Layout(
        people=people[holder | bystander],
        reasons=reasons,
        run_up=run_up,
        window=window,
        longest=longest,
        guard=0 if period else int(np.clip(min(below, run_up - 1) - window, 0, window)),
        timed=bool(np.mean(~treatment.by_rule[holder]) > 0.1) if holder.any() else False,
        crossing=cache(partial(_crossing, treatment, run_up)) if rule.by_amount else None,
        period=period,
    )


def _crossing(treatment: Treatment, run_up: int, level: int) -> Ints:
    total = (treatment.rule.threshold or 0) * (1 + level / run_up)
    return replace(treatment.rule, threshold=total).earning_action(
        treatment.traces, treatment.prior
    )


def _stranded(treatment: Treatment) -> Bools:
    """Awards that came in a long pause, where others follow an action.

    The action that earned them is missing or long past, and the pause is there by selection.
    """
    traces, awarded = treatment.traces, treatment.position > 0
    wait = treatment.award - traces.time_of(np.arange(len(treatment.award)), treatment.position)
    usually_prompt = treatment.adrift[awarded].sum() < awarded.sum() / 2
    return np.asarray(treatment.adrift & (wait > 2 + traces.resolution) & usually_prompt)
