"""Streak badges, against streaks of other lengths.

A streak selects people at their most active, so pace falls after any streak, rewarded or not. What
a badge changes is the chance of going on for another day. That chance is taken, for every length
alike, on the first occasion that a user reaches the length. Without a badge it varies smoothly
with the length; a badge makes it drop at the threshold.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit, logit

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.badges.events.badge import Badge
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Cause, Exclusion, Finding, Refusal, curve, first_exclusion
from earnest.badges.inference.calibration import excess_variance
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.regression import HazardFit, fit_hazard
from earnest.badges.outcomes import SHARE_MOVED
from earnest.options.badges import DesignOptions
from earnest.rules.streak import Streak

_WEEKS = 8  # of history before a streak, from which a user's habits are taken
LEAST_STRAYING = 0.08
"""In log odds. Few lengths can serve as placebos, and none is like the very shortest."""
_MARKS = {"streak_step": np.greater_equal, "streak_spike": np.equal}
_MOST_PLACEBOS = 6
_MOST_DAYS = 300_000


@dataclass(frozen=True)
class Days:
    """One row per user and length of streak that they reached."""

    user: Ints
    length: Ints
    went_on: Ints
    weekday: Ints
    design: Floats
    """The smooth terms in the length, the next day's weekday, and the user's habits."""

    def jump(self, *marks: Bools) -> tuple[HazardFit, float, float]:
        """The fit with more terms; the first one's coefficient, and its error by person."""
        design = np.column_stack([*marks, self.design])
        fit = fit_hazard(design, self.went_on, np.ones_like(self.went_on), centre=0.0, width=5.0)
        pull = (design @ fit.covariance[0]) * (self.went_on - fit.chance(design))
        error = max(np.linalg.norm(np.bincount(self.user, pull)), np.sqrt(fit.covariance[0, 0]))
        return fit, float(fit.coefficients[0]), float(error)


class StreakFinding(Finding):
    """Its jumps are in the log odds of going on: from the threshold up, and there alone."""


class StreakLength:
    name = "placebo"

    def applies(self, badge: Badge) -> bool:
        return isinstance(badge.rule, Streak) and badge.has_approach

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        treatment, goal = badge.treatment, badge.rule.goal
        days = _days(treatment, goal)
        at_goal = (days.length == goal) & ~np.isnan(treatment.award[days.user])
        if (people := int(at_goal.sum())) < options.fewest:
            return Refusal(Cause.TOO_FEW_HOLDERS, {"usable": people})
        if np.isnan(treatment.award[days.user[days.length < goal]]).mean() < 0.02:
            return Refusal(Cause.HOLDERS_ONLY)

        least = LEAST_STRAYING * np.hypot(1, _working_week(days, goal))
        fits = {name: days.jump(mark(days.length, goal)) for name, mark in _MARKS.items()}
        jumps = [
            Effect.wald(
                name,
                jump,
                error,
                np.hypot(least, _misfit(days, goal, name)),
                people=people,
                weight=0.5,
            )
            for name, (_, jump, error) in fits.items()
        ]
        jump = max(jumps, key=lambda each: abs(each.estimate) / each.std_error)

        # Only the moved who then do otherwise show in the jump: this is a floor under the share.
        usual = days.design @ fits[jump.outcome][0].coefficients[1:]
        draws = np.random.default_rng([options.seed, 2]).normal(jump.estimate, jump.std_error, 400)
        side = -np.sign(jump.estimate)
        kept = np.array([expit(side * (usual[at_goal] + draw)).mean() for draw in draws])
        shares = np.clip(1 - kept / expit(side * usual[at_goal]).mean(), 0, 1)
        share = Effect.of_draws(
            SHARE_MOVED, shares, baseline=0.0, people=people, is_lower_bound=True
        )
        unseen = ~np.isnan(treatment.award)
        unseen[days.user[at_goal]] = False
        everyone = np.arange(len(unseen))
        members = treatment.members(
            everyone,
            probability=np.where(unseen, np.nan, share.estimate),
            informative=False,
            reason=first_exclusion(everyone, {Exclusion.STREAK_UNSEEN: unseen}),
        )
        return StreakFinding(
            effects=(share, *jumps),
            members=members,
            forecast=partial(_alike, share.estimate),
            direction="chase" if jump.estimate < 0 else "lift",
            tables={"curve": _curve(days, expit(usual), goal)},
        )


def _alike(share: float, _: object) -> dict[str, Any]:
    return {"probability": share, "informative": False}


