"""Who got a badge and with which action: from the record if there is one, else from the rule."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.events.attribution import LONGEST_JOB, earning_actions
from earnest.badges.events.log import EventLog
from earnest.badges.events.traces import Traces, grain_of
from earnest.badges.events.treatment import Treatment
from earnest.badges.events.truncation import UNKNOWN, prior_counts
from earnest.community import Community
from earnest.community.days import DAY, day_of
from earnest.rules import Rule

TOLERANCE = 0.3
"""An award fits its rule within this fraction of the threshold: records lose deleted actions."""

_WIDEST_ZONE = 15 / 24  # by which an award may seem early, if its time is in another zone
_CLOCK_SKEW = 2 / 86_400


def assign(log: EventLog, rule: Rule) -> Treatment:
    """Join a rule and the traces of its action to the awards."""
    community, traces, seed = log.community, log.traces(str(rule.action)), log.seed
    award, grain = _recorded_awards(community, rule, traces)
    recorded = not np.isnan(award).all()
    prior = prior_counts(community, rule, traces, award)
    known = (prior != UNKNOWN) | (not rule.cumulative)
    met = np.where(known, rule.earning_action(traces, prior), 0)
    everyone = np.arange(len(award))
    met_at = traces.time_of(everyone, met)
    position, adrift, overdue = met, np.zeros(len(met), bool), np.zeros(len(met), bool)

    if not recorded:
        if not rule.hypothetical:
            position = np.where(traces.roster.held_out, 0, met)
        award = np.maximum(traces.time_of(everyone, position), day_of(rule.introduced))
        on_rule = by_rule = position > 0
    else:
        deadline = award + max(grain, traces.resolution) + _CLOCK_SKEW * (grain < 1)
        done = np.where(np.isnan(award), traces.counts, traces.count_by(everyone, deadline))
        reached = rule.score(traces, prior, done) / (rule.threshold or 1)
        wait = deadline - np.maximum(met_at, day_of(rule.introduced))
        prompt = (wait >= -_WIDEST_ZONE) & (wait <= _job_period(award) + grain)
        overdue = (reached > 1 + TOLERANCE) & ~prompt
        on_rule = ~np.isnan(award) & ~overdue & (prompt | (reached >= 1 - TOLERANCE) | ~known)
        by_rule = _by_rule(award, known, prompt, traces) | (met_at < day_of(rule.introduced))
        by_rule &= ~np.isnan(award)
        position, timed = met * by_rule, np.flatnonzero(~np.isnan(award) & ~by_rule)
        position[timed], adrift[timed] = earning_actions(
            traces, timed, deadline[timed], grain, np.random.default_rng([seed, 1])
        )
        if grain >= 1:
            earned = traces.time_of(everyone, position)
            award = np.where(adrift, award, np.fmax(award, earned))
    return Treatment(
        log=log,
        rule=rule,
        traces=traces,
        award=award,
        recorded=recorded,
        prior=prior,
        position=position,
        by_rule=by_rule,
        adrift=adrift,
        on_rule=on_rule,
        overdue=overdue,
    )


def _recorded_awards(community: Community, rule: Rule, traces: Traces) -> tuple[Floats, float]:
    """Each user's first award, and the precision of those times, in days."""
    award = np.full(len(traces.roster), np.nan)
    if rule.hypothetical:
        return award, 0.0
    own = community.awards.filter(badge=rule.badge).group_by("user").agg(pl.col("time").min())
    rows = traces.roster.indexed(own).select("index", pl.col("time").dt.epoch("us")).collect()
    ticks = rows["time"].to_numpy(writable=True)
    award[rows["index"].to_numpy()] = ticks / DAY
    # A job that runs at 03:00 each night has a grain of a day too, but its times are exact.
    dated = len(ticks) > 0 and grain_of(ticks) >= DAY and (ticks % DAY == 0).any()
    return award, max(float(dated), traces.resolution)


def _job_period(award: Floats) -> float:
    """The longest that an award may have waited: over a week only if they come in rare batches."""
    given = award[~np.isnan(award)]
    batches = np.unique(np.floor(given))
    if not 3 <= len(batches) <= len(given) / 3:
        return LONGEST_JOB
    return max(LONGEST_JOB, 1.1 * float(np.median(np.diff(batches))))


def _by_rule(award: Floats, known: Bools, prompt: Bools, traces: Traces) -> Bools:
    """Whose earning action is simply the one that meets the rule: all who can be counted, or none.

    Choosing person by person would pick out those who happened to act again before their award.
    """
    countable = known & (award >= np.floor(traces.roster.first_day))
    return known & bool(countable.any() and prompt[countable].mean() >= 0.9)
