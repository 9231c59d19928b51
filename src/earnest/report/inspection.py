"""The result of `inspect`."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from textwrap import fill
from zoneinfo import ZoneInfo

import polars as pl

from earnest.badges.findings import Cause, Refusal
from earnest.cleaning.logs.splitting import Rereading
from earnest.community.health import Health
from earnest.display import listed
from earnest.options.reading import Selection, flags
from earnest.provenance import Provenance
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.badges.rules import inference_in_words
from earnest.report.health import health_in_words
from earnest.report.result import Result
from earnest.report.words import aligned

_SHOWN = 8
_WIDTH = 100
_ADVICE = {
    "actions": "Add `actions` (user, time, action): every test of a badge rests on them.",
    "badges": "Add `badges` (badge, action, threshold) to test badges. Without it, ask about any "
    "threshold with --action and --threshold.",
    "rules": "Add the action and threshold of {ruleless} to `badges`.",
    "awards": "Add `awards` (user, badge, time), to profile every badge and check its rule. If "
    "they are among the actions, say which with --award-event.",
    "joined": "Add `joined` or `prior_count` to `users`, to show whose count is known.",
    "introduced": "Add `introduced` to `badges`: a launch within the data can test a first-time "
    "badge.",
    "arm": "Hold a badge back from a random group, marked by `arm` in `users`, to test any rule.",
    "text": "Add `posts` with their text, to measure effort.",
    "features": "Add further columns to `users`, to learn more about who is moved.",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Inspection(Result):
    """What `inspect` found. It prints as an account in words."""

    provenance: Provenance
    location: str
    since: datetime | None
    tables: pl.DataFrame
    """Each table that has rows: `table`, `count`, and its `first` and `last` time."""
    health: Health
    zone: str
    results: BadgeResults
    lacks: list[str]

    @property
    def actions(self) -> pl.DataFrame:
        """Each kind of action: `action`, `count`, `users`, `first`, `last`."""
        return self.health.actions.with_columns(
            pl.col("first", "last").dt.convert_time_zone(self.zone)
        )

    @property
    def badges(self) -> pl.DataFrame:
        """`holders`, `usable`, `design`, `detectable_share`, and if untestable `reason`."""
        usable, design = pl.col("tested").alias("usable"), pl.col("method").alias("design")
        reason = pl.when(verdict="untestable").then("reason")
        return self.results.summary().select(
            "badge", "holders", usable, design, "detectable_share", reason
        )

    @property
    def advice(self) -> tuple[str, ...]:
        """What to add to the data, and what that would allow."""
        ruleless = listed((each.badge for each in self.results if each.rule.kind is None), 4)
        return tuple(_ADVICE[name].format(ruleless=ruleless) for name in self.lacks)

    @property
    def next_command(self) -> str | None:
        """The whole command that tests a log's likely awards, if it has any that were not read."""
        for note in self.provenance.notes:
            if isinstance(note, Rereading):
                given = self.provenance.options
                columns = {**note.options["columns"], **given.get("columns", {})}
                words = [*flags({**note.options, **given, "columns": columns})]
                words += [w for each in self.provenance.selections for w in flags(each, Selection)]
                return shlex.join(["earnest", "report", self.location, *words, "-o", "out"])
        return None

    def summary(self) -> pl.DataFrame:
        """One row per badge: whether it can be tested, and how small an effect would show."""
        return self.badges

    def describe(self) -> str:
        sections = {
            f"Found in {self.provenance.source}": aligned(self.tables) + self._since(),
            "Actions": aligned(self.actions.head(30)),
            "Left out, and other notes": _points(
                [*self.provenance.skips(), *self.provenance.notes]
            ),
            "Health of the log": _points(
                health_in_words(self.health, self.zone) or ["No gaps, batches, repeats or bots."]
            ),
            "Inferred rules": _points(
                f"{each.badge}: {inference_in_words(each.rule)}"
                for each in self.results
                if each.rule.evidence
            ),
            "Badges that can be tested": self._testable(),
            "Badges that cannot": self._untestable(),
            "To test more": [] if self.next_command else _points(self.advice),
            "To test the awards in this log, run": [f"  {self.next_command}"]
            if self.next_command
            else [],
        }
        return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)

    def _since(self) -> list[str]:
        if self.since is None:
            return []
        since = self.since.astimezone(ZoneInfo(self.zone))
        return [f"  Rows before {since:%Y-%m-%d %H:%M %Z} count as history, and no more."]

    def _testable(self) -> list[str]:
        testable = self.badges.filter(pl.col("reason").is_null())
        if testable.is_empty():
            return ["  None."]
        shown = testable.select("badge", "holders", "usable", "design", detects="detectable_share")
        lines = aligned(shown, detects=".0%")
        if testable["detectable_share"].count():
            lines.append("  Detects: the smallest share of holders moved that would usually show.")
        return lines

    def _untestable(self) -> list[str]:
        groups: dict[tuple[Cause, str | None, str | None], list[BadgeResult]] = {}
        for each in sorted(self.results, key=lambda each: -each.holders):
            if isinstance(each.found, Refusal):
                groups.setdefault((each.found.cause, each.cause, each.rule.reason), []).append(each)
        ordered = sorted(groups.values(), key=lambda group: -sum(each.holders for each in group))
        points = [
            f"{listed((each.badge for each in group), 4)}: "
            + (
                f"For the first: {group[0].reason}"
                if len({e.reason for e in group}) > 1
                else group[0].reason
            )
            for group in ordered[:_SHOWN]
        ]
        if rest := sum(map(len, ordered[_SHOWN:])):
            points.append(
                f"{rest:,} more, with fewer holders: `earnest badges` gives every reason."
            )
        return _points(points)


def _points(sentences: Iterable[str]) -> list[str]:
    return [
        fill(each, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for each in sentences
    ]
