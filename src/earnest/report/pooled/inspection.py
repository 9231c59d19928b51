"""The result of `inspect` on several communities."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from earnest.report.inspection import Inspection
from earnest.report.pooled.badge import PooledBadges
from earnest.report.pooled.sources import Listed, failures_in_words, in_number, sources_table
from earnest.report.result import Result
from earnest.report.words import aligned


@dataclass(frozen=True, kw_only=True, repr=False)
class Inspections(Result):
    """It prints as each community's own account, and then what they can test together."""

    listed: tuple[Listed, ...]
    results: PooledBadges
    communities: Mapping[str, Inspection]
    """Each one's own, by name."""

    def summary(self) -> pl.DataFrame:
        """One row per badge: how many communities have it, and how many count in a test."""
        return self.results.summary().select(
            "badge",
            "communities",
            "holders",
            counted="communities_counted",
            usable="tested",
            design="method",
            reason=pl.when(verdict="untestable").then("reason"),
        )

    def describe(self) -> str:
        read = sources_table(self.listed).filter(pl.col("error").is_null()).drop("folder", "error")
        testable = self.summary().filter(pl.col("reason").is_null()).drop("reason")
        sections = {
            f"Together: {in_number(len(read))}": aligned(read),
            "Badges that they can test together": aligned(testable) or ["  None."],
            "Left out": [f"  - {each}" for each in failures_in_words(self.listed)],
        }
        together = ("\n".join([title, *lines]) for title, lines in sections.items() if lines)
        return "\n\n".join([*(each.describe() for each in self.communities.values()), *together])
