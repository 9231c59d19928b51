"""The paper's analyses of a result: what sets the classes apart, and whether methods agree."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats
from earnest.badges.inference.distributions import fisher_p_value

RANKING = pl.Schema(
    {
        "feature": pl.String(),
        "divergence": pl.Float64(),
        "mean_influenced": pl.Float64(),
        "mean_others": pl.Float64(),
    }
)
AGREEMENT = pl.Schema(
    {
        "method": pl.String(),
        "other": pl.String(),
        "holders": pl.Int64(),
        "agreement": pl.Float64(),
        "by_chance": pl.Float64(),
        "p_value": pl.Float64(),
    }
)


def rank_features(names: Sequence[str], features: Floats, influenced: Floats) -> pl.DataFrame:
    """Features by the Kullback-Leibler divergence of the influenced from the others, in nats.

    Each class is taken as normal, with holders weighted by `influenced`, their probability. There
    is no ranking where a class has less than one holder.
    """
    weights = np.array([1 - influenced, influenced])
    sizes = weights.sum(axis=1, keepdims=True)
    if sizes.min() < 1:
        return RANKING.to_frame()
    means = weights @ features / sizes
    scatter = np.array(
        [each @ (features - mean) ** 2 for each, mean in zip(weights, means, strict=True)]
    )
    # One more holder with the overall variance keeps a class of equal values finite.
    overall = np.where(np.ptp(features, axis=0) > 0, features.var(axis=0), np.inf)
    others, own = (scatter / overall + 1) / (sizes + 1)
    distance = (means[1] - means[0]) ** 2 / overall
    divergence = (np.log(others / own) + (own + distance) / others - 1) / 2
    columns = [list(names), np.where(np.isinf(overall), 0, divergence), means[1], means[0]]
    return pl.DataFrame(columns, schema=RANKING, orient="col").sort(
        "divergence", descending=True, maintain_order=True
    )


def agreement_between(calls: dict[str, Bools]) -> pl.DataFrame:
    """How often each two methods make the same call about the same holders.

    `by_chance` is the agreement of unrelated methods that call as many holders influenced, and
    the p-value is Fisher's exact test against it.
    """
    rows = []
    for (method, first), (other, second) in combinations(calls.items(), 2):
        holders, both = len(first), (first & second).sum()
        by_chance = first.mean() * second.mean() + (~first).mean() * (~second).mean()
        p_value = fisher_p_value(both, holders, first.sum(), second.sum())
        rows.append((method, other, holders, (first == second).mean(), by_chance, p_value))
    return pl.DataFrame(rows, schema=AGREEMENT, orient="row")
