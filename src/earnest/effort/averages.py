"""Mean effort by user, period, tag, tenure and topic, with 95% intervals.

Posts by one person resemble each other, so an interval treats authors, not posts, as its
independent units. Within one author, it treats their posts so. No author may be in two parts.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.special import stdtrit

from earnest.effort.settings import LABELS
from earnest.parts import Parts, sums

# The first month since an author's first post that each band holds.
TENURE_BANDS = {
    "under 3 months": 0,
    "3 to 6 months": 3,
    "6 to 12 months": 6,
    "1 to 2 years": 12,
    "2 to 4 years": 24,
    "4 years or more": 48,
}


def average(posts: Parts, by: str) -> pl.DataFrame:
    """`posts`, `scored`, `words`, `effort`, `effort_low` and `effort_high`, for each `by`."""
    posts = posts.filter(pl.col(by).is_not_null())
    effort = pl.col("effort")
    counts = sums(posts.select(by, posts=1, scored=effort.is_not_null(), words="words"), by)
    unit = pl.int_range(pl.len()) if by == "user" else pl.col("user")
    scored = posts.filter(effort.is_not_null()).select(by, unit=unit, weight=1.0, total=effort)
    return counts.join(jackknife_mean(scored, by), on=by, how="left", maintain_order="left")


def by_user(posts: Parts) -> pl.DataFrame:
    """`average` by author, who is in one part only."""
    return pl.concat(average(posts.only([n]), "user") for n in range(len(posts))).sort("user")


def by_tenure(posts: Parts) -> pl.DataFrame:
    """`average` by the time since the author's first post, in bands."""
    starts = pl.Series(TENURE_BANDS.values())
    band = pl.lit(starts * 365.25 / 12).search_sorted(pl.col("tenure_days"), side="right") - 1
    known = posts.filter(pl.col("tenure_days").is_not_null())
    banded = known.select("user", "words", "effort", from_month=pl.lit(starts).gather(band))
    names = {start: name for name, start in TENURE_BANDS.items()}
    label = pl.col("from_month").replace_strict(names, return_dtype=pl.String).alias("tenure")
    return average(banded, "from_month").select(label, pl.all())


def jackknife_mean(
    parts: Iterable[pl.DataFrame],
    by: str,
    name: str = "effort",
    bounds: tuple[float, float] = (1, LABELS),
) -> pl.DataFrame:
    """Σ `total` / Σ `weight` for each `by`, with a jackknife interval that drops one `unit`."""
    total, weight = pl.col("total"), pl.col("weight")
    units = Parts.of(sums([part.filter(weight > 0)], by, "unit").drop("unit") for part in parts)
    whole = sums(units.with_columns(count=1), by)
    others = (pl.col("total_right") - total) / (pl.col("weight_right") - weight)
    shifts = units.each(lambda own: own.join(whole.lazy(), on=by, maintain_order="left")).select(
        by, square=(others - pl.col("total_right") / pl.col("weight_right")) ** 2
    )
    mean, count = (whole["total"] / whole["weight"]).to_numpy(), whole["count"].to_numpy()
    with np.errstate(invalid="ignore"):
        error = np.sqrt(sums(shifts, by)["square"].to_numpy() * (count - 1) / count)
        margin = stdtrit(count - 1, 0.975) * error
    return pl.DataFrame(
        {
            by: whole[by],
            name: mean,
            f"{name}_low": np.maximum(mean - margin, bounds[0]),
            f"{name}_high": np.minimum(mean + margin, bounds[1]),
        }
    ).with_columns(pl.col(f"{name}_low", f"{name}_high").fill_nan(None))
