"""The results of `badge_influence` and `all_badges` on several communities."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import polars as pl

from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Estimate
from earnest.badges.inference.random_effects import Pool
from earnest.badges.inference.verdict import clearest
from earnest.badges.ladders import Ladder
from earnest.badges.outcomes import ACTIONS, RETENTION, RETURN
from earnest.badges.pooling import Pooled, PooledFinding
from earnest.display import listed, shortened
from earnest.errors import unknown
from earnest.report.badges.outcomes import outcome_of
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.badges.summary import VERDICTS, summary_table
from earnest.report.badges.view import BadgeView
from earnest.report.drawing import axes, blank
from earnest.report.pooled.forest import forest
from earnest.report.pooled.sources import in_number
from earnest.report.pooled.tables import effects_table, own_table
from earnest.report.words import percent
from earnest.rules import Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PooledBadge(BadgeResult, Pooled):
    """What the communities that give one badge for one rule say together."""

    @property
    def pools(self) -> dict[str, Pool]:
        """By outcome."""
        return dict(self.found.pools) if isinstance(self.found, PooledFinding) else {}

    @cached_property
    def communities(self) -> pl.DataFrame:
        """This badge's rows of `community_badges.csv`."""
        return own_table([self])

    @property
    def counted(self) -> int:
        """How many communities the verdict rests on."""
        return int((self.communities["counted"] > 0).sum())

    @property
    def effects(self) -> pl.DataFrame:
        return effects_table([self])

    @property
    def extra_actions(self) -> Estimate | None:
        if not isinstance(self.found, PooledFinding) or self.found.mean_holder is None:
            return None
        people = sum(BadgeView.of(each).exposed for each in self.found.counted[ACTIONS].values())
        return self.agreeing(*(people * each for each in self.found.mean_holder.interval))

    @property
    def cause(self) -> str | None:
        return "unlike before the award" if self.ruled_out else super().cause

    @property
    def reason(self) -> str:
        if self.ruled_out:
            return (
                "Taken together, the communities show that holders already differed before the "
                "award, so what came after cannot be put down to it."
            )
        if self.verdict == "untestable":
            causes = Counter(self.communities["cause"].drop_nulls()).most_common()
            why = ", ".join(f"{cause} ({in_number(number)})" for cause, number in causes)
            why = why.replace("too few holders", "too few usable holders")
            words = f"Even together, the communities cannot test it: {why}."
            return f"{words} {self.rule.reason or ''}".rstrip()
        if self.withdrawn:
            return super().reason
        basis = f"{in_number(self.counted)} and {self.tested:,} holders"
        if self.verdict == "effect":
            best = clearest(self.found.effects if isinstance(self.found, PooledFinding) else ())
            sign = outcome_of(best.outcome if best else "").title.lower()
            return f"Over {basis}, it changed what members did. The clearest sign: {sign}."
        if self.verdict == "inconclusive" and self.p_value is None:
            return (
                f"Over {basis}, the figures are of the badge together with whatever comes at the "
                "same moment, such as a first upvote. They cannot be put down to the badge."
            )
        if self.verdict == "no-effect":
            return f"Over {basis}, any change around the award is too small to matter."
        return f"Over {basis}, no change was shown, but one could have been missed."

    @property
    def notes(self) -> tuple[str, ...]:
        own = self.communities
        alone = own.filter(verdict="effect")["community"]
        small = len(own.filter(pl.col("counted") > 0, verdict="untestable"))
        share = self.share if self.verdict != "effect" else None
        most = share.high if share else 1
        notes = {
            f"At most {percent(most)} of holders quit or tripled their pace.": most < 0.995,
            f"Taken alone, it shows an effect in {listed(alone, 5)}."
            + " Among several communities, that may be chance or a local effect."
            * (self.verdict != "effect"): len(alone) and len(own) > 1,
            f"It counts {in_number(small)} with too few holders to be tested alone.": small,
            f"Left out, as the same members are in another source: {listed(self.repeats, 5)}.": (
                self.repeats
            ),
            "Other communities give a badge of this name for something else, and are pooled "
            "apart.": self.namesakes,
        }
        return tuple(note for note, holds in notes.items() if holds)

    @property
    def shown(self) -> list[str]:
        """The outcomes to show: the clearest test's, and those that every design has."""
        best = clearest(self.found.effects) if isinstance(self.found, PooledFinding) else None
        first = [best.outcome] if best and self.verdict == "effect" else []
        wanted = dict.fromkeys([*first, ACTIONS, RETURN, RETENTION])
        return [each for each in wanted if each in self.pools] or [*self.pools][:2]

    def finding(self, outcome: str) -> str:
        """The pooled effect on an outcome."""
        effect = self.pools[outcome].effect
        return f"{outcome_of(outcome).in_words(effect.interval)}{self.doubt(effect)}."

    def differences(self, outcome: str) -> str:
        """How much the communities differ in it, if they clearly do."""
        pool, words = self.pools[outcome], outcome_of(outcome)
        if not pool.heterogeneity or (pool.heterogeneity_p or 0) >= LEVEL:
            return ""
        typical = words.figure(pool.heterogeneity).lstrip("+") + words.unit
        few = "" if pool.generalises else ", and are too few to speak for any other"
        return f"The communities differ, typically by {typical} from this{few}."

    def summary(self) -> pl.DataFrame:
        return PooledBadges([self]).summary()

    def describe(self) -> str:
        title = f"{shortened(self.badge, 80)}: {VERDICTS[self.verdict].lower()} ({self.verdict})"
        lines = [
            f"{outcome_of(each).title}: {self.finding(each)} {self.differences(each)}".rstrip()
            for each in self.shown
        ]
        if lines and self.counted > 1 and not any(map(self.differences, self.shown)):
            lines.append("The communities do not clearly differ in these.")
        return "\n  ".join([title, self.reason, *lines, *self.notes])

    def plot(self, ax: "Axes | None" = None, *, outcome: str | None = None) -> "Axes":  # type: ignore[override]
        """A forest plot of an outcome of `effects`; by default, of the clearest."""
        if not isinstance(self.found, PooledFinding) or not self.pools:
            return blank(axes(ax), self.reason)
        outcome = outcome or self.shown[0]
        if outcome not in self.pools:
            raise unknown("outcome", outcome, self.pools)
        return forest(self.pools[outcome], [*self.found.counted[outcome]], ax)


