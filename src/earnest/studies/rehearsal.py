"""Runs on made-up data, which leave compiled code in the cache for another process."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.community import Community
from earnest.effort.jet import shards
from earnest.effort.jet.gibbs import Shard
from earnest.effort.jet.sampler import model_of
from earnest.effort.jet.streams import keys_for
from earnest.effort.settings import LABELS, Settings
from earnest.options.effort import EffortOptions
from earnest.provenance import Provenance
from earnest.report.community import CommunityResult
from earnest.studies.run import analyse

_MEMBERS, _DAYS, _GOAL = 150, 700, 10
_OPENING = datetime(2020, 1, 1, tzinfo=UTC)
_RULES = [
    {"badge": "Count", "kind": "count", "action": "post", "threshold": _GOAL},
    {"badge": "Score", "kind": "score", "action": "post", "threshold": 3},
    {"badge": "Conferred", "kind": "conferred", "action": None, "threshold": None},
    {
        "badge": "Launched",
        "kind": "count",
        "action": "post",
        "threshold": 2 * _GOAL,
        "introduced": _OPENING + timedelta(_DAYS / 2),
    },
]


def rehearse() -> CommunityResult:
    """Each badge has a thread, so that one can compile while another waits for the real run."""
    return analyse(_forum(), workers=len(_RULES))


def rehearse_sweep(options: EffortOptions) -> None:
    """One word through the sampler, which a real run reaches late and is the slowest to compile."""
    settings = Settings.of(options)
    if not settings.sampled:
        return
    word, one, ends = np.zeros(1, np.int32), np.ones(1, np.uint8), np.arange(2)
    shard = Shard(word, one, one, word, ends, ends, np.ones((1, LABELS + 1), np.int32), 0)
    phi = np.ones((1, 1, settings.topics), np.float32)
    order = shards.Order(model_of(settings), keys_for(0, 0, 1), phi, half=0)
    shards.advance(shard, shards.begin(shard, None, order)[0], order)


def _forum() -> Community:
    """The simulator would first have to be compiled itself."""
    random = np.random.default_rng(0)
    joined = random.uniform(0, 0.8 * _DAYS, _MEMBERS)
    author = np.repeat(np.arange(_MEMBERS), random.integers(2, 4 * _GOAL, _MEMBERS))
    written = random.uniform(joined[author], _DAYS)
    voted = np.repeat(np.arange(len(author)), random.integers(0, 8, len(author)))

    users = pl.DataFrame({"user": np.arange(_MEMBERS), "joined": _times(joined)})
    posts = pl.DataFrame({"user": author, "time": _times(written)}).with_row_index("post")
    awards = {
        "Count": posts.filter(pl.col("time").rank().over("user") == _GOAL),
        "Conferred": users[::2].with_columns(time=pl.col("joined") + timedelta(100)),
    }
    tables = {
        "users": users,
        "posts": posts,
        "votes": pl.DataFrame(
            {"post": voted, "time": _times(random.uniform(written[voted], _DAYS))}
        ),
        "actions": posts.with_columns(action=pl.lit("post")),
        "badges": pl.DataFrame(_RULES),
        "awards": pl.concat(
            rows.select("user", "time", badge=pl.lit(badge)) for badge, rows in awards.items()
        ),
    }
    return Community.from_clean(tables, Provenance(source="Rehearsal", whole_history=True))


def _times(days: Floats) -> pl.Series:
    return pl.Series((days * 86_400e6).astype(np.int64)).cast(pl.Duration("us")) + _OPENING
