"""Results with any verdict, built without an analysis."""

import polars as pl

from earnest.badges.events.treatment import MEMBERS
from earnest.badges.findings import Cause, Finding, Refusal
from earnest.badges.inference.effect import Effect


def effect(outcome, value, low, high, **more):
    figures = {"estimate": value, "low": low, "high": high, "sampling_error": 1}
    return Effect(outcome=outcome, people=996, **figures, **more)


def finding(verdict, *effects):
    if verdict == "untestable":
        return Refusal(Cause.NO_RULE)
    test = {"p_value": 0.001 if verdict == "effect" else 0.5, "weight": 1}
    deciding = effect("test", 0, -1, 1, **test, negligible=2 if verdict == "no-effect" else None)
    return Finding(effects=(deciding, *effects), members=pl.DataFrame(schema=MEMBERS), horizon=90)
