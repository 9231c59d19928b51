"""A community with realistic habits, a badge, and any effect that is asked for."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.errors import InputError
from earnest.simulate.conditions import Conditions
from earnest.simulate.habits import draw_calendar, draw_members, draw_timelines, scripted
from earnest.simulate.pulls import Add, Hurry, KeepStreak
from earnest.simulate.recording import Population, record
from earnest.simulate.shapes import SHAPES, Situation, third
from earnest.simulate.timelines import FIRST_DAY, NEVER, Calendar, Timelines
from earnest.simulate.world import PlantedSimulation, World

_RAREST = 1e-3
"""A badge that a smaller share of members earn cannot be simulated by its number of holders."""


def simulate_community(**conditions: Any) -> PlantedSimulation:
    """Simulate a community under the given `Conditions`.

    `truth` has a row per user and badge: `moved`, `holder`, and when the rule was met, `earned`.
    """
    chosen = Conditions(**conditions)
    if chosen.part and chosen.holders:
        raise InputError("Parts are sized by users, not by holders.")
    calendar = draw_calendar(chosen, np.random.default_rng(chosen.seed))
    random = np.random.default_rng([chosen.seed, chosen.part + 1])
    if chosen.holders is None:
        population = _populate(chosen.users, chosen, calendar, random)
        return record(population, chosen.users, chosen, random)

    count = max(chosen.holders // 2, 100)
    while True:
        population = _populate(count, chosen, calendar, random)
        holders = np.flatnonzero(population.holds(FIRST_DAY + chosen.export_from))
        if len(holders) >= chosen.holders:
            return record(population, int(holders[chosen.holders - 1]) + 1, chosen, random)
        if len(holders) + 10 < count * _RAREST:
            raise InputError("Almost nobody earns this badge: raise rate, or lower threshold.")
        count = int(count * min(1.2 * chosen.holders / max(len(holders), 1), 20))


def _populate(
    count: int, conditions: Conditions, calendar: Calendar, random: np.random.Generator
) -> Population:
    """Draw the members, what they would do, and how the badges pull on them."""
    joins, leaves, rates = draw_members(count, conditions, random)
    treated = random.random(count) >= conditions.holdout
    inclined = random.random(count) < conditions.share
    sprints = random.random(count) < conditions.second_share
    begins, departs, closes = calendar.clock(joins), calendar.clock(leaves), calendar.readings[-1]
    since = calendar.readings[conditions.introduced or 0]
    rule, shape = conditions.rule, SHAPES[conditions.shape]

    # Whoever hurries gets further along their timeline than the calendar does.
    reach = max(conditions.pace, 1.0) ** (inclined.astype(int) + sprints)
    leave_sooner = conditions.brought_forward or shape.borrows
    ends = np.full(count, closes) if leave_sooner else departs
    drawn = begins + (ends - begins) * reach
    if leave_sooner:
        drawn = np.minimum(drawn, departs + np.maximum(leaves - calendar.dates[-1], 0))
    if rule.by_days and conditions.shape != "lift":
        drawn = departs
    unhurried = draw_timelines(begins, drawn, rates, conditions, calendar, random)
    if conditions.bots:
        bots = random.random(count) < conditions.bots
        unhurried, inclined = scripted(unhurried, bots, begins, conditions.goal), inclined & ~bots

    amounts = rule.draw_amounts(len(unhurried.times), random)
    dated = Timelines(unhurried.offsets, calendar.date(unhurried.times))
    approach, earning, beyond = _landmarks(dated, amounts, conditions)
    backfilled = (unhurried.time_of(earning) < since) & (not rule.repeats)
    moved = inclined & treated & ~backfilled
    if amounts is not None and shape.enlarges:
        near = moved[dated.owners] & (dated.ranks > approach[dated.owners])
        larger = np.where(near & (unhurried.times >= since), amounts * conditions.pace, amounts)
        approach, earning, beyond = _landmarks(dated, larger, conditions)
        amounts = np.where(dated.ranks <= earning[dated.owners], larger, amounts)
    seed = int(random.integers(NEVER))
    situation = Situation(
        unhurried=unhurried,
        begins=begins,
        ends=ends,
        moved=moved,
        approach=approach,
        earning=earning,
        beyond=beyond,
        pace=conditions.pace,
        since=since,
        random=np.random.default_rng(seed),
    )

    numbers = pl.int_range(count * conditions.part, count * (conditions.part + 1), eager=True)
    world = World(
        users=("u" + numbers.cast(pl.String).str.zfill(8)).alias("user"),
        calendar=calendar,
        unhurried=unhurried,
        begins=begins,
        ends=ends,
        pull=_pull(situation, conditions, calendar, seed),
        second_pull=_second_pull(sprints & treated, since, conditions),
        wall=conditions.wall,
    )
    history = world.history
    if rule.by_days:
        approach, earning, _ = _landmarks(history, None, conditions)
    if amounts is not None:
        amounts = amounts[unhurried.ranks <= history.counts[unhurried.owners]]
    other = None
    if conditions.other_action:
        rates = rates * conditions.other_rate
        other = draw_timelines(begins, departs, rates, conditions, calendar, random)
        other = Timelines(other.offsets, calendar.date(other.times))
        if conditions.substitution:
            spared = random.random(len(other.times)) >= conditions.substitution
            other = other.keep(spared | ~_while_pulled(other, world, conditions))
    return Population(
        world=world,
        joins=joins,
        treated=treated,
        inclined=inclined,
        moved=moved,
        sprints=sprints & treated,
        approach=approach,
        earning=earning,
        amounts=amounts,
        other=other,
    )


def _landmarks(
    timelines: Timelines, amounts: Floats | None, conditions: Conditions
) -> tuple[Ints, Ints, Ints]:
    """The numbers of the actions where a sprint would start, the rule is met, and a lift ends."""
    goal, stretch = conditions.goal, conditions.stretch
    marks = goal - (stretch or third(goal)), goal, goal + (stretch or NEVER)
    approach, earning, beyond = (
        conditions.rule.reaching(timelines, amounts, goal, mark) for mark in marks
    )
    return approach, earning, beyond


def _pull(
    situation: Situation, conditions: Conditions, calendar: Calendar, seed: int
) -> Hurry | Add | KeepStreak:
    shape, goal = SHAPES[conditions.shape], conditions.goal
    if conditions.rule.by_days and shape.chases:
        late = max(1, goal - (conditions.stretch or third(goal)))
        return KeepStreak(
            moved=situation.moved,
            after=1 if conditions.shape == "faster" else late,
            goal=goal,
            chance=max(0.0, 1 - 1 / conditions.pace),
            since=situation.since,
            calendar=calendar,
            seed=seed,
        )
    return shape.pull(replace(situation, period=goal) if conditions.rule.repeats else situation)


def _second_pull(sprints: Bools, since: float, conditions: Conditions) -> Hurry | None:
    if not (goal := conditions.second_threshold):
        return None
    after = np.full(len(sprints), goal - third(goal))
    return Hurry(after=after, through=goal * sprints, pace=conditions.pace, since=since)


def _while_pulled(other: Timelines, world: World, conditions: Conditions) -> Bools:
    """Which of the other actions fall while the badge is hurrying their member."""
    assert isinstance(world.pull, Hurry)
    history, span = world.history, 2.0 * (FIRST_DAY + conditions.days)
    # Setting members end to end on one axis finds everyone's count so far in a single search.
    done = np.searchsorted(history.owners * span + history.times, other.owners * span + other.times)
    launched = other.times >= FIRST_DAY + (conditions.introduced or 0)
    return launched & world.pull.covers(other.owners, done - history.offsets[other.owners] + 1)
