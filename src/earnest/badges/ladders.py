"""One answer for badges that are levels of the same rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earnest.badges.assessment import Assessment
from earnest.badges.designs.threshold.analysis import Threshold
from earnest.badges.findings import Finding
from earnest.badges.inference.combination import combine
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import Verdict, holm, joint_p_value, verdict_on
from earnest.rules import Rule


@dataclass(frozen=True, kw_only=True)
class Ladder:
    levels: tuple[Rule, ...]
    """Those that could be tested, the lowest first."""
    effects: tuple[Effect, ...]
    """Per award, averaged over the levels."""
    p_value: float
    q_value: float
    """`p_value` after allowing for the other ladders, and for the badges that are in none."""

    @property
    def verdict(self) -> Verdict:
        return verdict_on(self.effects, self.q_value)


def ladders_of(results: Sequence[Assessment]) -> list[Ladder]:
    """Where one kind of rule on one action was tested at several thresholds.

    Only tests against placebos are joined. Each looks at its own stretch of a member's life,
    whereas a launch or an experiment would count the same actions once for every level.
    """
    rungs: dict[tuple[str, str], dict[float, tuple[Rule, Finding]]] = {}
    for result in sorted(results, key=lambda each: (each.tested, each.badge)):
        for each in (result, *result.beside):
            rule, found = each.rule, each.found
            if each.method == Threshold.name and isinstance(found, Finding) and not rule.version_of:
                ladder = rungs.setdefault((str(rule.action), str(rule.kind)), {})
                ladder[rule.threshold or 0] = rule, found
    ladders = [[own[level] for level in sorted(own)] for _, own in sorted(rungs.items())]
    # The awards of one repeating badge fall among those of another.
    ladders = [ladder for ladder in ladders if len(ladder) > 1 and not ladder[0][0].period]
    joint = [combine([found.effects for _, found in ladder]) for ladder in ladders]
    p_values = [1.0 if p is None else p for p in map(joint_p_value, joint)]
    levels = {rule.badge for ladder in ladders for rule, _ in ladder}
    rest = [e.p_value for e in results if e.p_value is not None and e.badge not in levels]
    q_values = holm(np.array(p_values + rest))[: len(ladders)].tolist()
    return [
        Ladder(levels=tuple(rule for rule, _ in ladder), effects=effects, p_value=p, q_value=q)
        for ladder, effects, p, q in zip(ladders, joint, p_values, q_values, strict=True)
    ]
