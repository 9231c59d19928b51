"""Setting up an experiment."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from earnest.badges.designs.experiment.dealing import Protocol
from earnest.badges.designs.experiment.sizing import planned_weeks, size_experiment
from earnest.badges.events.badge import Badge
from earnest.badges.events.blends import with_blends
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import spelled
from earnest.community import Community
from earnest.community.model import require_community
from earnest.community.selection import moment
from earnest.errors import InputError
from earnest.options.base import documents
from earnest.options.experiments import AssignOptions
from earnest.report.assignment import Assignment
from earnest.rules.conferred import Manual


@documents(AssignOptions)
def assign(community: Community, **options: Any) -> Assignment:
    """Deal members into arms, balanced on earlier activity, and say how long to run.

    >>> from earnest.simulate import simulate_community
    >>> assignment = assign(simulate_community(users=200).community, split="25:75")
    >>> assignment.summary()["arm", "members"].rows()
    [('holdout', 50), ('treated', 150)]
    """
    chosen = AssignOptions(**options)
    require_community(community)
    log = EventLog(with_blends(community, chosen.action), chosen.seed)
    if not log.roster.actions:
        raise InputError("An experiment is balanced and sized on `actions`, and there are none.")
    action = chosen.action and spelled("action", chosen.action, log.roster.traceable)
    badge = Badge(log, Manual(badge="", action=action))
    sizes = size_experiment(log, badge.rule, chosen)
    protocol = Protocol.of(chosen, *_dates(community, chosen))
    protocol = replace(protocol, weeks=planned_weeks(sizes, chosen))
    arms = protocol.deal(badge, chosen.active_within)
    return Assignment(
        protocol=protocol,
        users=_users(community, arms.drop("recent")),
        balance=arms.group_by("arm")
        .agg(members=pl.len(), active=(pl.col("recent") > 0).sum(), recent=pl.mean("recent"))
        .sort("arm"),
        sizes=sizes,
        action=action,
    )


def _dates(community: Community, options: AssignOptions) -> tuple[datetime, datetime]:
    """The start, and the last moment of the data."""
    assert community.span is not None
    last, zone = community.span[1], ZoneInfo(community.zone)
    if options.start is None:
        return datetime.combine(last.date() + timedelta(1), time(), zone), last
    start = moment(options.start, community.zone).astimezone(zone)
    if start < last:
        raise InputError(
            f"The experiment cannot start on {start:%Y-%m-%d}, before the data end "
            f"({last:%Y-%m-%d %H:%M}). Give a later start, or cut the data with --until."
        )
    return start, last


def _users(community: Community, arms: pl.DataFrame) -> pl.DataFrame:
    """What else is known of the members goes along, but not this export's `end`."""
    known = community.users.drop("arm", "entered", "end").collect()
    known = known[[column.name for column in known if column.count() or column.name == "user"]]
    return arms.join(known, on="user", how="left", maintain_order="left")
