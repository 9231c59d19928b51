"""The vote design: the upvote that brings a badge, against those at nearby scores that do not."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.designs.conferred.awards import (
    IMBALANCE,
    ConferredFinding,
    as_tests,
    awarded_between,
    direction_of,
    first_and_repeat,
    members_of,
    recorded_awards,
)
from earnest.badges.designs.conferred.contrast import Contrast, apart
from earnest.badges.designs.conferred.levels import Levels, highest
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.scores import climbs, count_votes, eligible
from earnest.badges.findings import Cause, Finding, Refusal
from earnest.badges.inference.calibration import Placebos
from earnest.badges.inference.cells import Cells
from earnest.badges.outcomes import RETURN
from earnest.badges.outcomes.moments import Moments
from earnest.badges.outcomes.returning import RETURN_DAYS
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
    """The awards that a vote to that score brings, beyond what its neighbours foretell."""
    beyond: str | None
    """The badge that the same vote always brings too, and whose effect was taken off."""
    first_vote: bool
    """Whether the badge comes with the first upvote, whose effect is then part of the estimates."""
    lead: float | None
    """How many more authors were active the week before, if only the idle could be compared."""


class Target(NamedTuple):
    action: str
    score: int
    once: bool


def target_of(log: EventLog, rule: Rule) -> Target | None:
    """The posts and the score that earn a badge. A platform names a first one for both, as in
    `answer:score-1` or `answer:own-score-3`."""
    if isinstance(rule, Score) and rule.action in log.roster.traceable and rule.threshold:
        return Target(str(rule.action), rule.goal, once=False)
    named = re.fullmatch(r"(.+)[:-]score-(\d+)", rule.action or "")
    if (
        named
        and rule.first_time
        and rule.action in log.roster.derived
        and named[1] in log.roster.traceable
    ):
        return Target(named[1], int(named[2]), once=True)
    return None


class Vote:
    name = "vote"

    def applies(self, badge: Badge) -> bool:
        return bool(target_of(badge.log, badge.rule)) and count_votes(badge.log) > 0

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        log, target = badge.log, target_of(badge.log, badge.rule)
        assert target
        reached = _reached(log, target)
        awards = recorded_awards(log, badge.rule.badge)
        # Some platforms date an award by its post, which says nothing of when it came.
        written = climbs(log).lazy().select("index", day="written")
        dated = written.join(awards.lazy(), on=["index", "day"], how="semi").collect()
        if len(awards.join(dated, on=["index", "day"], how="anti")) <= len(awards) / 2:
            awards = reached.filter(pl.col("index").is_first_distinct() | (not target.once))
        votes, beyond = _votes(badge, target, reached)
        compared = _Compared(log, target, votes, wider=bool(beyond), fewest=options.fewest)
        return _study(badge, compared, awards, beyond, options)


def _among(posts: Bools) -> pl.Expr:
    return pl.lit(pl.Series(posts)).gather(pl.col("post"))


def _reached(log: EventLog, target: Target) -> pl.DataFrame:
    """When each eligible post first had the score."""
    posts = _among(eligible(log, target.action))
    rows = climbs(log).select("post", "index", "day", "best")
    rows = rows.filter(posts & (pl.col("best") >= target.score))
    return rows.filter(pl.col("post").is_first_distinct()).select("index", "day").sort(pl.all())


def _votes(badge: Badge, target: Target, reached: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """The upvotes to compare: on the badge's `own` posts, and on those that earn only a wider badge
    at the same score. None of them brings any other badge, so posts that can earn one are missing
    at its score, and a column `earns ...` marks them at the rest."""
    log, level = badge.log, pl.col("level")
    posts, wider = eligible(log, target.action), None
    own = _among(posts)
    # A post's first upvote is an event of its own.
    kept, compared, marks = (level > 1) | (target.score == 1), own, {}
    for rule in log.rules:
        other = target_of(log, rule)
        if not other or rule.badge == badge.rule.badge or not rule.overlaps(badge.rule):
            continue
        theirs = eligible(log, other.action)
        earning = _among(theirs)
        if other.score != target.score:
            kept &= ~(earning & (level == other.score))
            marks[f"earns {other.action}"] = earning
        elif (posts & ~theirs).any():
            kept &= ~earning
        elif (theirs & ~posts).any():
            compared, wider = earning, rule.badge
    votes = climbs(log).filter(pl.col("rested") > RESTED, level <= highest(target.score))
    votes = votes.filter(compared).filter(kept)
    users, days = votes["index"].to_numpy(), votes["day"].to_numpy()
    # The post's own award does not make a repeat, or every vote past the threshold would be one.
    earlier = awarded_between(reached, users, 0 * days, days)
    votes = votes.with_columns(
        own=own, repeat=pl.lit(earlier) > (own & (level > target.score)), **marks
    )
    watched = days >= np.maximum(log.activity.start[users], day_of(badge.rule.introduced))
    offered = ~log.roster.held_out[users]
    return votes.filter(watched & offered, ~(pl.col("repeat") & target.once)), wider


@dataclass(frozen=True)
class _Compared:
    """Upvotes by the score that they bring a post to, and what their authors did about then."""

    log: EventLog
    target: Target
    votes: pl.DataFrame
    wider: bool
    """Whether some are on posts that earn only a wider badge."""
    fewest: int

    @cached_property
    def moments(self) -> Moments:
        rewarded = self.log.traces(self.log.roster.origin(self.target.action))
        users, days = (self.votes[name].to_numpy() for name in ("index", "day"))
        return Moments(activity=self.log.activity, rewarded=rewarded, users=users, times=days)

    def among(self, kept: Bools) -> Self:
        return replace(self, votes=self.votes.filter(kept))

    def covariates(self, before: float = 0.0) -> Floats:
        age, marks = pl.col("day") - pl.col("written"), pl.col("^earns .*$")
        post = self.votes.select(age.log(), pl.col("rested").log(), "repeat", marks)
        return self.moments.history(before, [each.to_numpy() for each in post.cast(pl.Float64)])

    def levels(self, values: Floats, covariates: Floats) -> Levels:
        count = highest(self.target.score) + 1
        cell = self.votes["level"].to_numpy() + count * ~self.votes["own"].to_numpy()
        cells = Cells.of(values, cell, self.moments.users, covariates, count * (1 + self.wider))
        return Levels(cells, self.target.score, count, self.fewest)

    def lead(self, weeks: int) -> Contrast | None:
        """In who was active in one week, which begins so many before the vote."""
        active = self.moments.active(-weeks * WEEK, (1 - weeks) * WEEK)
        return self.levels(active, self.covariates(weeks * WEEK)).contrast()

    def given(self, awards: pl.DataFrame) -> Floats:
        """The awards that promptly follow each vote."""
        users, days = self.moments.users, self.moments.times
        return awarded_between(awards, users, days, days + _PROMPT).astype(float)

    def covered(self, awards: pl.DataFrame) -> Ints:
        """The author of each earning vote that brought the badge, if they were followed after."""
        earning = self.votes["own"] & (self.votes["level"] == self.target.score)
        followed = ~np.isnan(self.moments.active(0, RETURN_DAYS))
        kept: Bools = earning.to_numpy() & (self.given(awards) > 0) & followed
        authors = self.moments.users[kept]
        return np.unique(authors) if self.target.once else authors


def _is_balanced(lead: Contrast | None) -> bool:
    return lead is not None and (lead.effect("lead").p_value or 0) >= IMBALANCE


def _study(
    badge: Badge,
    compared: _Compared,
    awards: pl.DataFrame,
    beyond: str | None,
    options: DesignOptions,
) -> Finding | Refusal:
    if (usable := len(np.unique(compared.covered(awards)))) < options.fewest:
        return Refusal(Cause.FEW_QUIET_VOTES, {"usable": usable})
    if (lead := compared.lead(1)) is None:
        return Refusal(Cause.FEW_PLACEBO_SCORES)
    outcomes = compared.moments.outcomes(options.horizon, options.retention_days)
    outcomes = first_and_repeat(outcomes, compared.votes["repeat"].to_numpy())
    biases, checks = {}, {}
    if balanced := _is_balanced(lead):
        ahead = lead.estimate, lead.effect("lead").std_error ** 2
        checks["balance"] = Placebos.at({0: ahead}).as_check(IMBALANCE)
    else:
        # Authors who did nothing that week cannot have sought the vote.
        idle = compared.moments.active(-WEEK, 0) == 0
        compared = compared.among(idle)
        enough = len(np.unique(compared.covered(awards))) >= options.fewest
        if not (enough and _is_balanced(compared.lead(2))):
            return Refusal(Cause.UNBALANCED_VOTES, {"lead": 100 * lead.estimate})
        # But those who did seek it are missing from among them, at this score alone.
        missing = abs(lead.estimate) / max(1 - lead.baseline, abs(lead.estimate))
        biases = {name: missing * apart(values, ~idle) for name, values in outcomes.items()}
        outcomes = {name: values[idle] for name, values in outcomes.items()}

    covariates, given, jumps, effects = compared.covariates(), compared.given(awards), {}, []
    for name, values in outcomes.items():
        jump = jumps[name] = compared.levels(given + 0 * values, covariates).departure()
        found = compared.levels(values, covariates).contrast()
        if found and jump and jump[0] > np.sqrt(_STRONG * jump[1]):
            found = replace(found, checks=checks).doubted(biases.get(name, 0), "sought votes")
            effects.append(found.per(*jump).effect(name))
    score = compared.target.score
    if not ((jump := jumps[RETURN]) and effects and effects[0].outcome == RETURN):
        return Refusal(Cause.NO_JUMP, {"score": score})
    tests, covered = as_tests(effects, options), compared.covered(awards)
    if first_vote := score == 1:
        tests = tuple(replace(each, weight=0.0) for each in tests)
    return VoteFinding(
        effects=tests,
        members=members_of(badge, covered, awards),
        direction=direction_of(tests),
        horizon=options.horizon,
        tables={"curve": compared.levels(outcomes[RETURN], covariates).curve()},
        awards=len(awards),
        covered=len(covered),
        score=score,
        jump=jump[0],
        beyond=beyond,
        first_vote=first_vote,
        lead=None if balanced else lead.estimate,
    )
