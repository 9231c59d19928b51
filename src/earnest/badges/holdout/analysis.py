"""The verdict on an experiment."""

import numpy as np
import polars as pl
from scipy import special

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.case import Case
from earnest.badges.holdout.outcomes import Period, adjusted, capped, observe, p_values
from earnest.badges.launch.dating import FINISHED_KINDS, launch_of, rule_met
from earnest.badges.result import BadgeResult, Estimate
from earnest.badges.settings import FEWEST_HOLDERS, LEVEL, Settings

_ACTIONS, _CAPPED = "actions", "actions, capped"
_PROGRESS, _REACHED = "actions toward the threshold", "reached the threshold"
_UNBALANCED = 0.001
_CURVE_STEPS = 12


def analyse(case: Case, settings: Settings) -> BadgeResult | None:
    """Compare the arms of `users.arm` as they were assigned, whoever earned the badge.

    The experiment runs from the badge's launch, or the first day, to the last. The result is None
    where there is no holdout group, or where it was not this badge that they were denied.
    """
    traces, arm = case.traces, case.traces.roster.table["arm"]
    held_out = traces.roster.held_out
    offered = arm.eq_missing("treated").to_numpy() if (arm == "treated").any() else ~held_out
    if case.rule.hypothetical or not held_out.any() or not _denied(case, held_out, offered):
        return None

    launch = launch_of(case)
    opens = traces.roster.first_day if launch is None else launch
    closes = traces.roster.last_day + traces.resolution
    met = rule_met(case)
    users = np.flatnonzero((held_out | offered) & (met >= opens))
    treated, period = offered[users], observe(traces, users, opens, closes)
    active = min(np.count_nonzero(period.actions[side]) for side in (treated, ~treated))
    if (
        min(treated.sum(), (~treated).sum(), np.count_nonzero(period.actions)) < FEWEST_HOLDERS
        or not active
    ):
        reason = (
            f"{treated.sum():,} members could earn it and {(~treated).sum():,} were held out. An "
            f"experiment needs {FEWEST_HOLDERS} in each arm, and activity in both."
        )
        return case.result("holdout", "untestable", reason, cause="too small an experiment")

    random = np.random.default_rng(settings.seed)
    members = _members(case, users[treated], offered)
    before = np.column_stack([capped(column) for column in period.covariates.T])
    if p_values(before, treated, random).min() < _UNBALANCED:
        reason = (
            "The arms differed before the badge could act, in their activity or in when they "
            "joined, so they were not dealt at random. Assign `arm` by lot."
        )
        return case.result(
            "holdout", "untestable", reason, cause="arms not random", members=members
        )

    outcomes = _outcomes(case, users, period, met)
    values = adjusted(np.column_stack(list(outcomes.values())), period.covariates)
    # The plain count gives the unbiased size, but is too heavy-tailed to be worth a test.
    tests = np.concatenate([[np.nan], p_values(values[:, 1:], treated, random)])
    table = _table(list(outcomes), values, treated, tests)
    total = table.row(0, named=True)
    clearest = table.row(int(np.nanargmin(tests)), named=True)
    effect = clearest["p_value"] < LEVEL
    gain = (total["difference"], total["low"], total["high"])
    return case.result(
        "holdout",
        "effect" if effect else "inconclusive",
        _reason(table, clearest["outcome"] if effect else None, treated, closes - opens),
        members=members,
        p_value=clearest["p_value"],
        direction=("rise" if clearest["difference"] > 0 else "fall") if effect else None,
        rate_ratio=Estimate(total["ratio"], total["ratio_low"], total["ratio_high"]),
        extra_actions=Estimate(*(each * int(treated.sum()) for each in gain)),
        horizon=float(np.ceil(closes - opens)),
        curve=_curve(case, users, treated, opens, closes),
        details={"outcomes": table},
        notes=_notes(case, held_out),
    )


def _denied(case: Case, held_out: Bools, offered: Bools) -> bool:
    """Whether the holdout group was denied this badge, and not just some other."""
    holds = ~np.isnan(case.award)
    if not case.recorded:
        return case.community.badges.collect().height <= 1
    return bool(offered.any() and holds[held_out].mean() < holds[offered].mean() / 4)


