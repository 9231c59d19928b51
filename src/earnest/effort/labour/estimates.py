"""The minutes of a community's texts, and what they add up to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from earnest.community import Community
from earnest.community.health import check_health
from earnest.effort.labour.clock import SITTING
from earnest.effort.labour.costs import Newcomers
from earnest.effort.labour.defaults import Prior
from earnest.effort.labour.load import Concentration, members_of
from earnest.effort.labour.model import Basis, estimate
from earnest.effort.labour.texts import read_texts
from earnest.effort.labour.timing import moments, session_hours
from earnest.effort.trend import Interval, slope
from earnest.execution import executor

MINUTES = ("minutes", "minutes_low", "minutes_high", "minutes_measured")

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

    texts: pl.DataFrame
    """By time. `predicted`, `low` and `high` are held out: they never saw the text's own time.
    `by_form` is minutes at the author's usual pace, which cannot fall with mere hurry."""
    bases: Mapping[str, Basis]
    """For `post`, and for `comment`, if there are any."""
    session_hours: float | None
    """Geiger and Halfaker's estimate of the hours spent on all actions."""
    zone: str

    @classmethod
    def of(
        cls, community: Community, workers: int | None = None, lengths: pl.DataFrame | None = None
    ) -> Self:
        """For a community that has posts or comments. Bots are left out, unless only they write."""
        acts, parts, bases = moments(community).collect(), [], {}
        with executor(workers) as pool:
            texts = read_texts(community, acts, pool, lengths)
        bots = check_health(community).bots["user"].unique()
        is_bot = pl.col("user").is_in(bots.implode()).fill_null(False)
        texts, acts = texts.filter(~is_bot | is_bot.all()), acts.filter(~is_bot)
        with threadpool_limits(1):  # the same last digit on any machine, and no slower
            for (is_comment,), own in sorted(
                texts.partition_by("is_comment", as_dict=True).items()
            ):
                found, bases["comment" if is_comment else "post"] = estimate(
                    own, Prior.of(comments=is_comment), community.zone
                )
                parts.append(_with_minutes(found))
        reported = pl.lit(True) if community.since is None else pl.col("time") >= community.since
        table = pl.concat(parts).filter(reported).sort("time", maintain_order=True)
        return cls(table, bases, session_hours(acts.filter(reported)), community.zone)

    @cached_property
    def posts(self) -> pl.DataFrame:
        """`minutes` for each post, with a 90% interval, and `minutes_measured` if it was timed."""
        return self._table("post")

    @cached_property
    def comments(self) -> pl.DataFrame:
        """Like `posts`."""
        return self._table("comment")

    @cached_property
    def hours(self) -> Interval:
        """All the hours given."""
        return Interval(*self.texts.select(self._hours()).row(0))

    @cached_property
    def months(self) -> pl.DataFrame:
        """Every `month`, with its `hours`. One is `whole` unless the data begin or end in it."""
        month, is_comment = pl.col("month"), pl.col("is_comment")
        day = pl.col("time").dt.convert_time_zone(self.zone).dt.date()
        first, last = self.texts.select(day.min().alias("first"), day.max()).row(0)
        found = self.texts.group_by(month=day.dt.month_start()).agg(
            *self._hours(),
            posts=(~is_comment).sum().cast(pl.Int64),
            comments=is_comment.sum().cast(pl.Int64),
            members=pl.col("user").drop_nulls().n_unique().cast(pl.Int64),
        )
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
        month = pl.col("time").dt.convert_time_zone(self.zone).dt.date().dt.month_start()
        total = self.texts.filter(month.is_in(months.implode())).select(self._hours()).row(0)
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
        return members_of(self.texts)

    @cached_property
    def concentration(self) -> Concentration | None:
        return Concentration.of(self.members)

    @cached_property
    def newcomers(self) -> Newcomers | None:
        if "post" not in self.bases:
            return None
        return Newcomers.of(
            self.texts.filter(is_comment=False), self.bases["post"].experience_error
        )

    def facts(self) -> dict[str, Any]:
        """All but `texts`, as JSON."""
        bases = {kind: asdict(basis) for kind, basis in self.bases.items()}
        return {"bases": bases, "session_hours": self.session_hours, "zone": self.zone}

    @classmethod
    def from_facts(cls, texts: pl.DataFrame, facts: Mapping[str, Any]) -> Self:
        bases = {kind: Basis(**basis) for kind, basis in facts["bases"].items()}
        return cls(texts, bases, facts["session_hours"], facts["zone"])

    def _table(self, kind: str) -> pl.DataFrame:
        own = self.texts.filter(is_comment=kind == "comment")
        return own.select(pl.col("id").alias(kind), "user", "time", *MINUTES)

    def _hours(self) -> list[pl.Expr]:
        """A sum's interval holds the error of the level, each text's own, and the pasted texts."""

        def doubt(name: str) -> pl.Expr:
            of_kind = {
                kind == "comment": getattr(basis, name) for kind, basis in self.bases.items()
            }
            return pl.col("is_comment").replace_strict(of_kind) * minutes * ~pl.col("is_measured")

        minutes = pl.col("minutes")
        total = minutes.sum()
        variance = doubt("level_error").sum() ** 2 + (doubt("spread") ** 2).sum()
        factor = (ndtri(0.975) * variance.sqrt() / total).fill_nan(0).exp()
        pasted = doubt("pasted").sum() / 2
        ends = {"": total, "_low": (total - pasted) / factor, "_high": (total + pasted) * factor}
        return [(value / 60).round(6).alias(f"hours{end}") for end, value in ends.items()]


def _with_minutes(texts: pl.DataFrame) -> pl.DataFrame:
    """What the platform measured needs no estimate."""
    held_out, reading = ("predicted", "low", "high"), pl.col("reading")
    usual = (pl.col("predicted").mean() / pl.col("form_factor").mean()).over("user")
    by_form = usual * pl.col("form_factor")
    return texts.select(
        *("id", "is_comment", "is_answer", "is_measured", "user", "time", "nth", "length"),
        *held_out,
        *(
            pl.when("is_measured").then(reading).otherwise(guess).alias(name)
            for name, guess in zip(MINUTES, held_out, strict=False)
        ),
        by_form=pl.when("is_measured").then(reading).otherwise(by_form.round(3)),
        minutes_measured=pl.when(pl.col("is_measured") | (reading <= SITTING)).then(
            reading.round(3)
        ),
    )
