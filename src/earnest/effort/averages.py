"""Mean effort by user, period, tag, tenure and topic, with 95% intervals.

Posts by one person resemble each other, so an interval treats authors, not posts, as its
independent units. Within one author, it treats their posts so.
"""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from earnest.effort.settings import LABELS

# The first month since an author's first post that each band holds.
TENURE_BANDS = {
    "under 3 months": 0,
    "3 to 6 months": 3,
    "6 to 12 months": 6,
    "1 to 2 years": 12,
    "2 to 4 years": 24,
    "4 years or more": 48,
}


def average(posts: pl.DataFrame, by: str) -> pl.DataFrame:
    """`posts`, `scored`, `words`, `effort`, `effort_low` and `effort_high`, for each `by`."""
    counts = posts.group_by(by).agg(
        posts=pl.len().cast(pl.Int64),
        scored=pl.col("effort").count().cast(pl.Int64),
        words=pl.col("words").sum(),
    )
    scored = posts.drop_nulls("effort").with_columns(weight=1.0, total="effort")
    means = jackknife_mean(scored, by, unit="post" if by == "user" else "user")
    return counts.drop_nulls(by).join(means, on=by, how="left").sort(by)


def by_tenure(posts: pl.DataFrame) -> pl.DataFrame:
    """`average` by the time since the author's first post, in bands."""
    starts = np.array(list(TENURE_BANDS.values()))
    known = posts.drop_nulls("tenure_days")
    band = np.searchsorted(starts * 365.25 / 12, known["tenure_days"].to_numpy(), side="right") - 1
    table = average(known.with_columns(from_month=starts[band]), "from_month")
    names = {start: name for name, start in TENURE_BANDS.items()}
    label = pl.col("from_month").replace_strict(names, return_dtype=pl.String).alias("tenure")
    return table.select(label, pl.all())


def jackknife_mean(
    rows: pl.DataFrame,
    by: str,
    unit: str,
    name: str = "effort",
    bounds: tuple[float, float] = (1, LABELS),
) -> pl.DataFrame:
    """Σ `total` / Σ `weight` for each `by`, with a jackknife interval that drops one `unit`."""
    # NumPy adds in a fixed order, which keeps the last digit the same on any number of threads.
    rows = rows.filter(pl.col("weight") > 0).drop_nulls(by).sort(by, unit, maintain_order=True)
    in_unit = rows.select(pl.struct(by, unit).rle_id()).to_series().to_numpy()
    units = rows.filter(pl.struct(by, unit).is_first_distinct())[by]
    key = units.rle_id().to_numpy()
    total, weight = (np.bincount(in_unit, rows[part].to_numpy()) for part in ("total", "weight"))
    totals, weights, count = np.bincount(key, total), np.bincount(key, weight), np.bincount(key)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = totals / weights
        shift = (totals[key] - total) / (weights[key] - weight) - mean[key]
        error = np.sqrt(np.bincount(key, shift**2) * (count - 1) / count)
        margin = stdtrit(count - 1, 0.975) * error
    return pl.DataFrame(
        {
            by: units.unique(maintain_order=True),
            name: mean,
            f"{name}_low": np.maximum(mean - margin, bounds[0]),
            f"{name}_high": np.minimum(mean + margin, bounds[1]),
        }
    ).with_columns(pl.col(f"{name}_low", f"{name}_high").fill_nan(None))
