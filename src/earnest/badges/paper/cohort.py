"""The holders and prospects that the paper's methods are run on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.badges.case import Case
from earnest.badges.features import Features
from earnest.badges.paper.controls import Controls, controls_for
from earnest.badges.paper.covariates import reputable
from earnest.badges.paper.methods import Sample
from earnest.badges.paper.options import PaperOptions
from earnest.badges.paper.windows import award_windows
from earnest.badges.placebo.anchors import lay_out
from earnest.badges.placebo.layout import Layout
from earnest.badges.settings import Settings

INCOMPLETE = "incomplete record"
ONE_SIDED = "no time observed on one side of the award"


@dataclass(frozen=True, kw_only=True)
class Cohort:
    case: Case
    layout: Layout
    settings: Settings
    sample: Sample
    """The usable holders' windows."""
    reasons: pl.Series
    """For each of `case.holders`, why they are not in `sample`; null if they are."""
    complete: Bools
    """Who on the roster has every feature."""
    eligible: Bools
    """Who on the roster has the reputation to be a prospect."""

    @classmethod
    def of(cls, case: Case, features: Features, settings: Settings, options: PaperOptions) -> Self:
        layout, windows = lay_out(case, settings.window), award_windows(case, options.window_days)
        complete = np.asarray(np.isfinite(features.values).all(axis=1))
        reasons = pl.select(
            reason=pl.coalesce(
                pl.lit(layout.reasons),
                pl.when(pl.Series(~windows.two_sided)).then(pl.lit(ONE_SIDED)),
                pl.when(pl.Series(~complete[case.holders])).then(pl.lit(INCOMPLETE)),
            )
        ).to_series()
        sample = Sample(
            times=case.traces.times,
            windows=windows[reasons.is_null().to_numpy()],
            covariates=features,
            options=options,
            seed=settings.seed,
        )
        return cls(
            case=case,
            layout=layout,
            settings=settings,
            sample=sample,
            reasons=reasons,
            complete=complete,
            eligible=reputable(case.community, case.traces.roster, options.min_reputation),
        )

    @cached_property
    def prospects(self) -> Ints:
        """The eligible prospects who have every feature."""
        return self.case.prospects[(self.complete & self.eligible)[self.case.prospects]]

    @property
    def incomplete_prospects(self) -> int:
        return int((self.eligible & ~self.complete)[self.case.prospects].sum())

    @cached_property
    def controls(self) -> Controls:
        window = self.settings.window
        return controls_for(self.case, self.layout, self.sample, self.complete, window)

    def members(self, *findings: pl.DataFrame) -> pl.DataFrame:
        """The `members` table, from frames that name their rows' users by roster `index`."""
        case = self.case
        left_out = pl.DataFrame({"index": case.holders, "reason": self.reasons}).drop_nulls()
        known = pl.concat([left_out, *findings], how="diagonal")
        members = case.members(known["index"].to_numpy(), **known.drop("index").to_dict())
        return members.filter(
            np.concatenate([np.ones(len(case.holders), bool), self.eligible[case.prospects]])
        )
