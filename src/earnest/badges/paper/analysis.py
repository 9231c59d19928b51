"""From a badge to a result: run the methods, and check each of them at placebo thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.case import Case
from earnest.badges.features import Features
from earnest.badges.paper.cohort import INCOMPLETE, Cohort
from earnest.badges.paper.contrasts import agreement_between, rank_features
from earnest.badges.paper.controls import NoPlaceboError
from earnest.badges.paper.false_alarms import check
from earnest.badges.paper.methods import CannotFitError, Fitted, fit
from earnest.badges.paper.options import METHODS, PaperOptions
from earnest.badges.paper.timelines import frames, plainest, timelines
from earnest.badges.paper.verdicts import judged, unjudged
from earnest.badges.refusals import of_kind, too_few
from earnest.badges.result import BadgeResult
from earnest.badges.settings import FEWEST_HOLDERS, Settings
from earnest.errors import unknown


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
    if (usable := len(cohort.sample.windows)) < FEWEST_HOLDERS:
        refusal = of_kind(case.rule) or too_few(usable, len(case.holders))
        return tuple(case.refused(method, refusal, members=cohort.members()) for method in methods)
    results, calls = [], {}
    for method in methods:
        try:
            fitted = fit(method, cohort.sample, cohort.prospects)
        except CannotFitError as error:
            results.append(case.refused(method, error.refusal, members=cohort.members()))
        else:
            calls[method] = fitted.calls(cohort.sample)
            results.append(_result(cohort, method, fitted, calls[method]))
    if len(calls) < 2:
        return tuple(results)
    shared = {"agreement": agreement_between(calls)}
    return tuple(replace(each, details={**each.details, **shared}) for each in results)


def _result(cohort: Cohort, method: str, fitted: Fitted, calls: Bools) -> BadgeResult:
    case, sample, windows = cohort.case, cohort.sample, cohort.sample.windows
    verdict, blank = _verdict(cohort, method, calls), np.full(len(calls), np.nan)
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
    informative = pl.when(pl.col("probability").is_not_null()).then(verdict["verdict"] == "effect")

    shown, influenced = plainest(windows, calls), np.where(np.isnan(chances), calls, chances)
    details = {
        "ranking": rank_features(sample.covariates.names, sample.features, influenced),
        "shares": _shares(cohort, calls, predictions),
        "timeline": frames(case, windows[shown]),
    }
    if fitted.parameters is not None:
        details["parameters"] = fitted.parameters
    notes = fitted.notes
    if fitted.predict and (count := cohort.incomplete_prospects):
        notes += (f"Prospects with an incomplete record have no probability ({count:,}).",)
    return case.result(
        method,
        **verdict,
        raw_share=float(calls.mean()),
        members=cohort.members(holders, prospects).with_columns(informative=informative),
        notes=notes,
        details=details,
        timelines=timelines(case.traces, windows[shown], chances[shown]),
    )


def _verdict(cohort: Cohort, method: str, calls: Bools) -> dict[str, Any]:
    raw_share = float(calls.mean())
    try:
        found = check(method, cohort.sample, calls, cohort.controls, cohort.prospects)
    except NoPlaceboError as error:
        return unjudged(raw_share, str(error))
    except CannotFitError:
        return unjudged(raw_share, "too few people reach one to carry the fit")
    return judged(raw_share, found, cohort.controls.step)


def _shares(cohort: Cohort, calls: Bools, predictions: Floats) -> pl.DataFrame:
    """The fraction called influenced, of the holders and of the prospects."""
    predicted = (pl.Series(predictions, nan_to_null=True) > 0.5).mean()
    return pl.DataFrame(
        {
            "stage": ["holder", "prospect"],
            "users": [len(calls), len(predictions)],
            "incomplete": [int((cohort.reasons == INCOMPLETE).sum()), cohort.incomplete_prospects],
            "called": [float(calls.mean()), predicted],
        }
    )
