"""What is kept of each community: its estimates, and nothing about any member."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, NamedTuple

import polars as pl

from earnest.badges.assessment import Assessment, assess
from earnest.badges.designs.panels import on_panel
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.obstacles import of_awards
from earnest.badges.events.treatment import MEMBERS
from earnest.badges.findings import Finding, Refusal
from earnest.community.fingerprint import Fingerprint
from earnest.display import SEVERAL
from earnest.options.badges import DesignOptions

NOBODY = pl.DataFrame(schema=MEMBERS)


class ForPooling(DesignOptions):
    fewest: ClassVar[int] = SEVERAL


class Contribution(NamedTuple):
    """What one community has to say of one badge."""

    own: Assessment
    estimates: tuple[Assessment, ...]
    """One for each design with a finding, though it be from too few holders for a verdict."""


class Site(NamedTuple):
    contributions: tuple[Contribution, ...]
    fingerprint: Fingerprint


def contribution(
    own: Assessment, log: Callable[[], EventLog], options: DesignOptions
) -> Contribution:
    """The `log` is asked for only if the badge has to be tried again, with fewer holders."""
    best = own
    if isinstance(own.found, Refusal) and own.found.facts.get("usable", 0) >= ForPooling.fewest:
        # With so few holders, nobody has yet asked whether the awards bear out the rule.
        with on_panel(Badge(log(), own.rule)) as badge:
            at_odds = badge.traced and of_awards(badge.treatment)
        if not at_odds:
            best = assess(log(), own.rule, ForPooling(**options.of(DesignOptions)))
    found = (each for each in (best, *best.beside) if isinstance(each.found, Finding))
    return Contribution(_bare(own), tuple(map(_bare, found)))


def _bare(result: Assessment) -> Assessment:
    found = replace(result.found, members=NOBODY)
    if isinstance(found, Finding):
        found = replace(found, tables={}, details={}, forecast=None)
    return replace(result, found=found, profile={}, beside=(), listing=None)
