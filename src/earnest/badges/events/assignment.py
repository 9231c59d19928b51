"""Who got a badge and with which action: from the record if there is one, else from the rule."""

import numpy as np
from scipy.special import bdtrc

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events import parts
from earnest.badges.events.attribution import LONGEST_JOB, earning_actions
from earnest.badges.events.log import EventLog
from earnest.badges.events.traces import Traces, dated_in
from earnest.badges.events.treatment import Standing, Treatment
from earnest.badges.events.truncation import UNKNOWN, Beginning, beginning_of, prior_counts
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.community import Community
from earnest.community.days import DAY, day_of, during
from earnest.community.histories import grain_of
from earnest.rules import Rule

TOLERANCE = 0.3
"""An award fits its rule within this fraction of the threshold: records lose deleted actions."""

WIDEST_ZONE = 15 / 24
"""The days by which an award may seem early, if its time is in another zone."""

_SITTING = 1 / 24
_CLOCK_SKEW = 2 / 86_400


def assign(log: EventLog, rule: Rule, turn: float = 0.0) -> Treatment:
    """Join a rule and the traces of its action to the awards.

    Where earning actions must be imputed, evenly spaced values of `turn` between 0 and 1 give
    imputations that are spread evenly over the posterior.
    """
    community, traces, seed = log.community, log.traces(str(rule.action)), log.seed
    award, grain = _recorded_awards(log, rule, traces)
    recorded = is_recorded(log, rule)
    prior = _prior_counts(log, rule, traces, award)
    known = (prior != UNKNOWN) | (not rule.cumulative)
    since = max(day_of(community.since), day_of(rule.revised))
    met = np.where(known, rule.earning_action(traces, prior), 0)
    everyone = np.arange(len(award))
    met_at = traces.time_of(everyone, met)
    fits = None
    position, adrift, overdue = met, np.zeros(len(met), bool), np.zeros(len(met), bool)

    if not recorded:
        if not rule.hypothetical:
            position = np.where(traces.roster.held_out, 0, met)
        award = np.maximum(traces.time_of(everyone, position), day_of(rule.introduced))
        on_rule = by_rule = position > 0
    else:
        deadline = deadline_of(award, max(grain, traces.resolution))
        done = np.where(np.isnan(award), traces.counts, traces.count_by(everyone, deadline))
        score = rule.score(traces, prior, done)
        reached = score / (rule.threshold or 1)
        wait = deadline - np.maximum(met_at, day_of(rule.introduced))
        prompt = (wait >= -WIDEST_ZONE) & (wait <= job_period(award[award >= since]) + grain)
        overdue = (reached > 1 + TOLERANCE) & ~prompt & ~(np.isnan(award) & (met_at < since))
        on_rule = ~np.isnan(award) & ~overdue & (prompt | (reached >= 1 - TOLERANCE) | ~known)
        checked = known & (award >= max(np.floor(traces.roster.first_day), since))
        checked &= ~during(award, log.outages(traces.action))
        chased = checked & ~(met_at < day_of(rule.introduced))
        # A sitting that passes the threshold may end on any count, and a clock may run early.
        at_once = (wait >= -WIDEST_ZONE) & (wait <= max(grain, _SITTING))
        if not rule.by_amount and (fits := _other_level(score[chased], at_once[chased], rule.goal)):
            on_rule &= score == rule.goal
        by_rule = _by_rule(known, prompt[checked]) | (met_at < day_of(rule.introduced))
        by_rule &= ~np.isnan(award)
        position, timed = met * by_rule, np.flatnonzero(~np.isnan(award) & ~by_rule)
        quantiles = (np.random.default_rng([seed, 1]).random(len(timed)) + turn) % 1
        position[timed], adrift[timed] = earning_actions(
            traces, timed, deadline[timed], grain, quantiles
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
        level_awarded=fits,
    )


def is_recorded(log: EventLog, rule: Rule) -> bool:
    return not rule.hypothetical and log.ledger.size("awards", [rule.badge]) > 0


