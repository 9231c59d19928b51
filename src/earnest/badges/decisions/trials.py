"""The experiment that would settle a badge, sized on this community."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from earnest.badges.assessment import Assessment
from earnest.badges.decisions.advice import (
    WORTH_TESTING,
    detectable,
    usual_return,
)
from earnest.badges.designs.experiment.sizing import size_experiment
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.outcomes import ACTIONS, RETURN
from earnest.badges.planning import QUIET_DAYS
from earnest.options.experiments import SizeOptions
from earnest.rules.conferred import Manual

_MODEST = 0.05  # in the share of earners who come back
_WEEKS_A_YEAR = 52
_WEEKS = (13, 26, _WEEKS_A_YEAR)  # the shortest sees retention to its end


@dataclass(frozen=True, kw_only=True)
class Trial:
    """An even split. Changes are those that it would show four times in five."""

    badge: str
    weeks: int
    members: int
    """In both arms."""
    earners: float
    """Those of them who would earn the badge, if all were offered it."""
    change: float
    """In the share of `members` who come back within 30 days."""
    at_award: bool
    """Whether members enter as they earn it, and not all at the start."""
    action: str | None = None
    lift: float | None = None
    """The relative rise in `action`, or in all actions."""

    @property
    def change_for_earners(self) -> float:
        return self.change * self.members / max(self.earners, 1e-9)


def trial_of(log: EventLog, result: Assessment) -> Trial | None:
    """The shortest that would show a modest change, else the one that comes closest.

    The hope of a badge can be tested only by hiding it from the start. Those who never earn it
    then add noise, so its arrival alone is tested where nobody can work toward it, or where they
    would drown it and nothing is known of the arrival yet.
    """
    trials = [] if result.rule.unchosen else _from_the_start(log, result)
    drowned = all(each.change_for_earners > WORTH_TESTING for each in trials)
    if not trials or (drowned and result.p_value is None):
        trials = _at_award(result)
    return min(trials, key=lambda each: max(each.change_for_earners, _MODEST), default=None)


def _at_award(result: Assessment) -> list[Trial]:
    sizes = {weeks: round(_earners(result, weeks)) for weeks in _WEEKS}
    return [
        Trial(
            badge=result.badge,
            weeks=weeks,
            members=people,
            earners=people,
            change=detectable(people, usual_return(result)),
            at_award=True,
        )
        for weeks, people in sizes.items()
        if people
    ]


def _from_the_start(log: EventLog, result: Assessment) -> list[Trial]:
    rule = result.rule if Badge(log, result.rule).traced else Manual(badge="")
    options = SizeOptions(active_within=QUIET_DAYS)
    sizes = log.once((size_experiment, rule), partial(size_experiment, log, rule, options))
    lifts = dict(sizes.filter(outcome=ACTIONS)["weeks", "detectable_lift"].rows())
    return [
        Trial(
            badge=result.badge,
            weeks=row["weeks"],
            members=row["members"],
            earners=min(_earners(result, row["weeks"]), row["members"]),
            change=row["detectable"],
            at_award=False,
            action=rule.action,
            lift=lifts.get(row["weeks"]),
        )
        for row in sizes.filter(pl.col("weeks").is_in(_WEEKS), outcome=RETURN).to_dicts()
    ]


def _earners(result: Assessment, weeks: int) -> float:
    return result.holders_a_year * weeks / _WEEKS_A_YEAR
