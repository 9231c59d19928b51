"""From what happened to what the platform wrote down."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.community import Community
from earnest.community.days import dates
from earnest.provenance import Provenance
from earnest.simulate.conditions import Conditions
from earnest.simulate.kinds import KINDS
from earnest.simulate.timelines import FIRST_DAY, Timelines
from earnest.simulate.world import PlantedSimulation, World
from earnest.simulate.writing import write_up

_NIGHTLY_JOB = 3 / 24


@dataclass(frozen=True, kw_only=True)
class Population:
    """The members of a world, and all that is true of them."""

    world: World
    joins: Floats
    treated: Bools
    inclined: Bools
    """The sort of member whom the badge moves, if they can still earn it."""
    moved: Bools
    sprints: Bools
    """Moved by the second badge."""
    approach: Ints
    """The number of the action after which a sprint would start."""
    earning: Ints
    amounts: Floats | None
    """One for each action of `world.history`."""
    other: Timelines | None

    def holds(self, since: float) -> Bools:
        """Who earns the badge on or after this day."""
        earned = self.world.history.time_of(self.earning)
        return self.treated & (since <= earned) & (earned < np.inf)


def record(
    population: Population, count: int, conditions: Conditions, random: np.random.Generator
) -> PlantedSimulation:
    """The tables of the population's first `count` members, with every flaw asked for."""
    world, opens = population.world, FIRST_DAY + conditions.export_from
    shown = np.arange(len(world.users)) < count
    if conditions.holders_only:
        shown &= population.holds(opens)

    badges, awards, truths = [], [], []
    for badge, kind, goal, earning, moved in _badges(population, conditions):
        earned = world.history.time_of(earning)
        holder = population.treated & (earned < np.inf)
        truth = {"moved": moved, "holder": holder, "earned": dates(earned)}
        truths.append(pl.DataFrame({"user": world.users, "badge": badge, **truth}).filter(shown))
        winners, times = np.flatnonzero(holder), earned[holder]
        if KINDS[kind].repeats:
            rewarded = world.history.keep(world.history.ranks % goal == 0)
            winners, times = rewarded.owners, rewarded.times
        times = _award_times(times, conditions)
        kept = (shown & holder)[winners] & (opens <= times) & (times < FIRST_DAY + conditions.days)
        columns = {"user": world.users[winners[kept]], "time": _written(times[kept], conditions)}
        awards.append(pl.DataFrame(columns).with_columns(badge=pl.lit(badge)))
        badges.append(_rule(badge, kind, goal, conditions))

    actions = _actions(population, shown, conditions, random)
    tables = {
        "actions": _by_day(actions) if conditions.whole_days else actions,
        "awards": pl.concat(awards),
        "badges": pl.concat(badges),
        "users": _users(population, conditions, random).filter(shown),
    }
    if conditions.text:
        tables |= write_up(actions, random)
    return PlantedSimulation(
        community=Community.from_clean(tables, Provenance(source="simulated community")),
        truth=pl.concat(truths),
        world=world,
        earning=population.earning,
    )


def _badges(
    population: Population, conditions: Conditions
) -> list[tuple[str, str, int, Ints, Bools]]:
    """Each badge's name, kind and threshold, the action that earns it, and whom it moves."""
    badges = [
        (conditions.badge, conditions.kind, conditions.goal, population.earning, population.moved)
    ]
    if goal := conditions.second_threshold:
        earning = np.full_like(population.earning, goal)
        in_time = population.world.history.time_of(earning) >= _launch(conditions)
        badges.append(("Second", "count", goal, earning, population.sprints & in_time))
    return badges


def _launch(conditions: Conditions) -> float:
    return FIRST_DAY + (conditions.introduced or 0)


def _award_times(earned: Floats, conditions: Conditions) -> Floats:
    times = np.maximum(earned, _launch(conditions))
    return np.ceil(times - _NIGHTLY_JOB) + _NIGHTLY_JOB if conditions.nightly else times


def _written(times: Floats, conditions: Conditions) -> pl.Series:
    return dates(np.floor(times) if conditions.whole_days else times)


def _rule(badge: str, kind: str, goal: int, conditions: Conditions) -> pl.DataFrame:
    known = conditions.introduced and conditions.launch_recorded
    return pl.DataFrame(
        {
            "badge": badge,
            "action": conditions.action,
            "threshold": goal,
            "introduced": dates(np.array([_launch(conditions) if known else np.inf])),
            "kind": kind,
            "description": KINDS[kind].description.format(goal=goal, action=conditions.action),
        }
    )


def _actions(
    population: Population, shown: Bools, conditions: Conditions, random: np.random.Generator
) -> pl.DataFrame:
    """A row for each recorded action of either kind."""

    def rows(action: str, timelines: Timelines, **columns: Floats | Bools) -> pl.DataFrame:
        kept = shown[timelines.owners] & (timelines.times >= FIRST_DAY + conditions.export_from)
        if conditions.deleted:
            kept &= random.random(len(kept)) >= conditions.deleted
        frame = pl.DataFrame({"user": population.world.users[timelines.owners[kept]]})
        return frame.with_columns(
            time=_written(timelines.times[kept], conditions),
            action=pl.lit(action),
            cheap=False,
        ).with_columns(**{name: values[kept] for name, values in columns.items()})

    columns: dict[str, Floats | Bools] = {}
    if population.amounts is not None:
        columns["amount"] = population.amounts
    if conditions.cheaper:
        columns["cheap"] = _on_the_approach(population, conditions)
    frames = [rows(conditions.action, population.world.history, **columns)]
    if conditions.other_action and population.other:
        frames.append(rows(conditions.other_action, population.other))
    return pl.concat(frames, how="diagonal")


def _on_the_approach(population: Population, conditions: Conditions) -> Bools:
    """Which actions are a moved member's last few before the award, whatever their pace."""
    history = population.world.history
    to_go = population.earning[history.owners] - history.ranks
    if conditions.rule.repeats:
        to_go %= conditions.goal
    near = (to_go >= 0) & (to_go < (population.earning - population.approach)[history.owners])
    return near & population.moved[history.owners] & (history.times >= _launch(conditions))


def _by_day(actions: pl.DataFrame) -> pl.DataFrame:
    days = actions.group_by("user", "time", "action", maintain_order=True)
    if "amount" not in actions:
        return days.agg(count=pl.len())
    total = pl.when(pl.col("amount").count() > 0).then(pl.col("amount").sum())
    return days.agg(count=pl.len(), amount=total)


def _users(
    population: Population, conditions: Conditions, random: np.random.Generator
) -> pl.DataFrame:
    history = population.world.history
    table = population.world.users.to_frame()
    if conditions.joined:
        table = table.with_columns(joined=_written(population.joins, conditions))
    if conditions.prior_count:
        unseen = history.times < FIRST_DAY + conditions.export_from
        table = table.with_columns(prior_count=history.count(unseen))
    if conditions.holdout:
        arms = pl.Series(["holdout", "treated"])
        table = table.with_columns(arm=arms[population.treated.astype(np.int64)])
    if conditions.features is not None:
        shift = population.inclined * conditions.features / np.sqrt(2)
        first, second = random.normal(size=(2, table.height)) + shift
        table = table.with_columns(feature_1=first, feature_2=second)
    return table
