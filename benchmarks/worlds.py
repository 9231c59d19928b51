"""Communities in which the badge does nothing, some of them built to fool an analysis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import earnest
from earnest.arrays import Floats, Ints
from earnest.community.days import dates
from earnest.simulate import simulate_community

World = Callable[[int, int, int], earnest.Community]
"""From about how many holders, the threshold and a seed."""

_FIRST_DAY, _DAYS = 18_267, 1000
_HABITS = ("sittings", "weekly", "waves", "seasons", "dropout", "unequal", "growth")
_IN_THRESHOLDS = ("wall", "first_sitting", "second_threshold")


def simulated(holders: int, threshold: int, seed: int, **conditions: Any) -> earnest.Community:
    scaled = {
        name: round(conditions[name] * threshold) for name in conditions.keys() & _IN_THRESHOLDS
    }
    chosen = conditions | scaled | {"holders": holders, "threshold": threshold, "seed": seed}
    return simulate_community(**chosen).community


def fading(holders: int, threshold: int, seed: int) -> earnest.Community:
    """A rush on joining: each member's rate falls as one over their tenure."""
    random, members = np.random.default_rng(seed), 3 * holders
    joined = random.uniform(0, _DAYS, members)
    span = np.log1p(2 * np.minimum(_DAYS - joined, random.exponential(400, members)))
    counts = random.poisson(random.lognormal(0, 0.8, members) * span * threshold / 8.5)
    user = np.repeat(np.arange(members), counts)
    return _community(
        user, joined[user] + np.expm1(random.random(len(user)) * span[user]) / 2, threshold
    )


def visits(
    holders: int, threshold: int, seed: int, *, size: float, onboarded: float = 0.0
) -> earnest.Community:
    """Sittings of 1 + Poisson actions, log-normal waits, and leaving by the visit, not by the
    calendar. The `onboarded` share begin with a sitting of about the threshold."""
    random, members = np.random.default_rng(seed), 3 * holders
    leaving = min(0.9 * size / threshold, 0.6)
    counts = random.geometric(random.beta(10 * leaving, 10 - 10 * leaving, members).clip(0.01))
    user, firsts = np.repeat(np.arange(members), counts), np.cumsum(counts) - counts
    waits = np.cumsum(random.lognormal(0, 1, len(user)) * random.lognormal(1.2, 0.7, members)[user])
    day = random.uniform(0, _DAYS, members)[user] + waits - waits[firsts][user]
    sizes = 1 + random.poisson(size - 1, len(user))
    sizes[firsts[random.random(members) < onboarded]] = threshold
    sitting = np.repeat(np.arange(len(user)), sizes)
    elapsed = np.cumsum(random.exponential(4 / 1440, len(sitting)))
    times = day[sitting] + elapsed - elapsed[np.cumsum(sizes) - sizes][sitting]
    return _community(user[sitting][times < _DAYS], times[times < _DAYS], threshold)


def _community(user: Ints, day: Floats, threshold: int) -> earnest.Community:
    return earnest.Community(
        actions=pl.DataFrame({"user": user, "time": dates(day + _FIRST_DAY), "action": "act"}),
        users=pl.DataFrame({"user": np.unique(user), "prior_count": 0}),
        badges=pl.DataFrame({"badge": "Badge", "action": "act", "threshold": threshold}),
    )


_CONDITIONS: dict[str, dict[str, Any]] = {
    "steady Poisson": dict.fromkeys(_HABITS, False),
    "the simulator's habits": {},
    "holders only": {"holders_only": True},
    "nightly awards": {"nightly": True},
    "whole days": {"whole_days": True},
    "a fifth of actions deleted": {"deleted": 0.2},
    "nightly and deleted": {"nightly": True, "deleted": 0.2},
    "whole days, deleted, holders only": {"whole_days": True, "deleted": 0.2, "holders_only": True},
    "late introduction": {"introduced": 900, "launch_recorded": False},
    "export from mid-history": {"export_from": 900},
    "a second badge that works": {"second_threshold": 2, "second_share": 0.5},
    "self-exciting": {"excitation": 0.7, "sittings": False},
    "daily habits": {"daily": True, "rate": 0.5, "lifetime": 30},
    "batches of five": {"batch": 5},
    "a daily cap of five": {"daily_cap": 5, "rate": 2, "lifetime": 10},
    "terms": {"terms": True},
    "a wall": {"wall": 1.5},
    "scripted accounts": {"bots": 0.02},
    "first sittings at the threshold": {"first_sitting": 1},
}
NULLS: dict[str, World] = {
    **{name: partial(simulated, **conditions) for name, conditions in _CONDITIONS.items()},
    "a rush that fades": fading,
    "visits of about three": partial(visits, size=3),
    "visits of about seven": partial(visits, size=7),
    "visits, some onboarded": partial(visits, size=3, onboarded=0.15),
}
