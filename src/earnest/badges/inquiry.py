"""One community and one set of choices, put to any of its badges: picks the design for each."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from earnest.badges import holdout, launch, paper, refusals
from earnest.badges.awards import open_case
from earnest.badges.case import Case, conform_members
from earnest.badges.features import (
    Features,
    FeatureSource,
    checked_timed_features,
    features_at,
    stated_features,
)
from earnest.badges.placebo import analysis as placebo
from earnest.badges.result import BadgeResult, Refusal
from earnest.badges.rules import Rule
from earnest.badges.settings import Settings
from earnest.badges.traces import Roster, roster_of, trace
from earnest.community import Community
from earnest.community.days import dates
from earnest.errors import InputError, unknown

METHODS = (placebo.METHOD, *paper.METHODS)
FEATURE_SETS = ("default", "paper")


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    community: Community
    method: str
    features: str
    timed_features: pl.DataFrame | None
    settings: Settings
    options: paper.PaperOptions

    @classmethod
    def of(
        cls,
        community: Community,
        *,
        method: str = placebo.METHOD,
        features: str = "default",
        timed_features: pl.DataFrame | None = None,
        **options: Any,
    ) -> "Inquiry":
        """Check the choices. `options` are the fields of `Settings` and of `PaperOptions`."""
        if not isinstance(community, Community):
            raise InputError(
                f"Expected a Community, not {type(community).__name__}: make one with "
                "earnest.load(path) or earnest.Community(actions=...)."
            )
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        if features not in FEATURE_SETS:
            raise unknown("set of features", features, FEATURE_SETS)
        if timed_features is not None:
            timed_features = checked_timed_features(timed_features)
        shared, own = Settings.__dataclass_fields__, paper.PaperOptions.__dataclass_fields__
        for name in options.keys() - shared.keys() - own.keys():
            raise unknown("option", name, [*shared, *own])
        return cls(
            community=community,
            method=method,
            features=features,
            timed_features=timed_features,
            settings=Settings(**{name: options[name] for name in options.keys() & shared}),
            options=paper.PaperOptions(**{name: options[name] for name in options.keys() & own}),
        )

    @cached_property
    def roster(self) -> Roster:
        return roster_of(self.community)

    def can_trace(self, rule: Rule) -> bool:
        """Whether the badge is worth a worker. This reads the roster, once for all workers."""
        return refusals.of_rule(rule, self.roster.traceable) is None

    def result(self, rule: Rule) -> BadgeResult:
        """The strongest design that the rule and the data allow, with the others beside it."""
        case = self.case(rule)
        if isinstance(case, Refusal):
            return self._untraced(rule, case)
        refusal = refusals.of_records(case)
        if self.method != placebo.METHOD:
            if refusal:
                return case.refused(self.method, refusal)
            features = self.paper_inputs()
            return paper.analyse(case, self.method, features, self.settings, self.options)

        # A randomised comparison needs no model of the rule, so it stands even where that fails.
        results = [holdout.analyse(case, self.settings)]
        if refusal:
            results.append(case.refused("none", refusal))
        else:
            wrong_kind = refusals.of_kind(rule)
            if not wrong_kind:
                results.append(placebo.analyse(case, self._feature_source(case), self.settings))
            if not rule.hypothetical:
                results.append(launch.analyse(case, self.settings))
            if wrong_kind:
                results.append(case.refused("none", wrong_kind))
        found = [result for result in results if result]
        first, *others = [each for each in found if each.verdict != "untestable"] or found[:1]
        return replace(first, beside=tuple(others))

    def case(self, rule: Rule) -> Case | Refusal:
        """The badge's traces and awards, dated from its launch where the awards show one."""
        if refusal := refusals.of_rule(rule, self.roster.traceable):
            return refusal
        traces = trace(self.community, self.roster, str(rule.action), self.settings.seed)
        case = open_case(self.community, rule, traces, self.settings.seed)
        launched = launch.launch_of(case) if case.recorded else None
        if launched is None:
            return case
        dated = replace(rule, introduced=dates(np.array([launched]))[0])
        return (
            case if dated == rule else open_case(self.community, dated, traces, self.settings.seed)
        )

    def paper_inputs(self) -> Features:
        """Features for the paper's methods, whose window is too long for behaviour to precede."""
        if self.features == "paper":
            return self._paper_features
        return stated_features(self.community, self.roster)

    def _feature_source(self, case: Case) -> FeatureSource:
        if self.features == "default":
            return partial(features_at, case, self.timed_features, self.settings.seed)
        fixed = self._paper_features
        return lambda users, _moments: Features(fixed.names, fixed.values[users])

    @cached_property
    def _paper_features(self) -> Features:
        return paper.paper_features(self.community, self.roster, self.options)

    def _untraced(self, rule: Rule, refusal: Refusal) -> BadgeResult:
        holders = self.community.awards.filter(badge=rule.badge).select("badge", "user").unique()
        members = holders.sort("user").collect()
        return BadgeResult(
            rule=rule,
            method="none",
            verdict="untestable",
            reason=refusal.reason,
            cause=refusal.cause,
            holders=len(members),
            exclusions={refusal.cause: len(members)} if len(members) else {},
            members=conform_members(
                members.with_columns(stage=pl.lit("holder"), reason=pl.lit(refusal.cause))
            ),
        )
