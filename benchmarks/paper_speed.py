"""The badge paper's tests and fits, against the plain per-user NumPy versions in the tests.

Both get the same users, virtual badges, starting point and tolerance, and must agree.
"""

import timeit
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from earnest.arrays import Floats
from earnest.badges.paper.em import climb
from earnest.badges.paper.gaussian import GaussianMixture, dirichlet_priors
from earnest.badges.paper.poisson import PoissonMixture
from earnest.badges.paper.priors import Logistic
from earnest.badges.paper.ratio_test import bootstrap_p_values, chi2_p_values
from earnest.badges.paper.scaling import Scaler
from earnest.studies.badge_paper.synthetic import trial
from tests.badges.paper import reference

Routine = Callable[[], Floats]


def contests(holders: int) -> Iterator[tuple[str, Routine, Routine]]:
    """Each task, with its fast and its plain routine."""
    sample = trial(users=2 * holders).sample
    windows, options = sample.windows, sample.options
    users = reference.users_of(sample.times, windows)
    yield (
        "chi-square test",
        lambda: chi2_p_values(windows),
        lambda: np.array([reference.chi2_p_value(user) for user in users]),
    )

    draws, margin = options.draws, options.margin
    phases = np.random.default_rng(0).random(len(users))
    fractions = (np.arange(draws) + phases[:, None]) / draws
    yield (
        "virtual badges",
        lambda: bootstrap_p_values(sample.times, windows, phases, draws=draws, margin=margin),
        lambda: np.array(
            [
                reference.bootstrap_p_value(*each, margin)
                for each in zip(users, fractions, strict=True)
            ]
        ),
    )

    features = Scaler.standardising(sample.features)(sample.features)
    groups = sample.rejected("bootstrap").astype(int)
    influenced = np.where(groups, 1 - options.fpr, options.fnr)
    start = np.array([1 - influenced, influenced])
    poisson = PoissonMixture.of(windows.counts, windows.lengths, features, Logistic.flat(features))
    yield (
        "Poisson clustering",
        lambda: climb(poisson, start).responsibilities[1],
        lambda: reference.poisson_fit(users, features, influenced)[0],
    )

    beliefs = dirichlet_priors(groups, np.arange(2), fpr=options.fpr, fnr=options.fnr, sigma=1)
    gaussian = GaussianMixture(np.ascontiguousarray(features.T), groups, beliefs, 4.0)
    yield (
        "Gaussian mixture",
        lambda: climb(gaussian, start).responsibilities[1],
        lambda: reference.gaussian_fit(features, groups, beliefs, 4.0, start.T)[0][:, 1],
    )


def measure(holders: int = 500, repeats: int = 5) -> pl.DataFrame:
    """The best of `repeats` wall times in milliseconds, on one thread and a warm cache."""
    rows = []
    with threadpool_limits(1):
        for task, *routines in contests(holders):
            fast, plain = (routine() for routine in routines)
            times = [1000 * min(timeit.repeat(each, number=1, repeat=repeats)) for each in routines]
            rows.append((task, *times, np.abs(fast - plain).max()))
    columns = ["task", "earnest_ms", "plain_ms", "largest_difference"]
    table = pl.DataFrame(rows, schema=columns, orient="row")
    total = table.select(
        pl.lit("all four").alias("task"), pl.col("^.*_ms$").sum(), pl.max("largest_difference")
    )
    return pl.concat([table, total]).with_columns(speedup=pl.col("plain_ms") / pl.col("earnest_ms"))