class PooledBadges(BadgeResults):
    """A list of `PooledBadge`s that also looks them up by name."""

    @classmethod
    def of(cls, results: Iterable[Pooled]) -> Self:
        """Badges of one name are told apart by their rules."""
        named = (
            replace(each, rule=replace(each.rule, badge=_with_terms(each.rule)))
            if each.namesakes
            else each
            for each in results
        )
        return cls(map(PooledBadge.of, named))

    def __getitem__(self, key: Any, /) -> PooledBadge:  # type: ignore[override]
        return cast(PooledBadge, super().__getitem__(key))

    def __iter__(self) -> Iterator[PooledBadge]:
        return cast(Iterator[PooledBadge], super().__iter__())

    @property
    def effects(self) -> pl.DataFrame:
        return effects_table(iter(self))

    @property
    def communities(self) -> pl.DataFrame:
        """`community_badges.csv`."""
        return own_table(iter(self))

    @property
    def ladders(self) -> list[Ladder]:
        """None, as two thresholds may be two communities' rules and no ladder."""
        return []

    def summary(self) -> pl.DataFrame:
        return summary_table(self).with_columns(
            communities=pl.Series([len(each.contributions) for each in self], dtype=pl.Int64),
            communities_counted=pl.Series([each.counted for each in self], dtype=pl.Int64),
        )


def _with_terms(rule: Rule) -> str:
    terms = [rule.kind, rule.action, f"{rule.threshold:.10g}" if rule.threshold else None]
    return f"{rule.badge} ({'no rule' if rule.unstated else ' '.join(filter(None, terms))})"
