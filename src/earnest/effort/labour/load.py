"""Who has given the hours of the last year, and who among them is easing off."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import polars as pl
from scipy.special import bdtr

from earnest.parts import Parts

YEAR, LATELY = timedelta(days=365), timedelta(days=91)

_CHANCE = 0.01


@dataclass(frozen=True)
class Concentration:
    """Over the last year of the data, among known authors."""

    members: int
    half: int
    """The fewest members who gave half of the hours."""
    four_fifths: int
    top_share: float
    """The share of the hours that the one keenest member gave."""
    easing: int
    """How many of the `half` are easing off."""

    @classmethod
    def of(cls, members: pl.DataFrame) -> Self | None:
        if members.is_empty():
            return None
        return cls(
            members=len(members),
            half=int(members["carries"].sum()),
            four_fifths=members.select(_among_first(0.8).sum()).item(),
            top_share=members["share"][0],
            easing=len(members.filter("carries", "easing")),
        )


def members_of(texts: Parts) -> pl.DataFrame:
    """A row for each author of the last year, with the most `hours` first.

    One is `easing` off whose hours a month have `lately` been under half of those `before`, on so
    few days that chance would give as few under once in a hundred.
    """
    time, minutes = pl.col("time"), pl.col("minutes")
    ago = pl.lit(texts.select(time.max()).whole()["time"].max()) - time
    texts = texts.with_columns(ago=ago, known=ago.max().over("user").clip(None, YEAR))
    lately, month = pl.col("ago") < LATELY, YEAR / 12
    members = pl.concat(
        part.group_by("user").agg(
            hours=minutes.sum() / 60,
            lately=minutes.filter(lately).sum() / 60,
            days=time.dt.date().n_unique(),
            days_lately=time.dt.date().filter(lately).n_unique(),
            months=pl.col("known").first() / month,
        )
        for part in texts.filter(pl.col("ago") < YEAR, pl.col("user").is_not_null())
    )
    recent, months = LATELY / month, pl.col("months")
    due = (recent / members["months"]).clip(0, 1).to_numpy()
    chance = bdtr(members["days_lately"].to_numpy(), members["days"].cast(int).to_numpy(), due)
    return (
        members.select(
            "user",
            "hours",
            share=pl.col("hours") / pl.col("hours").sum(),
            before=pl.when(months > 2 * recent).then(
                (pl.col("hours") - pl.col("lately")) / (months - recent)
            ),
            lately=pl.col("lately") / recent,
        )
        .with_columns(pl.col(pl.Float64).round(6))
        .with_columns(
            easing=(pl.col("lately") < pl.col("before") / 2).fill_null(False)
            & pl.Series(chance < _CHANCE)
        )
        .sort("hours", "user", descending=[True, False])
        .with_columns(carries=_among_first(0.5))
    )


def _among_first(share: float) -> pl.Expr:
    hours = pl.col("hours")
    return hours.cum_sum() - hours < share * hours.sum()
