"""The placebo method from end to end."""

import numpy as np

from earnest.badges.case import Case
from earnest.badges.features import FeatureSource
from earnest.badges.placebo import curves
from earnest.badges.placebo.anchors import lay_out
from earnest.badges.placebo.evidence import Evidence, gather
from earnest.badges.placebo.members import judge_members
from earnest.badges.placebo.mixture import DRAWS
from earnest.badges.placebo.payoff import extra_actions
from earnest.badges.placebo.share import Moved, estimate_share
from earnest.badges.placebo.spillover import other_actions
from earnest.badges.placebo.streaks import analyse_streak
from earnest.badges.result import BadgeResult, Estimate, Refusal, Verdict
from earnest.badges.settings import LEVEL, Settings

METHOD = "placebo"


def analyse(case: Case, features: FeatureSource, settings: Settings) -> BadgeResult:
    """Test a count, a repeating count, a sum or a streak against placebos of its own kind."""
    if case.rule.kind == "streak":
        return analyse_streak(case, settings)
    layout = lay_out(case, settings.window)
    evidence = gather(case, layout)
    if isinstance(evidence, Refusal):
        excluded = case.members(case.holders, reason=layout.reasons)
        return case.refused(METHOD, evidence, members=excluded)

    random = np.random.default_rng([settings.seed, 2])
    moved, sensitivity = estimate_share(evidence, settings.window is not None, random)
    members = judge_members(case, evidence, moved, features, random)
    verdict, reason = _verdict(evidence, moved, settings)
    effect, scores = verdict == "effect", moved.mixture.scores
    stopping = evidence.quitting.excess(random, DRAWS)
    return case.result(
        METHOD,
        verdict,
        reason,
        members=members.table,
        p_value=evidence.p_value,
        direction=moved.direction if effect else None,
        share=moved.share,
        share_is_lower_bound=moved.quit_more or (moved.pace_changed and moved.mixture.at_floor),
        detectable_share=evidence.detectable_share,
        extra_actions=extra_actions(case, evidence, moved, members, settings.horizon, random),
        horizon=settings.horizon,
        extra_quitting=Estimate.of(stopping) if stopping.any() else None,
        window=layout.window,
        notes=members.notes,
        curve=curves.event_study(case, evidence),
        drivers=members.drivers,
        other_actions=other_actions(case, layout, settings.seed),
        sensitivity=sensitivity,
        windows=curves.window_table(case, layout, scores),
        timelines=curves.timelines(case, layout, members.table),
        details={"tests": evidence.table()},
    )


def _verdict(evidence: Evidence, moved: Moved, settings: Settings) -> tuple[Verdict, str]:
    if evidence.p_value < LEVEL:
        changes = {
            "chase": "sped up for the badge and eased off once they had it",
            "lift": "became more active once they had the badge",
            "both": "sped up for the badge and then eased off, and others became more active",
        }
        seen = [changes[moved.mixture.way]] * moved.pace_changed
        seen += ["stopped altogether once they had the badge"] * moved.quit_more
        return "effect", (
            f"Some holders {', and some '.join(seen)}, more than people do at nearby counts "
            "where nothing is awarded."
        )
    same = "Holders changed no more at the award than people do at nearby counts"
    if moved.share.high < settings.negligible:
        return "no-effect", (
            f"{same}. At most {moved.share.high:.1%} of them can have tripled their pace or quit."
        )
    smallest = evidence.detectable_share
    if smallest >= 1:
        return (
            "inconclusive",
            f"{same}, but with so few even a large effect could have been missed.",
        )
    return "inconclusive", (
        f"{same}, but it would have taken about {smallest:.0%} of them tripling their pace for "
        "an effect to show."
    )
