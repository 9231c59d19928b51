"""One design's findings in several communities, as one finding."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from earnest.badges.assessment import Assessment
from earnest.badges.designs.threshold.accounts import paces_among
from earnest.badges.designs.threshold.contrast import TRIPLING
from earnest.badges.findings import Direction, Finding
from earnest.badges.inference import LEVEL
from earnest.badges.inference.combination import combine
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.random_effects import Pool, random_effects
from earnest.badges.inference.verdict import clearest, verdict_on
from earnest.badges.outcomes import ACTIONS, RETURN, SHARE_MOVED, STOPPING
from earnest.badges.pooling.contributions import NOBODY
from earnest.options.badges import DesignOptions
from earnest.rules import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class PooledFinding(Finding):
    pools: Mapping[str, Pool]
    """By outcome."""
    counted: Mapping[str, Mapping[str, Assessment]]
    """By outcome, the communities in its pool, in order."""
    mean_holder: Effect | None
    """The effect on `actions` with every holder counted alike, which adds up to a total."""


def pool_findings(
    rule: Rule,
    own: Mapping[str, Assessment],
    enough: Callable[[Mapping[str, Assessment]], bool],
    options: DesignOptions,
) -> PooledFinding | None:
    """Of the outcomes that `enough` communities have. None if the pooled placebos rule them out."""
    findings = {name: each.found for name, each in own.items() if isinstance(each.found, Finding)}
    outcomes: dict[str, dict[str, Effect]] = {}
    for name, finding in findings.items():
        for effect in finding.effects:
            # Where the data lack the rewarded action, a design counts others in its place.
            same = effect.outcome != ACTIONS or own[name].rule.action == rule.action
            if same and _can_pool(effect):
                outcomes.setdefault(effect.outcome, {})[name] = effect
    shares = [*outcomes.pop(SHARE_MOVED, {}).values()]
    counted = {outcome: {name: own[name] for name in some} for outcome, some in outcomes.items()}
    counted = {key: some for key, some in counted.items() if enough(some)}
    groups = {outcome: [*outcomes[outcome].values()] for outcome in counted}
    plain = {key: random_effects(group) for key, group in groups.items() if not group[0].recipe}
    beside = [each.effect for each in plain.values()]
    pools = {key: plain.get(key) or random_effects(group, beside) for key, group in groups.items()}
    if not all(np.isfinite(each.effect.std_error) for each in pools.values()):
        return None
    first = next(iter(findings.values()))
    effects = first.effects
    if len(own) > 1:
        # Each test has its mean part of the false-alarm rate, and together no more than the whole.
        budget = [sum(e.weight for e in pool.own) / len(own) for pool in pools.values()]
        tests = [
            replace(pool.effect, weight=part / max(sum(budget), 1))
            for pool, part in zip(pools.values(), budget, strict=True)
        ]
        effects = *_share(shares, tests, options), *tests
    actions = pools.get(ACTIONS)
    return PooledFinding(
        effects=effects,
        members=NOBODY,
        direction=first.direction if len(own) == 1 else _direction(effects, findings.values()),
        horizon=first.horizon if len({e.horizon for e in findings.values()}) == 1 else None,
        pools=pools,
        counted=counted,
        mean_holder=random_effects(actions.own, beside, alike=True).effect if actions else None,
    )


def _can_pool(effect: Effect) -> bool:
    """A variance looks larger the fewer the placebos that it is scaled by, and has no placebos of
    its own to show that."""
    finite = np.isfinite([effect.estimate, effect.std_error]).all()
    return bool(finite) and not effect.outcome.endswith("_spread")


def _share(
    shares: Sequence[Effect], tests: Sequence[Effect], options: DesignOptions
) -> list[Effect]:
    """A share is bounded, and errs to one side, so that no mean of shares gains precision.

    With no effect shown, it is the most who could have quit or tripled their pace, given the
    pooled changes.
    """
    paces = paces_among(tests)
    if not paces or verdict_on(tests) == "effect":
        mean = combine([[each] for each in shares])
        return [replace(each, is_lower_bound=each.is_lower_bound or bool(tests)) for each in mean]
    quitting, doubt = next(
        (
            np.array([max(each.estimate, 0), each.std_error]) / (1 - min(each.baseline or 0, 0.99))
            for each in tests
            if each.outcome == STOPPING
        ),
        (0.0, 0.0),
    )
    sizes, errors = np.array([(abs(e.estimate), e.std_error) for e in paces]).T / TRIPLING
    errors = np.hypot(errors, doubt)
    high = min(1.0, float(np.max(sizes + quitting + ndtri(1 - LEVEL) * errors)))
    share = Effect(
        outcome=SHARE_MOVED,
        estimate=min(float(sizes[0]), high),
        sampling_error=float(errors[0]),
        low=0.0,
        high=high,
        baseline=0.0,
        people=paces[0].people,
        negligible=options.negligible,
    )
    return [share]


def _direction(effects: Sequence[Effect], findings: Iterable[Finding]) -> Direction | None:
    best, ways = clearest(effects), [each.direction for each in findings]
    if best is None or best.outcome == SHARE_MOVED:
        return Counter(ways).most_common(1)[0][0]
    if {"rise", "fall"} & {*ways}:
        return "rise" if best.estimate > 0 else "fall"
    # More of these after the award is a lift. Of the others, less is.
    going_on = best.outcome == RETURN or best.outcome.startswith("streak")
    return "lift" if not best.side and (best.estimate > 0) == going_on else "chase"
