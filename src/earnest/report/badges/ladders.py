"""A ladder's joint answer, in words and as a table."""

from collections.abc import Iterable

import polars as pl

from earnest.badges.ladders import Ladder
from earnest.badges.outcomes import ACTIONS
from earnest.display import shortened
from earnest.report.badges.summary import VERDICTS, noun
from earnest.report.badges.view import EFFECTS

_LADDERS = pl.Schema(
    dict.fromkeys(("action", "kind", "thresholds", "verdict"), pl.String())
    | {"q_value": pl.Float64()}
    | {name: EFFECTS[name] for name in EFFECTS if name not in ("community", "badge", "design")}
)


def ladders_table(ladders: Iterable[Ladder]) -> pl.DataFrame:
    """`ladders.csv`: a row for each ladder and outcome."""
    rows = [
        vars(effect)
        | {
            "action": ladder.levels[0].action,
            "kind": ladder.levels[0].kind,
            "thresholds": " ".join(f"{rule.threshold:.10g}" for rule in ladder.levels),
            "verdict": ladder.verdict,
            "q_value": ladder.q_value,
            "std_error": effect.std_error,
        }
        for ladder in ladders
        for effect in ladder.effects
    ]
    return pl.DataFrame(rows, _LADDERS).fill_nan(None)


def ladder_in_words(ladder: Ladder) -> str:
    *lower, top = (shortened(rule.badge, 40) for rule in ladder.levels)
    names = f"{', '.join(lower)} and {top}" if len(lower) < 5 else f"{lower[0]} to {top}"
    words = f"{names}, taken together as levels of one ladder: {VERDICTS[ladder.verdict].lower()}."
    if extra := next((each for each in ladder.effects if each.outcome == ACTIONS), None):
        # As for one badge, a verdict that nothing is shown is stricter than one interval.
        ends = [extra.low, extra.high, *[0.0] * (ladder.verdict != "effect")]
        span = f"{min(ends):+.1f} to {max(ends):+.1f}".replace("-", "−")
        words += f" Extra {noun(ladder.levels[0])} per award: {span}."
    return words
