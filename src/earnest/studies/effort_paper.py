"""The effort paper's Table 1 on any community, and the two claims that it makes around it."""

from typing import Any

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.community.model import require_community
from earnest.effort.corpus import Corpus, read_corpus
from earnest.effort.hypotheses import LEVEL, assess, shuffled
from earnest.effort.jet.convergence import check
from earnest.effort.jet.fit import fit
from earnest.effort.settings import Settings
from earnest.effort.transplant import transplant
from earnest.execution import Executor, executor
from earnest.options.base import documents
from earnest.options.effort import EffortOptions, SamplerOptions
from earnest.options.studies import EffortPaperOptions
from earnest.parts import Parts
from earnest.report.effort.result import with_claims
from earnest.report.papers.effort import MODEL_FIGURES, EffortReproduction

_PERMUTATIONS = 199


@documents(EffortPaperOptions)
def reproduce_effort(community: Community, **options: Any) -> EffortReproduction:
    """Test HT1 to HT3 with JET and αJET, under the paper's preset and the default one."""
    require_community(community)
    chosen = EffortPaperOptions(**options)
    runs = [
        Settings.of(EffortOptions(model=model, preset=preset, **chosen.of(SamplerOptions)))
        for preset in dict.fromkeys(chosen.presets)
        for model in ("jet", "ajet")
    ]
    with executor(chosen.workers, chosen.cluster) as pool:
        corpus = read_corpus(community, runs[0], pool)
        found = [_study(corpus, settings, chosen.shuffles, pool) for settings in runs]
    return EffortReproduction(*(pl.concat(tables) for tables in zip(*found, strict=True)))


def stability(corpus: Corpus, effort: Parts, seed: int) -> tuple[float | None, float | None]:
    """How much more alike an author's posts are within a period than across periods.

    Returns 1 − (variance within author and period) / (variance within author), and its p-value
    from dealing each author's scores out again among their own posts.
    """
    scored = (
        corpus.parts.select("user", "period", "reported").beside(effort).whole().filter("reported")
    )
    scored = scored.drop_nulls(["user", "effort"])
    values = scored["effort"].to_numpy()
    author = scored["user"].rle_id().to_numpy()
    period = scored.select(pl.struct("user", "period").rle_id()).to_series().to_numpy()
    if not len(values) > len(set(period)) > len(set(author)):
        return None, None

    def variance(within: Any, of: Any) -> float:
        counts = np.bincount(within)
        residuals = of - (np.bincount(within, of) / counts)[within]
        return float((residuals**2).sum() / (len(of) - len(counts)))

    if not (overall := variance(author, values)):
        return None, None
    rng, observed = np.random.default_rng(seed), variance(period, values)
    dealt = (values[np.lexsort((rng.random(len(values)), author))] for _ in range(_PERMUTATIONS))
    as_low = sum(variance(period, each) <= observed for each in dealt)
    return 1 - observed / overall, (1 + as_low) / (1 + _PERMUTATIONS)


def _study(
    corpus: Corpus, settings: Settings, shuffles: int, pool: Executor
) -> tuple[pl.DataFrame, pl.DataFrame]:
    controls = list(shuffled(corpus, settings, shuffles, pool))
    scores = fit(corpus, settings, pool).scores
    tests = with_claims(assess(corpus, scores, controls))
    swapped = transplant(corpus, settings.seed)
    convergence = check(scores)
    steady = [stability(*control, settings.seed)[0] for control in controls]
    figures = (
        convergence and convergence.agreement,
        swapped.auc(fit(swapped.corpus, settings, pool).scores.whole()["effort"]),
        *stability(corpus, scores, settings.seed),
        pl.Series(steady, dtype=pl.Float64).mean(),
    )
    names = [pl.lit(settings.preset).alias("preset"), pl.lit(settings.model).alias("model")]
    model = tests.select(
        *names,
        as_expected=((pl.col("p_two_sided") < LEVEL) & (pl.col("t") < 0)).sum(),
        supported=(pl.col("verdict") == "supported").sum(),
        **{name: pl.lit(x, pl.Float64) for name, x in zip(MODEL_FIGURES, figures, strict=True)},
    )
    return tests.select(*names, pl.all()), model
