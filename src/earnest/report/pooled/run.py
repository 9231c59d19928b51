"""What a run over several communities found, as the page and the tables take it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from earnest.badges.pooling import Site, pool_badges
from earnest.report.community import CommunityResult
from earnest.report.pooled.badge import PooledBadge, PooledBadges
from earnest.report.pooled.sources import Listed, in_number
from earnest.report.run import Run, by_interest


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PooledRun:
    run: Run
    """The command and its options, with nothing found."""
    listed: tuple[Listed, ...]
    sites: Mapping[str, Site]
    communities: Mapping[str, CommunityResult]
    """Each one's own result by name, read from disk at every look."""

    @cached_property
    def badges(self) -> PooledBadges:
        """Effects first."""
        found = PooledBadges.of(pool_badges(self.sites, self.run.options))
        return PooledBadges(by_interest(found))

    @property
    def tested(self) -> list[PooledBadge]:
        return [each for each in self.badges if each.verdict != "untestable"]

    @property
    def failures(self) -> dict[str, str]:
        """Each source that was left out, and why."""
        return {each.name: each.error for each in self.listed if each.error and each.is_source}

    @property
    def effects(self) -> pl.DataFrame:
        """`effects.csv`."""
        return self.badges.effects

    def summary(self) -> pl.DataFrame:
        """`badges.csv`."""
        return self.badges.summary()

    @property
    def title(self) -> str:
        return f"{in_number(len(self.sites))} together"

    def headline(self) -> str:
        return replace(self.run, badges=self.badges).headline()
