"""The threshold design from end to end."""

from dataclasses import dataclass, replace

import numpy as np

from earnest.badges.designs.threshold import curves
from earnest.badges.designs.threshold.evidence import gather
from earnest.badges.designs.threshold.members import judge_members
from earnest.badges.designs.threshold.patterns import Pattern, patterns
from earnest.badges.designs.threshold.share import estimate_share
from earnest.badges.designs.threshold.spillover import other_actions
from earnest.badges.events.badge import Badge
from earnest.badges.findings import Finding, Refusal
from earnest.badges.inference import FEWEST_HOLDERS
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import SHARE_MOVED
from earnest.badges.windows.anchors import lay_out
from earnest.badges.windows.lookalikes import LookAlikes
from earnest.options.badges import DesignOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class ThresholdFinding(Finding):
    patterns: tuple[Pattern, ...]
    look_alikes: LookAlikes
    more_would_help: bool
    detectable_share: float
    """The smallest share that this many holders would show four times in five."""
    ranks_holders: bool
    ranks_prospects: bool


class Threshold:
    """For a count, a repeating count or a sum, against placebos of its own kind."""

    name = "placebo"

    def applies(self, badge: Badge) -> bool:
        return badge.rule.cumulative and badge.has_approach

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        treatment = badge.treatment
        layout = lay_out(treatment, options.window, screened=True)
        evidence = gather(treatment, layout, options)
        if isinstance(evidence, Refusal):
            return replace(
                evidence, members=treatment.members(treatment.holders, reason=layout.reasons)
            )
        if options.fewest < FEWEST_HOLDERS:  # too few to say who was moved
            holders = treatment.members(treatment.holders, reason=layout.reasons)
            return Finding(effects=(*evidence.effects,), members=holders, horizon=options.horizon)

        random = np.random.default_rng([options.seed, 2])
        moved, sensitivity = estimate_share(evidence, options.window is not None, random)
        members = judge_members(treatment, evidence, moved, options, random)
        share = Effect.of_draws(
            SHARE_MOVED,
            moved.draws,
            **dict(zip(("estimate", "low", "high"), moved.share, strict=True)),
            baseline=0.0,
            people=int(evidence.tested.sum()),
            negligible=options.negligible,
            is_lower_bound=moved.is_lower_bound,
        )
        tables = {
            "curve": curves.event_study(treatment, evidence),
            "other_actions": other_actions(treatment, layout),
            "sensitivity": sensitivity,
            "windows": curves.window_table(treatment, layout, moved.mixture.scores),
            "timelines": curves.timelines(treatment, layout, members.table),
        }
        return ThresholdFinding(
            effects=(share, *evidence.effects),
            members=members.table,
            forecast=members.forecast,
            direction=moved.direction,
            horizon=options.horizon,
            window=layout.window,
            tables=tables | ({} if members.drivers is None else {"drivers": members.drivers}),
            details={"tests": evidence.table(), "accounts": evidence.payoff.table()},
            patterns=patterns(evidence, moved),
            look_alikes=layout.look_alikes,
            more_would_help=evidence.more_would_help,
            detectable_share=evidence.detectable_share,
            ranks_holders=members.telling,
            ranks_prospects=members.predictive,
        )
