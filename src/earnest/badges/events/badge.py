"""A badge as it is handed to the designs."""

from dataclasses import dataclass, replace

import numpy as np

from earnest.badges.events import obstacles
from earnest.badges.events.assignment import assign
from earnest.badges.events.launches import launch_of
from earnest.badges.events.log import EventLog
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import Refusal
from earnest.community.days import dates
from earnest.rules import Rule


@dataclass(frozen=True)
class Badge:
    log: EventLog
    rule: Rule

    @property
    def traced(self) -> bool:
        """Whether the data hold the action of its rule, without which it has no `treatment`."""
        return obstacles.of_rule(self.rule, self.log.roster.traceable) is None

    @property
    def obstacle(self) -> Refusal | None:
        """Why a design that relies on the rule cannot be trusted."""
        untraced = obstacles.of_rule(self.rule, self.log.roster.traceable)
        return untraced or obstacles.of_records(self.treatment)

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

    def _prepare(self) -> Treatment:
        treatment = assign(self.log, self.rule)
        if not treatment.recorded or (day := launch_of(treatment)) is None:
            return treatment
        dated = replace(self.rule, introduced=dates(np.array([day]))[0])
        return treatment if dated == self.rule else assign(self.log, dated)
