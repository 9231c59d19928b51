"""A run on a made-up forum, which leaves the badges' compiled code in the cache."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.community import Community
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
