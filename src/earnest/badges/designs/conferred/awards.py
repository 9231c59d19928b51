"""What the two designs share: the awards, the tests, and whom an estimate covers."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.treatment import member_rows
from earnest.badges.findings import Direction, Exclusion, Finding
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.moments import WOKEN
from earnest.community.days import days
from earnest.options.badges import DesignOptions

RETURN_FIRST, RETURN_REPEAT = "return_first_award", "return_repeat_award"
IMBALANCE = 0.01
"""The p-value under which activity before the award rules a comparison out."""

_WEIGHTS = {RETURN: 3, WOKEN: 3, RETENTION: 1, ACTIONS: 1, ALL_ACTIONS: 1, RETURN_FIRST: 1}


@dataclass(frozen=True, kw_only=True, eq=False)
class ConferredFinding(Finding):
    """Its effects are for one award, and not for one holder."""

    awards: int
    covered: int
    """The awards that the estimates speak for."""


def recorded_awards(log: EventLog, badge: str | None = None) -> pl.DataFrame:
    """Of one badge or of all: each award's `index` of its user and `day`, in order."""

    def read() -> pl.DataFrame:
        rows = log.timed("awards", [badge] if badge else log.ledger.kinds("awards"))
        return rows.select("index", day=days("time"))

    return log.once((recorded_awards, badge), read)


def sampled_awards(log: EventLog, badge: str) -> pl.DataFrame:
    """Those of the members who were drawn for the test."""
    awards = recorded_awards(log, badge)
    return awards if log.sampled is None else awards.filter(log.sampled[awards["index"].to_numpy()])


def awarded_between(awards: pl.DataFrame, users: Ints, opens: Floats, closes: Floats) -> Ints:
    """How many of the awards each user got from `opens` up to `closes`."""
    span = 2.0**17  # more days than any date has
    keys = awards["index"].to_numpy() * span + awards["day"].to_numpy()
    first, last = (np.searchsorted(keys, users * span + each) for each in (opens, closes))
    return last - first


def first_and_repeat(outcomes: dict[str, Floats], repeat: Bools) -> dict[str, Floats]:
    """The outcomes, with `return` for first awards and for repeats apart if there are both."""
    parts = {RETURN_FIRST: ~repeat, RETURN_REPEAT: repeat} if repeat.any() else {}
    return outcomes | {name: np.where(own, outcomes[RETURN], np.nan) for name, own in parts.items()}


def members_of(
    badge: Badge, covered: Ints | None = None, awards: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The holders, by the recorded `awards` unless given. Any not `covered` have that reason."""
    awards = sampled_awards(badge.log, badge.rule.badge) if awards is None else awards
    holders = awards["index"].unique().sort().to_numpy()
    left_out = np.zeros(len(holders), bool) if covered is None else ~np.isin(holders, covered)
    reason = pl.Series([None, Exclusion.UNCOVERED.value]).gather(left_out.astype(int))
    return member_rows(badge.log.roster, badge.rule, holders, stage="holder", reason=reason)


def as_tests(effects: list[Effect], options: DesignOptions) -> tuple[Effect, ...]:
    """The effects with their parts of the false-alarm rate, and the sizes that do not matter."""
    total = sum(_WEIGHTS.get(each.outcome, 0) for each in effects)
    both = {RETURN, RETENTION} <= {each.outcome for each in effects}
    small = dict.fromkeys((RETURN, RETENTION) * both, options.negligible_return)
    return tuple(
        replace(
            _within_reach(each),
            weight=_WEIGHTS.get(each.outcome, 0) / total,
            negligible=small.get(each.outcome),
        )
        for each in effects
    )


def _within_reach(effect: Effect) -> Effect:
    """A share cannot change by more than the whole."""
    if effect.outcome in (ACTIONS, ALL_ACTIONS):
        return effect
    estimate, low, high = np.clip(effect.interval, -1, 1).tolist()
    return replace(effect, estimate=estimate, low=low, high=high)


def direction_of(effects: tuple[Effect, ...]) -> Direction:
    clearest = max(effects, key=lambda each: abs(each.estimate) / each.std_error)
    return "rise" if clearest.estimate > 0 else "fall"
