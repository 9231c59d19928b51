"""A badge as it is handed to the designs."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from earnest.badges.events import obstacles
from earnest.badges.events.assignment import assign
from earnest.badges.events.launches import launch_of
from earnest.badges.events.log import EventLog
from earnest.badges.events.treatment import Treatment, member_rows
from earnest.badges.findings import Cause, Refusal
from earnest.community.days import dates, day_of
from earnest.rules import Rule


@dataclass(frozen=True)
class Badge:
    log: EventLog
    """Cut short where the badge was retired, whatever log is given."""
    rule: Rule

    def __post_init__(self) -> None:
        object.__setattr__(self, "log", self.log.while_offered(self.rule))

    @property
    def traced(self) -> bool:
        """Whether the data hold the action of its rule, without which it has no `treatment`."""
        return self._untraced is None

    @property
    def _untraced(self) -> Refusal | None:
        if self.log.cut_at and not self.log.roster.traceable:
            return Refusal(Cause.RETIRED_EARLIER)
        return obstacles.of_rule(self.rule, self.log.roster.traceable)

    @property
    def obstacle(self) -> Refusal | None:
        """Why a design that relies on the rule cannot be trusted."""
        return self._untraced or obstacles.of_records(self.treatment)

    @property
    def approach_obstacle(self) -> Refusal | None:
        """Why the actions about the award cannot be set against those about other counts."""
        refusal = self.obstacle or obstacles.of_approach(self.rule)
        return refusal or obstacles.of_outages(self.treatment)

    @property
    def has_approach(self) -> bool:
        """Whether the record shows members on their way to the award."""
        return self.approach_obstacle is None

    @property
    def treatment(self) -> Treatment:
        """Dated from the badge's launch, where the awards show one."""
        return self.log.once(self.rule, self._prepare)

    def members(self) -> pl.DataFrame:
        """Its holders, and its prospects too if the rule can be traced."""
        if self.traced:
            return self.treatment.members()
        holders = self.log.rows("awards", [self.rule.badge]).users
        return member_rows(self.log.roster, self.rule, holders, stage="holder")

    def _prepare(self) -> Treatment:
        treatment = assign(self.log, self.rule)
        if not treatment.recorded and self.rule.revised:
            return self._with_earlier_holders(treatment)
        if not treatment.recorded or (day := launch_of(treatment)) is None:
            return treatment
        dated = replace(self.rule, introduced=dates(np.array([day]))[0])
        return treatment if dated == self.rule else assign(self.log, dated)

    def _with_earlier_holders(self, treatment: Treatment) -> Treatment:
        """With no awards on record, the earlier rules say who had the badge already."""
        award, name = treatment.award, self.rule.version_of or self.rule.badge
        for rule in self.log.rules:
            earlier = rule.version_of == name and day_of(rule.retired) <= day_of(self.rule.revised)
            if earlier and obstacles.of_rule(rule, self.log.roster.traceable) is None:
                met = assign(self.log, rule).award
                award = np.fmin(award, np.where(met < day_of(rule.retired), met, np.nan))
        return replace(treatment, award=award)
