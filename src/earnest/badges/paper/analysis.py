"""From a badge to a result: choose the holders, run the methods, and check them at placebos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.case import Case
from earnest.badges.features import Features
from earnest.badges.paper.contrasts import agreement_between, rank_features
from earnest.badges.paper.controls import Controls, NoPlaceboError, controls_for
from earnest.badges.paper.covariates import reputable
from earnest.badges.paper.false_alarms import check
from earnest.badges.paper.methods import CannotFitError, Fitted, Sample, fit
from earnest.badges.paper.options import METHODS, PaperOptions
from earnest.badges.paper.timelines import frames, plainest, timelines
from earnest.badges.paper.verdicts import judged, unjudged
from earnest.badges.paper.windows import windows_around
from earnest.badges.placebo.anchors import Layout, lay_out
from earnest.badges.refusals import of_kind, too_few
from earnest.badges.result import BadgeResult
from earnest.badges.settings import FEWEST_HOLDERS, Settings
from earnest.errors import unknown

INCOMPLETE = "incomplete record"
ONE_SIDED = "no time observed on one side of the award"


def analyse(
    case: Case, method: str, features: Features, settings: Settings, options: PaperOptions
) -> BadgeResult:
    """Run one of `METHODS` at the award and at placebo thresholds."""
    return analyse_all(case, features, settings, options, methods=[method])[0]


def analyse_all(
    case: Case,
    features: Features,
    settings: Settings,
    options: PaperOptions,
    methods: Sequence[str] = METHODS,
) -> tuple[BadgeResult, ...]:
    """Run several methods on the same holders, sharing their windows and tests.

    Each result is what `analyse` gives, with the methods' `agreement` added to its details.
    """
    for method in set(methods) - set(METHODS):
        raise unknown("method", method, METHODS)
    cohort = Cohort.of(case, features, settings, options)
    results, calls = [], {}
    for method in methods:
        try:
            fitted = cohort.fit(method)
        except CannotFitError as error:
            results.append(case.refused(method, error.refusal, members=cohort.members()))
        else:
            calls[method] = fitted.calls(cohort.sample)
            results.append(cohort.result(method, fitted, calls[method]))
    if len(calls) < 2:
        return tuple(results)
    shared = {"agreement": agreement_between(calls)}
    return tuple(replace(each, details={**each.details, **shared}) for each in results)


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The holders and prospects that every method is run on."""

    case: Case
    layout: Layout
    settings: Settings
    sample: Sample
    reasons: pl.Series
    """For each of `case.holders`, why they are not in `sample`; null if they are."""
    complete: Bools
    """Who on the roster has every feature."""
    eligible: Bools
    """Who on the roster has the reputation to be a prospect."""

    @classmethod
    def of(
        cls, case: Case, features: Features, settings: Settings, options: PaperOptions
    ) -> "Cohort":
        layout, holders, traces = lay_out(case, settings.window), case.holders, case.traces
        limits = case.award[holders], case.opens[holders], traces.end[holders]
        windows = windows_around(traces, holders, *limits, options.window_days)
        complete = np.isfinite(features.values).all(axis=1)
        reasons = pl.select(
            reason=pl.coalesce(
                pl.lit(layout.reasons),
                pl.when(pl.Series(~windows.two_sided)).then(pl.lit(ONE_SIDED)),
                pl.when(pl.Series(~complete[holders])).then(pl.lit(INCOMPLETE)),
            )
        ).to_series()
        sample = Sample(
            times=traces.times,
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
            eligible=reputable(case.community, traces.roster, options.min_reputation),
        )

    @cached_property
    def prospects(self) -> Ints:
        return self.case.prospects[(self.complete & self.eligible)[self.case.prospects]]

    @cached_property
    def controls(self) -> Controls:
        return controls_for(
            self.case, self.layout, self.sample, self.complete, self.settings.window
        )

    def fit(self, method: str) -> Fitted:
        usable = len(self.sample.windows)
        if usable < FEWEST_HOLDERS:
            raise CannotFitError(of_kind(self.case.rule) or too_few(usable, len(self.case.holders)))
        return fit(method, self.sample, self.prospects)

    def result(self, method: str, fitted: Fitted, calls: Bools) -> BadgeResult:
        sample, raw_share = self.sample, float(calls.mean())
        try:
            found = check(method, sample, calls, self.controls, self.prospects)
            verdict = judged(raw_share, found, self.controls.step)
        except NoPlaceboError as error:
            verdict = unjudged(raw_share, str(error))
        except CannotFitError:
            verdict = unjudged(raw_share, "too few people reach one to carry the fit")

        blank = np.full(len(calls), np.nan)
        p_values = sample.p_values(fitted.test) if fitted.test else blank
        chances = fitted.probability(sample) if fitted.probability else blank
        predictions = fitted.predictions(sample.covariates, self.prospects)
        members = self.members(
            p_value=p_values,
            probability=np.concatenate([chances, predictions]),
            direction=np.where(calls, np.where(sample.windows.slows, 1.0, -1.0), np.nan),
        ).with_columns(
            informative=pl.when(pl.col("probability").is_not_null()).then(
                verdict["verdict"] == "effect"
            )
        )
        shown = plainest(sample.windows, calls)
        details = {
            "ranking": rank_features(
                sample.covariates.names,
                sample.features,
                chances if fitted.probability else calls.astype(float),
            ),
            "shares": self._shares(calls, predictions if fitted.predict else None),
            "timeline": frames(self.case, sample.windows[shown]),
        }
        if fitted.parameters is not None:
            details["parameters"] = fitted.parameters
        return self.case.result(
            method,
            **verdict,
            raw_share=raw_share,
            members=members,
            notes=(*fitted.notes, *self._notes()),
            details=details,
            timelines=timelines(self.case.traces, sample.windows[shown], chances[shown]),
        )

    def members(self, **columns: Floats) -> pl.DataFrame:
        """Each column has a value per tested holder, and may go on with one per prospect."""
        case, tested = self.case, self.sample.windows.users
        untested = case.holders[self.reasons.is_not_null().to_numpy()]
        users = np.concatenate([tested, self.prospects, untested])
        filled: dict[str, Any] = {
            name: pl.Series(values, nan_to_null=True).extend_constant(
                None, len(users) - len(values)
            )
            for name, values in columns.items()
        }
        if "direction" in filled:
            filled["direction"] = filled["direction"].replace_strict({1.0: "chase", -1.0: "lift"})
        known = pl.repeat(None, len(users) - len(untested), dtype=pl.String, eager=True)
        members = case.members(users, reason=known.append(self.reasons.drop_nulls()), **filled)
        wanted = np.concatenate([np.ones(len(case.holders), bool), self.eligible[case.prospects]])
        return members.filter(wanted)

    def _shares(self, calls: Bools, predictions: Floats | None) -> pl.DataFrame:
        """The fraction called influenced, of the holders and of the prospects."""
        predicted = pl.Series([] if predictions is None else predictions > 0.5, dtype=pl.Boolean)
        incomplete = (self.eligible & ~self.complete)[self.case.prospects]
        return pl.DataFrame(
            {
                "stage": ["holder", "prospect"],
                "users": [len(calls), len(self.prospects)],
                "incomplete": [int((self.reasons == INCOMPLETE).sum()), int(incomplete.sum())],
                "called": [float(calls.mean()), predicted.mean()],
            }
        )

    def _notes(self) -> list[str]:
        incomplete = (self.eligible & ~self.complete)[self.case.prospects].sum()
        if not incomplete:
            return []
        return [f"Prospects with an incomplete record have no probability ({incomplete:,})."]
