"""A small forum with one badge that works and one that does nothing."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.provenance import Provenance
from earnest.simulate.community import simulate_community
from earnest.simulate.conditions import DemoOptions
from earnest.simulate.world import PlantedSimulation

WORKING, IDLE = "Conversationalist", "Storyteller"
_COMMENTS, _POSTS = 30, 10
_LETTERS_A_MINUTE = 30


def demo_community(seed: int = 0, **options: Any) -> PlantedSimulation:
    """Three years of a hobby forum, with the text of its posts and comments, and posts' minutes.

    Conversationalist, for 30 comments, has two members in five commenting five times as fast over
    their last ten, which makes them nearly half of its holders. Storyteller, for 10 posts, moves
    nobody. With `cheaper`, the hurried comments are also shorter, score lower and repeat.
    """
    simulation = simulate_community(
        **vars(DemoOptions(seed=seed, **options)),
        users=900,
        days=1095,
        badge=WORKING,
        action="comment",
        threshold=_COMMENTS,
        rate=0.1,
        share=0.4,
        shape="sprint",
        pace=5.0,
        features=1.5,
        other_action="post",
        other_rate=0.1,
        text=True,
    )
    tables = {name: table.collect() for name, table in simulation.community.tables.items()}
    posts = tables["posts"].sort("time")
    typing = posts["text"].str.len_chars().to_numpy() / _LETTERS_A_MINUTE
    minutes = (1 + typing) * np.random.default_rng([seed, 17]).lognormal(0, 0.5, len(posts))
    tables["posts"] = posts.with_columns(minutes=minutes.round(1))
    earning = posts.filter(pl.int_range(1, pl.len() + 1).over("user") == _POSTS)
    awards = earning.select("user", "time", badge=pl.lit(IDLE))
    tables["awards"] = pl.concat([tables["awards"], awards], how="diagonal")
    rules = {
        "badge": [WORKING, IDLE],
        "action": ["comment", "post"],
        "threshold": [_COMMENTS, _POSTS],
        "description": [f"Leave {_COMMENTS} comments", f"Write {_POSTS} posts"],
    }
    tables["badges"] = pl.DataFrame(rules)
    tables["users"] = tables["users"].select(
        "user",
        "joined",
        onboarding_score=(50 + 12 * pl.col("feature_1")).round().clip(0, 100),
        newsletter=pl.when(pl.col("feature_2") > 0.5).then(pl.lit("yes")).otherwise(pl.lit("no")),
    )
    idle = (
        tables["users"]
        .join(awards, on="user", how="left", maintain_order="left")
        .select(
            "user",
            badge=pl.lit(IDLE),
            moved=False,
            holder=pl.col("time").is_not_null(),
            earned="time",
        )
    )
    return replace(
        simulation,
        community=Community.from_clean(tables, Provenance(source="Demo forum", whole_history=True)),
        truth=pl.concat([simulation.truth, idle]),
    )