def _working_week(days: Days, goal: int) -> float:
    """The jump that a strong weekly rhythm could make by itself, near five days, in units of
    the least straying."""
    if not 4 <= goal <= 7:
        return 0.0
    went_on = np.bincount(days.weekday, days.went_on, 7) + 10 * days.went_on.mean()
    log_odds = logit(np.clip(went_on / (np.bincount(days.weekday, minlength=7) + 10), 0.01, 0.99))
    return float(np.ptp(log_odds)) ** 2


def _misfit(days: Days, goal: int, name: str) -> float:
    """How far the same jump at unrewarded lengths exceeds what chance explains."""
    real = [mark(days.length, goal) for mark in _MARKS.values()]
    lengths = np.unique(days.length)[1:-1]
    nearest = sorted(lengths[np.abs(lengths - goal) > 1], key=lambda each: abs(each - goal))
    jumps = np.array(
        [
            days.jump(_MARKS[name](days.length, length), *real)[1:]
            for length in nearest[:_MOST_PLACEBOS]
        ]
    ).reshape(-1, 2)
    return float(np.sqrt(excess_variance(jumps[:, 0], jumps[:, 1] ** 2)))


def _curve(days: Days, usual: Floats, goal: int) -> pl.DataFrame:
    lengths, row, counts = np.unique(days.length, return_inverse=True, return_counts=True)
    observed, expected = (np.bincount(row, values) / counts for values in (days.went_on, usual))
    margin = np.where(counts >= 10, 1.96 * np.sqrt(expected * (1 - expected) / counts), np.nan)
    band = np.clip([expected - margin, expected + margin], 0, 1)
    return curve("streak", (lengths - goal).astype(float), observed, expected, *band)


def _days(treatment: Treatment, goal: int) -> Days:
    shortest, longest = max(1, goal // 3), 3 * goal
    for other in filter(treatment.rule.overlaps, treatment.log.rules):
        if isinstance(other, Streak) and other.action == treatment.rule.action and other.threshold:
            halfway = int(goal + other.threshold) // 2
            shortest = max(shortest, halfway) if other.threshold < goal else shortest
            longest = min(longest, halfway) if other.threshold > goal else longest
    traces = treatment.traces
    # A holdout could not be moved, and would only dilute the jump.
    users = np.sort(np.concatenate([treatment.holders, treatment.prospects]))
    everyone = np.arange(len(traces.counts))
    opens, end = (traces.local(everyone, each) for each in (treatment.opens, traces.end))
    rows = _first_reached(traces.offsets, traces.days, users, opens, end, shortest, longest)
    rows = rows[rows[:, 0] % (1 + len(rows) // _MOST_DAYS) == 0]
    user, length, went_on, weekday, same_weekday, any_day, ever, lifelong = rows.T
    weekdays, seen_on = weekday[:, None] == np.arange(7), ever[:, None] >> np.arange(7) & 1
    never = (ever >> weekday & 1 == 0)[:, None]
    design = np.column_stack(
        [
            np.log(length / goal)[:, None] ** np.array([1, 2]),
            weekdays,
            # Someone who has never come on a Saturday will not now, the more so the longer they
            # have been here. And a streak that spans a weekend is another kind of person's.
            weekdays * never,
            seen_on,
            weekdays * never * np.log(lifelong)[:, None],
            np.log(lifelong - length + 1),
            (same_weekday - any_day / 7) / _WEEKS,
            any_day / (7 * _WEEKS),
        ]
    )
    return Days(user, length, went_on, weekday, design)


@compiled
def _first_reached(
    offsets: Ints,
    days: Floats,
    users: Ints,
    opens: Floats,
    end: Floats,
    shortest: int,
    longest: int,
) -> Ints:
    """Rows of user, length, whether they went on, and the next day's weekday.

    Then their active days in the weeks before the streak, on that weekday and in all; a bit for
    each weekday on which they have ever been active; and all their active days.
    """
    rows = []
    for user in users:
        active = np.unique(days[offsets[user] : offsets[user + 1]].astype(np.int64))
        best = begun = ever = 0
        for today in range(len(active)):
            if today and active[today] != active[today - 1] + 1:
                begun = today
            length, tomorrow = today - begun + 1, active[today] + 1
            ever |= 1 << active[today] % 7
            if length <= best:
                continue
            best = length
            watched = active[begun] >= np.floor(opens[user]) and tomorrow + 1 <= end[user]
            if watched and shortest <= length <= longest:
                past = active[np.searchsorted(active, active[begun] - 7 * _WEEKS) : begun]
                went_on = today + 1 < len(active) and active[today + 1] == tomorrow
                alike = np.sum(past % 7 == tomorrow % 7)
                habits = (alike, len(past), ever, today + 1)
                rows.append((user, length, int(went_on), tomorrow % 7, *habits))
    table = np.empty((len(rows), 8), np.int64)
    for index, row in enumerate(rows):
        for column in range(8):
            table[index, column] = row[column]
    return table
