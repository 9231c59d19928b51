"""The comparisons by which a badge's effects can be estimated."""

from typing import Protocol

from earnest.badges.designs.conferred.arrival import Arrival
from earnest.badges.designs.conferred.vote import Vote
from earnest.badges.designs.experiment.analysis import Experiment
from earnest.badges.designs.launch.analysis import Launch
from earnest.badges.designs.streak import StreakLength
from earnest.badges.designs.threshold.analysis import Threshold
from earnest.badges.events.badge import Badge
from earnest.badges.findings import Finding, Refusal
from earnest.options.badges import DesignOptions


class Design(Protocol):
    @property
    def name(self) -> str:
        """As in the `method` and `design` columns."""

    def applies(self, badge: Badge) -> bool:
        """Whether these data hold this kind of comparison at all."""

    def fit(self, badge: Badge, options: DesignOptions) -> Finding | Refusal: ...


DESIGNS: tuple[Design, ...] = (
    Experiment(),
    Threshold(),
    StreakLength(),
    Vote(),
    Launch(),
    Arrival(),
)
"""The strongest first. The first with a finding gives the verdict, and the others stand beside."""
