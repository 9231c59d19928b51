"""From a badge to findings: run the methods, and check each of them at placebo thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.events.badge import Badge
from earnest.badges.events.obstacles import of_approach, of_outages
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Cause, Exclusion, Finding, Refusal
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.verdict import verdict_on
from earnest.badges.members.features import fixed_features
from earnest.badges.paper.cohort import Cohort
from earnest.badges.paper.contrasts import agreement_between, rank_features
from earnest.badges.paper.controls import NoPlacebo, NoPlaceboError
from earnest.badges.paper.false_alarms import Check, check
from earnest.badges.paper.methods import CannotFitError, Diagnostics, Fitted, fit
from earnest.badges.paper.timelines import frames, plainest, timelines
from earnest.options.badges import DesignOptions
from earnest.options.paper import METHODS


@dataclass(frozen=True, kw_only=True, eq=False)
class PaperFinding(Finding):
    """These methods miss many moved holders, so their silence never rules an effect out."""

    raw_share: float
    """The fraction of holders that the method calls influenced."""
    check: Check | NoPlacebo
    diagnostics: Diagnostics
    incomplete_prospects: int


@dataclass(frozen=True)
class PaperMethod:
    """One of `METHODS` as a design: run at the award, and at placebo thresholds."""

    name: str

    def applies(self, badge: Badge) -> bool:
        return badge.traced

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        refusal = badge.obstacle or of_outages(badge.treatment)
        return refusal or fit_methods(badge.treatment, options, [self.name])[self.name]


def fit_methods(
    treatment: Treatment, options: DesignOptions, methods: Sequence[str] = METHODS
) -> dict[str, Finding | Refusal]:
    """Run methods on the same holders, sharing their windows and tests, and see if they agree."""
    cohort = Cohort.of(treatment, fixed_features(treatment.log, options), options)
    if (usable := len(cohort.sample.windows)) < FEWEST_HOLDERS:
        refusal = of_approach(treatment.rule) or Refusal(Cause.TOO_FEW_HOLDERS, {"usable": usable})
        return dict.fromkeys(methods, replace(refusal, members=cohort.members()))
    fits, refusals = {}, {}
    for method in methods:
        try:
            fits[method] = fit(method, cohort.sample, cohort.prospects)
        except CannotFitError as error:
            refusals[method] = Refusal(Cause.TOO_FEW_TO_CLUSTER, error.args[0], cohort.members())
    calls = {method: fitted.calls(cohort.sample) for method, fitted in fits.items()}
    shared = {"agreement": agreement_between(calls)} if len(calls) > 1 else {}
    return {
        method: refusals.get(method)
        or _finding(cohort, method, fits[method], calls[method], shared)
        for method in methods
    }


def _finding(
    cohort: Cohort, method: str, fitted: Fitted, calls: Bools, shared: dict[str, pl.DataFrame]
) -> Finding:
    treatment, sample, windows = cohort.treatment, cohort.sample, cohort.sample.windows
    checked, blank = _check(cohort, method, calls), np.full(len(calls), np.nan)
    chances = fitted.probability(sample) if fitted.probability else blank
    predictions = fitted.predictions(sample.covariates, cohort.prospects)
    holders = pl.DataFrame(
        {
            "index": windows.users,
            "p_value": sample.p_values(fitted.test) if fitted.test else blank,
            "probability": chances,
            "direction": pl.Series([None, "lift", "chase"]).gather(calls * (1 + windows.slows)),
        },
        nan_to_null=True,
    )
    prospects = pl.DataFrame(
        {"index": cohort.prospects, "probability": predictions}, nan_to_null=True
    )
    effects = (checked.share,) if isinstance(checked, Check) else ()
    effect = verdict_on(effects) == "effect"
    informative = pl.when(pl.col("probability").is_not_null()).then(effect)

    shown, influenced = plainest(windows, calls), np.where(np.isnan(chances), calls, chances)
    details = {
        "ranking": rank_features(sample.covariates.names, sample.features, influenced),
        "shares": _shares(cohort, calls, predictions),
        "timeline": frames(treatment, windows[shown]),
    }
    if fitted.parameters is not None:
        details["parameters"] = fitted.parameters
    return PaperFinding(
        effects=effects,
        members=cohort.members(holders, prospects).with_columns(informative=informative),
        direction=checked.direction if isinstance(checked, Check) else None,
        tables={"timelines": timelines(treatment.traces, windows[shown], chances[shown])},
        details=details | shared,
        raw_share=float(calls.mean()),
        check=checked,
        diagnostics=fitted.diagnostics,
        incomplete_prospects=cohort.incomplete_prospects if fitted.predict else 0,
    )


def _check(cohort: Cohort, method: str, calls: Bools) -> Check | NoPlacebo:
    try:
        return check(method, cohort.sample, calls, cohort.controls, cohort.prospects)
    except NoPlaceboError as error:
        return NoPlacebo(error.args[0])
    except CannotFitError:
        return NoPlacebo.TOO_FEW_TO_FIT


def _shares(cohort: Cohort, calls: Bools, predictions: Floats) -> pl.DataFrame:
    """The fraction called influenced, of the holders and of the prospects."""
    predicted = (pl.Series(predictions, nan_to_null=True) > 0.5).mean()
    return pl.DataFrame(
        {
            "stage": ["holder", "prospect"],
            "users": [len(calls), len(predictions)],
            "incomplete": [
                int((cohort.reasons == Exclusion.INCOMPLETE.value).sum()),
                cohort.incomplete_prospects,
            ],
            "called": [float(calls.mean()), predicted],
        }
    )
