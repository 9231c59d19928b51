"""What a design gives back: a `Finding`, or a `Refusal`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, Literal

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.inference.effect import Effect

Direction = Literal["chase", "lift", "both", "rise", "fall"]
"""`chase`: faster before the award than after. `lift`: faster after it. Designs that compare
groups or dates, not the two sides of an award, find a `rise` or a `fall`."""
Forecast = Callable[[Any], Mapping[str, Any]]
"""From the `Standing` of some members, columns of `members` for the prospects among them."""


class Cause(StrEnum):
    """Why a badge cannot be tested."""

    NO_RULE = auto()
    RETIRED_EARLIER = auto()
    NO_THRESHOLD = auto()
    UNREACHABLE_THRESHOLD = auto()
    NO_ACTION = auto()
    NO_AMOUNTS = auto()
    NO_APPROACH = auto()
    FIRST_ACTION = auto()
    LOW_THRESHOLD = auto()
    MID_HISTORY = auto()
    AWARDS_OFF_RULE = auto()
    AWARDS_ELSEWHERE = auto()
    GAP = auto()
    BATCH = auto()
    AWARDS_MISSING = auto()
    AWARDS_IN_PAUSES = auto()
    TOO_FEW_HOLDERS = auto()
    TOO_FEW_TO_CLUSTER = auto()
    NOTHING_AFTER = auto()
    COARSE_TIMES = auto()
    NO_ROOM = auto()
    HOLDERS_ONLY = auto()
    FIRST_SITTINGS = auto()
    SCRIPTED = auto()
    SMALL_EXPERIMENT = auto()
    HOLDOUT_AWARDED = auto()
    SPLIT_MISMATCH = auto()
    SPLIT_OF_OTHER_ARMS = auto()
    UNUSUAL_SPLIT = auto()
    UNBALANCED_ARMS = auto()
    UNEVEN_ENTRY = auto()
    UNEVEN_OBSERVATION = auto()
    NO_RISK_SET = auto()
    LAUNCH_AT_EDGE = auto()
    LAUNCH_FEW_HOLDERS = auto()
    LAUNCH_FEW_ACTIVE = auto()
    LAUNCH_FEW_DATES = auto()
    FEW_UNASKED = auto()
    NOT_FLAT = auto()
    PRESENT_AT_AWARD = auto()
    FEW_OTHER_DATES = auto()
    FEW_QUIET_VOTES = auto()
    NO_JUMP = auto()
    UNBALANCED_VOTES = auto()
    FEW_PLACEBO_SCORES = auto()


class Exclusion(StrEnum):
    """Why a holder was left out."""

    BACKFILLED = auto()
    UNOBSERVED = auto()
    IN_OUTAGE = auto()
    OVERDUE = auto()
    STRANDED = auto()
    SHORT_RECORD = auto()
    LONG_FIRST_SITTING = auto()
    CLOCKWORK = auto()
    CENSORED = auto()
    STREAK_UNSEEN = auto()
    PAST_AT_LAUNCH = auto()
    DONE_AT_LAUNCH = auto()
    IDLE_AT_LAUNCH = auto()
    NOT_TREATED = auto()
    INCOMPLETE = auto()
    ONE_SIDED = auto()
    UNCOVERED = auto()
    UNSAMPLED = auto()


@dataclass(frozen=True, eq=False)
class Refusal:
    cause: Cause
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The figures behind it."""
    members: pl.DataFrame | None = None
    """Who was left out, where that is known."""
    decisive: bool = False
    """Whether the fault is so grave that no weaker design may give the verdict instead."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Finding:
    """A design may subclass this, to add facts of its own."""

    effects: tuple[Effect, ...]
    members: pl.DataFrame
    """From `Treatment.members`."""
    forecast: Forecast | None = None
    """For the prospects that `members` lacks, where only a part of the community was tested."""
    direction: Direction | None = None
    horizon: float | None = None
    """The days over which actions are counted."""
    window: int | None = None
    """The actions on each side of the award that were compared."""
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Any of `curve`, `drivers`, `other_actions`, `sensitivity`, `windows` and `timelines`."""
    details: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Tables that only this design has."""


def first_exclusion(users: Ints, reasons: Mapping[Exclusion, Bools]) -> pl.Series:
    """For each of `users`, the first of the reasons that marks them; null if none does."""
    applies = np.stack([mask[users] for mask in reasons.values()])
    chosen = np.where(applies.any(axis=0), applies.argmax(axis=0), len(reasons))
    return pl.Series("reason", [*map(str, reasons), None], pl.String).gather(chosen)


def curve(
    axis: str, offset: Floats, observed: Floats, placebo: Floats, low: Floats, high: Floats
) -> pl.DataFrame:
    """An event study. `low` and `high` bound where `observed` would lie with no effect."""
    columns = {"offset": offset, "observed": observed, "placebo": placebo, "low": low, "high": high}
    return pl.DataFrame({"axis": [axis] * len(offset), **columns}, nan_to_null=True).drop_nulls()
