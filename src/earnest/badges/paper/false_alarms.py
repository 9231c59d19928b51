"""Does a method call more holders influenced than it does where there is no badge?"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.findings import Direction
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import SHARE_MOVED
from earnest.badges.paper.controls import Cell, Control, Controls
from earnest.badges.paper.methods import Sample, fit

_FLOOR = 0.01  # no amount of data makes a placebo's rate more like the award's than this


class Rate(NamedTuple):
    """A share of windows. One person can have several, so errors are summed by person."""

    value: float
    users: Ints
    influence: Floats
    """What each window adds to `value`, beyond the average window."""

    @classmethod
    def of(cls, calls: Bools, users: Ints) -> Self:
        return cls(float(calls.mean()), users, (calls - calls.mean()) / len(calls))

    @property
    def error(self) -> float:
        """The deviation over resamples of people, in closed form, with a floor."""
        by_person = np.bincount(np.unique(self.users, return_inverse=True)[1], self.influence)
        return float(np.sqrt(by_person @ by_person + _FLOOR**2))

    @property
    def p_value(self) -> float:
        """Against its being zero or less."""
        return float(ndtr(-self.value / self.error))

    def as_floor(self, p_value: float) -> Effect:
        """A share moved that is known only to be at least this, since each call needs a holder."""
        return Effect(
            outcome=SHARE_MOVED,
            estimate=max(self.value, 0.0),
            sampling_error=float(np.sqrt(max(self.error**2 - _FLOOR**2, 0))),
            placebo_error=_FLOOR,
            low=max(self.value - float(ndtri(1 - LEVEL)) * self.error, 0.0),
            high=1.0,
            p_value=p_value,
            baseline=0.0,
            people=len(np.unique(self.users)),
            weight=1.0,
            is_lower_bound=True,
        )


@dataclass(frozen=True, kw_only=True)
class Check:
    false_alarm_rate: float
    at_award: float
    at_placebos: float
    """These two are like for like, on windows of `step` actions a side."""
    step: int
    share: Effect
    """Their difference."""
    direction: Direction


def check(method: str, sample: Sample, calls: Bools, controls: Controls, prospects: Ints) -> Check:
    """Set a method's `calls` at the awards against its calls at the placebos.

    Long windows cannot give the verdict. Those of a placebo either span the award, and share its
    effect, or are cut short, and reject less. So the method is first fitted to short windows about
    all three thresholds at once, without being told which is real.
    """
    matched = controls.matched
    alike = _calls(method, matched, prospects)
    excess = _excess(alike, matched)
    p_value, changed = excess.p_value, excess.p_value <= LEVEL

    # Spanning the award is harmless, and makes the better match, unless the award changes people.
    placebos = controls.clear if changed else controls.whole
    false_alarms = _mean(_calls(method, placebos, prospects), placebos.sample, placebos.placebos)
    if changed:
        raw = Rate.of(calls, sample.windows.users)
        p_value = max(p_value, _mix((1, raw), (-1, false_alarms)).p_value)
    return Check(
        false_alarm_rate=false_alarms.value,
        at_award=_mean(alike, matched.sample, matched.award).value,
        at_placebos=min(max(_mean(alike, matched.sample, matched.placebos).value, 0), 1),
        step=controls.step,
        share=excess.as_floor(p_value),
        direction=_direction(alike, matched),
    )


def _calls(method: str, control: Control, prospects: Ints) -> Bools:
    return fit(method, control.sample, prospects).calls(control.sample)


def _direction(calls: Bools, control: Control) -> Direction:
    slows = control.sample.windows.slows
    chase, lift = _excess(calls & slows, control), _excess(calls & ~slows, control)
    if max(chase.p_value, lift.p_value) <= LEVEL:
        return "both"
    return "chase" if chase.value > lift.value else "lift"


def _excess(calls: Bools, control: Control) -> Rate:
    against = [Cell(-weight, rows) for weight, rows in control.placebos]
    return _mean(calls, control.sample, control.award + against)


def _mean(calls: Bools, sample: Sample, cells: list[Cell]) -> Rate:
    users = sample.windows.users
    return _mix(*((weight, Rate.of(calls[rows], users[rows])) for weight, rows in cells))


def _mix(*terms: tuple[float, Rate]) -> Rate:
    return Rate(
        float(sum(weight * rate.value for weight, rate in terms)),
        np.concatenate([rate.users for _, rate in terms]),
        np.concatenate([weight * rate.influence for weight, rate in terms]),
    )
