"""The paper's three expectations about effort, each beside a control with shuffled texts."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr

from earnest.arrays import Bools, Floats, Ints, compiled
from earnest.effort.corpus import Corpus, Volume, group
from earnest.effort.jet.fit import rough_effort
from earnest.effort.settings import Settings
from earnest.effort.text.tokens import WordIds
from earnest.execution import Executor
from earnest.parts import Parts

Control = tuple[Corpus, Parts]

LEVEL = 0.05

# The trait that splits users at its median. Lower effort is expected above it.
HYPOTHESES = {"HT1": "activity", "HT2": "speed", "HT3": "familiarity"}

_FIGURES = (
    *("effort_above", "effort_below", "effect_size", "effect_size_error", "t"),
    *("p_two_sided", "p_lower", "p_higher"),
)
SCHEMA = pl.Schema(
    dict.fromkeys(("hypothesis", "verdict"), pl.String())
    | dict.fromkeys(("users_above", "users_below"), pl.Int64())
    | dict.fromkeys((*_FIGURES, "control_effect_size", "p_beyond_control"), pl.Float64())
)


def shuffled(corpus: Corpus, settings: Settings, times: int, pool: Executor) -> Iterator[Control]:
    """The corpus with its texts dealt out at random, and the effort that one chain finds in it.

    A shuffle keeps who posted when, and destroys every personal habit. What a test still finds
    then comes from volume, or from the way effort and the trait are both computed.
    """
    for shuffle in range(times):
        dealt = corpus.shuffled([settings.seed, shuffle, 2])
        yield dealt, rough_effort(dealt, settings, pool)


def assess(corpus: Corpus, effort: Parts, shuffles: Iterable[Control]) -> pl.DataFrame:
    """Test each hypothesis, and judge it against the same test on the `shuffled` corpora."""
    found = _compare(corpus, effort)
    controls = [_compare(*shuffle) for shuffle in shuffles]
    rows = []
    for name in HYPOTHESES:
        usable = [control[name] for control in controls if "t" in control[name]]
        row = found[name] | _against_control(found[name], usable)
        rows.append({"hypothesis": name, "verdict": _verdict(row), **row})
    return pl.DataFrame(rows, schema=SCHEMA)


def welch(above: Floats, below: Floats) -> dict[str, Any]:
    """Welch's t-test in all three directions, and Cohen's d on the mean of the two variances."""
    sizes = {"users_above": len(above), "users_below": len(below)}
    if min(sizes.values()) < 2 or np.ptp(above) + np.ptp(below) == 0:
        return sizes
    counts, variances = np.array([(len(each), each.var(ddof=1)) for each in (above, below)]).T
    difference, error = above.mean() - below.mean(), np.sqrt((variances / counts).sum())
    freedom = error**4 / ((variances / counts) ** 2 / (counts - 1)).sum()
    t, size = difference / error, difference / np.sqrt(variances.mean())
    return sizes | {
        "effort_above": above.mean(),
        "effort_below": below.mean(),
        "effect_size": size,
        "effect_size_error": np.sqrt(error**2 / variances.mean() + size**2 / (2 * freedom)),
        "t": t,
        "p_two_sided": 2 * stdtr(freedom, -abs(t)),
        "p_lower": stdtr(freedom, t),
        "p_higher": stdtr(freedom, -t),
    }


def median_split(users: pl.DataFrame, trait: str) -> dict[str, Any]:
    """`welch` on the `effort` of the users above the median of a trait, and of the others."""
    value, mean = users.select(trait, "effort").drop_nulls().to_numpy().T
    above = value > (np.median(value) if len(value) else 0)
    return welch(mean[above], mean[~above])


def _compare(corpus: Corpus, effort: Parts) -> dict[str, dict[str, Any]]:
    users = pl.concat(map(_traits, corpus, effort.select("effort")))
    return {name: median_split(users, trait) for name, trait in HYPOTHESES.items()}


def _traits(volume: Volume, effort: pl.DataFrame) -> pl.DataFrame:
    """Each user's mean effort, posts, speed of answering, and share of words used before."""
    tokens = volume.tokens
    groups = group(volume.texts, tokens.offsets, by_author=True)
    known, seen = _words_used_before(
        tokens.words, tokens.offsets, groups.texts, groups.continues, len(tokens.vocabulary)
    )
    return (
        volume.texts.with_columns(*effort, known=known, seen=seen)
        .filter("reported", ~pl.col("is_comment"), pl.col("user").is_not_null())
        .group_by("user")
        .agg(
            effort=pl.col("effort").mean().round(10),
            activity=pl.len(),
            speed=-pl.col("hours_to_answer").median(),
            familiarity=(pl.col("known").sum() / pl.col("seen").sum()).fill_nan(None),
        )
        .sort("user")
        .drop("user")
    )


def _against_control(test: dict[str, Any], controls: list[dict[str, Any]]) -> dict[str, Any]:
    if "t" not in test or not controls:
        return {}
    size = np.mean([control["effect_size"] for control in controls])
    variance = np.mean([control["effect_size_error"] ** 2 for control in controls]) / len(controls)
    z = (test["effect_size"] - size) / np.sqrt(test["effect_size_error"] ** 2 + variance)
    freedom = test["users_above"] + test["users_below"] - 2
    return {"control_effect_size": size, "p_beyond_control": stdtr(freedom, z)}


def _verdict(row: dict[str, Any]) -> str:
    if "t" not in row:
        return "untestable"
    if row["p_two_sided"] >= LEVEL:
        return "no difference found"
    expected = row["t"] < 0
    if "p_beyond_control" not in row:
        return f"{'as expected' if expected else 'opposite'}, no control"
    if expected and row["p_beyond_control"] < LEVEL:
        return "supported"
    if not expected and row["p_beyond_control"] > 1 - LEVEL:
        return "opposite"
    return "not beyond control"


@compiled
def _words_used_before(
    words: WordIds, offsets: Ints, groups: Ints, continues: Bools, size: int
) -> tuple[Ints, Ints]:
    """For each text after its author's first period: its words used in an earlier one, and all."""
    known, seen = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.int64)
    first_use = np.full(size, -1)
    debut = 0
    for period in range(len(continues)):
        if not continues[period]:
            debut = period
        for text in range(groups[period], groups[period + 1]):
            for word in words[offsets[text] : offsets[text + 1]]:
                if first_use[word] < debut:
                    first_use[word] = period
                known[text] += first_use[word] < period
                seen[text] += period > debut
    return known, seen