def recorded_standing(log: EventLog, rule: Rule) -> Standing:
    traces = log.traces(str(rule.action))
    award = _recorded_awards(log, rule, traces)[0]
    prior = _prior_counts(log, rule, traces, award)
    return Standing(log=log, rule=rule, traces=traces, award=award, prior=prior)


def _prior_counts(log: EventLog, rule: Rule, traces: Traces, award: Floats) -> Ints:
    """Every part of a community must take the same view of how its record begins."""

    def judge() -> Beginning:
        kept = parts.drawn(log, parts.typical_stride(log))
        holders = log.whole.rows("awards", [rule.badge]).users
        kept[holders[:: 1 + len(holders) // parts.LARGE]] = True
        part = log.among(np.flatnonzero(kept))
        own, typical = (each.traces(traces.action) for each in (part, parts.typical_part(log)))
        return beginning_of(log.community, rule, own, _recorded_awards(part, rule, own)[0], typical)

    alone = log.people is None or log.community.provenance.whole_history
    beginning = None if alone else log.whole.once((Beginning, rule), judge)
    return prior_counts(log.community, rule, traces, award, beginning)


def first_awards(log: EventLog, badge: str) -> tuple[Ints, Floats, Ints]:
    """Its holders, the microsecond of each one's first award, and how many they have."""
    users, counts, ticks, _ = log.rows("awards", [badge])
    return users, ticks[np.cumsum(counts) - counts], counts


def _recorded_awards(log: EventLog, rule: Rule, traces: Traces) -> tuple[Floats, float]:
    """Each user's first award, and the precision of those times, in days."""
    award = np.full(len(traces.roster), np.nan)
    if rule.hypothetical:
        return award, 0.0
    users, ticks, _ = first_awards(log, rule.badge)
    award[users] = ticks / DAY
    return award, max(award_grain(log.community, ticks), traces.resolution)


def award_grain(community: Community, ticks: Floats) -> float:
    """A day if awards at these microseconds are bare dates, else nothing."""
    # A job that runs at 03:00 each night has a grain of a day too, but its times are exact.
    daily = len(ticks) > 0 and grain_of(ticks) >= DAY
    return float(daily and bool((ticks % DAY == 0).any() or dated_in(community, ticks / DAY)))


def deadline_of(award: Floats, grain: float) -> Floats:
    """The latest moment at which each award can have been earned."""
    return award + grain + _CLOCK_SKEW * (grain < 1)


def job_period(given: Floats) -> float:
    """The longest that an award may have waited: over a week only if they come in rare batches."""
    batches = np.unique(np.floor(given))
    if not 3 <= len(batches) <= len(given) / 3:
        return LONGEST_JOB
    return max(LONGEST_JOB, 1.1 * float(np.median(np.diff(batches))))


def _other_level(scores: Floats, at_once: Bools, goal: int) -> int | None:
    """The score at which the awards really come, if that is plainly not the goal.

    Deleted actions smear the scores downward and a periodic job upward, but neither piles them up
    at another score, with a sharp edge there and next to none at the goal.
    """
    if len(scores) < FEWEST_HOLDERS:
        return None
    levels, counts = np.unique(scores, return_counts=True)
    level = levels[counts.argmax()]
    below, above, right = (np.sum(scores == each) for each in (level - 1, level + 1, goal))
    pile, beside = counts.max(), max(min(below, above), right)
    # The tallest of many levels is tall by chance alone, so the test allows for their number.
    chance = len(levels) * bdtrc(pile - 1, pile + beside, 0.5)
    piled = pile >= max(len(scores) / 5, 4 * beside) and chance < 0.001
    return int(level) if piled and at_once.mean() < 0.9 else None


def _by_rule(known: Bools, prompt: Bools) -> Bools:
    """Whose earning action is simply the one that meets the rule: all who can be counted, or none.

    Choosing person by person would pick out those who happened to act again before their award.
    """
    return known & bool(len(prompt) and prompt.mean() >= 0.9)
