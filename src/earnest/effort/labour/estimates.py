"""The minutes of a community's texts, and what they add up to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy.special import ndtri

from earnest.community import Community
from earnest.effort.labour.costs import Newcomers
from earnest.effort.labour.load import Concentration, members_of
from earnest.effort.labour.minutes import HELD_OUT, MINUTES, Timed, time_texts
from earnest.effort.labour.model import Basis
from earnest.effort.text.reading import read_texts
from earnest.effort.text.threads import IN_TURN
from earnest.effort.trend import Interval, slope
from earnest.execution import executor
from earnest.parts import Parts, sums

_KEPT = (
    *("id", "is_comment", "is_answer", "is_measured", "user", "time", "nth", "length"),
    *HELD_OUT,
)
_STEADY = 0.15  # hours are steady if they change by less than this share in a year
_USUAL_MONTHS, _TREND_MONTHS = 12, 24

Direction = Literal["rising", "falling", "steady", "unclear"]


@dataclass(frozen=True)
class Trend:
    """The yearly `change` in hours, as a share, over the last whole `months`."""

    change: Interval
    months: int

    @property
    def direction(self) -> Direction:
        if self.change.sign:
            return "rising" if self.change.sign > 0 else "falling"
        return "steady" if max(-self.change.low, self.change.high) < _STEADY else "unclear"


@dataclass(frozen=True, repr=False, eq=False)
class Labour:
    """Minutes of work on posts and comments. Reading them, voting and editing are not counted."""

    parts: Parts
    """The texts, by author. `predicted`, `low` and `high` never saw the text's own time.
    `by_form` is minutes at the author's usual pace, which cannot fall with mere hurry."""
    bases: Mapping[str, Basis]
    """For `post`, and for `comment`, if there are any."""
    session_hours: float | None
    """Geiger and Halfaker's estimate of the hours spent on all actions."""
    zone: str

    @classmethod
    def of(cls, community: Community, workers: int | None = None) -> Self:
        """For a community that has posts or comments."""
        with executor(workers) as pool:
            texts = read_texts(community, pool, worded=pl.lit(False), forms=True)
            return cls.from_timed(time_texts(texts.described, community, pool), community)

    @classmethod
    def from_timed(cls, timed: Timed, community: Community) -> Self:
        reported = pl.lit(True) if community.since is None else pl.col("time") >= community.since
        texts = timed.texts.filter(reported, ~pl.col("is_bot")).select(*_KEPT, *MINUTES, "by_form")
        return cls(texts, timed.bases, timed.session_hours, community.zone)

    @cached_property
    def texts(self) -> pl.DataFrame:
        """All of `parts`, by time."""
        return self.parts.whole().sort(IN_TURN, maintain_order=True)

    @cached_property
    def posts(self) -> pl.DataFrame:
        """`minutes` for each post, with a 90% interval, and `minutes_measured` if it was timed."""
        return self._table("post").whole()

    @cached_property
    def comments(self) -> pl.DataFrame:
        """Like `posts`."""
        return self.comment_parts.whole()

    @cached_property
    def comment_parts(self) -> Parts:
        """`comments`, which need not fit in memory."""
        return self._table("comment")

    @cached_property
    def hours(self) -> Interval:
        """All the hours given."""
        return _total(self._by_month)

    @cached_property
    def months(self) -> pl.DataFrame:
        """Every `month`, with its `hours`. One is `whole` unless the data begin or end in it."""
        month = pl.col("month")
        ends = self.parts.select(first=self._day.min(), last=self._day.max()).whole()
        first, last = ends.select(pl.min("first"), pl.max("last")).row(0)
        found = self._by_month.select(month, *_hours(), "posts", "comments", "members")
        return (
            pl.select(month=pl.date_range(first.replace(day=1), last, "1mo"))
            .join(found, on="month", how="left", maintain_order="left")
            .fill_null(0)
            .with_columns(whole=(month >= first) & (month.dt.month_end() <= last))
        )

    @cached_property
    def recent_months(self) -> pl.DataFrame:
        """The last twelve whole months, or as many as there are."""
        return self.months.filter("whole").tail(_USUAL_MONTHS)

    @cached_property
    def hours_a_month(self) -> Interval | None:
        """The mean over `recent_months`."""
        months = self.recent_months["month"]
        total = _total(self._by_month.filter(pl.col("month").is_in(months.implode())))
        return Interval(*(each / len(months) for each in total)) if len(months) else None

    @cached_property
    def trend(self) -> Trend | None:
        """None with under six whole months."""
        hours = self.months.filter("whole").tail(_TREND_MONTHS)["hours"].to_numpy()
        if not hours.any():
            return None
        logs = np.log(hours + hours.mean() / 50)  # a month may be empty
        found = slope(np.arange(len(hours)) / 12, logs, np.ones(len(hours)))
        return Trend(Interval(*np.expm1(found).tolist()), len(hours)) if found else None

    @cached_property
    def members(self) -> pl.DataFrame:
        """The last year's authors: their `hours`, who `carries` half, and who is `easing` off."""
        return members_of(self.parts)

    @cached_property
    def concentration(self) -> Concentration | None:
        return Concentration.of(self.members)

    @cached_property
    def newcomers(self) -> Newcomers | None:
        if "post" not in self.bases:
            return None
        return Newcomers.of(
            self.parts.filter(is_comment=False), self.bases["post"].experience_error
        )

    def facts(self) -> dict[str, Any]:
        """All but `parts`, as JSON."""
        bases = {kind: asdict(basis) for kind, basis in self.bases.items()}
        return {"bases": bases, "session_hours": self.session_hours, "zone": self.zone}

    @classmethod
    def from_facts(cls, texts: Parts, facts: Mapping[str, Any]) -> Self:
        bases = {kind: Basis(**basis) for kind, basis in facts["bases"].items()}
        return cls(texts, bases, facts["session_hours"], facts["zone"])

    def _table(self, kind: str) -> Parts:
        own = self.parts.filter(is_comment=kind == "comment")
        named = own.select(pl.col("id").alias(kind), "user", "time", *MINUTES)
        return named.sorted("time", kind, "user")

    @property
    def _day(self) -> pl.Expr:
        return pl.col("time").dt.convert_time_zone(self.zone).dt.date()

    @cached_property
    def _by_month(self) -> pl.DataFrame:
        def doubt(name: str) -> pl.Expr:
            of_kind = {
                kind == "comment": getattr(basis, name) for kind, basis in self.bases.items()
            }
            return is_comment.replace_strict(of_kind) * pl.col("minutes") * ~pl.col("is_measured")

        is_comment, month = pl.col("is_comment"), self._day.dt.month_start().alias("month")
        counted = self.parts.select(
            month,
            "minutes",
            level=doubt("level_error"),
            own=doubt("spread") ** 2,
            pasted=doubt("pasted") / 2,
            posts=~is_comment,
            comments=is_comment,
            members=pl.struct("user", month).is_first_distinct() & pl.col("user").is_not_null(),
        )
        return sums(counted, "month")


def _hours() -> list[pl.Expr]:
    """A sum's interval holds the error of the level, each text's own, and the pasted texts."""
    total, pasted = pl.col("minutes"), pl.col("pasted")
    variance = pl.col("level") ** 2 + pl.col("own")
    factor = (ndtri(0.975) * variance.sqrt() / total).fill_nan(0).exp()
    ends = {"": total, "_low": (total - pasted) / factor, "_high": (total + pasted) * factor}
    return [(value / 60).round(6).alias(f"hours{end}") for end, value in ends.items()]


def _total(months: pl.DataFrame) -> Interval:
    return Interval(*months.drop("month").sum().select(_hours()).row(0))
