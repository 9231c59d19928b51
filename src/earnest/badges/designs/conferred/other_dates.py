"""The arrival design's placebos: its whole comparison, on dates when nothing arrived."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from earnest.arrays import Floats
from earnest.badges.designs.conferred.awards import IMBALANCE
from earnest.badges.designs.conferred.contrast import Elsewhere, stray_of
from earnest.badges.designs.conferred.matching import Matched, gap_of
from earnest.badges.inference import FEWEST_PLACEBOS
from earnest.community.days import WEEK

_APART = 5 * WEEK


@dataclass(frozen=True)
class OtherDates:
    """Each side is matched only if it is asked for."""

    match: Callable[[float], Matched]
    """With the awards moved by so many days."""
    outcomes: Callable[[Matched], dict[str, Floats]]
    blind: bool
    """Whether the award comes whether or not the member is still about."""
    fewest: int

    @cached_property
    def earlier(self) -> dict[str, Elsewhere]:
        return self._gaps(range(-6, 0))

    @cached_property
    def later(self) -> dict[str, Elsewhere]:
        return self._gaps(range(1, 6))

    def placebos(self, outcome: str, length: float) -> Elsewhere | None:
        """The dates that say how far the gap strays, for an outcome of so many days.

        A difference between holders and controls that matching has missed shows both before the
        award and after it. A reward for earlier activity shows only before, and does no harm, so
        for a blind rule the later dates serve. A lasting effect shows only after, so where those
        clearly stray the earlier may overrule them. A giver who knows who is still about shows
        mostly before, and does bias the gap, so for any other rule the earlier dates serve.
        """
        if self.blind and _enough(later := self.later[outcome]) and not stray_of(later, IMBALANCE):
            return later
        earlier = {day: gap for day, gap in self.earlier[outcome].items() if day <= -length}
        if not self.blind and _enough(earlier):
            return earlier
        return min(filter(_enough, (earlier, self.later[outcome])), key=stray_of, default=None)

    def _gaps(self, steps: range) -> dict[str, Elsewhere]:
        gaps: dict[str, Elsewhere] = defaultdict(dict)
        for shift in (_APART * step for step in steps):
            moved = self.match(shift)
            for name, cells in moved.each_in_cells(self.outcomes(moved), self.fewest).items():
                gaps[name][shift] = gap_of(cells)
        return gaps


def _enough(placebos: Elsewhere) -> bool:
    return len(placebos) >= FEWEST_PLACEBOS
