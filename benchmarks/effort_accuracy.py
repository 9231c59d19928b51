"""How right, how stable and how well calibrated the effort scores are.

Run from the repository with `python -m benchmarks.effort_accuracy DATA [PART]...`, where DATA is
the folder of real communities, and the parts are those of `PARTS` (by default, all).
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import earnest
from earnest.effort.corpus import Corpus, read_corpus
from earnest.effort.hypotheses import assess, shuffled
from earnest.effort.jet.convergence import check
from earnest.effort.jet.fit import fit
from earnest.effort.jet.topics import topic_agreement
from earnest.effort.settings import PRESETS, Settings
from earnest.effort.text.tokens import Tokens
from earnest.effort.transplant import transplant
from earnest.execution import executor
from earnest.options.effort import EffortOptions
from earnest.parts import Parts
from earnest.simulate.text import simulate_posts, subject_words

COMMUNITIES = ("beer-2020.7z", "discourse-forum")
OTHERS = (
    "dba-meta-2024.7z",
    *(f"network/{name}.7z" for name in ("cardano", "history-meta", "quantumcomputing")),
)
MODELS = (("ajet", "default"), ("astan", "default"), ("ajet", "paper"), ("astan", "paper"))

# Settings were chosen on transplants from seed 100 up, and are judged on others.
TUNING, JUDGING = range(100, 102), range(5)

Rows = Iterator[dict[str, Any]]


@cache
def corpus_of(source: Path) -> Corpus:
    with executor() as pool:
        return read_corpus(earnest.load(source), Settings.of(EffortOptions()), pool)


def scores(corpus: Corpus, settings: Settings) -> pl.DataFrame:
    with executor() as pool:
        found = fit(corpus, settings, pool).scores.whole()
    return found.with_columns(words=corpus.whole().tokens.lengths)


def rank_correlation(first: pl.Series, second: pl.Series) -> float:
    both = pl.DataFrame({"first": first, "second": second}).drop_nulls()
    return float(spearmanr(both["first"], both["second"])[0])


def transplants(corpus: Corpus) -> Rows:
    """AUC for foreign against native texts."""
    swaps = [transplant(corpus, seed) for seed in JUDGING]
    for model, preset in (*MODELS[:2], MODELS[3]):  # `reproduce effort` has the paper's αJET
        settings = Settings.of(EffortOptions(model=model, preset=preset))
        auc = np.array([swap.auc(scores(swap.corpus, settings)["effort"]) for swap in swaps])
        yield {
            "model": model,
            "preset": preset,
            "auc": auc.mean(),
            "lowest": auc.min(),
            "highest": auc.max(),
        }


def stability(corpus: Corpus) -> Rows:
    """Rank correlations of post effort: between seeds, with length, and with length of history."""
    for model, preset in MODELS:
        first, second = (
            scores(corpus, Settings.of(EffortOptions(model=model, preset=preset, seed=seed)))
            for seed in (1, 2)
        )
        convergence = check([first])
        yield {
            "model": model,
            "preset": preset,
            "scored": first["effort"].count() / len(first),
            "seeds": rank_correlation(first["effort"], second["effort"]),
            "predicted": convergence and convergence.agreement,
            "unsettled": convergence and convergence.unsettled,
            "length": rank_correlation(first["effort"], first["words"]),
            "history": rank_correlation(first["effort"], first["history"]),
        }


def stopping(corpus: Corpus) -> Rows:
    """Three seeds that stop by themselves: their agreement with each other and with a long run."""
    with executor() as pool:
        runs = [fit(corpus, Settings.of(EffortOptions(seed=seed)), pool) for seed in (1, 2, 3)]
        long = fit(corpus, Settings.of(EffortOptions(sweeps=256)), pool)
    row = {"sweeps": ", ".join(str(run.sweeps) for run in runs)}
    for name, pairs in (("seeds", combinations(runs, 2)), ("long", product(runs, [long]))):
        found = [
            (
                rank_correlation(*(each.scores.whole()["effort"] for each in (one, other))),
                topic_agreement(np.array([one.topic_words.T, other.topic_words.T]), 0).mean(),
            )
            for one, other in pairs
        ]
        row[f"scores_{name}"], row[f"topics_{name}"] = np.mean(found, axis=0)
    yield row


def volumes(community: earnest.Community) -> Rows:
    """A community cut into parts as a very large one is, against the same community whole."""
    whole = earnest.contribution_effort(community)
    other_seed = earnest.contribution_effort(community, seed=1)
    words, texts = whole.posts["words"].sum(), len(whole.posts)
    with (
        patch("earnest.effort.corpus.VOLUME", words // 4 + 1),
        patch("earnest.parts.ROWS", texts // 4 + 1),
    ):
        split = earnest.contribution_effort(community)
    for name, found in (("another seed", other_seed), ("in parts", split)):
        topics = np.array([whole.fit.topic_words.T, found.fit.topic_words.T])
        yield {
            "run": name,
            "volumes": len(found.corpus.parts),
            "scores": rank_correlation(whole.posts["effort"], found.posts["effort"]),
            "topics": topic_agreement(topics, 0).mean(),
            "minutes": rank_correlation(whole.posts["minutes"], found.posts["minutes"]),
            "against_time": rank_correlation(*found.posts["minutes", "minutes_measured"]),
            "hours": found.labour.hours.value / whole.labour.hours.value,
        }


def ends(corpus: Corpus) -> Rows:
    """Short posts among the 40 most extreme, and the active half's gap on shuffled texts."""
    settings = Settings.of(EffortOptions())
    every = scores(corpus, settings)
    found = every.drop_nulls("effort").sort("effort")
    with executor() as pool:
        controls = shuffled(corpus, settings, 6, pool)
        tests = assess(corpus, Parts.of([every]), controls)
    yield {
        "under_six_words": (pl.concat([found.head(20), found.tail(20)])["words"] < 6).sum(),
        "longest_post_from_lowest": found["words"].arg_max() + 1,
        "pull_of_volume": tests["control_effect_size"][0],
    }


