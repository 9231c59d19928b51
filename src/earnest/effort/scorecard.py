"""How well each measure of effort tracks the times of a community's own timed posts."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import stdtrit

from earnest.effort.corpus import Corpus
from earnest.effort.hypotheses import median_split
from earnest.effort.jet.fit import rough_effort
from earnest.effort.settings import MODELS, Settings
from earnest.execution import Executor
from earnest.parts import Parts

SCHEMA = pl.Schema(
    {"measure": pl.String(), "posts": pl.Int64()}
    | dict.fromkeys(
        ("correlation", "low", "high", "length_correlation", "covered", "ht2_effect_size", "ht2_p"),
        pl.Float64(),
    )
)

_FEWEST_POSTS, _FEWEST_AUTHORS = 30, 3
# The models that were not asked for only need to rank posts.
_MOST_WORDS, _MOST_SWEEPS = 2_000_000, 16


def scorecard(corpus: Corpus, settings: Settings, effort: Parts, pool: Executor) -> pl.DataFrame:
    """A row for each measure that enough timed posts have, among those of the first volume.

    `effort` is that of `settings`.
    """
    part = next(iter(corpus.parts))
    timed = part.filter("reported", is_comment=False).drop_nulls(["minutes_measured", "length"])
    timed = timed.select(
        "id", "user", "length", "low", "high", "predicted", time="minutes_measured"
    )
    if len(timed) < _FEWEST_POSTS:
        return pl.DataFrame(schema=SCHEMA)
    covered = timed["time"].is_between(timed["low"], timed["high"]).mean()
    # Minutes know each author's pace, so for them HT2 would be circular.
    own = {"covered": covered, "ht2_effect_size": None, "ht2_p": None}
    rows = [
        _judged("minutes", timed.with_columns(value="predicted"), **own),
        _judged("length", timed.with_columns(value="length")),
    ]
    early = _earliest(part)
    sweeps = _MOST_SWEEPS if settings.until_stable else min(settings.sweeps, _MOST_SWEEPS)
    for model in MODELS:
        texts, scores = part, effort
        if model != settings.model:
            quick = replace(settings, model=model, sweeps=sweeps)
            texts = early
            scores = rough_effort(replace(corpus, parts=Parts([early.lazy()])), quick, pool)
        value = next(iter(scores))["effort"]
        scored = texts.with_columns(value=value).filter(is_comment=False).select("id", "value")
        rows.append(_judged(model, timed.join(scored, on="id", maintain_order="left")))
    return pl.DataFrame([row for row in rows if row], SCHEMA).fill_nan(None)


def _earliest(texts: pl.DataFrame) -> pl.DataFrame:
    """The first texts, since a score needs all that came before it."""
    order = np.argsort(texts["time"].to_numpy(), kind="stable")
    lengths = texts["words"].list.len().cast(pl.Int64).to_numpy()[order]
    return texts[np.sort(order[np.cumsum(lengths) - lengths < _MOST_WORDS])]


def _judged(measure: str, posts: pl.DataFrame, **more: object) -> dict[str, object]:
    """Spearman's correlation of `value` with `time`, with authors as the units of its error."""
    posts = posts.drop_nulls("value")
    authors = posts["user"].n_unique()
    varies = posts["value"].n_unique() > 1 and posts["time"].n_unique() > 1
    if len(posts) < _FEWEST_POSTS or authors < _FEWEST_AUTHORS or not varies:
        return {}
    ranks = (posts[name].rank().to_numpy() for name in ("value", "time"))
    x, y = ((each - each.mean()) / each.std() for each in ranks)
    correlation = float(np.mean(x * y))
    influence = (x * y - correlation * (x**2 + y**2) / 2) / len(posts)
    by_author = np.bincount(posts["user"].rank("dense").fill_null(0).to_numpy(), influence)
    margin = stdtrit(authors - 1, 0.975) * np.sqrt(by_author @ by_author * authors / (authors - 1))
    users = posts.drop_nulls("user").group_by("user")
    test = median_split(
        users.agg(speed=-pl.col("time").median(), effort=pl.col("value").mean().round(10)).sort(
            "user"
        ),
        "speed",
    )
    return {
        "measure": measure,
        "posts": len(posts),
        "correlation": correlation,
        "low": max(correlation - margin, -1),
        "high": min(correlation + margin, 1),
        "length_correlation": posts.select(pl.corr("length", "time", method="spearman")).item(),
        "ht2_effect_size": test.get("effect_size"),
        "ht2_p": test.get("p_two_sided"),
        **more,
    }
