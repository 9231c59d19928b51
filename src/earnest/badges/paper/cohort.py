"""The holders and prospects that the paper's methods are run on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Exclusion
from earnest.badges.members import Features
from earnest.badges.members.paper_features import reputable
from earnest.badges.paper.controls import Controls, controls_for
from earnest.badges.paper.methods import Sample
from earnest.badges.paper.windows import award_windows
from earnest.badges.windows.anchors import lay_out
from earnest.badges.windows.layout import Layout
from earnest.options.badges import DesignOptions


@dataclass(frozen=True, kw_only=True)
class Cohort:
    treatment: Treatment
    layout: Layout
    options: DesignOptions
    sample: Sample
    """The usable holders' windows."""
    reasons: pl.Series
    """For each of `treatment.holders`, why they are not in `sample`; null if they are."""
    complete: Bools
    """Who on the roster has every feature."""
    eligible: Bools
    """Who on the roster has the reputation to be a prospect."""

    @classmethod
    def of(cls, treatment: Treatment, features: Features, options: DesignOptions) -> Self:
        layout, windows = (
            lay_out(treatment, options.window),
            award_windows(treatment, options.window_days),
        )
        complete = np.asarray(np.isfinite(features.values).all(axis=1))
        reasons = pl.select(
            reason=pl.coalesce(
                pl.lit(layout.reasons),
                pl.when(pl.Series(~windows.two_sided)).then(pl.lit(Exclusion.ONE_SIDED.value)),
                pl.when(pl.Series(~complete[treatment.holders])).then(
                    pl.lit(Exclusion.INCOMPLETE.value)
                ),
            )
        ).to_series()
        sample = Sample(
            times=treatment.traces.times,
            windows=windows[reasons.is_null().to_numpy()],
            covariates=features,
            options=options,
            seed=options.seed,
        )
        return cls(
            treatment=treatment,
            layout=layout,
            options=options,
            sample=sample,
            reasons=reasons,
            complete=complete,
            eligible=reputable(
                treatment.log.community, treatment.traces.roster, options.min_reputation
            ),
        )

    @cached_property
    def prospects(self) -> Ints:
        """The eligible prospects who have every feature."""
        return self.treatment.prospects[(self.complete & self.eligible)[self.treatment.prospects]]

    @property
    def incomplete_prospects(self) -> int:
        return int((self.eligible & ~self.complete)[self.treatment.prospects].sum())

    @cached_property
    def controls(self) -> Controls:
        window = self.options.window
        return controls_for(self.treatment, self.layout, self.sample, self.complete, window)

    def members(self, *findings: pl.DataFrame) -> pl.DataFrame:
        """The `members` table, from frames that name their rows' users by roster `index`."""
        treatment = self.treatment
        left_out = pl.DataFrame({"index": treatment.holders, "reason": self.reasons}).drop_nulls()
        known = pl.concat([left_out, *findings], how="diagonal")
        members = treatment.members(known["index"].to_numpy(), **known.drop("index").to_dict())
        return members.filter(
            np.concatenate(
                [np.ones(len(treatment.holders), bool), self.eligible[treatment.prospects]]
            )
        )
