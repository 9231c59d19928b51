"""What each member of an experiment did after entering it, and before."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.designs.experiment.cohort import Cohort, reached
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.traces import Traces
from earnest.badges.outcomes import ACTIONS, ALL_ACTIONS, RETENTION, RETURN
from earnest.badges.outcomes.actions import actions_between, capped
from earnest.badges.outcomes.returning import RETURN_DAYS
from earnest.community.days import day_of, days, during

CAPPED, ALL_CAPPED = "actions_capped", "all_actions_capped"
PROGRESS, REACHED = "actions_toward_threshold", "reached_threshold"
REWARDED = {RETURN: "rewarded_return", RETENTION: "rewarded_retention"}
"""The same outcomes, by the rewarded action alone."""

_LOOK_BACK = (90.0, np.inf, 14.0)  # days
_QUARTER = 0.25


class Outcome(NamedTuple):
    values: Floats
    """NaN for a member whose days it has not yet come to."""
    weight: float = 0.0
    """Its part of the verdict's false-alarm rate."""
    days: tuple[float, float] | None = None
    """For a share: the days after entering that it covers so far."""
    whole: bool = False
    """Whether those are all of its days."""


class Record:
    """Some kinds of action. A gap may have struck one arm alone, so its rows count for neither."""

    def __init__(self, log: EventLog, actions: Iterable[str]) -> None:
        self._kinds = [log.once(("no gaps", a), partial(_without_gaps, log, a)) for a in actions]

    def between(self, users: Ints, opens: Floats | float, closes: Floats | float) -> Floats:
        counts = (actions_between(kind, users, opens, closes) for kind in self._kinds)
        return sum(counts, np.zeros(len(users)))

    def before(self, cohort: Cohort, span: float) -> Floats:
        """Actions in the `span` of days before entering. One that bears only the date of entry
        may have come after it, and is left out."""
        users, entry = cohort.users, cohort.entry
        counts = (
            actions_between(k, users, entry - span, entry - k.resolution) for k in self._kinds
        )
        return sum(counts, np.zeros(len(users)))

    def first_after(self, users: Ints, moments: Floats) -> Floats:
        first = np.full(len(users), np.inf)
        for kind in self._kinds:
            first = np.fmin(first, kind.time_of(users, kind.count_by(users, moments) + 1))
        return first


def _without_gaps(log: EventLog, action: str) -> Traces:
    traces, gaps = log.traces(action), log.health.outages(log.roster.origin(action))
    gaps = gaps.filter(fault="gap").select(days("start"), days("end"))
    if gaps.is_empty():
        return traces
    kept = ~during(traces.times, gaps.to_numpy())
    offsets = np.concatenate([[0], np.cumsum(kept)])[traces.offsets]
    return replace(traces, offsets=offsets, times=traces.times[kept], amounts=None)


@dataclass(frozen=True)
class Measures:
    """The outcomes and covariates of a cohort, for the read-out and for sizing alike."""

    badge: Badge
    cohort: Cohort
    ignored: tuple[str, ...] = ()
    """Kinds of action that do not count."""

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in self.badge.log.roster.actions if kind not in self.ignored]

    @property
    def action(self) -> str | None:
        """The rewarded action, if the data hold it beside others."""
        action, roster = self.badge.rule.action, self.badge.log.roster
        return action if action in roster.traceable and self.kinds != [action] else None

    @cached_property
    def everything(self) -> Record:
        return Record(self.badge.log, self.kinds)

    @cached_property
    def rewarded(self) -> Record:
        return Record(self.badge.log, [self.action]) if self.action else self.everything

    @cached_property
    def watched(self) -> Floats:
        """When each member's actions begin to count."""
        log = self.badge.log
        start = np.fmax(log.roster.days("start")[self.cohort.users], day_of(log.community.since))
        return np.fmax(self.cohort.entry, start)

    def outcomes(self, retention: tuple[float, float]) -> dict[str, Outcome]:
        """Return, retention and capped actions have a quarter of the false-alarm rate each, and
        the other tests share the last. Plain counts are too heavy-tailed to be worth a test."""
        actions, everything = self.count(self.rewarded), self.count(self.everything)
        found = {ACTIONS: Outcome(actions), ALL_ACTIONS: Outcome(everything)}
        for name, span in {RETURN: (0.0, RETURN_DAYS), RETENTION: retention}.items():
            if active := self.active(self.everything, *span):
                found[name] = active._replace(weight=_QUARTER)
            if self.action and (active := self.active(self.rewarded, *span)):
                found[REWARDED[name]] = active
        found[CAPPED] = Outcome(capped(actions), _QUARTER)
        others = self._toward_threshold(actions)
        others |= {ALL_CAPPED: capped(everything)} if self.action else {}
        return found | {name: Outcome(others[name], _QUARTER / len(others)) for name in others}

    def _toward_threshold(self, actions: Floats) -> dict[str, Floats]:
        """Chasing is clearest in these, and quitting or a lift in the total."""
        badge, rule, found = self.badge, self.badge.rule, {}
        if badge.traced and rule.final:
            if rule.counts_actions and not rule.first_time:
                done = self.rewarded.before(self.cohort, np.inf)
                done += badge.treatment.prior[self.cohort.users].clip(0)
                found[PROGRESS] = np.minimum(actions, (rule.goal - done).clip(0))
            found[REACHED] = reached(badge, self.cohort).astype(float)
        return found

    def count(self, record: Record) -> Floats:
        return record.between(self.cohort.users, self.watched, self.cohort.closes)

    def active(self, record: Record, first: float, last: float) -> Outcome | None:
        """Who acts between these days after entering; None if nobody has come to them.

        The days stop where fewer than half of the members have been followed. To stand in for
        those followed less long, a member is weighted by the inverse of the share followed up to
        their action.
        """
        cohort = self.cohort
        followed = cohort.closes - cohort.entry
        counted: Bools = (followed > first) & (self.watched < cohort.entry + first + 1)
        if not counted.any():
            return None
        spans = np.sort(followed[counted])
        until = min(last, float(spans[len(spans) // 2]))
        wait = record.first_after(cohort.users, cohort.entry + first) - cohort.entry
        acted = wait <= np.minimum(followed, until)
        share_followed = 1 - np.searchsorted(spans, np.minimum(wait, until)) / len(spans)
        values = np.where(counted, acted / share_followed, np.nan)
        return Outcome(values, days=(first, until), whole=until == last)

    def covariates(self, own: Record | None = None) -> Floats:
        """Shape (members, covariates): nothing that the badge could have changed."""
        cohort = self.cohort
        followed = (cohort.closes - self.watched).clip(0)
        columns = [followed, np.sqrt(followed), cohort.entry > cohort.opens]
        records = [own or self.rewarded, *[self.everything] * bool(own or self.action)]
        for span in _LOOK_BACK:
            for record in records:
                earlier = capped(record.before(cohort, span))
                columns += [np.sqrt(earlier), earlier, earlier > 0]
        return np.column_stack(columns)
