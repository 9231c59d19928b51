"""The effort paper's Table 1, and its comparison of the models."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from earnest.effort.settings import MODELS
from earnest.folders import Place, publish
from earnest.report.result import Result
from earnest.report.spreadsheet import write_csv

KIND = "reproduction of the effort paper"
FILES = ("table-1.csv", "models.csv")

MODEL_FIGURES = ("agreement", "transplant_auc", "stability", "stability_p", "control_stability")


@dataclass(frozen=True, repr=False)
class EffortReproduction(Result):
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

    def write(self, directory: Place) -> None:
        """Save both tables as CSV."""
        with publish(directory, kind=KIND) as staging:
            for table, name in zip((self.tests, self.models), FILES, strict=True):
                write_csv(table, staging / name)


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
    agreement, auc, steady, p_value, control = (row[name] for name in MODEL_FIGURES)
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
