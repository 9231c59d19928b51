"""The verdict on a launch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.case import Case
from earnest.badges.launch.contrasts import WEEK, Contrasts, action_contrasts, hazard_contrasts
from earnest.badges.launch.dating import FINISHED_KINDS, launch_of, launched_with, rule_met
from earnest.badges.launch.inference import Comparison, compare
from earnest.badges.result import BadgeResult, Estimate
from earnest.badges.rules import Rule
from earnest.badges.settings import FEWEST_HOLDERS, LEVEL, Settings
from earnest.community.days import dates

_FEWEST_IN_A_WINDOW = 5
_FEWEST_CONTROLS = 10
_FEWEST_PLACEBOS = 10
"""Counting only those that are a whole window apart."""
_FEWEST_NON_HOLDERS = 0.05


def analyse(case: Case, settings: Settings, *, launch: float | None = None) -> BadgeResult | None:
    """Compare the weeks after a badge's launch with the weeks before, against placebo dates.

    `launch`, in days since 1970, replaces the badge's own date. The result is None where the
    design does not apply: no launch is on record, or the data hold only the badge's holders.
    """
    rule, roster = case.rule, case.traces.roster
    launch = launch_of(case) if launch is None else launch
    if launch is None:
        return None
    first_time = rule.kind == "first" or (rule.kind == "count" and rule.threshold == 1)
    non_holders = np.count_nonzero(case.traces.counts[case.prospects])
    if not first_time and non_holders < _FEWEST_NON_HOLDERS * len(case.holders):
        return None

    before, after = (launch - roster.first_day) // WEEK, (roster.last_day - launch) // WEEK
    weeks = int(min(np.clip(round((before + after) / 52), 2, 8), before, after))
    weeks = min(weeks, max(int(settings.horizon / WEEK), 1))
    if weeks < 1:
        return _untestable(case, launch, "there is not a whole week of data on each side of it")
    edges, index = launch + WEEK * np.arange(-before, after + 1), int(before)
    passed, siblings = rule_met(case), launched_with(case, launch, weeks * WEEK)
    entered = _entered(case, siblings)
    measure = _measure(case, entered, passed, edges, first_time)
    contrasts = measure(weeks)
    controlled = bool(contrasts.people[index, 2:].min() >= _FEWEST_CONTROLS)
    contrasts = contrasts if controlled else contrasts.without_baseline()

    usable = _usable(contrasts, weeks)
    placebos = usable & (np.abs(np.arange(len(edges)) - index) >= weeks)
    members = _members(case, passed, launch, weeks, first_time)
    if (tested := members.filter(stage="holder")["reason"].null_count()) < FEWEST_HOLDERS:
        return _untestable(case, launch, f"only {tested} of its holders were on their way to it")
    if not usable[index]:
        return _untestable(case, launch, "too few of those who could earn it were active around it")
    if placebos.sum() < _FEWEST_PLACEBOS * weeks:
        return _untestable(case, launch, "the history holds too few other dates to compare with")
    growth = _growth(edges, roster.first_day, passed if controlled else passed[:0], weeks)
    found = compare(contrasts.change, contrasts.variance, growth, placebos, index, weeks)

    ratio = Estimate(*np.exp(found.excess).tolist())
    weekly = measure(1) if controlled else measure(1).without_baseline()
    done = float(contrasts.totals[index, 1])
    if not first_time:
        done = _actions_after(case, (entered <= launch) & (launch <= passed), launch, weeks)
    effect = found.p_value < LEVEL
    return case.result(
        "launch",
        "effect" if effect else "inconclusive",
        _reason(case, launch, weeks, ratio, effect, first_time, controlled),
        members=members,
        p_value=found.p_value,
        direction=("rise" if ratio.value > 1 else "fall") if effect else None,
        rate_ratio=ratio,
        extra_actions=Estimate(*(done * (1 - 1 / each) for each in ratio)),
        horizon=weeks * WEEK,
        curve=_curve(weekly, found, placebos, index, weeks),
        details={"dates": _dates(edges, contrasts, found, placebos, index)},
        notes=_notes(case, siblings, first_time, controlled),
    )


def _entered(case: Case, siblings: list[Rule]) -> Floats:
    """When this became each user's next badge: someone with a nearer new one says nothing of it."""
    held_out = case.traces.roster.held_out
    entered = np.where(held_out, np.inf, -np.inf)
    for rule in siblings:
        lower = (rule.threshold or np.inf) < (case.rule.threshold or 0)
        if lower and rule.kind == case.rule.kind and rule.kind in FINISHED_KINDS:
            entered = np.maximum(entered, rule_met(replace(case, rule=rule)))
    return entered


def _actions_after(case: Case, racing: Bools, launch: float, weeks: int) -> float:
    """What these users did in the window after the launch, with no cap on the busiest."""
    users = np.flatnonzero(racing)
    opens = np.maximum(case.traces.start[users], launch) - 1e-9
    closes = np.maximum(opens, launch + weeks * WEEK)
    return float((case.traces.count_by(users, closes) - case.traces.count_by(users, opens)).sum())


def _measure(
    case: Case, entered: Floats, passed: Floats, edges: Floats, first_time: bool
) -> Callable[[int], Contrasts]:
    """The contrasts at every edge, for a window of any number of weeks."""
    traces = case.traces
    if not first_time:
        return partial(action_contrasts, traces, entered, passed, edges)
    included = (entered < np.inf) & (passed >= np.fmax(traces.roster.days("start"), edges[0]))
    joined = None
    if _knows_joining(case):
        joined = np.fmin(traces.roster.days("joined"), traces.start)[included]
    return partial(hazard_contrasts, passed[included], joined, edges)


