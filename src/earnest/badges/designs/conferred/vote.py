"""The vote design: the upvote that brings a badge, against those at nearby scores that do not."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.badges.designs.conferred.awards import (
    IMBALANCE,
    RETURN_FIRST,
    RETURN_REPEAT,
    ConferredFinding,
    as_tests,
    awarded_between,
    direction_of,
    members_of,
    recorded_awards,
)
from earnest.badges.designs.conferred.levels import Levels, highest
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.scores import climbs, eligible
from earnest.badges.findings import Cause, Finding, Refusal
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.cells import Cells
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import RETURN
from earnest.badges.outcomes.moments import Moments
from earnest.community.days import WEEK, day_of
from earnest.options.badges import DesignOptions
from earnest.rules import Rule
from earnest.rules.conferred import Score

RESTED = 3.0
"""The days for which a post must have had no vote. A fresh one passes many scores in a day."""

_PROMPT = 2.0  # days within which the award follows its vote
_STRONG = 10.0  # the first stage's F, under which a ratio to it cannot be trusted


@dataclass(frozen=True, kw_only=True, eq=False)
class VoteFinding(ConferredFinding):
    score: int
    jump: float
    """How much likelier the badge is at that score than its neighbours foretell."""
    beyond: str | None
    """The badge that the same vote always brings too, and whose effect was taken off."""
    first_vote: bool
    """Whether the badge comes with the first upvote, whose effect is then part of the estimates."""


class Target(NamedTuple):
    action: str
    score: int
    once: bool


def target_of(log: EventLog, rule: Rule) -> Target | None:
    """The posts and the score that earn a badge. A platform names a first one `answer:score-1`."""
    if isinstance(rule, Score) and rule.action in log.roster.traceable and rule.threshold:
        return Target(str(rule.action), rule.goal, once=False)
    named = re.fullmatch(r"(.+):score-(\d+)", rule.action or "")
    if named and rule.first_time and rule.action in log.roster.derived:
        return Target(named[1], int(named[2]), once=True)
    return None


class Vote:
    name = "vote"

    def applies(self, badge: Badge) -> bool:
        return bool(target_of(badge.log, badge.rule)) and badge.log.community.has("votes")

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        log, target = badge.log, target_of(badge.log, badge.rule)
        assert target
        reached = _reached(log, target)
        awards = recorded_awards(log, badge.rule.badge)
        # Some platforms date an award by its post, which says nothing of when it came.
        written = climbs(log).select("index", day="written")
        if len(awards.join(written, on=["index", "day"], how="anti")) <= len(awards) / 2:
            awards = reached.filter(pl.col("index").is_first_distinct() | (not target.once))
        votes, beyond = _votes(badge, target, reached)
        return _study(badge, target, votes, awards, beyond, options)


def _reached(log: EventLog, target: Target) -> pl.DataFrame:
    """When each eligible post first had the score."""
    posts = pl.col("post").is_in(eligible(log, target.action).implode())
    rows = climbs(log).filter(posts, pl.col("best") >= target.score)
    return rows.filter(pl.col("post").is_first_distinct()).select("index", "day").sort(pl.all())


def _votes(badge: Badge, target: Target, reached: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """The upvotes to compare: on the badge's `own` posts, and on those that earn only a wider badge
    at the same score. None of them brings any other badge."""
    log, level = badge.log, pl.col("level")
    posts, wider = eligible(log, target.action), None
    own = pl.col("post").is_in(posts.implode())
    # A post's first upvote is an event of its own.
    kept, compared = (level > 1) | (target.score == 1), own
    for rule in log.rules:
        other = target_of(log, rule)
        if not other or rule.badge == badge.rule.badge or not rule.overlaps(badge.rule):
            continue
        theirs = eligible(log, other.action)
        earning = pl.col("post").is_in(theirs.implode())
        if other.score != target.score:
            kept &= ~(earning & (level == other.score))
        elif not posts.is_in(theirs.implode()).all():
            kept &= ~earning
        elif len(theirs) > len(posts):
            compared, wider = earning, rule.badge
    votes = climbs(log).filter(
        compared, kept, pl.col("rested") > RESTED, level <= highest(target.score)
    )
    users, days = votes["index"].to_numpy(), votes["day"].to_numpy()
    # The post's own award does not make a repeat, or every vote past the threshold would be one.
    earlier = awarded_between(reached, users, 0 * days, days)
    votes = votes.with_columns(own=own, repeat=pl.lit(earlier) > (own & (level > target.score)))
    watched = days >= np.maximum(log.activity.start[users], day_of(badge.rule.introduced))
    offered = ~log.roster.held_out[users]
    return votes.filter(watched & offered, ~(pl.col("repeat") & target.once)), wider


def _study(
    badge: Badge,
    target: Target,
    votes: pl.DataFrame,
    awards: pl.DataFrame,
    beyond: str | None,
    options: DesignOptions,
) -> Finding | Refusal:
    log, levels = badge.log, highest(target.score) + 1
    users, days, own, repeat = (votes[c].to_numpy() for c in ("index", "day", "own", "repeat"))
    cell = votes["level"].to_numpy() + levels * ~own
    rewarded = log.traces(log.roster.origin(target.action))
    moments = Moments(activity=log.activity, rewarded=rewarded, users=users, times=days)
    ages = np.log(np.column_stack([days - votes["written"].to_numpy(), votes["rested"]]))
    history = np.column_stack([moments.history(), ages, repeat])

    def compare(values: Floats, covariates: Floats = history) -> Levels:
        cells = Cells.of(values, cell, users, covariates, levels * (1 + bool(beyond)))
        return Levels(cells, target.score, levels)

    outcomes = moments.outcomes(options.horizon, options.retention_days)
    given = np.sign(awarded_between(awards, users, days, days + _PROMPT)).astype(float)
    covered = users[(cell == target.score) & (given > 0) & ~np.isnan(outcomes[RETURN])]
    if (usable := len(np.unique(covered))) < FEWEST_HOLDERS:
        return Refusal(Cause.FEW_QUIET_VOTES, {"usable": usable})
    earlier = np.column_stack([moments.history(WEEK), ages, repeat])
    balance = compare(moments.active(-WEEK, 0), earlier).effect("balance")
    if balance is None:
        return Refusal(Cause.FEW_PLACEBO_SCORES)
    if (balance.p_value or 0) < IMBALANCE:
        return Refusal(Cause.UNBALANCED_VOTES, {"lead": 100 * balance.estimate})

    if repeat.any():
        outcomes[RETURN_FIRST] = np.where(repeat, np.nan, outcomes[RETURN])
        outcomes[RETURN_REPEAT] = np.where(repeat, outcomes[RETURN], np.nan)
    jumps, effects = {}, []
    for name, values in outcomes.items():
        jump = jumps[name] = compare(given + 0 * values).departure()
        effect = compare(values).effect(name)
        if effect and jump and jump[0] > np.sqrt(_STRONG * jump[1]):
            effects.append(_per_award(effect, *jump))
    if not ((jump := jumps[RETURN]) and effects and effects[0].outcome == RETURN):
        return Refusal(Cause.NO_JUMP, {"score": target.score})
    tests = as_tests(effects, options)
    if first_vote := target.score == 1:
        tests = tuple(replace(each, weight=0.0) for each in tests)
    return VoteFinding(
        effects=tests,
        members=members_of(badge, awards, covered),
        direction=direction_of(tests),
        horizon=options.horizon,
        tables={"curve": compare(outcomes[RETURN]).curve()},
        awards=len(awards),
        covered=len(covered),
        score=target.score,
        jump=jump[0],
        beyond=beyond,
        first_vote=first_vote,
    )


def _per_award(effect: Effect, jump: float, variance: float) -> Effect:
    """Not every such vote brings the badge, and some at other scores are soon followed by it."""
    estimate = effect.estimate / jump
    return Effect.wald(
        effect.outcome,
        estimate,
        np.sqrt(effect.sampling_error**2 + estimate**2 * variance) / jump,
        effect.placebo_error / jump,
        freedom=effect.people - 1,
        baseline=effect.baseline,
        people=effect.people,
    )
