import numpy as np
import polars as pl
import pytest

from earnest import InputError
from earnest.simulate import simulate_paper


def holders(simulation):
    """Each holder's truth, days and actions on either side of the award."""
    community = simulation.community
    awards = community.awards.select("user", award="time")
    counts = (
        community.actions.join(awards, on="user")
        .group_by("user")
        .agg(before=(pl.col("time") <= pl.col("award")).sum(), total=pl.len())
    )
    return (
        awards.join(community.users, on="user")
        .join(counts, on="user")
        .join(simulation.truth.lazy(), on="user")
        .with_columns(
            days_before=(pl.col("award") - pl.col("start")).dt.total_days(fractional=True),
            days_after=(pl.col("end") - pl.col("award")).dt.total_days(fractional=True),
            after=pl.col("total") - pl.col("before"),
        )
        .collect()
    )


def test_rates_and_windows_are_the_papers():
    table = holders(simulate_paper(users=6000, delta_rate=2.0, share=0.3))
    moved, unmoved = table.filter("moved"), table.filter(~pl.col("moved"))
    assert table.height == 3000
    assert table["moved"].mean() == pytest.approx(0.3, abs=0.03)
    assert table["before"].mean() == pytest.approx(100, abs=1)
    assert (table["days_after"] / table["days_before"]).mean() == pytest.approx(0.5, abs=0.02)
    for group, before, after in ((unmoved, 10, 10), (moved, 12, 8)):
        assert (100 / group["days_before"]).mean() == pytest.approx(before, abs=0.5)
        assert (100 / group["days_before"]).var() == pytest.approx(25, rel=0.2)
        assert (group["after"] / group["days_after"]).mean() == pytest.approx(after, abs=0.6)


def test_features_lie_delta_deviations_apart_along_the_longest_axis():
    simulation = simulate_paper(users=4000, delta_features=2.0)
    features = simulation.community.users.select("x1", "x2").collect().to_numpy()
    moved = simulation.truth["moved"].to_numpy()
    variances, axes = np.linalg.eigh(np.cov(features[~moved].T))
    shift = (features[moved].mean(axis=0) - features[~moved].mean(axis=0)) @ axes
    assert np.abs(shift / np.sqrt(variances)) == pytest.approx([0, 2], abs=0.15)


@pytest.mark.parametrize("trend", [0.2, -0.05])
def test_a_trend_multiplies_the_rate(trend):
    table = holders(simulate_paper(share=0.0, trend=trend))
    days = np.linspace(0, table["days_before"].to_numpy(), 1000)
    expected = 100 * np.maximum(1 + trend * days, 0).mean()
    assert table["before"].mean() == pytest.approx(expected, rel=0.02)


def test_a_seed_gives_one_community():
    first, again, other = (
        simulate_paper(users=20, seed=seed).community.actions.collect() for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"users": 1}, "users must be at least 2"),
        ({"delta_rate": 10}, "at least 0 and under 10"),
        ({"share": 50}, "share must be at least 0 and at most 1"),
        ({"delta_features": float("nan")}, "delta_features must be a finite number"),
        ({"trend": 1e9}, "Lower users or trend"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        simulate_paper(**settings)
