"""An assessment under the names of the manual. What a design cannot measure is None."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

import polars as pl

from earnest.badges.assessment import Assessment
from earnest.badges.decisions.advice import Advice, Recommendation, recommend
from earnest.badges.designs.conferred.awards import ConferredFinding
from earnest.badges.designs.experiment.analysis import ExperimentFinding
from earnest.badges.findings import Direction, Finding, Refusal
from earnest.badges.inference.effect import Effect, Estimate
from earnest.badges.outcomes import ACTIONS, LOG_RATE, SHARE_MOVED, STOPPING
from earnest.badges.paper.false_alarms import Check
from earnest.report.badges import reasons
from earnest.report.badges.causes import EXCLUSIONS, refusal_in_words
from earnest.report.badges.conferred import coverage
from earnest.report.words import COULD_BE_CHANCE

EFFECTS = pl.Schema(
    dict.fromkeys(("community", "badge", "design", "outcome"), pl.String())
    | dict.fromkeys(("estimate", "std_error", "low", "high", "p_value", "baseline"), pl.Float64())
    | {"people": pl.Int64(), "sampling_error": pl.Float64(), "placebo_error": pl.Float64()}
)


def effects_table(results: Iterable[Assessment]) -> pl.DataFrame:
    """`effects.csv`: a row for each badge, design and outcome."""
    rows = [
        vars(effect) | {"badge": each.badge, "design": each.method, "std_error": effect.std_error}
        for result in results
        for each in (result, *result.beside)
        if isinstance(each.found, Finding)
        for effect in each.found.effects
    ]
    return pl.DataFrame(rows, EFFECTS).fill_nan(None)


def _fact(name: str) -> Any:
    return property(lambda self: getattr(self.found, name, None))


def _table(name: str) -> Any:
    return property(lambda self: getattr(self.found, "tables", {}).get(name))


class BadgeView(Assessment):
    beside: tuple["BadgeView", ...]
    horizon, window = _fact("horizon"), _fact("window")
    detectable_share, raw_share = _fact("detectable_share"), _fact("raw_share")
    curve, sensitivity, windows = _table("curve"), _table("sensitivity"), _table("windows")
    other_actions, timelines = _table("other_actions"), _table("timelines")

    @classmethod
    def of(cls, facts: Assessment) -> Self:
        values = {each.name: getattr(facts, each.name) for each in fields(facts)}
        values["beside"] = tuple(map(cls.of, facts.beside))
        return cls(**values)

    @property
    def effects(self) -> pl.DataFrame:
        """This badge's rows of `effects.csv`, the designs beside the verdict included."""
        return effects_table([self])

    @cached_property
    def recommendation(self) -> Recommendation:
        return recommend(self)

    @property
    def advice(self) -> Advice:
        """`keep`, `change`, `test` or `none`."""
        return self.recommendation.advice

    @property
    def cause(self) -> str | None:
        """For an untestable badge, a short label shared by all that fail for the same reason."""
        if isinstance(self.found, Refusal):
            return refusal_in_words(self.found, self.rule, self.holders)[0]
        unchecked = self.raw_share is not None and self.false_alarm_rate is None
        return "no placebo" if unchecked else None

    @property
    def reason(self) -> str:
        """One or two plain sentences behind the verdict."""
        if self.stride == 1 or self.method == "none":
            return self._grounds
        scaled = ", and totals are scaled up to all" * isinstance(self.found, Finding)
        return f"{self._grounds} The test is on a random 1 in {self.stride:,} members{scaled}."

    @property
    def _grounds(self) -> str:
        if isinstance(self.found, Refusal):
            return refusal_in_words(self.found, self.rule, self.holders)[1]
        if self.withdrawn:
            return (
                "Taken alone this would count as an effect, but among the badges tested together "
                "one this weak could well be chance."
            ) + (f" {coverage(self.found)}" if isinstance(self.found, ConferredFinding) else "")
        return reasons.grounds(self.found, self)[0]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = reasons.grounds(self.found, self)[1] if isinstance(self.found, Finding) else {}
        notes[
            f"The data may begin mid-history, so {self.uncounted:,} members who appear early are "
            "left out. `joined` or `prior_count` in the users table would bring them in."
        ] = self.uncounted and self.tested
        return tuple(note for note, holds in notes.items() if holds)

    @property
    def members(self) -> pl.DataFrame:
        """A row for every holder and prospect. A large community's is made anew each time."""
        return pl.concat(self.members_in_pieces()) if self.listing else self._members

    def members_in_pieces(self, stage: str | None = None) -> Iterator[pl.DataFrame]:
        """`members`, or its holders or its prospects, never much of it in memory at once."""
        if self.listing:
            return map(self._in_words, self.listing.pieces(stage))
        return iter([self._members.filter(stage=stage) if stage else self._members])

    @cached_property
    def _members(self) -> pl.DataFrame:
        return self._in_words(pl.DataFrame(self.found.members))

    def _in_words(self, members: pl.DataFrame) -> pl.DataFrame:
        words = {str(k): v for k, v in EXCLUSIONS.items()}
        if isinstance(self.found, Refusal):
            words[str(self.found.cause)] = str(self.cause)
        if self.withdrawn:
            members = members.with_columns(
                pl.col("informative") & False, direction=pl.lit(None, pl.String)
            )
        if not members["reason"].count():
            return members
        return members.with_columns(pl.col("reason").replace(words))

    @property
    def exclusions(self) -> dict[str, int]:
        """Holders left untested, by reason."""
        counts = Counter[str]()
        for piece in self.members_in_pieces("holder"):
            reasons = piece.drop_nulls("reason").group_by("reason", maintain_order=True).len()
            counts.update(dict(reasons.rows()))
        return dict(counts.most_common())

    @property
    def direction(self) -> Direction | None:
        return getattr(self.found, "direction", None) if self.verdict == "effect" else None

    @property
    def drivers(self) -> pl.DataFrame | None:
        return (
            getattr(self.found, "tables", {}).get("drivers") if self.verdict == "effect" else None
        )

    @property
    def details(self) -> Mapping[str, pl.DataFrame]:
        return getattr(self.found, "details", {})

    @property
    def share(self) -> Estimate | None:
        """The fraction of tested holders whom the badge moved."""
        effect = self.effect(SHARE_MOVED)
        return self.agreeing(*effect.interval) if effect else None

    @property
    def share_is_lower_bound(self) -> bool:
        effect = self.effect(SHARE_MOVED)
        return bool(effect and effect.is_lower_bound and not self.withdrawn)

    @property
    def extra_actions(self) -> Estimate | None:
        """Net over `horizon` days, summed over the people who could be moved."""
        effect = self.effect(ACTIONS)
        return self.in_total(effect) if effect else None

    def in_total(self, effect: Effect) -> Estimate:
        return self.agreeing(*(self.exposed * each for each in effect.interval))

    @property
    def exposed(self) -> int:
        """The people, or the awards, that the effect on `actions` is a mean over, with those
        whom a sample stands for."""
        if isinstance(self.found, ExperimentFinding):
            return self.found.treated
        if isinstance(self.found, ConferredFinding):
            return self.found.covered * self.stride
        return effect.people * self.stride if (effect := self.effect(ACTIONS)) else 0

    @property
    def rate_ratio(self) -> Estimate | None:
        """The action's rate with the badge over its rate without."""
        effect = self.effect(LOG_RATE)
        return effect.interval.exp() if effect else None

    @property
    def extra_quitting(self) -> Estimate | None:
        """The fraction of holders who stop altogether, less the same at the placebos."""
        effect = self.effect(STOPPING)
        return effect.interval if effect else None

    @property
    def false_alarm_rate(self) -> float | None:
        """`raw_share` at placebo thresholds of the same community."""
        check = getattr(self.found, "check", None)
        return check.false_alarm_rate if isinstance(check, Check) else None

    def doubt(self, effect: Effect | Estimate) -> str:
        """What must follow the effect's range, if that misses zero and the verdict shows none."""
        return COULD_BE_CHANCE * (self.verdict != "effect" and effect.low * effect.high > 0)

    def agreeing(self, value: float, low: float, high: float) -> Estimate:
        """A verdict that nothing is shown is stricter than one interval, which then reaches 0."""
        shown = self.verdict == "effect" or (self.raw_share is not None and not self.withdrawn)
        return Estimate(value, low if shown else min(low, 0.0), high if shown else max(high, 0.0))
