"""The folder that `assign` wrote, or a table of arms, applied to a later export."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import polars as pl

from earnest.badges.designs.experiment.dealing import Protocol
from earnest.badges.events.roster import roster_of
from earnest.community import Community
from earnest.errors import InputError
from earnest.options.base import Options
from earnest.options.experiments import ExperimentOptions
from earnest.report.assignment import ARMS, FORMAT, PROTOCOL
from earnest.sources import load

Chosen = TypeVar("Chosen", bound=ExperimentOptions)


def enrolled(community: Community, options: Options) -> Community:
    """The community with the arms of the `experiment` option, if there is one."""
    if not isinstance(options, ExperimentOptions) or options.experiment is None:
        return community
    own = options.experiment.is_file()
    protocol = None if own else _read(options.experiment)
    path = options.experiment if own else options.experiment / ARMS
    dealt = load(path, table="users", timezone=community.zone).users.collect()
    if not dealt["arm"].count():
        raise InputError(f"{path} gives nobody an arm. It needs the columns `user` and `arm`.")
    roster = roster_of(community)
    known = dealt.filter(pl.col("user").is_in(roster.users.implode()))
    if known.is_empty() and len(dealt):
        raise InputError(
            f"None of the members in {path} is in these data. Give a later "
            "export of the community that was dealt, with the same ids."
        )
    # Members whom the export has lost stay in their arm, unless they were left out on purpose.
    narrowed = any({"segment", "exclude"} & set(each) for each in community.provenance.selections)
    dealt = known if narrowed else dealt
    arms = protocol.with_newcomers(dealt, roster) if protocol else dealt["user", "arm", "entered"]
    users = community.users.drop("arm", "entered").collect()
    users = users.join(arms, on="user", how="full", coalesce=True)
    return Community.from_clean(community.tables | {"users": users}, community.provenance)


def as_planned(options: Chosen) -> Chosen:
    """The options with the experiment's own split and length, where they give none."""
    if options.experiment is None or options.experiment.is_file():
        return options
    protocol = _read(options.experiment)
    split = options.split or tuple(protocol.arms.values())
    return replace(options, split=split, weeks=options.weeks or protocol.weeks)


def _read(folder: Path) -> Protocol:
    path = folder / PROTOCOL
    if not path.is_file():
        raise InputError(f"There is no {path}. Name the folder that `earnest assign` wrote.")
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] > FORMAT:
            raise InputError(f"{path} is from a later release of Earnest. Upgrade to read it.")
        after = saved["newcomers"] and datetime.fromisoformat(saved["newcomers"]["arrived_after"])
        return Protocol(
            arms={str(each["arm"]): int(each["part"]) for each in saved["arms"]},
            salt=str(saved["salt"]),
            start=datetime.fromisoformat(saved["start"]),
            newcomers_after=after,
            weeks=saved["weeks"],
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Restore it as `earnest assign` wrote it.") from None