def calibration(corpus: Corpus) -> Rows:
    """Score each post's halves apart: does `effort_sd` cover their difference 95% of the time?"""
    whole = corpus.whole()
    tokens = whole.tokens
    offsets = np.sort(np.append(tokens.offsets, tokens.offsets[:-1] + tokens.lengths // 2))
    twice = whole.texts[np.arange(len(whole.texts)).repeat(2)]
    halved = Corpus.of(twice, Tokens(tokens.words, offsets, tokens.vocabulary))
    for model in ("ajet", "astan"):
        found = scores(halved, Settings.of(EffortOptions(model=model)))
        effort, sd = (found[name].to_numpy().reshape(-1, 2).T for name in ("effort", "effort_sd"))
        both = ~np.isnan(effort + sd).any(axis=0)
        covered = np.abs(effort[0] - effort[1]) <= 1.96 * np.hypot(*sd)
        yield {"model": model, "posts": both.sum(), "covered": covered[both].mean()}


def priors(corpus: Corpus) -> Rows:
    """The default hyperparameters, and each of those on the labels ten times smaller or larger."""
    usual = PRESETS["default"].priors
    swaps = [transplant(corpus, seed) for seed in TUNING]
    names = ("labels", "effort_topics", "effort_words")
    for name, factor in [(names[0], 1), *((name, x) for name in names for x in (0.1, 10))]:
        tried = replace(usual, **{name: factor * getattr(usual, name)})
        found = [
            scores(swap.corpus, replace(Settings.of(EffortOptions(sweeps=40)), priors=tried))
            for swap in swaps
        ]
        yield {name: getattr(tried, name) for name in names} | {
            "auc": np.mean([swap.auc(x["effort"]) for swap, x in zip(swaps, found, strict=True)]),
            "unsettled": np.mean([check([x]).unsettled for x in found]),
            "length": np.mean([rank_correlation(x["effort"], x["words"]) for x in found]),
        }


def recovery(seeds: int = 3) -> Rows:
    """On generated text: the planted subjects, and the planted effort."""
    for size in (80, 1_000):
        subject_of = {word: name for name, words in subject_words(size).items() for word in words}
        for model, preset in MODELS[:3]:
            found = pl.DataFrame(
                _recover(size, subject_of, model=model, preset=preset, seed=seed)
                for seed in range(seeds)
            )
            yield {"vocabulary": 5 * size, "model": model, "preset": preset} | found.mean().row(
                0, named=True
            )


def _recover(size: int, subject_of: dict[str, str], seed: int, **options: str) -> dict[str, Any]:
    truth = simulate_posts(40, 2_000, seed=seed, words_per_subject=size)
    community = earnest.Community(posts=truth.drop("subject", "novelty"))
    result = earnest.contribution_effort(community, **options)
    posts = result.posts.join(truth.select("post", "subject", "novelty"), on="post")
    settled = posts.filter(pl.col("history") >= 1_000)
    words = result.topics.with_columns(subject=pl.col("word").replace(subject_of))

    def purity(table: pl.DataFrame) -> float | None:
        # Matched from both sides, so that neither merging nor splitting a subject scores well.
        pairs = table.drop_nulls("topic").group_by("topic", "subject").len()
        best = (pairs.group_by(side).max()["len"].sum() for side in ("topic", "subject"))
        return min(best) / len(table) if len(pairs) else None

    return {
        "posts_on_topic": purity(posts),
        "top_words_on_topic": purity(words),
        "effort": rank_correlation(posts["effort"], posts["novelty"]),
        "effort_with_history": rank_correlation(settled["effort"], settled["novelty"]),
    }


PARTS = {
    part.__name__: part
    for part in (transplants, stability, stopping, volumes, ends, calibration, priors, recovery)
}


def main(data: Path, parts: list[str]) -> None:
    for name in parts or PARTS:
        if name == "recovery":
            rows = list(recovery())
        else:
            rows = [
                {"community": community} | row
                for community in (
                    COMMUNITIES + OTHERS if name in ("stopping", "volumes") else COMMUNITIES
                )
                for row in PARTS[name](
                    (earnest.load if name == "volumes" else corpus_of)(data / community)
                )
            ]
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=4):
            print(name, pl.DataFrame(rows), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
