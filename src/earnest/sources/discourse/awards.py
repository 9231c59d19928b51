"""A forum's awards: its badges, and its trust levels under the names of their badges."""

from collections.abc import Iterator, Mapping

import polars as pl

from earnest.cleaning.names import folded
from earnest.sources.discourse.badges import BY_ID
from earnest.sources.discourse.shelf import Shelf

_LEVELS = range(1, 5)


def awards_of(shelf: Shelf, spelling: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    """A trust level is dated when it was first reached, even by a member who has lost it since."""
    badges = shelf.whole("badges")
    # Without its table, a badge's id is all that there is to go by.
    names = dict(badges.select("id", "name").rows()) if "badges" in shelf.columns else BY_ID
    unnamed = None if "badges" in shelf.columns else pl.format("badge {}", "badge_id")
    badge = pl.col("badge_id").replace_strict(names, default=unnamed, return_dtype=pl.String)
    titles = {level: spelling.get(folded(BY_ID[level]), BY_ID[level]) for level in _LEVELS}
    is_level = pl.col("badge").is_in(list(titles.values()))
    levels = [_promotions(shelf, level, title) for level, title in titles.items()]
    for batch in shelf.batches("user_badges"):
        rows = batch.select(user="user_id", badge=badge, time="granted_at").drop_nulls()
        yield rows.filter(~is_level, pl.col("user") > 0)
        levels.append(rows.filter(is_level))
    reached = pl.concat(levels).filter(pl.col("user") > 0)
    yield reached.group_by("user", "badge", maintain_order=True).agg(pl.min("time"))


def _promotions(shelf: Shelf, level: int, title: str) -> pl.DataFrame:
    was, now = (pl.col(f"{age}_value").cast(pl.Int32, strict=False) for age in ("previous", "new"))
    changes = shelf.whole("user_histories").filter(was < level, now >= level)
    return changes.select(user="target_user_id", badge=pl.lit(title), time="created_at")
