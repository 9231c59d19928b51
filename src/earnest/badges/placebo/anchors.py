"""Whom the test uses, and which of their actions."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.badges.case import Case
from earnest.badges.history import UNKNOWN
from earnest.badges.placebo.layout import MOST_CYCLES, REACH, Layout, People
from earnest.badges.placebo.neighbours import room_around
from earnest.badges.progress import meeting

_MOST_BYSTANDERS = 200_000  # beyond this a regular sample says as much


def default_window(run_up: int) -> int:
    """A third of the threshold, but no fewer than 16 actions where there are that many."""
    return max(1, min(run_up - 1, max(16, run_up // 3)))


def lay_out(case: Case, window: int | None = None) -> Layout:
    """Choose the people and their stretches of actions. `window` is k, the actions a side."""
    traces, rule = case.traces, case.rule
    everyone, awarded = np.arange(len(case.award)), ~np.isnan(case.award)
    earned = case.position[case.position > 0]
    run_up = int(np.ceil(rule.threshold or 1))
    if rule.kind == "sum":
        run_up = int(np.median(earned)) if len(earned) else 1
    period = run_up if rule.kind == "repeating" else 0
    below, above, longest = room_around(case, run_up)
    known = case.prior != UNKNOWN
    longest = min(longest, period // 2 if period else max(1, run_up - 1))
    window = min(window or default_window(run_up), longest)

    anchor = np.where(awarded, case.position, run_up - case.prior)
    if rule.kind == "sum":
        anchor = np.where(awarded, anchor, np.maximum(anchor, traces.counts))
    reach = MOST_CYCLES * period if period else REACH * window
    unseen = traces.count_by(everyone, np.nextafter(case.opens, -np.inf))
    first = np.maximum(unseen + 1, anchor - min(below, max(run_up, REACH * window)))
    last = np.minimum(traces.counts, anchor + min(above, reach))

    reasons = _first_that_applies(
        case.holders,
        {
            "met the rule before the badge existed": case.backfilled,
            "awarded outside the time observed": (case.award < case.opens - traces.resolution)
            | (case.award > traces.end + 2),
            "awarded long after meeting the rule": case.overdue,
            "no recorded action shortly before the award": _stranded(case),
            "too few recorded actions before the award": first >= anchor,
        },
    )
    holder = np.zeros(len(anchor), bool)
    holder[case.holders] = reasons.is_null().to_numpy()
    bystander = ~awarded & known & (last - first >= 2)
    bystander &= np.cumsum(bystander) % (1 + bystander.sum() // _MOST_BYSTANDERS) == 0
    people = People(
        user=everyone,
        holder=holder,
        anchor=anchor,
        skip=(case.adrift | (rule.kind == "sum")).astype(np.int64),
        first=first,
        last=last,
        shift=np.where(known, case.prior, np.maximum(run_up - anchor, 0)),
        total=traces.counts,
    )
    return Layout(
        people=people[holder | bystander],
        reasons=reasons,
        run_up=run_up,
        window=window,
        longest=longest,
        guard=0 if period else int(np.clip(min(below, run_up - 1) - window, 0, window)),
        timed=bool(np.mean(~case.by_rule[holder]) > 0.1) if holder.any() else False,
        crossing=cache(partial(_crossing, case, run_up)) if rule.kind == "sum" else None,
        period=period,
    )


def _crossing(case: Case, run_up: int, level: int) -> Ints:
    total = (case.rule.threshold or 0) * (1 + level / run_up)
    return meeting(case.traces, replace(case.rule, threshold=total), case.prior)


def _stranded(case: Case) -> Bools:
    """Awards that came in a long pause, where others follow an action.

    The action that earned them is missing or long past, and the pause is there by selection.
    """
    traces, awarded = case.traces, case.position > 0
    wait = case.award - traces.time_of(np.arange(len(case.award)), case.position)
    usually_prompt = case.adrift[awarded].sum() < awarded.sum() / 2
    return np.asarray(case.adrift & (wait > 2 + traces.resolution) & usually_prompt)


def _first_that_applies(users: Ints, reasons: dict[str, Bools]) -> pl.Series:
    applies = np.stack([mask[users] for mask in reasons.values()])
    chosen = np.where(applies.any(axis=0), applies.argmax(axis=0), len(reasons))
    return pl.Series("reason", [*reasons, None], pl.String).gather(chosen)
