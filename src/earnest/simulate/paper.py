"""The synthetic users of Kusmierczyk and Nørvåg, section 6."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.community import Community
from earnest.errors import InputError
from earnest.provenance import Provenance
from earnest.schema import TIME
from earnest.simulate.conditions import PAPER_RATE, PaperConditions
from earnest.simulate.simulation import Simulation

BADGE = "Centurion"
THRESHOLD = 100
RATE_VARIANCE = 25.0
FIRST_DAY = datetime(2020, 1, 1, tzinfo=UTC)
_MOST_ACTIONS = 500_000_000


def simulate_paper(**conditions: Any) -> Simulation:
    """Draw the paper's community: half holders with Poisson traces, half prospects with none.

    The `conditions` are those of `PaperConditions`. As in the paper, the award comes when 100
    actions are expected, not at the 100th action.
    """
    chosen = PaperConditions(**conditions)
    users, trend, random = chosen.users, chosen.trend, np.random.default_rng(chosen.seed)
    holders = users // 2
    moved = random.random(users) < chosen.share
    features = _features(moved, chosen.delta_features, random)
    rate_before, rate_after = _rates(moved[:holders], chosen.delta_rate, random)
    if chosen.direction == "authors":
        rate_before, rate_after = rate_after, rate_before
    award = THRESHOLD / rate_before
    end = award * (1 + random.random(holders))
    before = _poisson_times(rate_before, np.zeros(holders), award, trend, random)
    after = _poisson_times(rate_after, award, end, trend, random)
    actors, days = (np.concatenate(sides) for sides in zip(before, after, strict=True))

    ids = "u" + pl.int_range(1, users + 1, eager=True).cast(pl.String).str.zfill(len(str(users)))
    unobserved = np.full(users - holders, np.nan)
    tables = {
        "actions": pl.DataFrame({"user": ids.gather(actors), "time": _dates(days)}).sort(
            "user", "time"
        ),
        "awards": pl.DataFrame({"user": ids[:holders], "badge": BADGE, "time": _dates(award)}),
        "badges": pl.DataFrame({"badge": BADGE, "action": "action", "threshold": THRESHOLD}),
        "users": pl.DataFrame(
            {
                "user": ids,
                "start": _dates(np.concatenate([np.zeros(holders), unobserved])),
                "end": _dates(np.concatenate([end, unobserved])),
                "x1": features[:, 0],
                "x2": features[:, 1],
            }
        ),
    }
    provenance = Provenance(source="the badge paper's simulation", whole_history=True)
    return Simulation(
        community=Community.from_clean(tables, provenance),
        truth=pl.DataFrame({"user": ids, "badge": BADGE, "moved": moved}),
    )


def _features(moved: Bools, shift: float, random: np.random.Generator) -> Floats:
    """Two normal features, shifted for the moved along the axis of greatest spread."""
    root = random.multivariate_normal([0, 0], [[2, 1], [1, 2]], size=10, method="cholesky")
    covariance = root.T @ root  # a draw from the paper's Wishart law
    variances, axes = np.linalg.eigh(covariance)
    deviation = np.sqrt(variances[-1]) * np.sign(axes[0, -1]) * axes[:, -1]
    noise = random.multivariate_normal([0, 0], covariance, size=len(moved), method="cholesky")
    return noise + np.outer(moved, shift * deviation)


def _rates(moved: Bools, delta: float, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Each holder's rate on the side of the award where the moved are faster, and on the other."""
    mean = PAPER_RATE - delta * moved
    after = random.gamma(mean**2 / RATE_VARIANCE, RATE_VARIANCE / mean)
    return after + 2 * delta * moved, after


def _poisson_times(
    rate: Floats, opens: Floats, closes: Floats, trend: float, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Users and days of actions at intensity `rate` × (1 + `trend` × t), which stops at zero."""
    last = -1 / trend if trend < 0 else np.inf
    # On this clock the process is steady, so its actions are uniform.
    low, high = (t + trend * t**2 / 2 for t in np.minimum([opens, closes], last))
    expected = rate * (high - low)
    if expected.sum() > _MOST_ACTIONS:
        raise InputError(
            f"These settings would give {expected.sum():.2g} actions. Lower users or trend."
        )
    actors = np.repeat(np.arange(len(rate)), random.poisson(expected))
    clock = random.uniform(low[actors], high[actors])
    return actors, 2 * clock / (1 + np.sqrt(np.maximum(1 + 2 * trend * clock, 0)))


def _dates(days: Floats) -> pl.Series:
    ticks = np.round((FIRST_DAY.timestamp() + days * 86_400) * 1e6)
    return pl.Series(ticks, nan_to_null=True).cast(pl.Int64).cast(TIME)
