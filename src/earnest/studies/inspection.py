"""A first look at a community: what its data hold, and what they can answer."""

from typing import Any

import polars as pl

from earnest.badges.assessment import assess
from earnest.community import Community
from earnest.options.badges import BadgeOptions
from earnest.options.running import RunOptions
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.inspection import Inspection
from earnest.schema import TIME, USERS
from earnest.studies.questions import event_log

# An account stands out if it did this much of one action, and far more than the keenest people.
_BOT_SHARE, _BOT_ACTIONS, _BOT_LEAD, _KEENEST = 0.05, 100, 10, 20


def inspect(community: Community, **options: Any) -> Inspection:
    """Say what a community's data hold, which badges they can test, and what they lack."""
    chosen = BadgeOptions(**vars(RunOptions(**options)))
    log = event_log(community, chosen)
    results = BadgeResults(BadgeResult.of(assess(log, rule, chosen)) for rule in log.rules)
    actions, dominant = _activity(community)
    return Inspection(
        provenance=community.provenance,
        since=community.since,
        tables=_tables(community),
        actions=actions,
        results=results,
        dominant=dominant,
        lacks=_lacks(community, results),
    )


def _tables(community: Community) -> pl.DataFrame:
    rows = []
    for name, size in community.sizes().items():
        table = community.tables[name]
        if size and name != "profiles":
            timed = "time" in table.collect_schema()
            span = table.select(first=pl.min("time"), last=pl.max("time")) if timed else None
            rows.append((name, size, *((None, None) if span is None else span.collect().row(0))))
    schema = {"table": pl.String(), "count": pl.Int64(), "first": TIME, "last": TIME}
    return pl.DataFrame(rows, schema, orient="row")


def _activity(community: Community) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each action's totals, and the accounts that dominate one."""
    count = pl.col("count")
    each = (
        community.actions.group_by("action", "user")
        .agg(count.cast(pl.Int64).sum(), first=pl.min("time"), last=pl.max("time"))
        .collect()
    )
    totals = each.group_by("action").agg(
        count.sum(), users=pl.len(), first=pl.min("first"), last=pl.max("last")
    )
    keen = count.top_k(_KEENEST).median().over("action")
    dominant = (
        each.with_columns(share=count / count.sum().over("action"))
        .filter(pl.col("share") >= _BOT_SHARE, count >= _BOT_ACTIONS, count >= _BOT_LEAD * keen)
        .select("user", "action", "count", "share")
    )
    return (
        totals.sort("count", "action", descending=[True, False]),
        dominant.sort("share", "action", "user", descending=[True, False, False]),
    )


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
