"""Dealing members into arms: those at hand in matched blocks, and later ones by a hash."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Self

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.badges.designs.experiment.cohort import Cohort, arrivals, end_of_record, present
from earnest.badges.designs.experiment.measures import Measures
from earnest.badges.events.badge import Badge
from earnest.badges.events.roster import HOLDOUT, TREATED, Roster
from earnest.community.days import dates, day_of
from earnest.options.experiments import AssignOptions

LOTS = 2**32


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """What is fixed before an experiment starts."""

    arms: dict[str, int]
    """Each arm's part of the split, the holdout first."""
    salt: str
    """The start date and the seed, so that the next experiment deals afresh with the same seed."""
    start: datetime
    newcomers_after: datetime | None
    """Those who arrive after this are dealt by their `lot`. With None they stay out."""
    weeks: int | None

    @classmethod
    def of(cls, options: AssignOptions, start: datetime, last: datetime) -> Self:
        parts = options.parts or (1, 1)
        numbered = [f"{TREATED}-{number}" for number in range(1, len(parts))]
        names = [HOLDOUT, *(numbered if len(parts) > 2 else [TREATED])]
        return cls(
            arms=dict(zip(names, parts, strict=True)),
            salt=f"{start:%Y-%m-%d}/{options.seed}/",
            start=start,
            newcomers_after=last if options.newcomers else None,
            weeks=options.weeks,
        )

    @property
    def bounds(self) -> dict[str, int]:
        """A newcomer goes to the first arm whose bound is above their lot."""
        parts = np.cumsum(list(self.arms.values())).tolist()
        return {arm: LOTS * part // parts[-1] for arm, part in zip(self.arms, parts, strict=True)}

    def lot(self, user: str) -> int:
        return int(sha256((self.salt + user).encode()).hexdigest()[:8], 16)

    def with_newcomers(self, dealt: pl.DataFrame, roster: Roster) -> pl.DataFrame:
        """The `user`, `arm` and `entered` of those `dealt`, and of those who arrived since."""
        arrived = arrivals(roster)
        new = arrived > (day_of(self.newcomers_after) if self.newcomers_after else np.inf)
        users = roster.users.filter(new)
        arms = np.searchsorted(list(self.bounds.values()), list(map(self.lot, users)), "right")
        entered = dates(arrived[new]).clip(self.start.astimezone(UTC))
        newcomers = self._table(users, arms).with_columns(entered=entered)
        return pl.concat([dealt[newcomers.columns], newcomers.join(dealt, on="user", how="anti")])

    def deal(self, badge: Badge, active_within: float | None) -> pl.DataFrame:
        """The same of the members at hand, with their `recent` actions, those of 90 days.

        They are ranked by earlier activity, with ties broken by lot. Each run of them as long as
        the split's parts add up to is then dealt out in exactly that split.
        """
        log, now = badge.log, end_of_record(badge.log)
        users = np.flatnonzero(present(log, now, active_within))
        cohort = Cohort.undealt(users, np.full(len(users), now), now, now)
        measures = Measures(badge, cohort)
        earlier = [
            record.before(cohort, span)
            for span in (np.inf, 90.0)
            for record in (measures.everything, measures.rewarded)
        ]
        random = np.random.default_rng(list(self.salt.encode()))
        ranked = np.lexsort([random.random(len(users)), *earlier])[::-1]
        block = np.repeat(np.arange(len(self.arms)), list(self.arms.values()))
        blocks = random.permuted(np.tile(block, (-(-len(users) // len(block)), 1)), axis=1)
        arms = blocks.ravel()[np.argsort(ranked)]
        table = self._table(log.roster.users.gather(users), arms)
        return table.with_columns(entered=self.start.astimezone(UTC), recent=earlier[-1])

    def _table(self, users: pl.Series, arms: Ints) -> pl.DataFrame:
        return pl.DataFrame({"user": users, "arm": pl.Series(list(self.arms)).gather(arms)})
