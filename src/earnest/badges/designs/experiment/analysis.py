"""The read-out: members who could get the badge, against those who could not."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from earnest.arrays import Bools, Floats
from earnest.badges.designs.experiment import health
from earnest.badges.designs.experiment.cohort import (
    Cohort,
    awarded,
    cohort_of,
    denied_at_first,
    offering_arms,
    still_to_earn,
)
from earnest.badges.designs.experiment.effects import Comparison
from earnest.badges.designs.experiment.measures import CAPPED, Measures, Outcome, Record
from earnest.badges.events.badge import Badge
from earnest.badges.findings import Cause, Exclusion, Finding, Refusal, curve, first_exclusion
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.randomisation import Adjustment
from earnest.badges.outcomes import ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.actions import capped
from earnest.badges.outcomes.returning import RETURN_DAYS
from earnest.community.days import WEEK
from earnest.options.badges import DesignOptions

IF_AWARDED = {name: f"{name}_if_awarded" for name in (RETURN, RETENTION, ACTIONS)}
_CURVE_STEPS = 12
_MOST_KINDS = 12


@dataclass(frozen=True, kw_only=True, eq=False)
class ExperimentFinding(Finding):
    """With several arms offered the badge, each has effects of its own, named `outcome:arm`."""

    treated: int
    held_out: int
    days: float
    awarded: int
    """Those of the treated who got the badge."""
    crossovers: int
    """Those of the holdout group who got it anyway."""
    other_arms: int
    """How many arms are left out, since they did not get this badge either."""
    covered: Mapping[str, tuple[float, float]]
    """The days after entering that `return` and `retention` cover so far."""
    unfinished: tuple[str, ...]
    """Those of the two that do not cover all their days yet."""
    guessed_split: tuple[float, ...] | None
    """The usual split that the arms fit, if none was given."""
    ended: bool
    """Whether its planned end has come."""


class Experiment:
    """Compares the arms as they were dealt, each member from the time that they entered.

    It needs no model of the rule, so it takes any badge, even where the records do not bear out
    its rule.
    """

    name = "holdout"

    def applies(self, badge: Badge) -> bool:
        roster = badge.log.roster
        possible = not badge.rule.hypothetical and roster.held_out.any() and roster.actions
        return bool(possible and (offering_arms(badge, cohort_of(badge)) or denied_at_first(badge)))

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal:
        dealt = cohort_of(badge, options.weeks)
        if not (arms := offering_arms(badge, dealt)):
            return Refusal(Cause.HOLDOUT_AWARDED)
        cohort = dealt.where(still_to_earn(badge, dealt)).with_arms(arms)
        ignored = health.part_of_the_offer(Measures(badge, cohort))
        measures, sizes = Measures(badge, cohort, ignored), cohort.sizes
        active = int(np.count_nonzero(measures.count(measures.everything)))
        if min(*sizes, active) < FEWEST_HOLDERS:
            return Refusal(Cause.SMALL_EXPERIMENT, {"sizes": sizes.tolist(), "active": active})

        members = _members(badge, dealt, cohort)
        shares = health.split_of(replace(measures, cohort=dealt), options.parts)
        if isinstance(shares, Refusal):
            return replace(shares, members=members, decisive=True)
        if refusal := health.imbalance(measures):
            return replace(refusal, members=members, decisive=True)

        read = _Readout(measures, options)
        effects = tuple(read.effects())
        clearest = min((e for e in effects if e.weight), key=lambda e: (e.p_value or 0) / e.weight)
        shares_of = {name: read.outcomes.get(name) for name in (RETURN, RETENTION)}
        holders = np.bincount(cohort.arm[read.awarded], minlength=len(sizes))
        return ExperimentFinding(
            effects=effects,
            members=members,
            direction="rise" if clearest.estimate > 0 else "fall",
            horizon=float(np.ceil(cohort.closes - cohort.opens - 1e-6)),
            tables={"curve": _curve(measures)},
            details={
                "outcomes": read.table(),
                "arms": pl.DataFrame({"arm": cohort.names, "members": sizes, "awarded": holders}),
                "by_action": read.by_action(),
                "ignored": pl.DataFrame({"action": ignored}, {"action": pl.String}),
            },
            treated=int(sizes[1:].sum()),
            held_out=int(sizes[0]),
            days=cohort.closes - cohort.opens,
            awarded=int(holders[1:].sum()),
            crossovers=int(holders[0]),
            other_arms=len(dealt.names) - len(cohort.names),
            covered={name: each.days for name, each in shares_of.items() if each and each.days},
            unfinished=tuple(name for name, each in shares_of.items() if not (each and each.whole)),
            guessed_split=None if options.parts else tuple(shares.tolist()),
            ended=read.ended,
        )


class _Readout:
    def __init__(self, measures: Measures, options: DesignOptions) -> None:
        self._measures, self._options, cohort = measures, options, measures.cohort
        # An export of the last day holds nothing of its last moments.
        self.ended = cohort.closes > cohort.opens + WEEK * (options.weeks or np.inf) - 1
        self.awarded = awarded(measures.badge, cohort)
        self.outcomes = measures.outcomes(options.retention_days)
        self._covariates, self._everyone = measures.covariates(), np.ones(len(cohort), bool)
        self._adjustment = Adjustment(self._covariates)
        compared = {name: self._compare(each) for name, each in self.outcomes.items()}
        self._compared = {name: each for name, each in compared.items() if each}
        self.outcomes = {name: self.outcomes[name] for name in self._compared}

    def effects(self) -> Iterator[Effect]:
        cohort, outcomes = self._measures.cohort, self.outcomes
        arms = list(enumerate(cohort.names))[1:] if len(cohort.names) > 2 else []
        for name, outcome in outcomes.items():
            weight = outcome.weight / (1 + len(arms))
            yield self._bounded(name, self._compared[name].of_offer(name, weight))
            for arm, label in arms if weight or name == ACTIONS else ():
                if own := self._compare(outcome, among=np.isin(cohort.arm, [0, arm])):
                    yield self._bounded(name, own.of_offer(f"{name}:{label}", weight))
        derived = [
            self._compared[name].of_award(label, self.awarded[~np.isnan(outcomes[name].values)])
            for name, label in IF_AWARDED.items()
            if name in outcomes
        ]
        yield from filter(None, [self._compared[ACTIONS].log_ratio(), *derived])

    def _bounded(self, name: str, effect: Effect) -> Effect:
        """`no-effect` has to rule out all three, and so waits for the last day of retention."""
        if not all(each and each.whole for each in map(self.outcomes.get, (RETURN, RETENTION))):
            return effect
        bounds = dict.fromkeys((RETURN, RETENTION), self._options.negligible_return)
        bounds[CAPPED] = self._options.negligible * max(effect.baseline or 0, 1e-9)
        return replace(effect, negligible=bounds.get(name))

    def table(self) -> pl.DataFrame:
        return pl.DataFrame(
            _row(each, name, self.outcomes[name].weight) for name, each in self._compared.items()
        )

    def by_action(self) -> pl.DataFrame:
        """Return and actions by each of the commonest kinds alone, if there are several."""
        measures, log, rows = self._measures, self._measures.badge.log, []
        kinds = [kind for kind in log.health.actions["action"] if kind in measures.kinds]
        for kind in kinds[:_MOST_KINDS] if len(kinds) > 1 else ():
            record = Record(log, [kind])
            covariates = measures.covariates(record)
            active = measures.active(record, 0.0, RETURN_DAYS)
            for name, outcome in ((RETURN, active), (ACTIONS, Outcome(measures.count(record)))):
                if outcome and (compared := self._compare(outcome, covariates=covariates)):
                    rows.append({"action": kind, **_row(compared, name)})
        return pl.DataFrame(rows).drop("p_value", strict=False)

    def _compare(
        self, outcome: Outcome, among: Bools | None = None, covariates: Floats | None = None
    ) -> Comparison | None:
        cohort = self._measures.cohort
        kept = ~np.isnan(outcome.values) & (self._everyone if among is None else among)
        offered = cohort.offered[kept]
        if min(offered.sum(), (~offered).sum()) < FEWEST_HOLDERS:
            return None
        adjustment = self._adjustment
        if covariates is not None or not kept.all():
            adjustment = Adjustment((self._covariates if covariates is None else covariates)[kept])
        # With no end planned, a share is final once its days are over for a cohort that entered
        # as one: reading it again changes nothing.
        settled = outcome.whole and bool((cohort.entry == cohort.entry[0]).all())
        final = self.ended if self._options.weeks else settled
        return Comparison(outcome.values[kept], offered, adjustment, final)


def _row(compared: Comparison, outcome: str, weight: float = 0.0) -> dict[str, Any]:
    difference, logarithm = compared.of_offer(outcome), compared.log_ratio()
    holdout, ratio = difference.baseline or 0.0, logarithm.interval.exp() if logarithm else None
    names = "difference", "low", "high", "ratio", "ratio_low", "ratio_high"
    return {
        "outcome": outcome,
        "treated": holdout + difference.estimate,
        "holdout": holdout,
        **dict(zip(names, [*difference.interval, *(ratio or [np.nan] * 3)], strict=True)),
        "p_value": difference.p_value if weight else None,
    }


def _members(badge: Badge, dealt: Cohort, cohort: Cohort) -> pl.DataFrame:
    offered, counted = np.zeros((2, len(badge.log.roster)), bool)
    offered[dealt.users[dealt.offered]] = counted[cohort.users] = True
    left_out = {Exclusion.NOT_TREATED: ~offered, Exclusion.PAST_AT_LAUNCH: ~counted}
    reasons = badge.log.roster.users.to_frame().with_columns(
        first_exclusion(np.arange(len(offered)), left_out)
    )
    members = badge.members()
    return members.update(
        reasons.join(members.filter(stage="holder"), on="user", how="semi"), on="user"
    )


def _curve(measures: Measures) -> pl.DataFrame:
    """The treated arm's rate as a multiple of the holdout's, through the experiment."""
    cohort, record, watched = measures.cohort, measures.rewarded, measures.watched
    edges, treated = np.linspace(cohort.opens, cohort.closes, _CURVE_STEPS + 1), cohort.offered
    ratio, error = np.full((2, _CURVE_STEPS), np.nan)
    for step, (opens, closes) in enumerate(pairwise(edges)):
        counts = capped(record.between(cohort.users, np.maximum(watched, opens), closes))
        if counts[~treated].any():
            error[step] = counts.std() / counts.mean() / np.sqrt(len(cohort) * treated.var())
            ratio[step] = counts[treated].mean() / counts[~treated].mean()
    factor, middles = np.exp(special.ndtri(1 - LEVEL / 2) * error), (edges[1:] + edges[:-1]) / 2
    return curve("launch", middles - cohort.opens, ratio, np.ones(_CURVE_STEPS), 1 / factor, factor)
