"""Whom each badge of a large community is tested on.

A panel leaves out those who say nothing of the badge, and thins the rest by lot. The lot knows
nothing of what anyone did, so the designs' estimates and errors hold for it as for any community.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import NamedTuple

import numpy as np

from earnest.badges.designs.conferred.matching import MOST_AWARDS
from earnest.badges.designs.conferred.vote import Vote
from earnest.badges.events import parts
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.scores import MOST_VOTES, count_votes
from earnest.badges.members.listing import all_holders

MOST_HOLDERS = 100_000
_WIDEST = 8  # times `LARGE`: the most members in a sample of everyone


class Panel(NamedTuple):
    """One in `stride` of everyone, unless it names who else. Badges with one panel share it."""

    stride: int
    action: str | None = None
    """Only those who did this, or hold a badge for it."""
    badge: str | None = None
    """Only its holders, and beside them enough typical members to find their likes among."""

    def of(self, log: EventLog) -> EventLog:
        sampled = parts.drawn(log, self.stride)
        if self.action is None and self.badge is None:
            return log.among(np.flatnonzero(sampled), self.stride)
        named = np.zeros(len(sampled), bool)
        ruled = [rule.badge for rule in log.rules if rule.action == self.action]
        for badge in [self.badge] if self.badge else ruled:
            named[log.ledger.histories("awards", [badge]).users[:]] = True
        if self.action:
            named[log.ledger.histories("actions", [self.action]).users[:]] = True
            return log.among(np.flatnonzero(sampled & named), self.stride)
        typical = parts.drawn(log, parts.typical_stride(log))
        people = np.flatnonzero(sampled & named | typical)
        part = log.among(people, self.stride)
        part.sampled, part.typical = sampled[people], typical[people]
        return part


def panel_of(badge: Badge) -> Panel | None:
    """None where the whole community serves: it is not large, or an experiment says who is in."""
    log, rule = badge.log, badge.rule
    if not parts.is_large(log) or log.roster.table["arm"].count():
        return None
    everyone = parts.stride_for(len(log.roster), _WIDEST * parts.LARGE)
    if Vote().applies(badge):
        return Panel(max(parts.stride_for(count_votes(log), MOST_VOTES), everyone))
    if not badge.traced:
        if not rule.unchosen or rule.by_votes:
            return Panel(parts.typical_stride(log))
        awards = log.ledger.size("awards", [rule.badge])
        return Panel(parts.stride_for(awards, MOST_AWARDS), badge=rule.badge)
    stride = parts.stride_for(len(all_holders(badge)), MOST_HOLDERS)
    # Those who have never done the action are still at risk of a first one, or of an arrival.
    if rule.first_time or rule.unchosen:
        return Panel(max(min(stride, parts.typical_stride(log)), everyone))
    return Panel(stride, action=rule.action)


@contextmanager
def on_panel(badge: Badge) -> Iterator[Badge]:
    panel = panel_of(badge)
    with closing(panel.of(badge.log)) if panel else nullcontext(badge.log) as log:
        yield Badge(log, badge.rule)
