"""What predicts the minutes of a text: its form, its place in a thread, and its author's past."""

import polars as pl

from earnest.effort.labour.clock import SITTING
from earnest.effort.text.form import FORM

_SHORTEST_COPY = 8  # words; fewer can be typed again as fast as they are found and pasted
_STALE = 3 * 24 * 60  # minutes, after which a thread is just old
_TYPICAL_WORDS = 50


def features(texts: pl.DataFrame) -> pl.DataFrame:
    """The predictors of log minutes, for texts of one kind. None reads the previous action."""
    length = pl.col("length")
    logs = {name: pl.col(name).log1p() for name in FORM}
    logs["length"] -= pl.lit(_TYPICAL_WORDS).log1p()
    is_copy = pl.col("is_repeat") & (length >= _SHORTEST_COPY)
    return texts.select(
        intercept=pl.lit(1.0),
        # A text that is missing is taken to be like the others.
        **{name: log.fill_null(log.mean()) for name, log in logs.items()},
        copied=is_copy * length.log1p(),
        answer="is_answer",
        fresh_parent=-(pl.col("since_parent").clip(1, SITTING) / SITTING).log(),
        live_thread=-(pl.col("since_other").clip(1, _STALE) / _STALE).log(),
        position=pl.col("position").log1p(),
        experience=pl.col("nth").log(),
    ).select(pl.all().cast(pl.Float32).fill_null(0))
