"""The effort paper's Table 1 on any community, and the two claims that it makes around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.display import Summarised
from earnest.effort.hypotheses import LEVEL, assess, shuffled
from earnest.effort.jet.convergence import check
from earnest.effort.jet.fit import fit
from earnest.effort.settings import MODELS, Settings, choose
from earnest.effort.text.corpus import Corpus, read_corpus
from earnest.effort.transplant import transplant
from earnest.execution import Executor, executor
from earnest.folders import publish

KIND = "reproduction of the effort paper"
FILES = ("table-1.csv", "models.csv")

_PERMUTATIONS = 199
_MODEL_FIGURES = ("agreement", "transplant_auc", "stability", "stability_p", "control_stability")


@dataclass(frozen=True, repr=False)
class EffortReproduction(Summarised):
    """`tests` has a row per preset, model and hypothesis, and `models` one per preset and model."""

    tests: pl.DataFrame
    models: pl.DataFrame

    def summary(self) -> pl.DataFrame:
        """Table 1."""
        return self.tests

    def describe(self) -> str:
        """Table 1 and the comparison of the models, for a terminal."""
        lines = []
        for (preset,), models in self.models.group_by("preset", maintain_order=True):
            lines += [
                f"Preset {preset}",
                f"  {'':9}{'users':>6}{'p(differ)':>11}{'p(lower)':>10}{'p(higher)':>11}"
                f"{'d':>7}{'control':>9}  verdict",
                *map(_test_line, self.tests.filter(preset=preset).iter_rows(named=True)),
                *map(_model_line, models.iter_rows(named=True)),
                f"  {_comparison(*models.iter_rows(named=True))}",
                "",
            ]
        lines.append(
            "d is the effect size, and the paper expects it below 0. The control is d with the "
            "texts shuffled.\nStability is the share of an author's variance in effort that lies "
            "between periods: 0 if posts of one\nperiod are no more alike than any others."
        )
        return "\n".join(lines)

    def write(self, directory: str | PathLike[str]) -> None:
        """Save both tables as CSV."""
        with publish(Path(directory), kind=KIND) as staging:
            for table, name in zip((self.tests, self.models), FILES, strict=True):
                table.write_csv(staging / name)


def reproduce_effort(
    community: Community,
    *,
    presets: Sequence[str] = (),
    period: str = "month",
    language: str = "english",
    sweeps: int | None = None,
    chains: int | None = None,
    shuffles: int = 3,
    seed: int = 0,
    workers: int | None = None,
    cluster: Any = None,
) -> EffortReproduction:
    """Test HT1 to HT3 with JET and αJET, under the paper's preset and the default one."""
    shared: dict[str, Any] = {"period": period, "language": language, "seed": seed}
    runs = [
        choose(model=model, preset=preset, sweeps=sweeps, chains=chains, **shared)
        for preset in dict.fromkeys(presets or ("paper", "default"))
        for model in ("jet", "ajet")
    ]
    with executor(workers, cluster) as pool:
        corpus = read_corpus(community, runs[0], pool)
        found = [_study(corpus, settings, shuffles, pool) for settings in runs]
    return EffortReproduction(*(pl.concat(tables) for tables in zip(*found, strict=True)))


def stability(corpus: Corpus, effort: pl.Series, seed: int) -> tuple[float | None, float | None]:
    """How much more alike an author's posts are within a period than across periods.

    Returns 1 − (variance within author and period) / (variance within author), and its p-value
    from dealing each author's scores out again among their own posts.
    """
    scored = corpus.texts.with_columns(effort=effort).filter("reported")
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
    tests = assess(corpus, scores["effort"], controls)
    swapped = transplant(corpus, settings.seed)
    convergence = check(scores)
    steady = [stability(*control, settings.seed)[0] for control in controls]
    figures = (
        convergence and convergence.agreement,
        swapped.auc(fit(swapped.corpus, settings, pool).scores["effort"]),
        *stability(corpus, scores["effort"], settings.seed),
        pl.Series(steady, dtype=pl.Float64).mean(),
    )
    names = [pl.lit(settings.preset).alias("preset"), pl.lit(settings.model).alias("model")]
    model = tests.select(
        *names,
        as_expected=((pl.col("p_two_sided") < LEVEL) & (pl.col("t") < 0)).sum(),
        supported=(pl.col("verdict") == "supported").sum(),
        **{name: pl.lit(x, pl.Float64) for name, x in zip(_MODEL_FIGURES, figures, strict=True)},
    )
    return tests.select(*names, pl.all()), model


def _shown(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)


def _test_line(row: dict[str, Any]) -> str:
    return (
        f"  {MODELS[row['model']]:5}{row['hypothesis']:4}"
        f"{row['users_above'] + row['users_below']:>6}{_shown(row['p_two_sided'], '.2g'):>11}"
        f"{_shown(row['p_lower'], '.2g'):>10}{_shown(row['p_higher'], '.2g'):>11}"
        f"{_shown(row['effect_size'], '+.2f'):>7}{_shown(row['control_effect_size'], '+.2f'):>9}"
        f"  {row['verdict']}"
    )


def _model_line(row: dict[str, Any]) -> str:
    agreement, auc, steady, p_value, control = (row[name] for name in _MODEL_FIGURES)
    return (
        f"  {MODELS[row['model']]:5}seeds agree at {_shown(agreement, '.2f')}, transplant AUC "
        f"{_shown(auc, '.2f')}, stability {_shown(steady, '.2f')} "
        f"(p {_shown(p_value, '.2g')}, control {_shown(control, '.2f')})"
    )


def _comparison(jet: dict[str, Any], ajet: dict[str, Any]) -> str:
    return (
        f"Of the three expectations, αJET meets {ajet['as_expected']} and JET "
        f"{jet['as_expected']}; beyond the control, {ajet['supported']} and {jet['supported']}."
    )
