"""What a whole run found, as the page and the tables take it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import polars as pl

from earnest.badges.decisions.attrition import Attrition
from earnest.badges.decisions.trials import Trial
from earnest.badges.ladders import Ladder, ladders_of
from earnest.community.health import Health
from earnest.display import shortened
from earnest.effort.labour.estimates import Labour
from earnest.effort.text.vocabulary import NoWordsError
from earnest.options.studies import ReportOptions
from earnest.provenance import Provenance
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.badges.summary import VERDICTS, summary_table
from earnest.report.badges.view import effects_table
from earnest.report.effort.result import EffortResult
from earnest.report.health import health_in_words
from earnest.report.writing import WritingResult


def by_interest(results: Iterable[BadgeResult]) -> list[BadgeResult]:
    """Effects first, then the other verdicts; within each, the most holders first."""
    order = list(VERDICTS)
    return sorted(results, key=lambda each: (order.index(each.verdict), -each.holders, each.badge))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Run:
    """What was found in one community, and enough about the run to repeat it."""

    provenance: Provenance
    sizes: Mapping[str, int]
    span: tuple[datetime, datetime] | None
    """The first and the last moment analysed."""
    command: Literal["report", "badges", "effort"] = "report"
    """The command that gives this result."""
    options: ReportOptions
    zone: str = "UTC"
    health: Health | None = None
    no_words: NoWordsError | None = None
    """Why the data allowed no analysis of effort."""
    preface: str = ""
    """What a reader should know first, such as that the data are simulated."""
    badges: BadgeResults = field(default_factory=BadgeResults)
    effort: EffortResult | None = None
    hypotheses: pl.DataFrame | None = None
    scorecard: pl.DataFrame | None = None
    """How well each measure of effort tracks the timed posts."""
    writing: Mapping[str, WritingResult] = field(default_factory=dict)
    """By tested badge."""
    trials: Mapping[str, Trial] = field(default_factory=dict)
    """The experiment to run, for the first badges to change or to test."""
    attrition: Attrition | None = None
    paper_methods: Mapping[str, tuple[BadgeResult, ...]] = field(default_factory=dict)
    """The badge paper's five methods, without their members, for the first 20 tested badges."""

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def effects(self) -> pl.DataFrame:
        """`effects.csv`."""
        return effects_table(by_interest(self.badges))

    @property
    def labour(self) -> Labour | None:
        """The hours given: `hours_a_month`, `trend`, `concentration` and the rest."""
        return self.effort.labour if self.effort else None

    @property
    def ladders(self) -> list[Ladder]:
        return ladders_of(self.badges)

    @property
    def limits(self) -> dict[str, str]:
        """Why the data allowed no analysis of `badges`, or of `effort`."""
        limits = {"effort": str(self.no_words)} if self.no_words else {}
        if self.badges or self.command == "effort":
            return limits
        return {"badges": f"These data have no badges. {self.how_to_test()}", **limits}

    @property
    def faults(self) -> list[str]:
        """What the health check found."""
        return health_in_words(self.health, self.zone) if self.health else []

    def how_to_test(self) -> str:
        table = "a `badges` table (`badge`, `action`, `threshold`)"
        if self.health is None or self.health.actions.is_empty():
            return f"Testing one needs an `actions` table (`user`, `time`) and {table}."
        return (
            f"To test one, add {table}, or ask about any count of an action, as in "
            f"`--action {self.health.actions['action'][0]} --threshold 10`."
        )

    @property
    def tested(self) -> list[BadgeResult]:
        """The badges that have a verdict, effects first."""
        return [each for each in by_interest(self.badges) if each.verdict != "untestable"]

    def summary(self) -> pl.DataFrame:
        """`badges.csv`, effects first."""
        ordered = by_interest(self.badges)
        writing = [
            found and found.verdict for found in (self.writing.get(each.badge) for each in ordered)
        ]
        return summary_table(ordered).with_columns(writing=pl.Series(writing, dtype=pl.String))

    def headline(self) -> str:
        """What was found about the badges, in a sentence."""
        total, tested = len(self.badges), self.tested
        names = [shortened(each.badge, 60) for each in tested if each.verdict == "effect"]
        if not total:
            return "These data have no badges to test."
        if not tested:
            which = "The badge cannot" if total == 1 else f"None of the {total:,} badges can"
            return f"{which} be tested with these data."
        if len(names) > 2:
            return f"{len(names):,} of the {len(tested):,} badges tested changed what members did."
        if names:
            return f"{' and '.join(names)} changed what members did."
        only = shortened(tested[0].badge, 60) if len(tested) == 1 else None
        if all(each.verdict == "inconclusive" for each in tested):
            which = only or f"any of the {len(tested):,} badges tested"
            return f"These data cannot tell whether {which} changed what members did."
        if only:
            return f"{only} made no difference around its award."
        which = "Neither" if len(tested) == 2 else "None"
        return f"{which} of the {len(tested):,} badges tested was shown to change what members did."