def _outcomes(case: Case, users: Ints, period: Period, met: Floats) -> dict[str, Floats]:
    """Chasing is clearest in progress to the threshold, and quitting or a lift in the total."""
    outcomes = {_ACTIONS: period.actions, _CAPPED: capped(period.actions)}
    if case.rule.kind == "count":
        done = period.covariates[:, 1] + case.prior[users].clip(0)
        outcomes[_PROGRESS] = np.minimum(period.actions, (case.rule.threshold or 1) - done)
    if case.rule.kind in FINISHED_KINDS:
        outcomes[_REACHED] = (met[users] < np.inf).astype(float)
    return outcomes


def _table(names: list[str], values: Floats, treated: Bools, p: Floats) -> pl.DataFrame:
    """Each outcome's mean in each arm, with intervals for their difference and ratio."""
    arms = values[treated], values[~treated]
    means = np.array([arm.mean(axis=0) for arm in arms])
    # A small arm that happens to hold no very busy member must not look precise.
    errors = np.array([np.maximum(arm.var(axis=0), values.var(axis=0)) / len(arm) for arm in arms])
    critical = special.stdtrit(min(map(len, arms)) - 1, 1 - LEVEL / 2)
    difference, margin = means[0] - means[1], critical * np.sqrt(errors.sum(axis=0))
    with np.errstate(all="ignore"):
        ratio = np.where(means.min(axis=0) > 0, means[0] / means[1], np.nan)
        factor = np.exp(critical * np.sqrt((errors / means**2).sum(axis=0)))
        ratios = {"ratio": ratio, "ratio_low": ratio / factor, "ratio_high": ratio * factor}
    return pl.DataFrame(
        {
            "outcome": names,
            "treated": means[0],
            "holdout": means[1],
            "difference": difference,
            "low": difference - margin,
            "high": difference + margin,
            **ratios,
            "p_value": p,
        }
    ).with_columns(pl.col("p_value").fill_nan(None))


def _curve(case: Case, users: Ints, treated: Bools, opens: float, closes: float) -> pl.DataFrame:
    """The treated arm's rate as a multiple of the holdout's, through the experiment."""
    edges = np.linspace(opens, closes, _CURVE_STEPS + 1)
    done = case.traces.count_by(users, np.full(len(users), opens))
    rows = []
    for middle, edge in zip((edges[1:] + edges[:-1]) / 2, edges[1:], strict=True):
        earlier, done = done, case.traces.count_by(users, np.full(len(users), edge))
        counts = capped((done - earlier).astype(float))
        if counts[~treated].any():
            error = counts.std() / counts.mean() / np.sqrt(len(users) * treated.var())
            factor = np.exp(special.ndtri(1 - LEVEL / 2) * error)
            ratio = counts[treated].mean() / counts[~treated].mean()
            rows.append(("launch", middle - opens, ratio, 1.0, 1 / factor, factor))
    names = ["axis", "offset", "observed", "placebo", "low", "high"]
    return pl.DataFrame(rows, schema=names, orient="row")


def _members(case: Case, tested: Ints, offered: Bools) -> pl.DataFrame:
    reasons = pl.Series([None, "passed the threshold before the launch", "not in the treated arm"])
    which = np.where(offered, 1, 2)
    which[tested] = 0
    return case.members(case.holders, reason=reasons[which[case.holders]])


def _reason(table: pl.DataFrame, clearest: str | None, treated: Bools, days: float) -> str:
    rows = {row["outcome"]: row for row in table.iter_rows(named=True)}
    total = rows[_ACTIONS]
    opening = (
        f"Over {days:,.0f} days, the {treated.sum():,} members who could earn it did "
        f"{total['ratio']:.2f} times as much each as the {(~treated).sum():,} held out "
        f"({total['ratio_low']:.2f} to {total['ratio_high']:.2f}). "
    )
    if clearest is None:
        return opening + "Chance alone often sets two groups as far apart."
    row = rows[clearest]
    finding = {
        _CAPPED: f"With the largest counts capped, it is {row['ratio']:.2f} times, which is",
        _PROGRESS: f"They got {row['treated']:.1f} actions nearer the threshold on average, "
        f"against {row['holdout']:.1f}, which is",
        _REACHED: f"{row['treated']:.1%} of them reached the threshold, against "
        f"{row['holdout']:.1%}, which is",
    }[clearest]
    return f"{opening}{finding} more of a difference than chance explains."


def _notes(case: Case, held_out: Bools) -> tuple[str, ...]:
    notes = ["Whatever else the holdout group was denied is part of the result."]
    if case.recorded and (leaked := int(held_out[case.holders].sum())):
        notes.append(
            f"{leaked:,} of the holdout group got the badge anyway. They stay in that group, "
            "which can only shrink the estimate."
        )
    return tuple(notes)
