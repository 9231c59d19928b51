"""Timelines and the badges that pull on them: enough to replay history with a badge removed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.community.days import DAY, dates
from earnest.errors import InputError
from earnest.simulate.pulls import Add, Hurry, KeepStreak
from earnest.simulate.simulation import Simulation
from earnest.simulate.timelines import RETURN_DAYS, SITTING, Calendar, Timelines


@dataclass(frozen=True, kw_only=True)
class World:
    """Times are readings of the calendar's clock. Arrays have one entry per member."""

    users: pl.Series
    calendar: Calendar
    unhurried: Timelines
    """What each member would do with no badge, drawn past `ends` for those who may hurry."""
    begins: Floats
    ends: Floats
    pull: Hurry | Add | KeepStreak
    second_pull: Hurry | None = None
    wall: int | None = None

    def replay(self, until: Floats) -> Timelines:
        """History, in days since 1970, if the badge let go of each member on their `until`."""
        timelines, forever = self.unhurried, np.full(len(until), np.inf)
        if self.second_pull:
            timelines = self.second_pull.apply(timelines, self.begins, forever)
        release = np.where(until == np.inf, np.inf, self.calendar.clock(until))
        ends = self.ends
        if isinstance(self.pull, Add):
            # What is added may come after the member would have left.
            timelines, ends = timelines.before(ends), np.full(len(ends), self.calendar.readings[-1])
        timelines = self.pull.apply(timelines, self.begins, release).before(ends)
        if self.wall:
            timelines = timelines.keep(timelines.ranks <= self.wall)
        return Timelines(timelines.offsets, self.calendar.date(timelines.times))

    @cached_property
    def history(self) -> Timelines:
        """What happens, in days since 1970."""
        return self.replay(np.full(len(self.users), np.inf))


@dataclass(frozen=True, kw_only=True, eq=False)
class PlantedSimulation(Simulation):
    """A simulation that can also say what the same members would have done without the badge.

    Its methods count the badge's own action as it really happened, before any is deleted,
    rounded to a day or cut from the export.
    """

    world: World
    earning: Ints
    """The number of the action with which each member of `world` first meets the rule."""

    @cached_property
    def without_badge(self) -> pl.DataFrame:
        """The `user` and `time` of every action, had the badge never existed."""
        users = self.world.users
        timelines = self.world.replay(np.full(len(users), -np.inf))
        actions = pl.DataFrame({"user": users[timelines.owners], "time": dates(timelines.times)})
        return actions.join(self.truth, on="user", how="semi", maintain_order="left")

    def extra_actions(self, opens: int | pl.DataFrame, *, horizon: float = 90.0) -> pl.DataFrame:
        """Each member's `actions` from the opening of their window to `horizon` days after their
        award, what they would have done in that time `without` the badge's pull from the opening
        on, and the difference, `extra`.

        `opens` is a number k, which opens each holder's window k actions before the award, or on
        joining if that is later. Or it is a table of `user` and the time `opens`, with a time
        `closes` for any window that should end otherwise or has no award.
        """
        world = self.world
        start = self._k_before(opens) if isinstance(opens, int) else self._listed(opens, "opens")
        end = world.history.time_of(self.earning) + horizon
        if isinstance(opens, pl.DataFrame) and "closes" in opens:
            end = np.where((closes := self._listed(opens, "closes")) < np.inf, closes, end)

        def within(timelines: Timelines) -> Ints:
            # A time that was rounded to microseconds must still name its own action.
            times, owners = timelines.times - 1000 / DAY, timelines.owners
            return timelines.count((start[owners] < times) & (times <= end[owners]))

        done, without = within(world.history), within(world.replay(start))
        return pl.DataFrame(
            {
                "user": world.users,
                "opens": dates(start),
                "closes": dates(end),
                "actions": done,
                "without": without,
                "extra": done - without,
            }
        ).drop_nulls()

    def comebacks(self, opens: int, *, retention: tuple[float, float] = (30, 90)) -> pl.DataFrame:
        """Whether each holder acts in the 30 days after the award's sitting, `return`, and on the
        days of `retention` after the award. Then `return_without` and `retention_without`: the
        same days, had the badge let go of them `opens` actions before the award.

        Null where the history ends before those days do.
        """
        world, start = self.world, self._k_before(opens)
        earned, rose = (
            world.history.time_of(self.earning),
            world.history.end_of_sitting(self.earning),
        )
        spans = {
            "return": (rose + SITTING, rose + RETURN_DAYS),
            "retention": (earned + retention[0], earned + retention[1]),
        }
        table = world.users.to_frame("user")
        for suffix, timelines in (("", world.history), ("_without", world.replay(start))):
            for name, (first, last) in spans.items():
                times, owners = timelines.times, timelines.owners
                acts = timelines.count((first[owners] < times) & (times <= last[owners])) > 0
                seen = last <= min(world.calendar.dates[-1], world.history.times.max())
                table = table.with_columns(
                    pl.when(pl.Series(seen)).then(pl.Series(acts)).alias(name + suffix)
                )
        return table.filter(start < np.inf)

    def _k_before(self, actions: int) -> Floats:
        world, nth = self.world, self.earning - actions
        start = np.where(nth < 1, world.calendar.date(world.begins), world.history.time_of(nth))
        holders = self.truth.filter("holder", badge=pl.col("badge").first())["user"]
        return np.where(world.users.is_in(holders.implode()).to_numpy(), start, np.inf)

    def _listed(self, windows: pl.DataFrame, column: str) -> Floats:
        if not {"user", column} <= set(windows.columns) or windows["user"].is_duplicated().any():
            raise InputError("opens needs the columns 'user' and 'opens', and one row per user.")
        everyone = self.world.users.to_frame("user")
        listed = everyone.join(windows, on="user", how="left", maintain_order="left")
        return (listed[column].dt.epoch("us") / DAY).fill_null(np.inf).to_numpy(writable=True)
