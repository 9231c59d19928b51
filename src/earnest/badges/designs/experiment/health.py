"""Whether the arms are still what a lottery would have made them."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from scipy.special import chdtrc, ndtr

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.designs.experiment.cohort import Cohort
from earnest.badges.designs.experiment.measures import Measures, Record
from earnest.badges.findings import Cause, Refusal
from earnest.badges.inference import FEWEST_HOLDERS, LEVEL
from earnest.badges.inference.randomisation import Adjustment, contrast
from earnest.badges.outcomes.actions import capped
from earnest.community.days import WEEK, dates

_MISFIT = 0.001
"""The level of every check. It is strict, since they are made again at each reading."""
_TELLING = 0.01
_USUAL = np.array([0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 1 / 3, 0.4, 0.5])


def split_of(measures: Measures, intended: tuple[float, ...] | None) -> Floats | Refusal:
    """Each arm's intended share, unless there is a sample-ratio mismatch.

    The parts of a split are matched to the arms by size, so their order does not matter.
    """
    cohort = measures.cohort
    sizes = cohort.sizes
    facts: dict[str, Any] = {
        "arms": dict(zip(cohort.names, sizes.tolist(), strict=True)),
        "split": intended,
    }
    if intended is not None and len(intended) != len(sizes):
        return Refusal(Cause.SPLIT_OF_OTHER_ARMS, facts)
    even = np.full(len(sizes), 1 / len(sizes))
    if intended is not None:
        shares = np.sort(intended)[np.argsort(np.argsort(sizes))] / sum(intended)
    else:
        shares = even if _fit(sizes, even) >= _MISFIT else _likeliest(sizes)
    if _fit(sizes, shares) >= _MISFIT:
        # An even split that has lost its light members can pass for a usual uneven one.
        if intended is not None or shares is even or not _lost_light(measures, even):
            return np.asarray(shares)
        shares = even
    missing = np.max(sizes / shares) * shares - sizes
    short = int(np.argmax(missing / shares))
    facts |= {
        "shares": tuple(shares.tolist()),
        "short": cohort.names[short],
        "missing": float(missing[short]),
        "light": _lost_light(measures, shares),
        "week": _odd_week(cohort, short, measures.badge.log.community.zone),
    }
    return Refusal(Cause.UNUSUAL_SPLIT if intended is None else Cause.SPLIT_MISMATCH, facts)


def _fit(sizes: Ints, shares: Floats) -> float:
    """The p-value of Pearson's test."""
    expected = max(sizes.sum(), 1) * shares
    return float(chdtrc(len(sizes) - 1, np.sum((sizes - expected) ** 2 / expected)))


def _likeliest(sizes: Ints) -> Floats:
    """Of the splits with a holdout of a round share, and the other arms alike."""
    others = len(sizes) - 1
    holdouts = [*_USUAL, *(1 - _USUAL), 1 / len(sizes)]
    splits = (np.array([share, *[(1 - share) / others] * others]) for share in holdouts)
    return max(splits, key=lambda shares: sizes @ np.log(shares))


def _lost_light(measures: Measures, shares: Floats) -> bool:
    """Whether the busier members fit the split, and the lighter ones do not."""
    cohort, activity = measures.cohort, measures.count(measures.everything)
    busy: Bools = activity > np.median(activity)
    busier, lighter = (np.bincount(cohort.arm[part], None, len(shares)) for part in (busy, ~busy))
    differ = _fit(busier, cohort.sizes / len(cohort)) < LEVEL
    return bool(busy.any() and differ and _fit(busier, shares) > _TELLING > _fit(lighter, shares))


def _odd_week(cohort: Cohort, short: int, zone: str) -> datetime | None:
    """When the week began whose entrants most lack the `short` arm, if one stands out."""
    week = ((cohort.entry - cohort.opens) // WEEK).astype(np.int64)
    entrants, own = np.bincount(week), np.bincount(week, cohort.arm == short)
    share = own.sum() / len(cohort)
    z = (own - share * entrants) / np.sqrt(np.maximum(entrants * share * (1 - share), 1))
    if ndtr(z.min()) * np.count_nonzero(entrants) >= _MISFIT:
        return None
    begins: datetime = dates(np.array([cohort.opens + WEEK * z.argmin()]))[0]
    return begins.astimezone(ZoneInfo(zone))


def part_of_the_offer(measures: Measures) -> tuple[str, ...]:
    """Kinds of action that the holdout next to never does, such as receiving or viewing the badge.

    They show that it was on offer, and not that members did more.
    """
    badge, offered = measures.badge, measures.cohort.offered

    def one_sided(kind: str) -> bool:
        did = measures.count(Record(badge.log, [kind])) > 0
        expected = did[offered].sum() * (~offered).sum() / max(offered.sum(), 1)
        return bool(expected >= FEWEST_HOLDERS / 2 and did[~offered].sum() < expected / 20)

    found = tuple(kind for kind in measures.kinds if kind != badge.rule.action and one_sided(kind))
    return found if len(found) < len(measures.kinds) else ()


def imbalance(measures: Measures) -> Refusal | None:
    """A difference between the arms that the badge cannot have made."""
    cohort, roster = measures.cohort, measures.badge.log.roster
    ends = np.fmin(roster.days("end")[cohort.users], cohort.closes)
    traits = [
        *(
            (Cause.UNBALANCED_ARMS, np.sqrt(capped(record.before(cohort, span))))
            for record in {measures.rewarded, measures.everything}
            for span in (90.0, np.inf)
        ),
        (Cause.UNEVEN_ENTRY, cohort.entry),
        (Cause.UNEVEN_OBSERVATION, ends - measures.watched),
    ]
    level = _MISFIT / len(traits) / (len(cohort.names) - 1)
    for arm in range(1, len(cohort.names)):
        pair = np.isin(cohort.arm, [0, arm])
        plain = Adjustment(np.zeros((pair.sum(), 0)))
        for cause, values in traits:
            if 2 * ndtr(-contrast(values[pair], cohort.offered[pair], plain).z) < level:
                return Refusal(cause)
    return None