def _growth(edges: Floats, first_day: float, passed: Floats, weeks: int) -> Floats:
    """How fast the site and its number of veterans were growing as each date came.

    A young site's relative growth falls as one over its age.
    """
    veterans = np.log1p(np.searchsorted(np.sort(passed), [edges - weeks * WEEK, edges]))
    return np.column_stack([1 / np.maximum(edges - first_day, WEEK), veterans[1] - veterans[0]])


def _knows_joining(case: Case) -> bool:
    """Whether the data say who could have acted for the first time, and did not."""
    dated = case.traces.roster.table["joined"].is_not_null().to_numpy()
    return bool(dated.mean() > 0.9 and (dated & (case.traces.counts == 0)).any())


def _usable(contrasts: Contrasts, weeks: int) -> Bools:
    """The dates with whole windows, and enough people in them, on both sides."""
    people = contrasts.people
    usable = (people.min(axis=1) >= _FEWEST_IN_A_WINDOW) & (contrasts.variance > 0)
    usable &= people[:, :2].sum(axis=1) >= FEWEST_HOLDERS
    usable[:weeks] = usable[-weeks:] = False
    return np.asarray(usable)


def _curve(
    weekly: Contrasts, found: Comparison, placebos: Bools, launch: int, weeks: int
) -> pl.DataFrame:
    """Each week's rate over the baseline's, as a multiple of its level before the date."""
    offsets = np.arange(-weeks, weeks)
    others = np.flatnonzero(placebos)
    totals = weekly.totals[np.add.outer([launch, *others], offsets)]
    own, baseline = totals[..., 1] + 0.5, totals[..., 3] + 0.5
    level = own[:, :weeks].sum(axis=1) / baseline[:, :weeks].sum(axis=1)
    paths = np.log(own / baseline / level[:, None])
    centre = paths[1:].mean(axis=0)
    wobble = (paths[1:] - centre) * (found.spread[launch] / found.spread[others])[:, None]
    low, high = np.exp(centre + np.quantile(wobble, [LEVEL / 2, 1 - LEVEL / 2], axis=0))
    return pl.DataFrame(
        {
            "axis": "launch",
            "offset": (offsets + 0.5) * WEEK,
            "observed": np.exp(paths[0]),
            "placebo": np.exp(centre),
            "low": low,
            "high": high,
        }
    )


def _dates(
    edges: Floats, contrasts: Contrasts, found: Comparison, placebos: Bools, launch: int
) -> pl.DataFrame:
    names = ["before", "after", "baseline_before", "baseline_after"]
    return pl.DataFrame(
        {
            "date": dates(edges),
            "placebo": placebos,
            **dict(zip(names, contrasts.totals.T, strict=True)),
            "rate_ratio": np.exp(contrasts.change - found.usual),
        }
    ).filter(placebos | (np.arange(len(edges)) == launch))


def _members(
    case: Case, passed: Floats, launch: float, weeks: int, first_time: bool
) -> pl.DataFrame:
    holders, traces = case.holders, case.traces
    opened, closed = (
        traces.count_by(holders, np.full(len(holders), launch + side * weeks * WEEK))
        for side in (-1, 1)
    )
    earlier = "did it before the launch" if first_time else "passed the threshold before the launch"
    reasons = pl.Series([None, "not active around the launch", earlier])
    which = np.where(passed[holders] < launch, 2, opened == closed).astype(np.int64)
    return case.members(holders, reason=reasons[which])


def _when(launch: float) -> str:
    return f"{dates(np.array([launch])).item():%Y-%m-%d}"


def _untestable(case: Case, launch: float, why: str) -> BadgeResult:
    reason = (
        f"It was launched on {_when(launch)}, but {why}. Testing a launch takes {FEWEST_HOLDERS} "
        "such members, active in the weeks around it, and about half a year of history."
    )
    return case.result("launch", "untestable", reason, cause="too little data around the launch")


def _reason(
    case: Case,
    launch: float,
    weeks: int,
    ratio: Estimate,
    effect: bool,
    first_time: bool,
    controlled: bool,
) -> str:
    what = f"the rate of '{case.rule.action}' among members who could earn it"
    if first_time:
        what = f"the rate at which members did '{case.rule.action}' for the first time"
    against = ", allowing for those already past the threshold" * (controlled and not first_time)
    return (
        f"In the {weeks * WEEK:.0f} days after its launch on {_when(launch)}, {what} was "
        f"{ratio.value:.2f} times what the days before foretold ({ratio.low:.2f} to "
        f"{ratio.high:.2f}){against}. "
        + ("Other dates seldom show such a change." if effect else "Other dates show as much.")
    )


def _notes(case: Case, siblings: list[Rule], first_time: bool, controlled: bool) -> tuple[str, ...]:
    notes = ["Anything else that changed for these members on the same day is part of the result."]
    if siblings:
        names = ", ".join(rule.badge for rule in siblings)
        notes.append(f"Launched at about the same time, on the same action: {names}.")
    if first_time and not _knows_joining(case):
        notes.append(
            "Without joining dates for members who never acted, a rush of newcomers at the launch "
            "would look like an effect. Add them as `joined` in the users table."
        )
    if not (controlled or first_time):
        notes.append("There is no control group: too few active members were done with the badge.")
    return tuple(notes)
