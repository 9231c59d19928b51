"""Keeps the false-alarm rate when many badges are tested at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.badges.result import BadgeResult
from earnest.badges.settings import LEVEL


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment: the chance of even one false alarm is at most the level compared with."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def adjust(results: Sequence[BadgeResult]) -> list[BadgeResult]:
    """Give each tested result a `q_value`, and withdraw each `effect` that does not survive it.

    The designs that stand beside a verdict form a second family, so that they neither escape the
    adjustment nor make the verdicts pay for them.
    """
    if not results:
        return []
    beside = iter(adjust([other for result in results for other in result.beside]))
    p_values = [result.p_value for result in results if result.p_value is not None]
    q_values = iter(holm(np.array(p_values)).tolist())
    adjusted = []
    for result in results:
        q_value = None if result.p_value is None else next(q_values)
        others = tuple(next(beside) for _ in result.beside)
        result = replace(result, q_value=q_value, beside=others)
        failed = result.verdict == "effect" and q_value is not None and q_value >= LEVEL
        adjusted.append(_withdrawn(result, len(p_values)) if failed else result)
    return adjusted


def _withdrawn(result: BadgeResult, tests: int) -> BadgeResult:
    return replace(
        result,
        verdict="inconclusive",
        reason=f"Taken alone this would count as an effect, but among {tests} badges tested "
        "together one this weak could well be chance.",
        direction=None,
        share=result.share and result.share.reaching_zero(),
        extra_actions=result.extra_actions and result.extra_actions.reaching_zero(),
        share_is_lower_bound=False,
        drivers=None,
        members=result.members.with_columns(
            pl.col("informative") & False, direction=pl.lit(None, pl.String)
        ),
    )
