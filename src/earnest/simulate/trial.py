"""An experiment with a known effect, run on any community's traces."""

from typing import Any

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.options.base import documents, option
from earnest.options.running import Seeded
from earnest.schema import conform
from earnest.simulate.simulation import Simulation


class TrialOptions(Seeded):
    badge: str = option("Welcome", "The badge's name.")
    share: float = option(
        0.0, "Share of members who would leave that day without it.", least=0, most=1
    )
    lift: float = option(0.0, "The rise in the later actions of the others.", least=0)


@documents(TrialOptions)
def simulate_trial(community: Community, arms: pl.DataFrame, **options: Any) -> Simulation:
    """What a platform would export after giving a badge for a member's next action.

    `arms` has each `user`, their `arm`, and when they `entered`. The traces stand for life with
    the badge, and the holdout loses what it brings from a day after that action. As in a
    platform's export, the arms are not in the result.
    """
    chosen = TrialOptions(**options)
    random, time = np.random.default_rng(chosen.seed), pl.col("time")
    actions = community.actions.collect().sort("user", "time", "action")
    earned = actions.join(arms, on="user").filter(time >= pl.col("entered"))
    members = arms.select("user", "arm").sort("user")
    members = members.with_columns(moved=random.random(len(members)) < chosen.share).join(
        earned.group_by("user").agg(earned=time.min()), on="user", how="left"
    )
    denied = (pl.col("arm") == "holdout") & (time > pl.col("earned") + pl.duration(days=1))
    thinned = random.binomial(actions["count"].to_numpy(), 1 / (1 + chosen.lift))
    left = pl.when("moved").then(0).otherwise(pl.Series(thinned))
    actions = actions.join(members, on="user", how="left", maintain_order="left").with_columns(
        count=pl.when(denied).then(left).otherwise("count")
    )
    holders = members.filter(pl.col("arm") != "holdout").drop_nulls("earned")
    added = {
        "awards": holders.select("user", badge=pl.lit(chosen.badge), time="earned"),
        "badges": pl.DataFrame({"badge": [chosen.badge], "kind": "manual"}),
    }
    tables = community.tables
    tables["actions"] = actions.filter(pl.col("count") > 0).lazy()
    for name, rows in added.items():
        others = tables[name].filter(pl.col("badge") != chosen.badge)
        tables[name] = pl.concat([others, conform(name, rows.lazy())])
    return Simulation(
        community=Community.from_clean(tables, community.provenance),
        truth=members.select("user", pl.lit(chosen.badge).alias("badge"), "moved"),
    )
