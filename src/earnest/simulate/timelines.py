"""What members would do if there were no badge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.simulate.conditions import MEAN_SITTING, Conditions

FIRST_DAY = 18_267  # Monday 6 January 2020, in days since 1970
_PAUSE = 5 / 1440  # the mean gap within a sitting
_WAVE_STEP, _WAVE_MEMORY, _WAVE_SPREAD = 10.0, 0.8, 0.7


@dataclass(frozen=True)
class Timelines:
    """Member `u` acts at `times[offsets[u]:offsets[u + 1]]`, ascending."""

    offsets: Ints
    times: Floats

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """The member behind each action."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def ranks(self) -> Ints:
        """Each action's place among its member's, counting from 1."""
        return np.arange(1, len(self.times) + 1) - self.offsets[self.owners]

    def keep(self, kept: Bools) -> "Timelines":
        """Only the marked actions."""
        return Timelines(np.searchsorted(np.flatnonzero(kept), self.offsets), self.times[kept])

    def count(self, marked: Bools) -> Ints:
        """How many of each member's actions are marked."""
        return self.keep(marked).counts

    def time_of(self, nth: Ints) -> Floats:
        """When each member does their `nth` action, counting from 1; infinity if never."""
        done = (nth >= 1) & (nth <= self.counts)
        found = np.full(len(nth), np.inf)
        found[done] = self.times[(self.offsets[:-1] + nth - 1)[done]]
        return found


@dataclass(frozen=True)
class Calendar:
    """The site's own clock, which runs fast on busy days and slowly on quiet ones.

    Members are simulated and hurried on this clock, so weekends and seasons stay where they are.
    """

    dates: Floats
    """In days since 1970."""
    readings: Floats

    def clock(self, dates: Floats) -> Floats:
        return np.interp(dates, self.dates, self.readings)

    def date(self, readings: Floats) -> Floats:
        return np.interp(readings, self.readings, self.dates)


def draw_calendar(conditions: Conditions, random: np.random.Generator) -> Calendar:
    day = np.arange(conditions.days)
    busy = np.ones(conditions.days)
    if conditions.weekly:
        busy[day % 7 >= 5] = 0.5
    if conditions.seasons:
        months = np.arange(-random.uniform(0, 30), conditions.days + 30, 30)
        luck = np.interp(day, months, random.normal(0, 0.1, len(months)))
        busy *= np.exp(0.25 * np.sin(2 * np.pi * (day / 365.25 + random.random())) + luck)
    readings = np.concatenate([[0.0], np.cumsum(busy / busy.mean())])
    return Calendar(FIRST_DAY + np.arange(conditions.days + 1.0), readings)


def draw_members(
    count: int, conditions: Conditions, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """When each member joins and leaves, in days since 1970, and their mean actions a day."""
    place, stay, keenness = (
        random.random(count),
        random.pareto(1.5, count),
        random.normal(size=count),
    )
    if conditions.growth:
        place = np.log1p(7 * place) / np.log(8)
    joins = FIRST_DAY + conditions.days * place
    # A Lomax lifetime: the longer a member has stayed, the less likely they are to leave.
    stay *= conditions.lifetime / (2 ** (1 / 1.5) - 1) if conditions.dropout else np.inf
    return joins, joins + stay, conditions.median_rate * np.exp(keenness * conditions.unequal)


def draw_timelines(
    begins: Floats, ends: Floats, rates: Floats, conditions: Conditions, random: np.random.Generator
) -> Timelines:
    """Each member's actions between two readings of the site's clock."""
    sitting = MEAN_SITTING if conditions.sittings else 1.0
    return Timelines(*_draw(begins, ends, rates, sitting, _WAVE_SPREAD * conditions.waves, random))


@compiled
def _draw(
    begins: Floats,
    ends: Floats,
    rates: Floats,
    sitting: float,
    spread: float,
    random: np.random.Generator,
) -> tuple[Ints, Floats]:
    """Sittings of geometric length, at a rate whose logarithm is an autoregressive wave."""
    offsets = np.zeros(len(begins) + 1, np.int64)
    times = [0.0 for _ in range(0)]
    for user, end in enumerate(ends):
        now, wave = begins[user], spread * random.standard_normal()
        turns = now + _WAVE_STEP * random.random()
        while now < end:
            rate = rates[user] / sitting * np.exp(wave - spread**2 / 2)
            while (now := now + random.standard_exponential() / rate) < min(turns, end):
                times.append(now)
                while random.random() * sitting > 1:
                    now += _PAUSE * random.standard_exponential()
                    if now < end:
                        times.append(now)
                turns = max(turns, now)
            now = turns
            turns += _WAVE_STEP
            shock = spread * np.sqrt(1 - _WAVE_MEMORY**2) * random.standard_normal()
            wave = _WAVE_MEMORY * wave + shock
        offsets[user + 1] = len(times)
    return offsets, np.array(times)
