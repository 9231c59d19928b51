"""A first look at a community: what its data hold, and what they can answer."""

from typing import Any

import polars as pl

from earnest.badges.assessment import assess_all
from earnest.community import Community
from earnest.options.badges import BadgeOptions
from earnest.options.running import RunOptions
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.inspection import Inspection
from earnest.schema import TIME, USERS
from earnest.studies.questions import event_log


def inspect(community: Community, **options: Any) -> Inspection:
    """Say what a community's data hold, which badges they can test, and what they lack."""
    chosen = BadgeOptions(**vars(RunOptions(**options)))
    log = event_log(community, chosen)
    results = BadgeResults(map(BadgeResult.of, assess_all(log, log.rules, chosen)))
    return Inspection(
        provenance=community.provenance,
        location=community.location or community.provenance.source,
        since=community.since,
        tables=_tables(community),
        health=log.health,
        results=results,
        zone=community.zone,
        lacks=_lacks(community, results),
    )


def _tables(community: Community) -> pl.DataFrame:
    rows = []
    for name, size in community.sizes().items():
        table = community.tables[name]
        if size and name != "profiles":
            timed = "time" in table.collect_schema()
            ends = table.select(first=pl.min("time"), last=pl.max("time")) if timed else None
            rows.append((name, size, *((None, None) if ends is None else ends.collect().row(0))))
    schema = {"table": pl.String(), "count": pl.Int64(), "first": TIME, "last": TIME}
    local = pl.col("first", "last").dt.convert_time_zone(community.zone)
    return pl.DataFrame(rows, schema, orient="row").with_columns(local)


def _lacks(community: Community, results: BadgeResults) -> list[str]:
    """What the owner of the data could add. A dump's owner can add only its missing tables."""
    if community.provenance.platform == "stackexchange":
        return []
    users = community.users.select(pl.all().count()).collect().row(0, named=True)
    rules = community.badges.collect()
    lacking = {
        "actions": not community.has("actions"),
        "badges": not results,
        "rules": any(each.rule.kind is None for each in results),
        "awards": not community.has("awards"),
        "joined": not (
            community.provenance.whole_history or users["joined"] or users["prior_count"]
        ),
        "introduced": rules.height and not rules["introduced"].count(),
        "arm": any(each.verdict == "untestable" for each in results) and not users["arm"],
        "text": not community.posts.select(pl.col("text").is_not_null().any()).collect().item(),
        "features": results and users.keys() == USERS.keys(),
    }
    return [name for name, lacked in lacking.items() if lacked]
