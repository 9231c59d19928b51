"""What members would do if there were no badge, and the site's calendar that they do it by."""

import numpy as np

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.simulate.conditions import Conditions
from earnest.simulate.timelines import FIRST_DAY, MEAN_SITTING, PAUSE, Calendar, Timelines

_WAVE_STEP, _WAVE_MEMORY, _WAVE_SPREAD = 10.0, 0.8, 0.7
_TERM, _TAUGHT = 182, 112  # days from the start of one term to that of the next, and to its end
_SCRIPT_STEP = 20 / 86_400


def draw_calendar(conditions: Conditions, random: np.random.Generator) -> Calendar:
    day = np.arange(conditions.days)
    busy = np.ones(conditions.days)
    if conditions.weekly:
        busy[day % 7 >= 5] = 0.5
    if conditions.seasons:
        months = np.arange(-random.uniform(0, 30), conditions.days + 30, 30)
        luck = np.interp(day, months, random.normal(0, 0.1, len(months)))
        busy *= np.exp(0.25 * np.sin(2 * np.pi * (day / 365.25 + random.random())) + luck)
    if conditions.terms:
        busy *= np.select([day % _TERM < _TAUGHT - 14, day % _TERM < _TAUGHT], [1.0, 3.0], 0.05)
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
    joins = conditions.days * place
    # A Lomax lifetime: the longer a member has stayed, the less likely they are to leave.
    stay *= conditions.lifetime / (2 ** (1 / 1.5) - 1) if conditions.dropout else np.inf
    if conditions.terms:
        joins, stay = joins // _TERM * _TERM, np.floor(stay / _TERM) * _TERM + _TAUGHT
    joins = FIRST_DAY + joins
    return joins, joins + stay, conditions.median_rate * np.exp(keenness * conditions.unequal)


def draw_timelines(
    begins: Floats,
    ends: Floats,
    rates: Floats,
    conditions: Conditions,
    calendar: Calendar,
    random: np.random.Generator,
) -> Timelines:
    """Each member's actions between two readings of the site's clock."""
    sitting = conditions.batch or (MEAN_SITTING if conditions.sittings else 1.0)
    spread, fixed = _WAVE_SPREAD * conditions.waves, conditions.batch is not None
    unprompted = rates * (1 - conditions.excitation)
    timelines = Timelines(*_draw(begins, ends, unprompted, float(sitting), fixed, spread, random))
    if conditions.excitation:
        timelines = _excited(timelines, ends, conditions.excitation, random)
    if conditions.daily:
        timelines = _at_own_hour(timelines, calendar, random)
    if conditions.first_sitting:
        sizes = conditions.first_sitting + random.integers(-1, 2, len(begins))
        timelines = timelines.merged(_in_a_row(begins, sizes, PAUSE, random))
    if conditions.daily_cap:
        timelines = _capped(timelines, calendar, conditions.daily_cap)
    return timelines


def scripted(timelines: Timelines, bots: Bools, begins: Floats, actions: int) -> Timelines:
    """The timelines in which `bots` do so many actions like clockwork, and no others."""
    script = _in_a_row(begins, bots * actions, _SCRIPT_STEP, None)
    return timelines.keep(~bots[timelines.owners]).merged(script)


def _in_a_row(
    begins: Floats, sizes: Ints, wait: float, random: np.random.Generator | None
) -> Timelines:
    """One sitting for each member, evenly spaced unless there is a source of chance."""
    even = Timelines(np.concatenate([[0], np.cumsum(sizes)]), np.empty(sizes.sum()))
    steps = random.uniform(0, sizes[even.owners]) if random else even.ranks
    return Timelines.of(even.owners, begins[even.owners] + wait * steps, len(sizes))


def _excited(
    timelines: Timelines, ends: Floats, offspring: float, random: np.random.Generator
) -> Timelines:
    """A Hawkes process, by its generations: each action prompts others, after heavy-tailed
    delays whose median is a day."""
    owners, times = [timelines.owners], [timelines.times]
    while len(owners[-1]):
        prompted = random.poisson(offspring, len(owners[-1]))
        who = np.repeat(owners[-1], prompted)
        when = np.repeat(times[-1], prompted) + random.pareto(1.0, len(who))
        owners.append(who[when < ends[who]])
        times.append(when[when < ends[who]])
    return Timelines.of(np.concatenate(owners), np.concatenate(times), len(ends))


def _at_own_hour(
    timelines: Timelines, calendar: Calendar, random: np.random.Generator
) -> Timelines:
    """Each day's actions, gathered into the half hour at which their member always comes."""
    members, dates = len(timelines.counts), calendar.date(timelines.times)
    hour = random.uniform(0, 47 / 48, members)[timelines.owners]
    gathered = calendar.clock(np.floor(dates) + hour + random.random(len(dates)) / 48)
    # What lies beyond the calendar's last day keeps its place.
    times = np.where(timelines.times < calendar.readings[-1], gathered, timelines.times)
    return Timelines.of(timelines.owners, times, members)


def _capped(timelines: Timelines, calendar: Calendar, cap: int) -> Timelines:
    day = np.floor(calendar.date(timelines.times))
    fresh = (timelines.ranks == 1) | (np.diff(day, prepend=0) > 0)
    earlier_today = np.arange(len(day)) - np.flatnonzero(fresh)[np.cumsum(fresh) - 1]
    return timelines.keep((earlier_today < cap) | (timelines.times >= calendar.readings[-1]))


@compiled
def _draw(
    begins: Floats,
    ends: Floats,
    rates: Floats,
    sitting: float,
    fixed: bool,
    spread: float,
    random: np.random.Generator,
) -> tuple[Ints, Floats]:
    """Sittings of geometric or fixed length, at a rate whose log is an autoregressive wave."""
    offsets = np.zeros(len(begins) + 1, np.int64)
    times = [0.0 for _ in range(0)]
    for user, end in enumerate(ends):
        now, wave = begins[user], spread * random.standard_normal()
        turns = now + _WAVE_STEP * random.random()
        while now < end:
            rate = rates[user] / sitting * np.exp(wave - spread**2 / 2)
            while (now := now + random.standard_exponential() / rate) < min(turns, end):
                times.append(now)
                size = 1
                while size < sitting if fixed else random.random() * sitting > 1:
                    now, size = now + PAUSE * random.standard_exponential(), size + 1
                    if now < end:
                        times.append(now)
                turns = max(turns, now)
            now = turns
            turns += _WAVE_STEP
            shock = spread * np.sqrt(1 - _WAVE_MEMORY**2) * random.standard_normal()
            wave = _WAVE_MEMORY * wave + shock
        offsets[user + 1] = len(times)
    return offsets, np.array(times)
