"""The hours of writing that a badge bought."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.arrays import Floats
from earnest.badges.assessment import Assessment
from earnest.badges.designs.conferred.awards import ConferredFinding
from earnest.badges.events.log import EventLog
from earnest.badges.findings import Finding
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import ACTIONS
from earnest.effort.labour.estimates import Labour
from earnest.parts import Parts
from earnest.writing.changes import Writing
from earnest.writing.measures import FEWEST_MATCHED

HOURS = "hours"
"""Hours of writing per person, over the same days and people as `actions`."""

_DRAWS = 20_000

Assessed = TypeVar("Assessed", bound=Assessment)


def with_hours(
    result: Assessed, log: EventLog, labour: Labour, writing: Writing | None
) -> Assessed:
    """The result with an effect on `HOURS` after that on actions, if those actions are texts.

    Extra actions are priced at the members' usual minutes. To that is added any change in the
    minutes of the texts on the approach, so that more and thinner texts can come to nothing.
    """
    found, actions = result.found, result.effect(ACTIONS)
    if not isinstance(found, Finding) or actions is None or not actions.people:
        return result
    if (price := _price(result, found, log, labour)) is None:
        return result
    usual, error = price
    noise = np.random.default_rng(0).standard_normal((3, _DRAWS))
    noise[:, 0] = 0  # the first draw is the estimate itself
    minutes = usual * _drawn(noise[0], *actions.interval)
    if writing and writing.window and (change := writing.change_in("minutes")):
        minutes += writing.window * result.tested / actions.people * _drawn(noise[1], *change)
    draws = minutes * np.exp(error * noise[2]) / 60
    baseline = actions.baseline and actions.baseline * usual / 60
    hours = Effect.of_draws(
        HOURS, draws, estimate=float(draws[0]), baseline=baseline, people=actions.people
    )
    place = found.effects.index(actions) + 1
    effects = (*found.effects[:place], hours, *found.effects[place:])
    return replace(result, found=replace(found, effects=effects))


def _price(
    result: Assessment, found: Finding, log: EventLog, labour: Labour
) -> tuple[float, float] | None:
    """The mean member's minutes for one of the counted actions, and the error of its log."""
    action, name = result.rule.action, pl.col("action")
    if isinstance(found, ConferredFinding):
        action = action and log.roster.origin(action)
    counted = name == action if action else ~name.is_in(log.community.provenance.derived_actions)
    since = labour.texts["time"].min()
    actions = (
        log.community.actions.filter(counted, pl.col("time") >= since)
        .join(found.members.lazy().select("user"), on="user", how="semi")
        .group_by("user", "time")
        .agg(pl.col("count").cast(pl.Int64).sum())
        .collect()
    )
    texts = labour.texts.join(actions, on=["user", "time"], how="semi", maintain_order="left")
    matched = len(texts) / max(int(actions["count"].sum()), 1)
    if matched <= FEWEST_MATCHED:
        return None
    means = texts.group_by("user").agg(pl.col("minutes").mean()).sort("user")["minutes"].to_numpy()
    hours = replace(labour, parts=Parts([texts.lazy()])).hours
    level = np.log(hours.high / hours.low) / (2 * ndtri(1 - LEVEL / 2))
    error = np.hypot(level, means.std() / means.mean() / np.sqrt(len(means)))
    return round(float(means.mean()) * min(matched, 1), 6), float(error)


def _drawn(noise: Floats, value: float, low: float, high: float) -> Floats:
    """Standard normal noise, stretched on each side to reach that end of an interval."""
    return value + noise * np.where(noise > 0, high - value, value - low) / ndtri(1 - LEVEL / 2)
