"""Whom the test uses, and which of their actions."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from earnest.arrays import Bools, Ints
from earnest.badges.events.treatment import Treatment
from earnest.badges.events.truncation import UNKNOWN
from earnest.badges.findings import Exclusion, first_exclusion
from earnest.badges.windows.layout import COUNTS_A_SIDE, MOST_CYCLES, REACH, Layout, People
from earnest.badges.windows.lookalikes import LookAlikes, halfway, unfit, walls
from earnest.badges.windows.neighbours import room_around

_MOST_BYSTANDERS = 200_000  # beyond this a regular sample says as much


def default_window(run_up: int) -> int:
    """A third of the threshold, but no fewer than 16 actions where there are that many."""
    return max(1, min(run_up - 1, max(16, run_up // 3)))


def lay_out(treatment: Treatment, window: int | None = None, *, screened: bool = False) -> Layout:
    """Choose the people and their stretches of actions. `window` is k, the actions a side.

    If `screened`, they keep clear of what looks like a badge and is not one.
    """
    traces, rule = treatment.traces, treatment.rule
    everyone, awarded = np.arange(len(treatment.award)), ~np.isnan(treatment.award)
    run_up, period = rule.run_up(treatment.position[treatment.position > 0]), rule.period
    below, above, longest = room_around(treatment, run_up)
    known = treatment.prior != UNKNOWN
    longest = min(longest, period // 2 if period else max(1, run_up - 1))
    window = min(window or default_window(run_up), longest)
    reach = MOST_CYCLES * period if period else REACH * window
    below, above = min(below, max(run_up, REACH * window)), min(above, max(reach, COUNTS_A_SIDE))

    anchor = np.where(awarded, treatment.position, run_up - treatment.prior)
    if rule.by_amount:
        anchor = np.where(awarded, anchor, np.maximum(anchor, traces.counts))
    usable = awarded & (treatment.position > 0) & ~treatment.backfilled
    timed = bool(usable.any() and np.mean(~treatment.by_rule[usable]) > 0.1)
    # Where the count does not tell who is near the threshold, only an award does.
    counted = usable & ~treatment.adrift if timed else known & ~traces.roster.held_out
    counted &= (traces.counts > 0) & rule.counts_actions
    count_anchor = anchor if timed else run_up - treatment.prior

    (bots, rushed), found = np.zeros((2, len(anchor)), bool), []
    if screened and run_up <= traces.counts.max(initial=0):
        bots, rushed = unfit(traces, (treatment.prior == 0) & (traces.counts > 0), run_up)
        counted &= ~bots & ~rushed
        searched = np.arange(0 if timed else 1 - run_up, above + 1)
        found = walls(traces, everyone[counted], count_anchor[counted], searched).tolist()
    # The others' first sittings all end early, so their first gaps are no fair sample either.
    earliest = halfway(run_up) if rushed.any() else 1
    under, over = [at for at in found if -below < at < 0][-1:], [at for at in found if at > 0][:1]
    below, above = -under[0] - 1 if under else below, over[0] if over else above

    unseen = traces.count_by(everyone, np.nextafter(treatment.opens, -np.inf))
    first = np.maximum(np.maximum(unseen + 1, earliest), anchor - below)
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
            Exclusion.CLOCKWORK: bots,
            Exclusion.LONG_FIRST_SITTING: rushed,
            Exclusion.SHORT_RECORD: first >= anchor,
        },
    )
    holder = np.zeros(len(anchor), bool)
    holder[treatment.holders] = reasons.is_null().to_numpy()
    bystander = ~awarded & known & (last - first >= 2) & ~bots & ~rushed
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
        life=traces.counts * (1 + (bool(over) & (traces.counts - anchor >= above))),
    )
    # A first action is like no other, so no curve runs through it.
    span = 0 if timed and rule.counts_actions else max(-below, max(earliest, 2) - run_up), above
    cohort = replace(
        people,
        anchor=count_anchor,
        first=np.maximum(unseen + 1, count_anchor + span[0]),
        last=np.minimum(traces.counts, count_anchor + span[1] - 1),
    )
    cohort = cohort[counted & (cohort.first <= cohort.last) & (holder | (not timed))]
    return Layout(
        people=people[holder | bystander],
        cohort=cohort[:: 1 + len(cohort) // _MOST_BYSTANDERS],
        span=span,
        look_alikes=LookAlikes(
            walls=tuple(run_up + offset for offset in under + over),
            first_sittings=int(rushed.sum()),
            scripted=int(bots.sum()),
        ),
        reasons=reasons,
        run_up=run_up,
        window=window,
        longest=longest,
        guard=0 if period else int(np.clip(min(below, run_up - 1) - window, 0, window)),
        lag=0 if timed or period else _lag(treatment, everyone[holder]),
        timed=timed,
        crossing=cache(partial(_crossing, treatment, run_up)) if rule.by_amount else None,
        period=period,
    )


def _lag(treatment: Treatment, holders: Ints) -> int:
    done = treatment.traces.count_by(holders, np.nextafter(treatment.award[holders], -np.inf))
    return max(0, int(np.median(done - treatment.position[holders]))) if len(holders) else 0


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
