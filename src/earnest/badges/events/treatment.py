"""Who got a badge, when, and with which action."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.log import EventLog
from earnest.badges.events.roster import Roster
from earnest.badges.events.traces import Traces
from earnest.badges.events.truncation import UNKNOWN
from earnest.community.days import dates, day_of, during
from earnest.rules import Rule
from earnest.schema import TIME

MEMBERS = pl.Schema(
    {
        **dict.fromkeys(("badge", "user", "stage"), pl.String()),  # "holder" or "prospect"
        **dict.fromkeys(("p_value", "q_value", "probability"), pl.Float64()),
        "informative": pl.Boolean(),  # false where `probability` is little more than the base rate
        "direction": pl.String(),
        "reason": pl.String(),  # the `Exclusion` or `Cause` by which a holder was not tested
        "remaining": pl.Float64(),  # a prospect's distance from the threshold
        "last_active": TIME,
    }
)


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Who has a badge, and how far the others are from it. Arrays follow `traces.roster`."""

    log: EventLog
    rule: Rule
    traces: Traces
    award: Floats
    """When each user first got the badge (b_u), in days since 1970; NaN if they have not."""
    prior: Ints
    """Actions done before the first recorded one; -1 where that is unknown."""

    @cached_property
    def holders(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.award))

    @cached_property
    def prospects(self) -> Ints:
        """Users who have not got the badge and could earn it."""
        return np.flatnonzero(np.isnan(self.award) & ~self.traces.roster.held_out)

    @property
    def listed(self) -> Ints:
        """The prospects that a design lists. Those of a large community are listed as they are
        written, and not from the part that was tested."""
        return self.prospects if self.log.people is None else self.prospects[:0]

    def members(self, users: Ints | None = None, **columns: Any) -> pl.DataFrame:
        """The `members` table: holders and prospects, with `columns` filled in for `users`."""
        everyone, known = np.concatenate([self.holders, self.listed]), {}
        if users is not None and len(users):
            rows = np.full(len(self.award), np.nan)
            rows[users] = np.arange(len(users))
            picked = pl.Series(rows[everyone], nan_to_null=True).cast(pl.UInt32)
            given = pl.DataFrame({"index": users, **columns}, nan_to_null=True).drop("index")
            known = {each.name: each.gather(picked) for each in given}
        stage = pl.Series(["holder", "prospect"]).gather(np.isnan(self.award[everyone]).astype(int))
        return self.rows(everyone, stage=stage, **known)

    def rows(self, users: Ints, **columns: Any) -> pl.DataFrame:
        remaining = pl.Series(self._remaining()[users], nan_to_null=True)
        seen = dates(self.traces.roster.days("last_seen")[users])
        columns |= {"remaining": remaining, "last_active": seen}
        return member_rows(self.traces.roster, self.rule, users, **columns)

    def _remaining(self) -> Floats:
        """Each prospect's distance from the threshold, in the rule's own unit."""
        done = self.rule.score(self.traces, self.prior, self.traces.counts)
        known = np.isnan(self.award) & (self.prior >= 0)
        return np.where(known, np.maximum((self.rule.threshold or np.nan) - done, 0), np.nan)


@dataclass(frozen=True, kw_only=True)
class Treatment(Standing):
    """And with which action each holder got it."""

    recorded: bool
    """True if `award` is from the awards table, false if it is where the rule was met."""
    position: Ints
    """Which of a holder's recorded actions earned the badge, counting from 1; 0 if none did."""
    by_rule: Bools
    """Where `position` is the action that meets the rule, not one inferred from the time."""
    adrift: Bools
    """Where the award follows no action closely, so that `position` is just the last before it."""
    on_rule: Bools
    """Where the award came about when the rule says."""
    overdue: Bools
    """Where the user went far past the threshold before any award."""
    level_awarded: int | None
    """The score at which the recorded awards come, where that is not the threshold."""

    @cached_property
    def opens(self) -> Floats:
        """The first moment at which each user could have been seen chasing the badge."""
        return np.maximum(self.traces.start, day_of(self.rule.introduced))

    @cached_property
    def backfilled(self) -> Bools:
        """Holders who had met the rule before the badge existed, and so could not chase it."""
        earned = self.traces.time_of(np.arange(len(self.award)), self.position)
        return np.fmin(earned, self.award) < day_of(self.rule.introduced)

    @cached_property
    def in_outage(self) -> Bools:
        """Holders whose recorded award came while their actions went unrecorded or undated."""
        return during(self.award, self.log.outages(self.traces.action)) & self.recorded

    @cached_property
    def checkable(self) -> Bools:
        """Holders whose award the actions can speak to, within the time analysed."""
        first = max(self.traces.roster.first_day, day_of(self.log.community.since))
        return (self.award >= first) & ~self.backfilled & ~self.in_outage

    @property
    def uncounted(self) -> int:
        """Members who act, but whose count is unknown and for whom no award speaks."""
        unknown = (self.prior == UNKNOWN) & (self.traces.counts > 0) & self.rule.cumulative
        return 0 if self.recorded else int(unknown.sum())

    @cached_property
    def agreement(self) -> float | None:
        """The fraction of the checkable awards that fit the rule."""
        seen = self.checkable
        return float(self.on_rule[seen].mean()) if self.recorded and seen.any() else None


def member_rows(roster: Roster, rule: Rule, users: Ints, **columns: Any) -> pl.DataFrame:
    """Exactly the columns of `MEMBERS`. Each may be given as one value, or left out as null."""
    columns |= {"badge": rule.badge, "user": roster.users.gather(users)}
    return pl.select(pl.lit(columns.get(name)).cast(t).alias(name) for name, t in MEMBERS.items())
